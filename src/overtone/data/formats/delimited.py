"""CSV, TSV and their kin."""

import itertools
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from overtone.data.formats.fields import (
    COUNT,
    DOUBTFUL,
    FIRST_FIELD,
    NO_DELIMITER,
    START,
    Fields,
    split_fields,
)
from overtone.data.header import SAMPLE_ROWS, Layout, column_kind, find_layout, fits_kind
from overtone.data.source import Source
from overtone.data.table import Table, unique_names
from overtone.data.texts import MAX_TEXT_BYTES
from overtone.errors import DataError

_DELIMITERS = ",;\t|"
_SAMPLE = 2_000_000
_WORDS = re.compile(r"[\w ]+")
_SPOKEN = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}


@dataclass(frozen=True)
class _Dialect:
    delimiter: str  # "" for a single column
    backslashes: bool  # quotes inside quotes are written \"

    def split(self, block: bytes, width: int, last: bool, stray: list[int]) -> Fields:
        delimiter = ord(self.delimiter) if self.delimiter else NO_DELIMITER
        return split_fields(block, delimiter, self.backslashes, width, last, stray)


def read_delimited(
    source: Source, start: str, delimiter: str | None, expected: Collection[str]
) -> Table | None:
    """start: the file's first lines. Gives None for plain lines of text, which are no table."""
    dialect = _find_dialect(start, delimiter)
    rows, layout = _look(start, dialect, expected)
    if delimiter is None and not (dialect.delimiter and _is_table(rows, layout, dialect.delimiter)):
        dialect = _Dialect("", dialect.backslashes)
        rows, layout = _look(start, dialect, expected)
        if layout.header is None and source.suffix not in (".csv", ".tsv"):
            return None
    header = None if layout.header is None else rows[layout.header]
    names = unique_names(header or [""] * layout.width)

    def batches() -> Iterator[pl.DataFrame]:
        try:
            yield from frames()
        except (pl.exceptions.ComputeError, UnicodeDecodeError):
            deque(source.text(), maxlen=0)  # decoding names the place of the bad byte
            raise

    def frames() -> Iterator[pl.DataFrame]:
        skip = layout.first
        for fields, position in _blocks(source, dialect, layout.width):
            found, skip = fields.rows[skip:], max(skip - len(fields.rows), 0)
            if len(long := found[found[:, COUNT] > layout.width]):
                raise DataError(
                    f"Line {_line_at(source, position + long[0, START]):,} of {source.name} has "
                    f"{long[0, COUNT]} fields where {layout.width} are expected. Put quotes around "
                    f"any text that holds {dialect.delimiter!r}, or give the right --delimiter."
                )
            if layout.width > 1:  # in a single column, an empty line is an empty cell
                alone = np.flatnonzero(found[:, COUNT] == 1)
                spans = fields.spans[found[alone, FIRST_FIELD]]
                found = np.delete(
                    found, alone[[not fields.data[a : a + n].strip() for a, n in spans]], axis=0
                )
            if len(found):
                yield pl.DataFrame({name: fields.column(c, found) for c, name in enumerate(names)})

    skipped = layout.first if layout.header is None else layout.header
    detected = {
        "format": "delimited",
        "encoding": source.encoding,
        "delimiter": dialect.delimiter,
        "title_rows": skipped,
    }
    return Table(
        source.name, pl.Schema(dict.fromkeys(names, pl.String())), batches, detected, header
    )


def _find_dialect(start: str, delimiter: str | None) -> _Dialect:
    import clevercsv

    delimiter = _SPOKEN.get(delimiter or "", delimiter)
    if delimiter is not None and (
        len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n'
    ):
        raise DataError(f'--delimiter takes one plain character, or "tab", and not {delimiter!r}.')
    lines = re.split("\r\n?|\n", start[:400_000].replace("\0", ""))
    # The middle of a long line says little of the dialect, and CleverCSV is slow.
    lines = [line for line in (lines[:-1] or lines)[:60] if line.strip()]
    sample = "\n".join(
        line[:150] + _WORDS.sub("", line[150:-150]) + line[150:][-150:] for line in lines
    )
    found = clevercsv.Detector().detect(sample, delimiters=delimiter or _DELIMITERS)
    return _Dialect(
        delimiter or (found and found.delimiter) or "",
        bool(found and found.escapechar == "\\" and found.quotechar),
    )


