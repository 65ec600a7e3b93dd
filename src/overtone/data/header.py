"""Finding a grid's header, if it has one, and where its data begins."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from overtone.data.labels import label_key
from overtone.data.names import LABEL_WORDS, TEXT_WORDS, is_called, plain

SAMPLE_ROWS = 1000
_TOP = 30  # rows in which a header is looked for
_NUMERIC = re.compile(r"[+-]?[\d.,:/ T-]*\d%?")
Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    header: int | None  # its row
    first: int  # the first row of data
    width: int


def find_layout(rows: Sequence[Row], expected: Collection[str]) -> Layout:
    """rows: the first of the grid. expected: column names that the user or the model gave."""
    rows = [[cell.strip() for cell in row] for row in rows]
    if rows and rows[0] and rows[0][0].lower().startswith("sep="):  # a hint for Excel, not a row
        rows[0] = []
    filled = [row for row in rows if any(row)]
    if not filled:
        return Layout(None, 0, 1)
    body = filled[min(_TOP, len(filled) // 3) :]
    width = Counter(map(len, body)).most_common(1)[0][0]
    header = _named_header(rows, body, {plain(name) for name in expected})
    if header is not None:
        return Layout(header, header + 1, len(rows[header]))

    kinds = [column_kind([row[c] for row in filled if len(row) > c]) for c in range(width)]
    least = min(2, Counter(sum(map(bool, row)) for row in body).most_common(1)[0][0])
    first = 0
    for number, row in enumerate(rows[:_TOP]):
        # A data row has a number where the others have numbers, and a value that they repeat.
        fits = [
            fits_kind(cell, kind) for cell, kind in zip(row, kinds, strict=False) if cell and kind
        ]
        full = sum(map(bool, row)) >= least
        if full and len(row) >= width and (any(fits) or not fits or max(map(len, row)) > 60):
            break
        if full and len(row) >= width:
            header = number
        if full or len(row) < width or not any(row):
            first = number + 1
    else:
        return Layout(None, 0, width)
    return Layout(None, first, width) if header is None else Layout(header, header + 1, width)


def column_kind(cells: Sequence[str]) -> frozenset[str] | bool:
    """The values that repeat if it holds categories; True if numbers; False if anything else."""
    cells = [cell for cell in cells if cell.strip()]
    if cells and sum(bool(_NUMERIC.fullmatch(cell.strip())) for cell in cells) >= 0.6 * len(cells):
        return True
    counts = Counter(label_key(cell) for cell in cells if len(cell) <= 60)
    repeated = frozenset(value for value, count in counts.items() if count > 1)
    return repeated if sum(counts[value] for value in repeated) >= 0.6 * len(cells) > 0 else False


def fits_kind(cell: str, kind: frozenset[str] | bool) -> bool:
    return bool(_NUMERIC.fullmatch(cell)) if isinstance(kind, bool) else label_key(cell) in kind


def _named_header(rows: Sequence[Row], body: Sequence[Row], expected: set[str]) -> int | None:
    """The row with the most names that we know. A word that its column repeats is no name."""
    words = TEXT_WORDS | LABEL_WORDS
    least = min(2, max(sum(map(bool, row)) for row in body))
    best, best_score = None, 0
    for number, row in enumerate(rows[:_TOP]):
        if sum(map(bool, row)) < least and len(row) != len(body[0]):
            continue
        below = rows[number + 1 :]
        recurs = [
            any(len(other) > c and other[c] == cell and other != row for other in below)
            if cell
            else False
            for c, cell in enumerate(row)
        ]
        score = sum(
            3
            if plain(cell) in expected or plain(cell) in words
            else is_called(cell, words) * (least > 1)
            for cell, again in zip(row, recurs, strict=True)
            if cell and not again
        )
        if any(recurs) and score < 3 and (len(row) > 1 or best is not None):
            break  # the data has begun
        numeric = any(_NUMERIC.fullmatch(cell) for cell in row)
        if score > best_score and (score >= 3 or not numeric) and sum(map(bool, row)) >= least:
            best, best_score = number, score
        if least == 1 and any(row):
            break  # with one column there is no telling a title from a text
    return best
