"""What `overtone inspect` says of a data file."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
from pydantic import BaseModel

from overtone.data.reading import Reading
from overtone.data.texts import is_blank

_SHOWN = 5


class Conflict(BaseModel):
    text: str
    labels: list[str]


class Summary(BaseModel):
    rows: int
    detected: dict[str, Any]
    columns: list[str]
    text_column: str  # the first, where several are joined
    text_columns: list[str]
    label_column: str | None
    labels: dict[str, int]  # rows that have a text too
    labels_with_blanks: dict[str, int]
    multilabel: bool
    blank_texts: int
    missing_labels: int
    characters: dict[str, int]  # the lengths of the texts that are not blank
    repeats: int  # rows whose text, blank or not, came before
    conflicts: int  # texts that stand under different labels, apart from case and spacing
    conflict_examples: list[Conflict]


def summarise(reading: Reading) -> Summary:
    examples = reading.examples
    counts: Counter[str] = Counter()
    all_counts: Counter[str] = Counter()
    labels_of: defaultdict[str, set[str]] = defaultdict(set)
    lengths = []
    for text, label in zip(examples.texts, examples.labels, strict=True):
        names = [] if label is None else [*map(str, label if isinstance(label, list) else [label])]
        all_counts.update(names)
        if not is_blank(text):
            lengths.append(len(text))
            counts.update(names)
            if names:
                labels_of[" ".join(text.casefold().split())].add("|".join(sorted(names)))
    conflicts = [
        Conflict(text=text[:200], labels=sorted(seen))
        for text, seen in labels_of.items()
        if len(seen) > 1
    ]
    quantiles = np.percentile(lengths or [0], [0, 50, 95, 100]).round().astype(int).tolist()
    return Summary(
        rows=len(examples),
        detected=reading.table.detected | {"header": reading.table.header is not None},
        columns=reading.table.columns,
        text_column=reading.text_columns[0],
        text_columns=reading.text_columns,
        label_column=reading.label_column,
        labels=dict(counts.most_common()),
        labels_with_blanks=dict(all_counts.most_common()),
        multilabel=examples.multilabel,
        blank_texts=len(examples) - len(lengths),
        missing_labels=examples.labels.count(None),
        characters=dict(zip(("shortest", "median", "p95", "longest"), quantiles, strict=True)),
        repeats=len(examples) - len(set(examples.texts)),
        conflicts=len(conflicts),
        conflict_examples=conflicts[:_SHOWN],
    )
