"""Every family on every workload through Python, beside its peer. A ratio over 1 is a lead."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path

from benchmarks import cache
from benchmarks.contenders import PEERS, create
from benchmarks.contenders.shape import CnnShape
from benchmarks.datasets import read
from benchmarks.isolation import THREADS, isolated
from benchmarks.options import Options
from benchmarks.tables import print_table, ratio
from benchmarks.timing import seconds, text_seconds
from benchmarks.workloads import SMALL

PAIRS = (
    ("hybrid", "model2vec"),
    ("hybrid", "fasttext-quick"),
    ("ngram", "fasttext-quick"),
    ("bag", "model2vec"),
    ("cnn", "pytorch"),
    ("lstm", "pytorch"),
    ("cnn-lstm", "pytorch"),
    ("naive-bayes", "sklearn-naive-bayes"),
    ("svm", "svm-plain"),
    ("forest", "sklearn-forest"),
)
ONE_FIT = {"holdout": 0, "validation": 0}  # as the peers do


@dataclass(frozen=True)
class Cell:
    training: float  # seconds
    batch: float  # seconds a text
    single: float
    accuracy: float | None = None
    network: tuple[CnnShape, int, int] | None = None  # its shape, LSTM units and training steps


def measure(name: str, folder: Path) -> Cell:
    contender = create(name) if name in PEERS else create(name, **ONE_FIT)
    train, test = contender.read(folder, "train"), contender.read(folder, "test")
    if name == "fasttext-quick":
        chosen = cache.entry(folder, f"{name}.json")
        if not chosen.exists():
            chosen.write_text(json.dumps(contender.choose(train)))
        contender.settings = json.loads(chosen.read_text())
    elif name in ("hybrid", "ngram"):  # like fastText's settings, chosen before the clock starts
        trial = create("ngram", holdout=0, refit=False)
        trial.fit(train)
        contender.settings |= {"factors": trial.model.info.settings["factors"]}
    few = train.split(100)[0]
    contender.fit(few + few)  # pays for imports and compilation
    training = seconds(lambda: contender.fit(train))
    accuracy = contender.score(test)
    network = None if name in PEERS else contender.network()
    return Cell(training, *text_seconds(contender.predict, test.texts), accuracy, network)


def measure_pytorch(folder: Path, shape: CnnShape, units: int, steps: int) -> Cell:
    from benchmarks.contenders.pytorch_lstm import tuned_seconds

    step, batch, single = tuned_seconds(read(folder, "train"), shape, units)
    return Cell(step * steps, batch, single)


def run(options: Options) -> None:
    families = options.models(*(family for family, _ in PAIRS))
    pairs = [(a, b) for a, b in PAIRS if a in families and options.peers(b)]
    cell = functools.cache(lambda name, at: isolated(measure, name, at, peer=name in PEERS))
    for folder in options.folders(*SMALL):
        rows = []
        for family, peer in pairs:
            ours = cell(family, folder)
            theirs = (
                isolated(measure_pytorch, folder, *ours.network, peer=True)
                if peer == "pytorch"
                else cell(peer, folder)
            )
            rows.append(
                [
                    family,
                    peer,
                    " / ".join(f"{c.accuracy:.1f}" for c in (ours, theirs) if c.accuracy),
                    f"{ours.training:.2f} ({ratio(theirs.training, ours.training)})",
                    f"{1 / ours.batch:,.0f} ({ratio(theirs.batch, ours.batch)})",
                    f"{ours.single * 1e6:.1f} ({ratio(theirs.single, ours.single)})",
                ]
            )
        header = ["Family", "Peer", "Accuracy", "One fit, s", "Texts a second", "One text, µs"]
        print_table(f"{folder.name}, {THREADS} threads (times as fast as the peer)", header, rows)
