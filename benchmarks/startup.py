"""Size of the model file, and wall time of `overtone predict --say` as a whole process."""

import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.contenders import train_and_save
from benchmarks.isolation import environment, isolated
from benchmarks.options import Options
from benchmarks.tables import print_table
from benchmarks.timing import seconds

RUNS = 7


def measure_startup(name: str, folder: Path, path: Path) -> list[str]:
    isolated(train_and_save, name, folder, path, peer=False)
    command = [Path(sys.executable).with_name("overtone"), "predict", path, "--say", "Loved it"]

    def say() -> None:
        subprocess.run(command, env=environment(), stdout=subprocess.DEVNULL, check=True)

    say()  # the first run may compile
    times = [seconds(say) for _ in range(RUNS)]
    return [f"{path.stat().st_size / 1e6:.1f}", f"{median(times):.2f}", f"{min(times):.2f}"]


def run(options: Options) -> None:
    with TemporaryDirectory() as scratch:
        print_table(
            "Model file, and `overtone predict --say` from the second run on",
            ["Data", "Model", "File, MB", "Median seconds", "Best seconds"],
            (
                [folder.name, name, *measure_startup(name, folder, Path(scratch) / "model.ovt")]
                for folder in options.folders("imdb")
                for name in options.models("hybrid")
            ),
        )
