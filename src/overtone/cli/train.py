import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from overtone.cli import options
from overtone.cli.figures import print_checks
from overtone.cli.files import Requested, reads_files
from overtone.cli.terminal import progress_bar, visible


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
    json: options.Json = False,
) -> None:
    """Train a classifier, and measure it on rows that it has not seen."""
    from overtone.data.label_rules import LabelRules
    from overtone.data.output import check_output
    from overtone.data.reading import read_file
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
    with progress_bar() as progress:
        trained = train_on(
            examples, choice, valid=given_valid, test=given_test,
            seed=seed, threads=threads, progress=progress,
        )  # fmt: skip
    trained.save(output)
    if json:
        print(trained.info.model_dump_json(indent=2))
        return
    seconds = time.perf_counter() - started
    print(f"Trained {model} on {trained.info.data.rows:,} rows in {seconds:.1f} s.")
    print_checks(trained.info)
    print(f"Saved {visible(output)} ({output.stat().st_size / 1e6:.1f} MB).")
