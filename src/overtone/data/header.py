"""Finding a grid's header, if it has one, and where its data begins."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from overtone.data.labels import label_key
from overtone.data.names import LABEL_WORDS, TEXT_WORDS, is_called, is_made_of, plain
from overtone.errors import DataError

SAMPLE_ROWS = 1000
_TOP = 30  # rows in which a header is looked for
_NUMERIC = re.compile(r"[+-]?[\d.,:/ T-]*\d%?")
_WORDS = TEXT_WORDS | LABEL_WORDS | {"id"}
Row = Sequence[str]
Kind = frozenset[str] | bool


@dataclass(frozen=True)
class Layout:
    header: int | None  # its row
    first: int  # the first row of data
    width: int


FindLayout = Callable[[Sequence[Row]], Layout]


def find_layout(rows: Sequence[Row], expected: Collection[str], told: int | None) -> Layout:
    """rows: the first of the grid. expected: column names that the user or the model gave.

    told: the header's row counting from 1, or 0 for none, if the user has said.
    """
    rows = [[cell.strip() for cell in row] for row in rows]
    if rows and rows[0] and rows[0][0].lower().startswith("sep="):  # a hint for Excel, not a row
        rows[0] = []
    filled = [row for row in rows if any(row)]
    if not filled:
        return Layout(None, 0, 1)
    body = filled[min(_TOP, len(filled) // 3) :]
    width = Counter(map(len, body)).most_common(1)[0][0]
    kinds = [column_kind([row[c] for row in filled if len(row) > c]) for c in range(width)]
    least = min(2, max(sum(map(bool, row)) for row in body))
    full = [number for number, row in enumerate(rows[:_TOP]) if sum(map(bool, row)) >= least]
    if told is not None:
        if not 0 <= told <= len(rows):
            raise DataError(f"There is no row {told} to be the header. Give --header 0 for none.")
        header, first = told - 1 if told else None, 0
    else:
        header = _named_header(
            rows, full[:1] if least == 1 else full, kinds, {plain(n) for n in expected}
        )
        first = next((n for n in full if len(rows[n]) >= width and not _heads(rows[n], kinds)), 0)
        if header is None:
            header = next((n for n in reversed(full) if n < first and len(rows[n]) >= width), None)
    if header is None:
        # A row above the data is a title only if something sets it apart.
        gaps = [n + 1 for n, row in enumerate(rows[:first]) if len(row) < width or not any(row)]
        return Layout(None, max(gaps, default=0), width)
    # Some exports end every row of data, but not the header, with a separator.
    spare = all(not any(row[len(rows[header]) :]) for row in body if len(row) == width)
    return Layout(header, header + 1, max(len(rows[header]), width * (spare and len(body) > 1)))


def _heads(row: Row, kinds: Sequence[Kind]) -> bool:
    """Whether a row with no name that we know is unlike the data, in the way of a header."""
    if list(row) == [str(number) for number in range(len(row))] and not all(kinds):
        return True  # as pandas names columns
    misfits = _misfits(row, kinds)
    if not misfits:
        return False
    # A sentence beside a word that occurs once is a text with a rare label, unless it asks.
    sentence = any(
        len(cell.split()) > 2 and cell[-1] not in "?:" and "?" not in cell for cell in row
    )
    return not sentence or (True in misfits and max(len(cell.split()) for cell in row) <= 5)


def _misfits(row: Row, kinds: Sequence[Kind]) -> list[Kind] | None:
    """The kinds of the columns that the row's cells do not fit; None if any cell does fit."""
    typed = [(cell, kind) for cell, kind in zip(row, kinds, strict=False) if cell and kind]
    return None if any(fits_kind(*pair) for pair in typed) else [kind for _, kind in typed]


def column_kind(cells: Sequence[str]) -> Kind:
    """The values that repeat if it holds categories; True if numbers; False if anything else."""
    cells = [cell for cell in cells if cell.strip()]
    if cells and sum(bool(_NUMERIC.fullmatch(cell.strip())) for cell in cells) >= 0.6 * len(cells):
        return True
    counts = Counter(label_key(cell) for cell in cells if len(cell) <= 60)
    repeated = frozenset(value for value, count in counts.items() if count > 1)
    return repeated if sum(counts[value] for value in repeated) >= 0.6 * len(cells) > 0 else False


def fits_kind(cell: str, kind: Kind) -> bool:
    if isinstance(kind, bool):
        return bool(_NUMERIC.fullmatch(cell.strip()))
    return any(label_key(part) in kind for part in [cell, *cell.split("|")])


def _named_header(
    rows: Sequence[Row], numbers: Sequence[int], kinds: Sequence[Kind], expected: set[str]
) -> int | None:
    """Of these rows, the likeliest header among those with a name that we know."""
    known = expected | _WORDS
    ranked = []
    for number in numbers:
        row, misfits = rows[number], _misfits(rows[number], kinds)
        exact = sum(plain(cell) in known or is_made_of(cell, _WORDS) for cell in row)
        named = (
            exact + sum(is_called(cell, _WORDS) and plain(cell) not in known for cell in row) / 4
        )
        # "No comment" and "Feedback" can be texts. Only two sure names outweigh looking like data.
        below_data = number - 1 in numbers and len(rows[number - 1]) == len(row)
        unsure = not misfits and (below_data or not exact)
        if exact >= 2 or (
            named
            and not unsure
            and (misfits is not None or (number == numbers[0] == 0 and len(rows) < 6))
        ):
            above_data = number + 1 == len(rows) or any(rows[number + 1])
            ranked.append((len(row) == len(kinds), min(named, 2), above_data, -number))
    return -max(ranked)[-1] if ranked else None
