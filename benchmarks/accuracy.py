"""Test accuracy with default settings, on every single-label data set."""

from pathlib import Path
from statistics import fmean

from benchmarks import cache
from benchmarks.contenders import create
from benchmarks.datasets import single_label_sets
from benchmarks.isolation import isolated
from benchmarks.options import Options
from benchmarks.tables import print_table

SEEDS = (0, 1, 2)
SENTENCE_SETS = ("mr", "sst2", "cr", "subj", "trec")


def measure_accuracy(name: str, folder: Path, seed: int) -> float:
    contender = create(name, seed)
    contender.fit(contender.read(folder, "train"))
    return contender.score(contender.read(folder, "test"))


def model_accuracy(name: str, folder: Path) -> float:
    return fmean(isolated(measure_accuracy, name, folder, seed, peer=False) for seed in SEEDS)


def peer_accuracy(name: str, folder: Path) -> float:
    path = cache.entry(folder, f"{name}.accuracy")
    if not path.exists():
        path.write_text(str(isolated(measure_accuracy, name, folder, SEEDS[0], peer=True)))
    return float(path.read_text())


def run(options: Options) -> None:
    models, peers = options.models("hybrid"), options.peers("fasttext", "svm-searched", "model2vec")
    results = {
        folder.name: {name: model_accuracy(name, folder) for name in models}
        | {name: peer_accuracy(name, folder) for name in peers}
        for folder in options.folders(*single_label_sets(options.data))
    }
    names = models + peers
    if results.keys() >= set(SENTENCE_SETS):
        means = {name: fmean(results[part][name] for part in SENTENCE_SETS) for name in names}
        results[f"mean of {', '.join(SENTENCE_SETS)}"] = means

    compared = models if peers else []
    print_table(
        f"Test accuracy, % (Overtone: mean of {len(SEEDS)} seeds; peers: one run)",
        ["Data", *names, *(f"{name} over best peer" for name in compared)],
        (
            [
                title,
                *(f"{scores[name]:.2f}" for name in names),
                *(f"{scores[name] - max(scores[p] for p in peers):+.2f}" for name in compared),
            ]
            for title, scores in results.items()
        ),
    )
