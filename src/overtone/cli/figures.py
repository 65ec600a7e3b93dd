"""Metrics as people read them."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from overtone.cli.running import resume_folder
from overtone.cli.terminal import notice, print_table, visible

if TYPE_CHECKING:
    from overtone.evaluation.metrics import Metrics
    from overtone.model.info import Check, Info
    from overtone.training.train import Trained

_MOST_CLASSES = 12  # a wider confusion matrix no longer fits a terminal


def print_headline(metrics: "Metrics") -> None:
    print_table(
        None,
        [
            ("Accuracy", f"{metrics.accuracy:.1%}", _interval(metrics.accuracy_interval)),
            ("Macro F1", f"{metrics.macro_f1:.1%}", _interval(metrics.macro_f1_interval)),
            ("Majority class", f"{metrics.majority_rate:.1%}", ""),
        ],
        left=3,
    )
    if doubt := metrics.doubt():
        print(doubt)


def print_confusion(metrics: "Metrics") -> None:
    labels = [label.label for label in metrics.classes]
    if not metrics.confusion:
        print("With several labels a row, accuracy counts the rows that are wholly right.")
        return
    if len(labels) <= _MOST_CLASSES:
        rows = [
            [label, *(f"{n:,}" for n in row)]
            for label, row in zip(labels, metrics.confusion, strict=True)
        ]
        print_table(["true \\ predicted", *labels], rows)
        return
    mistakes = [
        (labels[truth], labels[predicted], count)
        for truth, row in enumerate(metrics.confusion)
        for predicted, count in enumerate(row)
        if count and truth != predicted
    ]
    commonest = sorted(mistakes, key=lambda mistake: -mistake[2])[:10]
    print_table(["true", "mistaken for", "rows"], commonest, left=2)


def finish_training(
    trained: "Trained", output: Path, report: Path | None, json: bool, opening: str
) -> None:
    """Save the model, print what was measured, and write the report if one is wanted."""
    trained.model.save(output)
    shutil.rmtree(resume_folder(output), ignore_errors=True)
    info = trained.model.info
    if json:
        print(info.model_dump_json(indent=2))
    else:
        print(opening)
        print_history(info)
        print_checks(info)
        print(f"Saved {visible(output)} ({output.stat().st_size / 1e6:.1f} MB).")
    if report and info.held_out and trained.outcome:
        from overtone.report.model import report_model

        check = info.held_out
        method = (
            f"{info.model}, measured on {check.metrics.rows:,} rows that it had not learned from"
        )
        method += ", before its refit on all rows." if check.before_refit else "."
        method += f" {check.shared_rows:,} have a text that training also has." * check.given
        report_model(
            report,
            output.name,
            method,
            check.metrics,
            trained.outcome,
            trained.held_out_texts,
            info.history,
        )
    elif report:
        notice("No rows were held out, so there is no report.")


def print_history(info: "Info") -> None:
    """Each epoch, for the models whose network is all there is to them."""
    if not info.history or info.family == "hybrid":
        return
    rows = []
    for number, epoch in enumerate(info.history, 1):
        row = [f"{number}{' kept' * (number == info.kept_epoch)}"]
        for s in filter(None, (epoch.train, epoch.valid)):
            row += [f"{s.loss:.3f}", *(f"{x:.1%}" for x in (s.accuracy, s.precision, s.recall))]
        rows.append(row)
    scores = ["accuracy", "precision", "recall"]
    print()
    print_table(
        ["epoch", "training loss", *scores, "validation loss", *scores][: len(rows[0])], rows
    )


def print_checks(info: "Info") -> None:
    """What was measured when the model was trained."""
    if info.validation:
        print(f"\nOn your {info.validation.metrics.rows:,} validation rows, used to calibrate it:")
        _print_check(info.validation)
    if check := info.held_out:
        rows = f"{check.metrics.rows:,}"
        print(f"\nOn your {rows} test rows:" if check.given else f"\nOn {rows} held-out rows:")
        if info.teacher:
            print("Here accuracy is agreement with the teacher, not with true labels.")
        _print_check(check)
        print()
        print_confusion(check.metrics)
        if check.before_refit:
            print(f"\nMeasured before the saved model was refitted on all {info.data.rows:,} rows.")
    else:
        print("\nNo rows were held out, so there is no held-out figure.")


def _print_check(check: "Check") -> None:
    print_headline(check.metrics)
    if check.given:
        print(
            f"{check.shared_rows:,} of these rows have a text that is also among the training rows."
        )
    if check.unshared:
        print(f"On the other {check.unshared.rows:,}:")
        print_headline(check.unshared)


def _interval(bounds: tuple[float, float]) -> str:
    return f"(95% interval {bounds[0]:.1%} to {bounds[1]:.1%})"
