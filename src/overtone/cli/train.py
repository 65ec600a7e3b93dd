import shutil
import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from overtone.cli import options
from overtone.cli.figures import print_checks, print_history
from overtone.cli.files import Requested, reads_files
from overtone.cli.terminal import notice, progress_bar, visible


@reads_files(labelled=True)
def train(
    request: Requested,
    data: options.Data,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="Where to save it.")],
    model: Annotated[str, Option(metavar="NAME", help="One of `overtone models`.")] = "hybrid",
    settings: options.Set = None,
    valid: Annotated[Path | None, Option(metavar="DATA", help="Rows to calibrate on.")] = None,
    test: Annotated[Path | None, Option(metavar="DATA", help="Rows to measure on.")] = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    device: options.Device = "auto",
    resume: Annotated[
        bool, Option("--resume", help="Go on from where the same command was stopped.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Train a classifier, and measure it on rows that it has not seen."""
    from overtone.data.label_rules import LabelRules
    from overtone.data.output import check_output
    from overtone.data.reading import read_file
    from overtone.kernels.threads import thread_count
    from overtone.training.fitting import Run
    from overtone.training.recipes import choose
    from overtone.training.train import train_on

    started = time.perf_counter()
    choice = choose(model, options.pairs(settings, "--set"))
    check_output(output, data, valid, test)
    examples = read_file(data, request()).examples
    alike = replace(request(), like=examples.origin, rules=LabelRules(), group=None)
    given_valid, given_test = (
        read_file(path, alike).examples if path else None for path in (valid, test)
    )
    checkpoints = output.with_name(f".{output.name}.resume")
    if not resume:
        shutil.rmtree(checkpoints, ignore_errors=True)
    elif not checkpoints.exists():
        notice("There is nothing to resume, so training starts from the beginning.")
    with progress_bar() as progress:
        run = Run(seed, thread_count(threads), device, progress, checkpoints)
        trained = train_on(examples, choice, run, given_valid, given_test)
    trained.save(output)
    shutil.rmtree(checkpoints, ignore_errors=True)
    if json:
        print(trained.info.model_dump_json(indent=2))
        return
    seconds = time.perf_counter() - started
    print(f"Trained {model} on {trained.info.data.rows:,} rows in {seconds:.1f} s.")
    print_history(trained.info)
    print_checks(trained.info)
    print(f"Saved {visible(output)} ({output.stat().st_size / 1e6:.1f} MB).")
