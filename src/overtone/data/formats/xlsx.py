"""Excel workbooks."""

import functools
import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from overtone.data.header import SAMPLE_ROWS, FindLayout
from overtone.data.source import Source
from overtone.data.table import Table, table_of_records, unique_names
from overtone.errors import DataError, suggest

MAX_UNPACKED = 2 * 10**9
MAX_EMPTY = 50_000_000
_CELL = rb' r="([A-Z]{1,3})%s"[^<>/]*>(?!</)'  # one that holds something
_FILLED = re.compile(_CELL % rb"\d+")
_LAST_FILLED = re.compile(b".*" + _CELL % rb"(\d{1,7})", re.DOTALL)
Grid = list[list[Any]]


def read_xlsx(source: Source, sheet: str | None, layout_of: FindLayout) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    whole = source.whole()
    content = io.BytesIO(whole if isinstance(whole, bytes) else whole.read_bytes())
    try:
        _check_size(zipfile.ZipFile(content), source)
        content.seek(0)
        workbook = CalamineWorkbook.from_filelike(content)
        names = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if sheet is not None:
            names = [_named_sheet(sheet, workbook.sheet_names, source)]
        grids = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in names
        }
    except (CalamineError, zipfile.BadZipFile):
        raise DataError(
            f"{source.name} is damaged, or a zip file that is no xlsx workbook. Save it again, or "
            "unzip it."
        ) from None
    name = _data_sheet(grids, source)
    grid = grids[name]
    layout = layout_of([[_shown(cell) for cell in row] for row in grid[:SAMPLE_ROWS]])
    header = None if layout.header is None else [_shown(cell) for cell in grid[layout.header]]
    columns = unique_names(header or [""] * layout.width)

    def records() -> Iterator[dict[str, Any]]:
        for row in grid[layout.first :]:
            yield dict(zip(columns, map(_value, row), strict=True))

    skipped = layout.first if layout.header is None else layout.header
    return table_of_records(
        source.name, records, {"format": "xlsx", "sheet": name, "title_rows": skipped}, header
    )


def _check_size(archive: zipfile.ZipFile, source: Source) -> None:
    """The reader fills in the whole rectangle round a sheet's values, however few they are."""
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
        raise DataError(f"{source.name} unpacks past the limit of 2 GB for xlsx. Save it as CSV.")
    for sheet in (archive.read(name) for name in archive.namelist() if "worksheets/" in name):
        if last := _LAST_FILLED.match(sheet):
            found = _FILLED.findall(sheet)
            letters, rows = max(set(found), key=lambda column: (len(column), column)), int(last[2])
            columns = functools.reduce(lambda number, code: 26 * number + code - 64, letters, 0)
            if columns * rows > max(MAX_EMPTY, 20 * len(found)):
                raise DataError(
                    f"{source.name} has stray values as far out as column {letters.decode()} and "
                    f"row {rows:,}, past the limit of {MAX_EMPTY:,} empty cells. Delete them."
                )


def _named_sheet(sheet: str, names: list[str], source: Source) -> str:
    by_spelling = {str(n): name for n, name in enumerate(names, 1)} | {
        name.casefold(): name for name in names
    }
    if sheet.casefold() not in by_spelling:
        raise DataError(f'{source.name} has no sheet "{sheet}". {suggest(sheet, names)}')
    return by_spelling[sheet.casefold()]


def _data_sheet(grids: dict[str, Grid], source: Source) -> str:
    """The sheet with the rows, if the others are only notes."""
    most = max(map(len, grids.values()), default=0)
    if not most:
        raise DataError(f"{source.name} has no rows. Check the export, or choose a --sheet.")
    plausible = [name for name, grid in grids.items() if len(grid) >= min(most / 3, 20)]
    if len(plausible) > 1:
        listed = " and ".join(f'"{name}" ({len(grids[name]):,} rows)' for name in plausible)
        raise DataError(
            f"{source.name} has several sheets of data: {listed}.\nChoose one with --sheet."
        )
    return plausible[0]


def _value(cell: Any) -> Any:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)  # Excel keeps every number as a float
    return None if cell == "" else cell


def _shown(cell: Any) -> str:
    return "" if cell == "" else str(_value(cell))
