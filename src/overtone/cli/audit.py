from overtone.cli import options
from overtone.cli.files import Requested, check_rows_output, reads_files, write_rows
from overtone.cli.running import running
from overtone.cli.terminal import notice


@reads_files(labelled=True)
def audit(
    request: Requested,
    data: options.Data,
    output: options.RowsOutput = None,
    model: options.ModelName = "hybrid",
    settings: options.Set = None,
    folds: int = 5,
    verbatim: options.Verbatim = False,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    device: options.Device = "auto",
    json: options.JsonLines = False,
) -> None:
    """List the rows whose label is probably wrong, most doubtful first, with a suggested label."""
    from overtone.data.reading import read_file
    from overtone.studies import auditing
    from overtone.training.recipes import choose

    choice = choose(model, options.pairs(settings, "--set"))
    check_rows_output(output, data)
    reading = read_file(data, request())
    with running(seed, threads, device) as run:
        table, checked = auditing.audit(reading, choice, folds, run)
    write_rows(table, output, json, verbatim)
    notice(
        f"{len(table.whole()):,} of {checked:,} rows would get another label. Check them from the "
        "top."
    )
