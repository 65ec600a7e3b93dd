"""Time of one training step of the CNN: the fused convolution against tuned PyTorch."""

from pathlib import Path

from benchmarks.contenders.shape import CnnShape
from benchmarks.datasets import read
from benchmarks.isolation import THREADS, isolated
from benchmarks.options import Options
from benchmarks.tables import print_table, ratio

SHAPES = {"mr": CnnShape(dim=300, batch_size=50), "imdb": CnnShape(dim=128, batch_size=128)}
# A whole epoch of reviews takes PyTorch over a minute in each layout.
SAMPLED_BATCHES = 49


def measure_fused(folder: Path) -> float:
    import overtone

    examples, shape = read(folder, "train"), SHAPES[folder.name]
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
        refit=False,
        threads=THREADS,
    )
    epoch = model.info.history[-1]
    return float(epoch.seconds / epoch.steps)


def measure_pytorch(folder: Path) -> float:
    from benchmarks.contenders.pytorch import tuned_step_seconds

    return tuned_step_seconds(read(folder, "train"), SHAPES[folder.name], SAMPLED_BATCHES)


def run(options: Options) -> None:
    rows = []
    for folder in options.folders(*SHAPES):
        if not (shape := SHAPES.get(folder.name)):
            continue
        fused = isolated(measure_fused, folder, peer=False) if options.models("cnn") else None
        tuned = isolated(measure_pytorch, folder, peer=True) if options.peers("pytorch") else None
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
