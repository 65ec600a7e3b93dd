"""What the compare and study commands share."""

from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from overtone.cli.terminal import print_table, visible

if TYPE_CHECKING:
    from overtone.studies.comparison import Comparison
    from overtone.studies.factorial import Study

Folder = Annotated[
    Path,
    Option(
        "-o", "--output", metavar="DIR", help="For the report, the tables and each finished run."
    ),
]
Test = Annotated[Path | None, Option(metavar="DATA", help="Measure on these rows, not on folds.")]
PlainFolds = Annotated[
    bool,
    Option("--plain-folds", help="Let repeated texts stand in several folds, as some papers do."),
]
_BRIEF = (
    "name",
    "accuracy",
    "low",
    "high",
    "macro_f1",
    "train_seconds",
    "texts_per_second",
    "size_mb",
)


def finish(findings: "Comparison | Study", folder: Path, json: bool) -> None:
    import polars as pl

    from overtone.report.findings import report_findings
    from overtone.report.tables import shown

    report_findings(folder, findings)
    if json:
        print(dumps(findings.to_dict(), indent=2))
        return
    print(findings.experiment.method())
    for name, table in findings.tables.items():
        if len(table):
            brief = table.select(_BRIEF) if "size_mb" in table else table
            print(f"\n{name.capitalize()}:")
            print_table(*shown(brief.head(30)), left=brief.dtypes.count(pl.String()))
    print(f"\nThe report is {visible(folder / 'report.html')}.\n{visible(findings.verdict)}")
