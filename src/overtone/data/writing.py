"""Writing rows, so that users' text stays text wherever the file is opened."""

import datetime
import functools
import itertools
import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from overtone.data.cells import Cells, join_rows
from overtone.data.table import BATCH_ROWS, Table, to_json
from overtone.errors import DataError
from overtone.kernels.jit import Array
from overtone.progress import log

XLSX_ROWS, XLSX_COLUMNS, XLSX_CELL = 1_048_576, 16_384, 32_767
_FORMULA = r"^\s*[=+\-@]"
# The first bytes of those signs, and of any space.
_MAY_OPEN = np.isin(np.arange(256), [*b"=+-@ \t\n\v\f\r\xc2\xe1\xe2\xe3"])
_NUMBER = r"^\s*([+-](inf|\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?%?|[+-]+)\s*$"  # or bare signs
_MENTION = r"^\s*@\w+([\s,:;.!?'’]|$)"
_CALL = r"[=|]|\w\("  # what a formula needs before it can do anything


def format_of(path: Path) -> str:
    suffix = path.suffix.lower().replace(".ndjson", ".jsonl")[1:]
    if suffix not in FORMATS and path.exists() and not path.is_file():
        return "csv"
    if suffix not in FORMATS:
        raise DataError(f"Cannot tell a format from {path}. End it with .{', .'.join(FORMATS)}.")
    return suffix


def write_table(table: Table, kind: str, file: BinaryIO, verbatim: bool = False) -> None:
    """verbatim: leave alone the CSV and TSV cells that a spreadsheet would run as formulas."""
    FORMATS[kind](table, file, verbatim)


def _write_delimited(table: Table, file: BinaryIO, verbatim: bool, separator: str) -> None:
    guarded = 0

    def write(columns: list[Cells]) -> None:
        nonlocal guarded
        marked = [
            np.zeros(len(column), bool) if verbatim else _formulas(column) for column in columns
        ]
        guarded += sum(map(np.count_nonzero, marked))
        file.write(join_rows(columns, marked, separator).data)

    write([Cells.of(pl.Series([name])) for name in table.header or table.columns])
    for columns in table.cells() if table.cells else map(table.as_cells, table.batches()):
        write(columns)
    if guarded:
        log.warning(
            f"Put ' before {guarded:,} cells that a spreadsheet would run as formulas. "
            "--verbatim leaves them as they are."
        )


def _formulas(column: Cells) -> Array:
    """Which cells a spreadsheet would run."""
    risky = _MAY_OPEN[column.data[column.starts]] & (column.sizes > 0)
    if risky.any():
        cells = column[risky].series().str
        harmless = cells.contains(_NUMBER) | (cells.contains(_MENTION) & ~cells.contains(_CALL))
        risky[risky] = (cells.contains(_FORMULA) & ~harmless).to_numpy()
    return risky


def _write_jsonl(table: Table, file: BinaryIO, verbatim: bool) -> None:
    for rows in table.batches():
        columns = [table.values(column) for column in rows.iter_columns()]
        records = (dict(zip(rows.columns, row, strict=True)) for row in zip(*columns, strict=True))
        file.write("".join(to_json(record) + "\n" for record in records).encode())


def _write_parquet(table: Table, file: BinaryIO, verbatim: bool) -> None:
    def exact(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(table.strings(rows[name]) for name in table.mixed)

    # Polars writes one file from a scan, so the batches rest on disk first.
    with tempfile.TemporaryDirectory(prefix="overtone-") as folder:
        parts: list[Path] = []
        try:
            for rows in itertools.chain([table.schema.to_frame()], table.batches()):
                parts.append(Path(folder) / f"{len(parts)}.parquet")
                exact(rows).write_parquet(parts[-1], compression="lz4")
            pl.scan_parquet(parts, glob=False).sink_parquet(file, row_group_size=BATCH_ROWS)
        except pl.exceptions.ComputeError as error:  # how Polars reports a full disk
            raise OSError(f"Could not write Parquet ({error})") from None


def _write_xlsx(table: Table, file: BinaryIO, verbatim: bool) -> None:
    import xlsxwriter

    def refuse(problem: str) -> DataError:
        return DataError(f"xlsx cannot hold {problem}. Write .csv, .jsonl or .parquet instead.")

    if len(table.columns) > XLSX_COLUMNS:
        raise refuse(f"more than {XLSX_COLUMNS:,} columns")
    with tempfile.TemporaryDirectory(prefix="overtone-") as folder:
        options = {
            "constant_memory": True,
            "tmpdir": folder,
            "use_zip64": True,
            "remove_timezone": True,
        }
        workbook = xlsxwriter.Workbook(file, options)
        sheet = workbook.add_worksheet()
        shown_as = {
            datetime.date: "yyyy-mm-dd",
            datetime.time: "hh:mm:ss",
            datetime.datetime: "yyyy-mm-dd hh:mm:ss",
        }
        formats = {
            kind: workbook.add_format({"num_format": shown}) for kind, shown in shown_as.items()
        }

        def cells(column: pl.Series) -> list[Any]:
            joined = column.name in table.labels and column.dtype == pl.List
            return table.values(table.strings(column) if joined else column)

        def write(row: int, column: int, value: Any) -> None:
            if isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif (isinstance(value, float) and math.isfinite(value)) or (
                isinstance(value, int) and abs(value) < 10**15
            ):
                sheet.write_number(row, column, value)
            elif type(value) in formats:
                sheet.write_datetime(row, column, value, formats[type(value)])
            elif value is not None:
                text = to_json(value) if isinstance(value, list | dict) else str(value)
                if len(text) > XLSX_CELL // 2 and len(text.encode("utf-16-le")) > 2 * XLSX_CELL:
                    raise refuse(
                        f"row {row:,}, which has a cell of more than {XLSX_CELL:,} characters"
                    )
                if text.startswith("<r>"):  # XlsxWriter would take it for its own XML, unescaped
                    sheet.write_rich_string(row, column, text[0], text[1], text[2:])
                else:
                    sheet.write_string(row, column, text)

        for column, name in enumerate(table.header or table.columns):
            write(0, column, name)
        written = 1
        for rows in table.batches():
            if written + len(rows) > XLSX_ROWS:
                raise refuse(f"more than {XLSX_ROWS - 1:,} rows")
            for values in zip(*map(cells, rows.iter_columns()), strict=True):
                for column, value in enumerate(values):
                    write(written, column, value)
                written += 1
        try:
            workbook.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


FORMATS: dict[str, Callable[[Table, BinaryIO, bool], None]] = {
    "csv": functools.partial(_write_delimited, separator=","),
    "tsv": functools.partial(_write_delimited, separator="\t"),
    "xlsx": _write_xlsx,
    "jsonl": _write_jsonl,
    "parquet": _write_parquet,
}
