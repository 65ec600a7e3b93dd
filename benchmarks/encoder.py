"""Transformers' prediction rate against a plain `transformers` pipeline on the same model."""

from pathlib import Path

from benchmarks.datasets import read
from benchmarks.isolation import THREADS, isolated
from benchmarks.labels import READY
from benchmarks.options import Options
from benchmarks.tables import print_table, ratio
from benchmarks.timing import seconds

ENCODER = "intfloat/e5-small-v2"
ROWS = 600
BATCH_SIZES = (1, 8, 32)


def measure_ours(ready: bool, folder: Path) -> tuple[float, float]:
    import tempfile

    import overtone

    test, _ = read(folder, "test").split(ROWS)
    with tempfile.TemporaryDirectory() as scratch:
        if not ready:  # loading it again leaves the cache of training behind
            overtone.train(*read(folder, "train").split(200)[0].pair, "encoder").save(
                f"{scratch}/m"
            )
        model = overtone.load(READY if ready else f"{scratch}/m", THREADS)
    accuracy = overtone.evaluate(model, *test.pair).accuracy
    return ROWS / seconds(lambda: model.predict(test.texts)), 100 * accuracy


def measure_pipeline(ready: bool, folder: Path) -> tuple[list[float], float | None]:
    from transformers import pipeline

    test, _ = read(folder, "test").split(ROWS)
    task = (
        ("text-classification", READY.removeprefix("hf:"))
        if ready
        else ("feature-extraction", ENCODER)
    )
    run, options = pipeline(*task), {} if ready else {"return_tensors": True}
    answers = run(test.texts, batch_size=8, **options)
    rates = [
        200 / seconds(lambda n=n: run(test.texts[:200], batch_size=n, **options))
        for n in BATCH_SIZES
    ]
    if not ready:
        return rates, None
    names = dict(zip(("NEGATIVE", "POSITIVE"), sorted(set(test.labels)), strict=True))
    return rates, test.accuracy([names[answer["label"]] for answer in answers])


def run(options: Options) -> None:
    folder, rows = options.folders("sst2")[0], []
    for ready, name in ((False, "`encoder` on e5-small-v2"), (True, "the ready DistilBERT")):
        ours, accuracy = isolated(measure_ours, ready, folder, peer=False)
        rates, theirs = isolated(measure_pipeline, ready, folder, peer=True)
        beside = [f"{rate:.0f} ({ratio(ours, rate)})" for rate in (rates[0], max(rates))]
        rows.append(
            [name, f"{ours:.0f}", *beside, f"{accuracy:.1f} / {theirs:.1f}" if theirs else ""]
        )
    header = [
        "Model",
        "Overtone",
        "Plain pipeline",
        "At its best batch size",
        "Accuracy, ours / its",
    ]
    print_table(f"Sentences a second on {folder.name}, {THREADS} threads", header, rows)
