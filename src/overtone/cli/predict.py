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
    scheduler: options.Scheduler = None,
    json: Annotated[bool, Option("--json", help="Print JSON Lines instead of CSV.")] = False,
) -> None:
    """Label texts. Writes every row and column of DATA, plus `predicted` and `confidence`.

    If DATA and OUT are both folders, each data file in the one gets its own in the other.
    """
    import overtone

    if bool(say) == bool(data) or (say and output):
        raise SettingError('Give either a file of texts, or --say "a text" without -o.')
    many = data and data.is_dir() and output and (output.is_dir() or not output.suffix)
    if scheduler and not many:
        raise SettingError("--scheduler shares out a folder of files. Give folders as DATA and -o.")
    if not many:
        check_rows_output(output, data, model)
    loaded = overtone.load(model, threads)
    if data:
        from overtone.model.scoring import Extras, scored

        asked, extras = replace(request(), like=loaded.info.data.origin), Extras(probabilities)
        with progress_bar(shown=output is not None) as progress:
            if many and output:
                from overtone.studies.batch import FolderJob, predict_folder

                predict_folder(
                    FolderJob(loaded, asked, extras, verbatim), data, output, scheduler, progress
                )
            else:
                write_rows(
                    scored(loaded, asked.open(data), asked.text, extras, progress),
                    output,
                    json,
                    verbatim,
                )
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
