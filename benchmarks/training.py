"""Wall time and peak memory of training, from strings in memory."""

import resource
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.contenders import PEERS, create
from benchmarks.isolation import THREADS, isolated
from benchmarks.options import Options
from benchmarks.tables import print_table, ratio
from benchmarks.timing import seconds

WARM_UP_ROWS = 300


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int


def measure_training(name: str, folder: Path) -> Cost:
    contender = create(name)
    examples = contender.read(folder, "train")
    few, _ = examples.shuffled().split(WARM_UP_ROWS)
    create(name).fit(few)  # pays for imports and compilation
    elapsed = seconds(lambda: contender.fit(examples))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Cost(elapsed, peak if sys.platform == "darwin" else peak * 1024)


def run(options: Options) -> None:
    peers = options.peers("svm-plain", "fasttext-tuned")
    for folder in options.folders("imdb"):
        costs = {
            name: isolated(measure_training, name, folder, peer=name in PEERS)
            for name in options.models("hybrid", "ngram") + peers
        }
        print_table(
            f"Training on {folder.name}, {THREADS} threads",
            ["Model", "Seconds", "Peak MB", *(f"Time over {peer}'s" for peer in peers)],
            (
                [
                    name,
                    f"{cost.seconds:.1f}",
                    f"{cost.peak_bytes / 1e6:,.0f}",
                    *(ratio(cost.seconds, costs[peer].seconds) for peer in peers),
                ]
                for name, cost in costs.items()
            ),
        )
