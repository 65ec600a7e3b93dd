"""The width recipes, bert-cnn-lstm with its baselines, local-pool-cnn, and the families on IMDB."""

import resource
from pathlib import Path
from typing import Any

from benchmarks.datasets import read
from benchmarks.isolation import side_by_side
from benchmarks.options import Options
from benchmarks.tables import print_table

METRICS = (
    "accuracy",
    "macro_recall",
    "macro_precision",
    "macro_specificity",
    "macro_f1",
    "majority_rate",
)
BASELINES = ("cnn", "lstm", "svm", "naive-bayes", "forest")


def measure_width(name: str, folder: Path) -> list[str]:
    import overtone

    everything = read(folder, "train") + read(folder, "test")
    info = overtone.train(*everything.pair, name, threads=1).info
    learning, held_out = info.history[-1].train, info.held_out.metrics
    positive = held_out.classes[1]
    shares = learning.accuracy, learning.precision, learning.recall
    shares += held_out.accuracy, positive.precision, positive.recall
    shown = [f"{100 * share:.1f}" for share in shares]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return [
        name,
        f"{learning.loss:.3f}",
        *shown[:3],
        f"{held_out.loss:.3f}",
        *shown[3:],
        f"{peak:.1f}",
    ]


def measure(name: str, folder: Path, settings: dict[str, Any]) -> list[str]:
    import overtone

    train, test = read(folder, "train"), read(folder, "test")
    metrics = overtone.train(
        *train.pair, name, test=test.pair, threads=1, **settings
    ).info.held_out.metrics
    changes = ", ".join(f"{key}={value}" for key, value in settings.items())
    return [name, folder.name, changes, *(f"{100 * getattr(metrics, m):.1f}" for m in METRICS)]


def run(options: Options) -> None:
    imdb, cr = options.data / "imdb", options.data / "cr"
    tokens, morphemes = (options.data / f"hebrew_{kind}" for kind in ("tokens", "morphemes"))
    hebrew = [
        (tokens, {"tokens": "spaces"}),
        (morphemes, {"tokens": "spaces"}),
        (tokens, {"tokens": "characters"}),
        (tokens, {"tokens": "characters", "max_length": 300}),
    ]
    groups = {
        "families": [(name, imdb, {}) for name in ("lstm", "cnn-lstm", "cnn", "bag")],
        "bert-cnn-lstm": [("bert-cnn-lstm", cr, {}), *((name, cr, {}) for name in BASELINES)],
        "local-pool-cnn": [("local-pool-cnn", *case) for case in hebrew],
    }
    for chosen in options.models(*groups, "width"):
        if chosen == "width":
            rows = side_by_side(measure_width, [(f"width-{size}", imdb) for size in "dcba"])
            scores = ["accuracy", "precision", "recall"]
            header = ["Recipe", "Training loss", *scores, "Held-out loss", *scores, "Peak GB"]
            print_table("The width recipes on all 50,000 reviews, last epoch", header, rows[::-1])
        else:
            header = ["Model", "Data", "Changes", *(name.replace("_", " ") for name in METRICS)]
            print_table(
                f"{chosen}, on test rows, in %", header, side_by_side(measure, groups[chosen])
            )
