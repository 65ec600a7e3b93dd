"""Writing a table as an xlsx workbook, in which text is always a string cell."""

import datetime
import math
import tempfile
from typing import Any, BinaryIO

import polars as pl

from overtone.data.table import Table, to_json
from overtone.errors import DataError

XLSX_ROWS, XLSX_COLUMNS, XLSX_CELL = 1_048_576, 16_384, 32_767
_WIDEST = 70  # characters of a column


def write_workbook(table: Table, file: BinaryIO) -> None:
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

        names = table.header or table.columns
        sheet.set_row(0, None, workbook.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(names):
            write(0, column, name)
        written = 1
        for rows in table.batches():
            for column, sample in enumerate(rows.head(200) if written == 1 else ()):
                lengths = table.strings(sample).str.len_chars().drop_nulls()
                sheet.set_column(
                    column, column, min(max([len(names[column]) + 2, *lengths]) + 2, _WIDEST)
                )
            if written + len(rows) > XLSX_ROWS:
                raise refuse(f"more than {XLSX_ROWS - 1:,} rows")
            for values in zip(*map(cells, rows.iter_columns()), strict=True):
                for column, value in enumerate(values):
                    write(written, column, value)
                written += 1
        sheet.autofilter(0, 0, written - 1, len(names) - 1)
        try:
            workbook.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
