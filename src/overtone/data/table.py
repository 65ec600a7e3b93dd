"""Rows and columns from any kind of file, a batch at a time."""

import datetime
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from overtone.data.cells import Cells

BATCH_ROWS = 20_000
BATCH_BYTES = 8 << 20


@dataclass(frozen=True)
class Table:
    name: str
    schema: pl.Schema
    batches: Callable[[], Iterator[pl.DataFrame]]  # reads the file again at each call
    detected: dict[str, Any]  # the format, and whatever was found out about it
    header: list[str] | None  # the names as written; those in the schema are made unique
    # Columns whose values have no one type. They hold each value as JSON, so that none changes.
    mixed: frozenset[str] = frozenset()
    labels: frozenset[str] = frozenset()  # columns whose lists are joined by | in a cell
    # The same batches by column, from a source that has them so without Polars in between.
    cells: Callable[[], Iterator[list[Cells]]] | None = None

    @property
    def columns(self) -> list[str]:
        return self.schema.names()

    def whole(self) -> pl.DataFrame:
        return pl.concat([self.schema.to_frame(), *self.batches()])

    def values(self, column: pl.Series) -> list[Any]:
        if column.name in self.mixed:
            return [None if cell is None else json.loads(cell) for cell in column]
        return column.to_list()

    def as_cells(self, rows: pl.DataFrame) -> list[Cells]:
        return [Cells.of(self.strings(column)) for column in rows.iter_columns()]

    def strings(self, column: pl.Series) -> pl.Series:
        """The column as a person would type it."""
        if column.name in self.labels and column.dtype == pl.List:
            return column.cast(pl.List(pl.String)).list.join("|")
        if (
            column.dtype.is_nested()
            or column.dtype in (pl.Binary, pl.Duration)
            or column.name in self.mixed
        ):
            return pl.Series(
                column.name, [_typed(value) for value in self.values(column)], pl.String
            )
        return column.cast(pl.String)


def unique_names(header: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """The names, with empty ones filled in and a number added to any that is already used."""
    names, used = [], set(taken)
    for place, written in enumerate(header, 1):
        name = stem = written if written.strip() else f"column_{place}"
        number = 1
        while name in used:
            number += 1
            name = f"{stem}_{number}"
        names.append(name)
        used.add(name)
    return names


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _typed(value: Any) -> str | None:
    if isinstance(value, list | dict | bool):
        return to_json(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return None if value is None else str(value)


_DTYPES: dict[frozenset[type], pl.DataType] = {
    frozenset(kinds): dtype
    for kinds, dtype in [
        ((), pl.String()),
        ((str,), pl.String()),
        ((int,), pl.Int64()),
        ((float,), pl.Float64()),
        ((int, float), pl.Float64()),
        ((bool,), pl.Boolean()),
        ((datetime.date,), pl.Date()),
        ((datetime.time,), pl.Time()),
        ((datetime.datetime,), pl.Datetime()),
        ((datetime.date, datetime.datetime), pl.Datetime()),
    ]
}


def table_of_records(
    name: str,
    records: Callable[[], Iterable[dict[str, Any]]],
    detected: dict[str, Any],
    header: list[str] | None,
) -> Table:
    """A table of Python values. A first pass over the records finds the columns and their types."""
    kinds: dict[str, set[type]] = {}
    for record in records():
        for key, value in record.items():
            inexact = type(value) is int and abs(value) > 2**53
            kinds.setdefault(key, set()).add(object if inexact else type(value))
    dtypes = {key: _DTYPES.get(frozenset(found - {type(None)})) for key, found in kinds.items()}
    mixed = frozenset(key for key, dtype in dtypes.items() if dtype is None)
    schema = pl.Schema({key: dtype or pl.String() for key, dtype in dtypes.items()})

    def frame(rows: list[dict[str, Any]]) -> pl.DataFrame:
        columns = {key: [row.get(key) for row in rows] for key in schema}
        for key in mixed:
            columns[key] = [None if value is None else to_json(value) for value in columns[key]]
        return pl.DataFrame(columns, schema, strict=False)

    def batches() -> Iterator[pl.DataFrame]:
        rows, size = [], 0
        for record in records():
            rows.append(record)
            size += sum(len(value) for value in record.values() if type(value) is str)
            if len(rows) == BATCH_ROWS or size > BATCH_BYTES:
                yield frame(rows)
                rows, size = [], 0
        if rows:
            yield frame(rows)

    return Table(name, schema, batches, detected, header, mixed)
