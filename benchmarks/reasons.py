"""Whether explanations point at what matters, and what they cost."""

import random
from pathlib import Path

import numpy as np

from benchmarks.datasets import read
from benchmarks.isolation import THREADS, isolated
from benchmarks.options import Options
from benchmarks.tables import print_table, ratio
from benchmarks.timing import seconds

ROWS, REMOVED = 1000, 3


def without(text: str, phrases: list) -> str:
    for phrase in sorted(phrases, reverse=True):
        text = f"{text[: phrase.start]} {text[phrase.end :]}"
    return text


def measure(name: str, folder: Path) -> list[str]:
    import overtone

    model = overtone.train(
        *read(folder, "train").pair, name, holdout=0, refit=False, threads=THREADS
    )
    everything = read(folder, "test").shuffled().texts
    texts, rng = everything[:ROWS], random.Random(0)
    before = model.predict_proba(texts)
    by_weight, by_chance = [], []
    for text, found in zip(texts, model.explain_all(texts), strict=True):
        apart = found.top(200)
        supporting = [phrase for phrase in apart if phrase.weight > 0][:REMOVED]
        by_weight.append(without(text, supporting))
        by_chance.append(without(text, rng.sample(apart, len(supporting))))
    chosen = np.arange(len(texts)), before.argmax(axis=1)
    falls = [(before - model.predict_proba(cut))[chosen].mean() for cut in (by_weight, by_chance)]
    batch = (
        seconds(lambda: model.explain_all(everything), 5),
        seconds(lambda: model.predict(everything), 5),
    )
    single = (
        seconds(lambda: [model.explain(t) for t in texts], 3),
        seconds(lambda: [model.predict([t]) for t in texts], 3),
    )
    return [name, folder.name, *(f"{fall:.3f}" for fall in falls), ratio(*batch), ratio(*single)]


def run(options: Options) -> None:
    cases = [
        (name, f)
        for f in options.folders("imdb", "mr")
        for name in options.models("hybrid", "cnn", "ngram")
    ]
    print_table(
        f"Fall in the label's probability without {REMOVED} phrases, and time over predicting",
        ["Model", "Data", "Top phrases", "Random ones", "Cost, all texts", "Cost, one text"],
        [isolated(measure, *case, peer=False) for case in cases],
    )
