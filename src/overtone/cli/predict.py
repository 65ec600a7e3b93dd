from dataclasses import replace
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from overtone.cli import options
from overtone.cli.files import Requested, check_rows_output, reads_files, write_rows
from overtone.cli.terminal import progress_bar, visible
from overtone.errors import SettingError

if TYPE_CHECKING:
    from overtone.model.model import Model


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
    explain: Annotated[
        bool, Option("--explain", help="Add the phrases that drove each label.")
    ] = False,
    min_confidence: Annotated[
        float, Option(min=0, max=1, help="Give no label to rows below this.")
    ] = 0,
    verbatim: options.Verbatim = False,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    json: options.JsonLines = False,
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
    if not data:
        _say(loaded, say or [], probabilities, explain, min_confidence, json)
        return
    from overtone.model.scoring import Extras, scored

    asked = replace(request(), like=loaded.info.data.origin)
    extras = Extras(probabilities, explain, min_confidence)
    with progress_bar(shown=output is not None) as progress:
        if many and output:
            from overtone.studies.batch import FolderJob, predict_folder

            job = FolderJob(loaded, asked, extras, verbatim)
            predict_folder(job, data, output, scheduler, progress)
        else:
            table = scored(loaded, asked.open(data), asked.text, extras, progress)
            write_rows(table, output, json, verbatim)


def _say(
    model: "Model", texts: list[str], probabilities: bool, explain: bool, least: float, json: bool
) -> None:
    for text, answer in zip(texts, model.answers(texts), strict=True):
        if (answer["confidence"] or 0) < least:
            answer["label"] = None
        if explain:
            answer["reasons"] = model.explain(text).reasons()
        print(dumps(answer) if json else _line(answer, probabilities))


def _line(answer: dict[str, Any], probabilities: bool) -> str:
    label = answer["label"]
    cells = [
        "|".join(map(str, label)) if isinstance(label, list) else "" if label is None else label
    ]
    cells += [] if answer["confidence"] is None else [f"{answer['confidence']:.4f}"]
    cells += [answer["reasons"]] if "reasons" in answer else []
    cells += [
        f"{name}={share:.4f}" for name, share in answer["probabilities"].items() if probabilities
    ]
    return "\t".join(map(visible, cells))
