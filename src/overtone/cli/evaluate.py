from dataclasses import replace
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from overtone.cli import options
from overtone.cli.figures import print_confusion, print_headline
from overtone.cli.files import Requested, reads_files
from overtone.cli.terminal import print_table
from overtone.errors import DataError

if TYPE_CHECKING:
    from overtone.evaluation.metrics import Metrics


@reads_files(labelled=True)
def evaluate(
    request: Requested,
    model: options.ModelFile,
    data: options.Data,
    against: Annotated[
        Path | None,
        Option(metavar="OLD", help="Test against this model, and exit with 1 if ours is worse."),
    ] = None,
    report: options.Report = None,
    threads: options.Threads = None,
    json: options.Json = False,
) -> None:
    """Measure a model on labelled texts."""
    import overtone
    from overtone.data.labels import label_key
    from overtone.data.output import check_outputs
    from overtone.data.reading import read_file
    from overtone.evaluation.metrics import measure
    from overtone.model.evaluate import Rematch, outcome_of, warn_of_unseen

    check_outputs([report], [data, model, against])
    loaded, old = overtone.load(model, threads), against and overtone.load(against, threads)
    examples = read_file(data, replace(request(), like=loaded.info.data.origin)).examples.usable()
    outcome = outcome_of(loaded, examples)
    metrics = measure(outcome)
    warn_of_unseen(metrics)
    rematch = None
    if old:
        theirs, rules = examples, old.info.data.origin
        if (rules.stars, rules.renames) != (examples.origin.stars, examples.origin.renames):
            like = replace(examples.origin, stars=rules.stars, renames=rules.renames)
            theirs = read_file(data, replace(request(), like=like)).examples.usable()
        before = outcome_of(old, theirs)
        if theirs.texts != examples.texts or len(set(map(label_key, theirs.labels))) != len(
            set(map(label_key, examples.labels))
        ):
            raise DataError(
                "The two models fold or drop labels differently, so they do different tasks. Give "
                "--stars and --map to suit both."
            )
        warn_of_unseen(measure(before))
        rematch = Rematch.of(outcome, before)
    if json:
        print(
            dumps(
                metrics.model_dump() | ({"against": rematch.model_dump()} if rematch else {}),
                indent=2,
            )
        )
    else:
        _print_metrics(metrics)
        if rematch:
            print(f"\n{rematch.sentence()}")
    if report:
        from overtone.report.model import report_model

        method = f"On {metrics.rows:,} rows of {data.name}."
        remark, history = rematch.sentence() if rematch else "", loaded.info.history
        report_model(report, model.name, method, metrics, outcome, examples.texts, history, remark)
    if rematch and rematch.verdict == "worse":
        raise Exit(1)


def _print_metrics(metrics: "Metrics") -> None:
    print(f"On {metrics.rows:,} rows:")
    print_headline(metrics)
    area = "" if metrics.roc_auc is None else f", ROC AUC {metrics.roc_auc:.3f}"
    print(f"  Loss {metrics.loss:.3f}{area}, calibration error {metrics.calibration_error:.3f}\n")
    print_table(
        ["label", "rows", "precision", "recall", "specificity", "F1"],
        [
            [
                c.label,
                f"{c.rows:,}",
                *(f"{x:.1%}" for x in (c.precision, c.recall, c.specificity, c.f1)),
            ]
            for c in metrics.classes
        ],
    )
    print()
    print_confusion(metrics)
    print()
    bands = [
        (f"{b.confidence:g}", f"{b.rows / metrics.rows:.1%}", f"{b.accuracy:.1%}")
        for b in metrics.coverage
    ]
    print_table(["--min-confidence", "decided", "accuracy"], bands)
