import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from overtone.cli import options
from overtone.cli.terminal import visible
from overtone.errors import SettingError


def predict(
    model: options.ModelFile,
    data: Annotated[Path | None, Argument(metavar="[DATA]", help="A file of texts.")] = None,
    output: Annotated[Path | None, Option("-o", "--output", metavar="OUT")] = None,
    say: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Score this text instead.")
    ] = None,
    text: options.Text = None,
    threads: options.Threads = None,
) -> None:
    """Label texts."""
    import overtone

    loaded = overtone.load(model, threads)
    if say:
        for label, probabilities in zip(*loaded.classify(say), strict=True):
            print("" if label is None else f"{visible(label)}\t{probabilities.max():.4f}")
        return
    if not data:
        raise SettingError('Give a file of texts, or --say "a text".')
    import polars as pl

    from overtone.data.output import atomic
    from overtone.data.reading import read_table

    column = (text or ["text"])[0]
    table = read_table(data, column)
    labels, scores = loaded.classify(table[column])
    table = table.with_columns(predicted=pl.Series(labels), confidence=scores.max(axis=1))
    if output:
        with atomic(output) as draft:
            table.write_csv(draft)
    else:
        table.write_csv(sys.stdout)
