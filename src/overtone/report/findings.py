"""The report of compare and study."""

import itertools
import json
from pathlib import Path

import polars as pl

from overtone.data.output import atomic
from overtone.families.settings import as_typed
from overtone.report import charts, sections
from overtone.report.page import Chart, Section, write_page
from overtone.report.tables import as_csv, as_markdown
from overtone.studies.comparison import Comparison
from overtone.studies.factorial import Study

_MOST_ROWS = 30


def report_findings(folder: Path, findings: Comparison | Study) -> None:
    """Write report.html, results.json, and each table as CSV and Markdown."""
    experiment = findings.experiment
    summary = findings.models if isinstance(findings, Comparison) else findings.settings
    ranking = Chart(
        charts.intervals(summary.head(_MOST_ROWS), "accuracy", "accuracy, with its 95% interval")
    )
    speed = Chart(charts.accuracy_against_speed(summary), "From raw strings, on one thread.")
    parts = [
        Section("Accuracy", "", [ranking], summary),
        Section("Accuracy against speed", "", [speed]),
    ]
    if isinstance(findings, Comparison):
        note = (
            "Differences are in points. Each p is adjusted by Holm's method; the intervals are not."
        )
        parts.insert(1, Section("Pairs", note, table=findings.pairs))
    else:
        parts = _factor_sections(findings) + parts
    by_name = {
        c.name: runs for c, runs in zip(experiment.candidates, experiment.results, strict=True)
    }
    best = by_name[summary["name"][0]]
    texts = (experiment.material.test or experiment.material.examples).texts
    parts += sections.curves(
        {name: [run.history for run in by_name[name]] for name in summary["name"]}
    )
    parts += sections.errors(
        [run.metrics for run in best], f"Of {summary['name'][0]}, over all its runs."
    )
    parts += sections.mistakes(
        (texts[m.row], m.truth, m.predicted, m.confidence) for run in best for m in run.mistakes
    )
    changes = pl.DataFrame(_changes(findings), ["name", "settings"], orient="row")
    parts.append(Section("Settings", "Those that are not the model's own.", table=changes))
    if experiment.failures:
        parts.append(
            Section(
                "Failed runs",
                table=pl.DataFrame(
                    list(experiment.failures.items()), ["name", "error"], orient="row"
                ),
            )
        )
    write_page(
        folder / "report.html",
        type(findings).__name__,
        findings.verdict,
        experiment.method(),
        parts,
    )

    files = {"results.json": json.dumps(findings.to_dict(), indent=2).encode()}
    for name, table in findings.tables.items():
        files |= {f"{name}.csv": as_csv(table), f"{name}.md": as_markdown(table)}
    if isinstance(findings, Comparison):
        files["summary.md"] = _summary(findings)
    for name, content in files.items():
        with atomic(folder / name) as draft:
            draft.write_bytes(content)


def _changes(findings: Comparison | Study) -> list[tuple[str, str]]:
    return [
        (name, ", ".join(f"{key}={as_typed(value)}" for key, value in changed.items()))
        for name, changed in findings.experiment.changes().items()
    ]


def _summary(comparison: Comparison) -> bytes:
    """One table with its caption, to paste into a paper."""
    best = comparison.models["name"][0]
    behind = comparison.pairs.filter(a=best).select(
        "p_adjusted", name="b", difference=-pl.col("difference")
    )
    table = (
        comparison.models.select("name", "accuracy", "low", "high", "macro_f1")
        .join(behind, "name", "left", maintain_order="left")
        .join(
            pl.DataFrame(_changes(comparison), ["name", "settings"], orient="row"),
            "name",
            maintain_order="left",
        )
    )
    rows = [
        (
            name,
            f"{100 * accuracy:.1f} ({100 * low:.1f} to {100 * high:.1f})",
            f"{100 * f1:.1f}",
            gap,
            p,
            settings,
        )
        for name, accuracy, low, high, f1, p, gap, settings in table.rows()
    ]
    header = [
        "model",
        "accuracy, % (95% interval)",
        "macro_f1",
        "difference",
        "p_adjusted",
        "changes",
    ]
    caption = (
        f"\n{comparison.experiment.method()} Differences are in points from the first row, and "
        f"each p is adjusted by Holm's method over all pairs.{comparison.experiment.caveat()}\n"
    )
    return as_markdown(pl.DataFrame(rows, header, orient="row")) + caption.encode()


def effect_chart(effects: pl.DataFrame) -> str:
    named = effects.with_columns(
        pl.col("effect", "low", "high").fill_null(0),
        name=pl.col("factor") + " = " + pl.col("value"),
    )
    return charts.intervals(named, "effect", "change in accuracy from the factor's first value", 0)


def interaction_chart(study: Study, across: str, lines: str) -> str:
    levels, factors = study.design.levels, list(study.design.levels)
    cells = [study.design.cells[name] for name in study.settings["name"]]
    rows = [
        (cell[factors.index(across)], cell[factors.index(lines)], accuracy)
        for cell, accuracy in zip(cells, study.settings["accuracy"], strict=True)
    ]
    means = (
        pl.DataFrame(rows, ["across", "lines", "accuracy"], orient="row")
        .group_by("across", "lines")
        .mean()
        .sort("across", "lines")
    )
    spelled = (
        pl.col(name).replace_strict(dict(enumerate(levels[factor])))
        for name, factor in (("across", across), ("lines", lines))
    )
    return charts.interaction(means.with_columns(spelled), across, lines)


def _factor_sections(study: Study) -> list[Section]:
    note = "Effects are in points. Each p is adjusted by Holm's method; the intervals are not."
    parts = [Section("Effects", note, [Chart(effect_chart(study.effects))], study.effects)]
    if len(study.sufficient):
        note = "The smallest value shown to be within the margin of the best, with 95% confidence."
        parts.append(Section("What suffices", note, table=study.sufficient))
    if len(study.interactions):
        pairs = (
            study.interactions.select("factor", "with_factor").unique(maintain_order=True).rows()
        )
        drawn = [Chart(interaction_chart(study, *pair)) for pair in itertools.islice(pairs, 6)]
        note = (
            "Parallel lines mean none. An effect here is how far one value's effect changes with "
            "the other."
        )
        parts.append(Section("Interactions", note, drawn, study.interactions))
    return parts
