"""Big inputs: `overtone predict` over a 2 GB CSV, and training on ten times IMDB's rows."""

import os
import random
from dataclasses import astuple
from pathlib import Path
from resource import RUSAGE_SELF, getrusage
from tempfile import TemporaryDirectory
from time import perf_counter

import polars as pl

from benchmarks.contenders import train_and_save
from benchmarks.datasets import read
from benchmarks.isolation import THREADS, isolated
from benchmarks.options import Options
from benchmarks.processes import run_overtone
from benchmarks.tables import print_table, ratio
from benchmarks.timing import seconds

CSV_BYTES = 2 * 10**9


def write_big_csv(folder: Path, path: Path) -> int:
    examples = read(folder, "test")
    block = pl.DataFrame(vars(examples)).write_csv(include_header=False).encode()
    copies = -(-CSV_BYTES // len(block))
    with path.open("wb") as file:
        file.writelines([b"text,label\n", *[block] * copies])
        os.fsync(file.fileno())
    return copies * len(examples.texts)


def rate_in_memory(model_file: Path, folder: Path) -> float:
    import overtone

    model, texts = overtone.load(model_file, THREADS), read(folder, "test").texts
    return len(texts) / seconds(lambda: model.predict(texts), repeats=7)


def train_on_multiple(folder: Path, times: int) -> tuple[int, float, float, float]:
    """Rows, seconds an epoch, seconds in all and peak MB. Added rows splice two of one label."""
    import overtone

    examples, rng = read(folder, "train"), random.Random(0)
    alike = {label: [] for label in examples.labels}
    for text, label in zip(examples.texts, examples.labels, strict=True):
        alike[label].append(text)
    texts, labels = list(examples.texts), examples.labels * times
    for label in labels[len(texts) :]:
        first, second = rng.sample(alike[label], 2)
        texts.append(first[: len(first) // 2] + second[len(second) // 2 :])
    start = perf_counter()
    epoch = overtone.train(texts, labels, threads=THREADS).info.history[-1].seconds
    return len(texts), epoch, perf_counter() - start, getrusage(RUSAGE_SELF).ru_maxrss / 1024


def run(options: Options) -> None:
    folder = options.folders("imdb")[0]
    with TemporaryDirectory() as scratch:
        model, source, out = (Path(scratch) / name for name in ("m.ovt", "in.csv", "out.csv"))
        isolated(train_and_save, "hybrid", folder, model, peer=False)
        rows = isolated(write_big_csv, folder, source, peer=False)
        in_memory = isolated(rate_in_memory, model, folder, peer=False)
        wall, peak = astuple(run_overtone("predict", model, source, "-o", out))
    print_table(
        f"`overtone predict` from a {CSV_BYTES // 10**9} GB CSV to another, as a whole process",
        ["Rows", "Texts a second", "In memory", "Share", "Peak MB"],
        [
            [
                f"{rows:,}",
                f"{rows / wall:,.0f}",
                f"{in_memory:,.0f}",
                f"{rows / wall / in_memory:.0%}",
                f"{peak:,.0f}",
            ]
        ],
    )
    results = [isolated(train_on_multiple, folder, times, peer=False) for times in (1, 10)]
    print_table(
        f"Training `hybrid` on multiples of {folder.name}",
        ["Rows", "Seconds an epoch", "Over the first", "Seconds in all", "Peak MB"],
        [
            [f"{n:,}", f"{e:.2f}", ratio(e, results[0][1]), f"{s:.1f}", f"{mb:,.0f}"]
            for n, e, s, mb in results
        ],
    )
