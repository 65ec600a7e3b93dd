"""Measuring a model on labelled texts."""

from collections.abc import Iterable
from typing import Any

from overtone.data.examples import Examples
from overtone.data.labels import encode_labels
from overtone.evaluation.metrics import Metrics, measure
from overtone.model.model import Model, Texts
from overtone.progress import log


def evaluate(
    model: Model, texts: Texts, labels: Iterable[Any], groups: Iterable[Any] | None = None
) -> Metrics:
    """Score the rows that have a text and a label. `groups` widens the intervals as is due."""
    examples = Examples.of(texts, labels, groups).usable()
    truth, names = encode_labels(examples.labels, model.classes)
    metrics = measure(truth, model.predict_proba(examples.texts), names, examples.group_codes())
    warn_of_unseen(metrics)
    return metrics


def warn_of_unseen(metrics: Metrics) -> None:
    if unseen := metrics.unseen_labels:
        rows = sum(label.rows for label in metrics.classes[-len(unseen) :])
        named = ", ".join(f'"{label}"' for label in unseen[:10]) + (
            " and more" * (len(unseen) > 10)
        )
        log.warning(f"The model never saw the labels {named}; their {rows:,} rows count as errors.")
