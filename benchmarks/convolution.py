"""Time of one training step of the CNN: the fused convolution against tuned PyTorch."""

from pathlib import Path

from benchmarks.contenders.shape import CnnShape
from benchmarks.datasets import read
from benchmarks.isolation import THREADS, isolated
from benchmarks.options import Options
from benchmarks.tables import print_table, ratio

WIDTH_D = CnnShape(325, 3072, (2, 3, 4, 5), filters=250, dropout=0, dense=250, max_length=325)
CASES = [
    ("mr", CnnShape(dim=300, batch_size=50)),
    ("imdb", CnnShape(dim=128, batch_size=128)),
    ("imdb", WIDTH_D),
]
# A whole epoch of reviews takes PyTorch over a minute in each layout.
SAMPLED_TEXTS = 3000


def measure_fused(folder: Path, shape: CnnShape) -> float:
    import overtone

    examples, _ = read(folder, "train").shuffled().split(max(3 * shape.batch_size, 8000))
    model = overtone.train(
        examples.texts,
        examples.labels,
        model="cnn",
        vectors="random",
        dim=shape.dim,
        widths=shape.widths,
        filters=shape.filters,
        batch_size=shape.batch_size,
        dropout=shape.dropout,
        epochs=2,  # the first includes compilation
        dense=shape.dense or (),
        max_length=shape.max_length,
        holdout=0,
        validation=0,
        threads=THREADS,
    )
    epoch = model.info.history[-1]
    return float(epoch.seconds / epoch.steps)


def measure_pytorch(folder: Path, shape: CnnShape, threads: int = THREADS) -> float:
    from benchmarks.contenders.pytorch import tuned_step_seconds

    return tuned_step_seconds(
        read(folder, "train"), shape, -(-SAMPLED_TEXTS // shape.batch_size), threads
    )


def run(options: Options) -> None:
    rows = []
    for name, shape in CASES:
        if (folder := options.data / name) not in options.folders("mr", "imdb"):
            continue
        fused = (
            isolated(measure_fused, folder, shape, peer=False) if options.models("cnn") else None
        )
        tuned = (
            isolated(measure_pytorch, folder, shape, peer=True)
            if options.peers("pytorch")
            else None
        )
        widths = "/".join(map(str, shape.widths))
        rows.append(
            [
                folder.name,
                f"dim {shape.dim}, widths {widths} × {shape.filters}, batch {shape.batch_size}",
                *(f"{step * 1e3:.1f}" if step else "" for step in (fused, tuned)),
                ratio(tuned, fused) if fused and tuned else "",
            ]
        )
    print_table(
        f"One CNN training step, {THREADS} threads",
        ["Data", "Network", "Fused, ms", "Tuned PyTorch, ms", "Speed-up"],
        rows,
    )
