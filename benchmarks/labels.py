"""Few labels, none, several a row, and wrong ones."""

import random
import subprocess
import sys
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.contenders import create
from benchmarks.datasets import Examples, find_file, read
from benchmarks.isolation import isolated
from benchmarks.options import Options
from benchmarks.tables import print_table

READY = "hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english"
FEW, DRAWS = 200, 3
FLIPPED = 0.05
Figures = dict[str, float]


def command(*args: object) -> None:
    subprocess.run([sys.executable, "-m", "overtone", *map(str, args)], check=True)


def few(folder: Path, draw: int) -> tuple[Examples, Examples]:
    """One of several disjoint sets of FEW training rows, and all the other rows."""
    before, rest = read(folder, "train").shuffled().split(draw * FEW)
    chosen, after = rest.split(FEW)
    return chosen, before + after


def student(teacher: object, texts: list[str], labelled: Examples | None, scratch: Path):
    import overtone

    pl.DataFrame({"text": texts}).write_parquet(scratch / "texts.parquet")
    real = []
    if labelled:
        pl.DataFrame({"text": labelled.texts, "label": labelled.labels}).write_parquet(
            scratch / "real.parquet"
        )
        real = ["--labelled", scratch / "real.parquet"]
    command("distill", teacher, scratch / "texts.parquet", "-o", scratch / "student.ovt", *real)
    return overtone.load(scratch / "student.ovt")


def few_labels(folder: Path) -> Figures:
    import overtone

    test = read(folder, "test")

    def accuracy(name: str, examples: Examples) -> float:
        return (
            100
            * overtone.train(*examples.pair, name, test=test.pair).info.held_out.metrics.accuracy
        )

    figures = {"`encoder`, all labels": accuracy("encoder", read(folder, "train"))}
    for name in ("encoder", "hybrid"):
        figures[f"`{name}`, {FEW} labels"] = fmean(
            accuracy(name, few(folder, d)[0]) for d in range(DRAWS)
        )
    chosen, rest = few(folder, 0)
    with TemporaryDirectory() as scratch:
        overtone.train(*chosen.pair, "encoder").save(teacher := Path(scratch) / "teacher.ovt")
        taught = student(teacher, rest.texts, chosen, Path(scratch))
    return figures | {
        "student of that `encoder` (one draw)": test.accuracy(taught.predict(test.texts))
    }


def few_labels_svm(folder: Path) -> Figures:
    scores = []
    for draw in range(DRAWS):
        svm = create("svm-searched")
        svm.fit(few(folder, draw)[0])
        scores.append(svm.score(read(folder, "test")))
    return {f"TF-IDF + SVM, {FEW} labels": fmean(scores)}


def polar(folder: Path) -> Examples:
    """The test rows as positive or negative. Ratings of 3 are left out."""
    test = read(folder, "test")
    moods = {"1": "negative", "2": "negative", "4": "positive", "5": "positive"}
    kept = [(text, moods.get(x, x)) for text, x in zip(*test.pair, strict=True) if x != "3"]
    return Examples(*map(list, zip(*kept, strict=True)))


def no_labels(folder: Path) -> Figures:
    import overtone

    with TemporaryDirectory() as scratch:
        taught = student(READY, read(folder, "train").texts, None, Path(scratch))
    models = {"the ready classifier": overtone.load(READY), "its student": taught}
    return {
        name: 100 * overtone.evaluate(model, *polar(folder).pair).accuracy
        for name, model in models.items()
    }


def no_labels_lexicons(folder: Path) -> Figures:
    from textblob import TextBlob
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    test, vader = polar(folder), SentimentIntensityAnalyzer()
    scorers = {
        "VADER": lambda t: vader.polarity_scores(t)["compound"],
        "TextBlob": lambda t: TextBlob(t).polarity,
    }
    scores = {name: [scorer(text) for text in test.texts] for name, scorer in scorers.items()}
    # Many texts score exactly 0. Each lexicon gets whichever side for them suits it better.
    return {
        name: max(
            test.accuracy(["positive" if s > cut else "negative" for s in found])
            for cut in (0, -1e-9)
        )
        for name, found in scores.items()
    }


def self_teaching(folder: Path) -> Figures:
    import overtone

    train, test = read(folder, "train").pair, read(folder, "test").pair
    unlabelled = pl.read_parquet(find_file(folder, "unlabelled"))["text"]
    plain, taught = (
        overtone.train(*train, test=test, unlabelled=more).info.held_out.metrics
        for more in (None, unlabelled)
    )
    return {
        "accuracy": 100 * plain.accuracy,
        "calibration error": 100 * plain.calibration_error,
        "accuracy with --unlabelled": 100 * taught.accuracy,
    }


def several_labels(folder: Path) -> Figures:
    import overtone

    train, dev, test = (
        (e.texts, e.labels)
        for e in (overtone.read(find_file(folder, p)) for p in ("train", "dev", "test"))
    )
    return {
        "macro F1": 100
        * overtone.train(*train, valid=dev, test=test).info.held_out.metrics.macro_f1
    }


def wrong_labels(folder: Path) -> Figures:
    texts, labels = read(folder, "train").pair
    flipped = set(random.Random(0).sample(range(len(texts)), round(FLIPPED * len(texts))))
    other = dict(zip(classes := sorted(set(labels)), classes[::-1], strict=True))
    with TemporaryDirectory() as scratch:
        data, doubts = Path(scratch) / "data.parquet", Path(scratch) / "doubts.parquet"
        noisy = [other[label] if row in flipped else label for row, label in enumerate(labels)]
        pl.DataFrame({"text": texts, "label": noisy}).write_parquet(data)
        command("audit", data, "-o", doubts)
        top = pl.read_parquet(doubts)["row"].head(len(flipped)) - 1
    return {
        f"flipped among audit's top {len(flipped):,}": 100 * len(flipped & set(top)) / len(flipped)
    }


# Each part: its data sets, our measurement, and the peers' if there is one.
PARTS = {
    "few": (("sst2", "cr"), few_labels, few_labels_svm),
    "unlabelled": (("cr", "uci_sentences", "alexa_stars"), no_labels, no_labels_lexicons),
    "self": (("imdb",), self_teaching, None),
    "several": (("goemotions",), several_labels, None),
    "wrong": (("imdb",), wrong_labels, None),
}


def run(options: Options) -> None:
    for part in options.models(*PARTS):
        sets, ours, peers = PARTS[part]
        folders = options.folders(*sets)
        found = [
            isolated(ours, f, peer=False) | (isolated(peers, f, peer=True) if peers else {})
            for f in folders
        ]
        rows = [[name, *(f"{figures[name]:.2f}" for figures in found)] for name in found[0]]
        print_table(
            f"{ours.__name__.replace('_', ' ').capitalize()}, in %",
            ["", *(f.name for f in folders)],
            rows,
        )
