"""The report of train and evaluate."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from overtone.evaluation.history import Epoch
from overtone.evaluation.metrics import Metrics
from overtone.evaluation.outcome import Outcome
from overtone.kernels.jit import Array
from overtone.report import charts, sections
from overtone.report.page import Chart, Section, write_page

_MOST_MISTAKES = 30


def report_model(
    path: Path,
    name: str,
    method: str,
    metrics: Metrics,
    outcome: Outcome,
    texts: Sequence[str] | Array,
    history: list[Epoch],
    remark: str = "",
) -> None:
    low, high = metrics.accuracy_interval
    verdict = (
        f"Accuracy is {metrics.accuracy:.1%} (95% interval {low:.1%} to {high:.1%}), against "
        f"{metrics.majority_rate:.1%} for the majority class. {metrics.doubt()} {remark}"
    )
    figures = [
        ("accuracy", metrics.accuracy, low, high),
        ("macro F1", metrics.macro_f1, *metrics.macro_f1_interval),
    ]
    table = pl.DataFrame(figures, ["name", "value", "low", "high"], orient="row")
    chart = Chart(
        charts.intervals(table, "value", "", metrics.majority_rate),
        "The dashed line is the majority class.",
    )
    confidence = outcome.confidence
    wrong = [
        (
            texts[row],
            outcome.spell(outcome.truth[row]),
            outcome.spell(outcome.predicted[row]),
            confidence[row],
        )
        for row in outcome.surest_mistakes(_MOST_MISTAKES)
    ]
    coverage = [(b.confidence, b.rows / metrics.rows, b.accuracy) for b in metrics.coverage]
    parts = [
        Section(
            "Figures", "", [chart], pl.DataFrame([label.model_dump() for label in metrics.classes])
        ),
        *sections.curves({name: [history]}),
        *sections.errors([metrics], ""),
        Section(
            "Leaving unsure rows undecided",
            table=pl.DataFrame(coverage, ["min_confidence", "decided", "accuracy"], orient="row"),
        ),
        *sections.mistakes(wrong),
    ]
    write_page(path, f"Model {name}", verdict, method, parts)
