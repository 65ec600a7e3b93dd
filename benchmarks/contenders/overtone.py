"""Overtone through its public calls."""

from collections.abc import Sequence
from pathlib import Path

import overtone
from benchmarks.contenders import Contender
from benchmarks.contenders.shape import CnnShape
from benchmarks.datasets import Examples


class Overtone(Contender):
    def __init__(self, name: str, seed: int, threads: int, settings: dict[str, object]) -> None:
        self.name, self.seed, self.threads, self.settings = name, seed, threads, settings

    def fit(self, examples: Examples) -> None:
        self.model = overtone.train(
            examples.texts,
            examples.labels,
            model=self.name,
            seed=self.seed,
            threads=self.threads,
            **self.settings,
        )

    def predict(self, texts: list[str]) -> Sequence[str]:
        return self.model.predict(texts)

    def network(self) -> tuple[CnnShape, int, int] | None:
        """The trained network's shape, its LSTM's units, and the steps that it took."""
        used, steps = self.model.info.settings, sum(e.steps for e in self.model.info.history)
        if not steps:
            return None
        convolutions = tuple(used.get("widths", ())), used.get("filters", 0)
        dense = next(iter(used["dense"]), None)
        shape = CnnShape(used["dim"], used["batch_size"], *convolutions, used["dropout"], dense)
        return shape, used.get("units", 0), steps

    def save(self, path: Path) -> None:
        self.model.save(path)

    def load(self, path: Path) -> None:
        self.model = overtone.load(path, threads=self.threads)
