"""Texts a second from a list of strings, and the time to answer for one text."""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import cache
from benchmarks.contenders import PEERS, create, train_and_save
from benchmarks.isolation import ROOT, THREADS, isolated
from benchmarks.options import Options
from benchmarks.tables import print_table, ratio
from benchmarks.timing import seconds

# fastText predicts on one thread only.
PEER_THREADS = {"model2vec": THREADS, "fasttext-tuned": 1}
LEAST_TEXTS = 25_000  # a smaller test set is repeated
SINGLE_TEXTS = 1_000
# Some contenders are faster when their intermediate arrays fit the cache, so each gets its best.
CALL_SIZES = (1_024, 4_096, 1_000_000)
REPEATS = 5


@dataclass(frozen=True)
class Speed:
    texts_per_second: float
    single_seconds: float
    accuracy: float


def measure_prediction(name: str, folder: Path, path: Path, threads: int) -> Speed:
    contender = create(name, threads=threads)
    contender.load(path)
    test = contender.read(folder, "test").shuffled()
    accuracy = contender.score(test)  # also the warm-up

    def predict_each(calls: list[list[str]]) -> None:
        for call in calls:
            contender.predict(call)

    def seconds_per_text(texts: list[str], size: int) -> float:
        calls = [texts[start : start + size] for start in range(0, len(texts), size)]
        return seconds(partial(predict_each, calls), REPEATS) / len(texts)

    texts = test.texts * math.ceil(LEAST_TEXTS / len(test.texts))
    fastest = min(seconds_per_text(texts, size) for size in CALL_SIZES)
    return Speed(1 / fastest, seconds_per_text(texts[:SINGLE_TEXTS], 1), accuracy)


def trained(name: str, folder: Path, scratch: Path) -> Path:
    peer = name in PEERS
    path = cache.entry(folder, f"{name}.model") if peer else scratch / f"{folder.name}-{name}.ovt"
    if not path.exists():
        isolated(train_and_save, name, folder, path, peer=peer)
    return path


def compare(paths: dict[str, Path], folder: Path, threads: int) -> dict[str, Speed]:
    speeds = {
        name: isolated(
            measure_prediction, name, folder, path, threads, peer=name in PEERS, threads=threads
        )
        for name, path in paths.items()
    }
    peers = [name for name in speeds if name in PEERS]
    print_table(
        f"Prediction on {folder.name}, threads: {threads}",
        ["Model", "Accuracy", "One text, µs", "Texts a second", *(f"Over {p}" for p in peers)],
        (
            [
                name,
                f"{speed.accuracy:.2f}",
                f"{speed.single_seconds * 1e6:.1f}",
                f"{speed.texts_per_second:,.0f}",
                *(ratio(speed.texts_per_second, speeds[p].texts_per_second) for p in peers),
            ]
            for name, speed in speeds.items()
        ),
    )
    return speeds


def draw(speeds: dict[str, Speed], path: Path) -> None:
    import polars as pl

    from overtone.report.charts import accuracy_against_speed

    rows = [(name, speed.accuracy / 100, speed.texts_per_second) for name, speed in speeds.items()]
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        accuracy_against_speed(
            pl.DataFrame(rows, ["name", "accuracy", "texts_per_second"], orient="row")
        )
    )


def run(options: Options) -> None:
    with TemporaryDirectory() as scratch:
        for folder in options.folders("imdb", "mr"):
            best: dict[str, Speed] = {}  # each on the most threads that it can use
            for threads in (THREADS, 1):
                peers = [p for p in options.peers(*PEER_THREADS) if PEER_THREADS[p] == threads]
                names = options.models("hybrid", "ngram") + peers
                paths = {name: trained(name, folder, Path(scratch)) for name in names}
                best |= {n: s for n, s in compare(paths, folder, threads).items() if n not in best}
            draw(best, ROOT / "build" / f"{folder.name}-accuracy-speed.svg")
