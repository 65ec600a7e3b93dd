from dataclasses import replace
from json import dumps
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from overtone.cli import options
from overtone.cli.files import Requested, check_rows_output, reads_files, write_rows
from overtone.cli.terminal import progress_bar, visible
from overtone.errors import SettingError


@reads_files(labelled=False)
def predict(
    request: Requested,
    model: options.ModelFile,
    data: Annotated[
        Path | None, Argument(metavar="[DATA]", help="A file of texts, or - for standard input.")
    ] = None,
    output: options.RowsOutput = None,
    say: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Score this text instead.")
    ] = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add a column for each class.")
    ] = False,
    verbatim: options.Verbatim = False,
    threads: options.Threads = None,
    json: Annotated[bool, Option("--json", help="Print JSON Lines instead of CSV.")] = False,
) -> None:
    """Label texts. Writes every row and column of DATA, plus `predicted` and `confidence`."""
    import overtone

    if bool(say) == bool(data) or (say and output):
        raise SettingError('Give either a file of texts, or --say "a text" without -o.')
    check_rows_output(output, data, model)
    loaded = overtone.load(model, threads)
    if data:
        from overtone.model.scoring import scored

        asked = replace(request(), like=loaded.info.data.origin)
        with progress_bar(shown=output is not None) as progress:
            table = scored(loaded, asked.open(data), asked.text, probabilities, progress)
            write_rows(table, output, json, verbatim)
        return
    for answer in loaded.answers(say or []):
        if json:
            print(dumps(answer))
        elif answer["label"] is None:
            print()
        else:
            shares = [
                f"{visible(k)}={v:.4f}" for k, v in answer["probabilities"].items() if probabilities
            ]
            print(visible(answer["label"]), f"{answer['confidence']:.4f}", *shares, sep="\t")