def _look(
    start: str, dialect: _Dialect, expected: Collection[str]
) -> tuple[list[list[str]], Layout]:
    fields = dialect.split(start[:_SAMPLE].encode(), 0, len(start) <= _SAMPLE, [])
    if len(fields.rows) < 10:  # texts this long need all that there is
        fields = dialect.split(start.encode(), 0, True, [])
    rows = [fields.cells(row) for row in range(min(len(fields.rows), SAMPLE_ROWS))]
    return rows, find_layout(rows, expected)


def _is_table(rows: list[list[str]], layout: Layout, delimiter: str) -> bool:
    """Prose has commas too, but not the same number in each line, with no space after them."""
    body = [row for row in rows[layout.first :] if any(row)]
    split = [row for row in body if len(row) > 1]
    if layout.width == 1 or len(split) < 0.6 * len(body):
        return False
    edges = [column_kind([row[edge] for row in split]) for edge in (0, -1)]
    if layout.header is not None or any(k is True or (k and len(k) > 1) for k in edges):
        return True
    regular = Counter(map(len, body))[layout.width] >= 0.9 * len(body)
    spaced = sum(row[1].startswith(" ") or not row[1].isascii() for row in split) > len(split) / 2
    return regular and (delimiter == "\t" or not spaced)


def _blocks(source: Source, dialect: _Dialect, width: int) -> Iterator[tuple[Fields, int]]:
    """Each block's rows, and how many bytes of UTF-8 came before it."""
    pending, position = b"", 0
    for fresh in itertools.chain(source.utf8(), [None]):
        block, last = pending + (fresh or b""), fresh is None
        stray: list[int] = []
        fields = dialect.split(block, width, last, stray)
        while found := _stray_quotes(fields, block, dialect.delimiter):
            stray += found
            fields = dialect.split(block, width, last, stray)
        if not fields.used and len(block) > MAX_TEXT_BYTES:
            raise DataError(
                f"The row at line {_line_at(source, position):,} of {source.name} is over the "
                "limit "
                f"of {MAX_TEXT_BYTES:,} bytes. Split its text, or close the quote that it opens."
            )
        yield fields, position
        pending, position = block[fields.used :], position + fields.used


def _stray_quotes(fields: Fields, block: bytes, delimiter: str) -> list[int]:
    """Quotes that seem to open a multi-line text, but whose first line is a row like the others."""
    doubtful = np.flatnonzero(fields.rows[:, DOUBTFUL] >= 0)
    if not len(doubtful):
        return []
    sure = np.flatnonzero(fields.rows[:, DOUBTFUL] < 0)
    others = [fields.cells(row) for row in sure[:: len(sure) // SAMPLE_ROWS + 1]]
    kinds = [
        column_kind([row[c] for row in others if len(row) > c])
        for c in range(fields.rows[:, COUNT].max())
    ]
    stray = []
    for row in doubtful:
        stop = fields.rows[row + 1, START] if row + 1 < len(fields.rows) else fields.used
        lines = [
            line.decode().split(delimiter)
            for line in block[fields.rows[row, START] : stop].splitlines()
            if line
        ]
        fits = [
            fits_kind(cell, kind)
            for line in lines
            for cell, kind in zip(line, kinds, strict=False)
            if kind
        ]
        if fits and all(fits):
            stray.append(int(fields.rows[row, DOUBTFUL]))
    return stray


def _line_at(source: Source, position: int) -> int:
    line = 1
    for text in source.text():
        before = text.encode()[: max(position, 0)]
        line += before.count(b"\n") + before.count(b"\r") - before.count(b"\r\n")
        position -= len(before)
        if position <= 0:
            break
    return line
