"""`naive-bayes`, `svm` and `forest` against scikit-learn's pipelines: one fit from raw text."""

from pathlib import Path

from benchmarks.contenders import PEERS, create
from benchmarks.isolation import THREADS, isolated
from benchmarks.options import Options
from benchmarks.tables import print_table, ratio
from benchmarks.timing import seconds

PIPELINES = {"naive-bayes": "sklearn-naive-bayes", "svm": "svm-plain", "forest": "sklearn-forest"}


def measure(name: str, folder: Path) -> tuple[float, float, float]:
    contender = create(name) if name in PEERS else create(name, holdout=0, validation=0)
    train, test = contender.read(folder, "train"), contender.read(folder, "test")
    contender.fit(train.shuffled().split(300)[0])  # pays for imports and compilation
    contender.predict(test.texts[:9])
    fitting, predicted = seconds(lambda: contender.fit(train)), []
    return (
        fitting,
        seconds(lambda: predicted.extend(contender.predict(test.texts))),
        test.accuracy(predicted),
    )


def run(options: Options) -> None:
    folder, rows = options.folders("imdb")[0], []
    for name in options.models(*PIPELINES):
        ours, theirs = (
            isolated(measure, name, folder, peer=False),
            isolated(measure, PIPELINES[name], folder, peer=True),
        )
        times = [
            f"{a:.2f} / {b:.2f} ({ratio(b, a)})" for a, b in zip(ours[:2], theirs[:2], strict=True)
        ]
        rows.append([name, *times, f"{ours[2]:.1f} / {theirs[2]:.1f}"])
    header = ["Model", "Training, s", "Predicting the test rows, s", "Accuracy"]
    print_table(f"Overtone / scikit-learn on {folder.name}, {THREADS} threads", header, rows)
