"""Measuring a model on labelled texts."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from overtone.data.examples import Examples
from overtone.data.labels import encode_labels
from overtone.evaluation.metrics import Metrics, measure
from overtone.evaluation.outcome import Outcome
from overtone.model.model import Model, Texts
from overtone.progress import log


def evaluate(
    model: Model, texts: Texts, labels: Iterable[Any], groups: Iterable[Any] | None = None
) -> Metrics:
    """Score the rows that have a text and a label. `groups` widens the intervals as is due."""
    metrics = measure(outcome_of(model, Examples.of(texts, labels, groups).usable()))
    warn_of_unseen(metrics)
    return metrics


def outcome_of(model: Model, examples: Examples) -> Outcome:
    truth, names = encode_labels(examples.labels, model.classes, model.info.multilabel)
    return Outcome(
        truth,
        model.predict_proba(examples.texts),
        names,
        examples.group_codes(),
        model.pipeline.blend.thresholds,
    )


class Rematch(BaseModel):
    """A model against an older one, on the same rows."""

    accuracy: float  # the older one's
    difference: float
    only_new_right: int
    only_old_right: int
    p: float  # McNemar's
    verdict: Literal["better", "worse", "undecided"]

    @classmethod
    def of(cls, new: Outcome, old: Outcome) -> "Rematch":
        from overtone.evaluation.paired import ALPHA, clustered_mcnemar, mcnemar

        lead = new.correct.astype(int) - old.correct
        gained, lost = int((lead > 0).sum()), int((lead < 0).sum())
        p = (
            mcnemar(gained, lost)
            if new.units is None
            else clustered_mcnemar(np.bincount(new.units, lead))
        )
        return cls(
            accuracy=old.correct.mean(),
            difference=new.correct.mean() - old.correct.mean(),
            only_new_right=gained,
            only_old_right=lost,
            p=p,
            verdict="undecided" if p >= ALPHA else "better" if gained > lost else "worse",
        )

    def sentence(self) -> str:
        finding = (
            "cannot be told from" if self.verdict == "undecided" else f"is {self.verdict} than"
        )
        return (
            f"The new model {finding} the old one: {100 * self.difference:+.1f} points on its "
            f"{self.accuracy:.1%} (McNemar's p = {self.p:.2g})."
        )


def warn_of_unseen(metrics: Metrics) -> None:
    if unseen := metrics.unseen_labels:
        rows = sum(label.rows for label in metrics.classes[-len(unseen) :])
        named = ", ".join(f'"{label}"' for label in unseen[:10]) + (
            " and more" * (len(unseen) > 10)
        )
        log.warning(f"The model never saw the labels {named}; their {rows:,} rows count as errors.")
