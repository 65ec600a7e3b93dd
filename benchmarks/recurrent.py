"""`lstm` and `cnn-lstm` against the same networks in PyTorch, on IMDB."""

from pathlib import Path

from benchmarks.contenders.shape import CnnShape
from benchmarks.datasets import read
from benchmarks.isolation import THREADS, isolated
from benchmarks.options import Options
from benchmarks.tables import print_table, ratio
from benchmarks.timing import seconds

# The families' defaults on long texts.
UNITS = 64
SHAPES = {
    "lstm": CnnShape(64, 64, widths=(), dropout=0.3),
    "cnn-lstm": CnnShape(64, 64, widths=(1, 2, 3, 4), filters=64, dropout=0.3, dense=64),
}
ROWS = 4096


def measure_ours(name: str, folder: Path) -> tuple[float, float]:
    import overtone

    examples, _ = read(folder, "train").shuffled().split(ROWS)
    settings = {"vectors": "random", "epochs": 2, "holdout": 0, "validation": 0, "batch_size": 64}
    model = overtone.train(*examples.pair, name, threads=THREADS, **settings)
    return ROWS / model.info.history[-1].seconds, ROWS / seconds(
        lambda: model.predict(examples.texts), 3
    )


def measure_pytorch(name: str, folder: Path, tuned: bool) -> tuple[float, float]:
    from benchmarks.contenders.pytorch_lstm import rates

    return rates(read(folder, "train").shuffled().split(ROWS)[0], SHAPES[name], UNITS, tuned)


def run(options: Options) -> None:
    folder, rows = options.folders("imdb")[0], []
    for name in options.models(*SHAPES):
        ours = isolated(measure_ours, name, folder, peer=False)
        usual, tuned = (
            isolated(measure_pytorch, name, folder, best, peer=True) for best in (False, True)
        )
        for job, *rates in zip(("train", "predict"), ours, usual, tuned, strict=True):
            rows.append(
                [name, job, *(f"{r:,.0f}" for r in rates), *(ratio(rates[0], r) for r in rates[1:])]
            )
    header = [
        "Model",
        "Job",
        "Overtone",
        "Usual PyTorch",
        "Tuned PyTorch",
        "Over usual",
        "Over tuned",
    ]
    print_table(
        f"Reviews a second, {THREADS} threads (ours predicts from strings, PyTorch from ids)",
        header,
        rows,
    )
