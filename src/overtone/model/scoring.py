"""A table with a model's answers added, made a batch at a time."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from overtone.data.columns import Columns, joined_texts
from overtone.data.reading import announce
from overtone.data.table import Table, unique_names
from overtone.kernels.threads import map_ahead
from overtone.model.model import Model
from overtone.progress import Progress, log

_MOST_SHARES = 2_000_000  # rows × classes in a batch


@dataclass(frozen=True)
class Extras:
    probabilities: bool = False


def scored(
    model: Model, table: Table, text: Sequence[str], extras: Extras, progress: Progress
) -> Table:
    """The table's rows, in order, with `predicted`, `confidence` and perhaps each class's share."""
    most = _MOST_SHARES // len(model.classes)
    batches = (piece for rows in table.batches() for piece in rows.iter_slices(most))
    first = next(batches, table.schema.to_frame())
    columns = Columns(table, first).texts(text, model.info.data.origin.text_columns)
    announce(table, columns)
    wanted = [
        "predicted",
        "confidence",
        *(f"p_{label}" for label in model.classes if extras.probabilities),
    ]
    names = unique_names(wanted, taken=table.columns)
    for name, free in zip(wanted, names, strict=True):
        if name != free:
            log.warning(f'There is already a column "{name}", so the new one is "{free}".')
    one_type = len(set(map(type, model.classes))) == 1
    classes = pl.Series(model.classes if one_type else map(str, model.classes))

    def answer(rows: pl.DataFrame) -> pl.DataFrame:
        shares, blanks = model.pipeline.probabilities(joined_texts(table, rows, columns), threads=1)
        added = [
            classes.gather(shares.argmax(axis=1)),
            shares.max(axis=1),
            *(shares.T if extras.probabilities else ()),
        ]
        progress.advance(len(rows))
        return rows.hstack(
            [
                pl.Series(name, values).scatter(blanks, None)
                for name, values in zip(names, added, strict=True)
            ]
        )

    progress.begin("Predicting")
    return replace(
        table,
        schema=answer(first.clear()).schema,
        batches=lambda: map_ahead(
            answer, itertools.chain([first], batches), model.pipeline.threads
        ),
        header=table.header and table.header + names,
    )
