"""One interface over Overtone's models and the peers.

A contender's module is imported only in the process that measures it: no environment has them all.
"""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Protocol

from benchmarks.datasets import Examples, read
from benchmarks.isolation import THREADS

# Any other name is one of Overtone's models.
PEERS = {
    "fasttext": "fasttext.SearchedFastText",
    "fasttext-tuned": "fasttext.FastText",
    "fasttext-quick": "fasttext.QuickFastText",
    "svm-searched": "svm.SearchedSvm",
    "svm-plain": "svm.Svm",
    "sklearn-naive-bayes": "baselines.NaiveBayes",
    "sklearn-forest": "baselines.Forest",
    "model2vec": "model2vec.Model2Vec",
}


class Contender(Protocol):
    def prepare(self, texts: list[str]) -> list[str]:
        """What must be done to texts before `fit` and `predict`. It is never timed."""
        return texts

    def fit(self, examples: Examples) -> None: ...

    def predict(self, texts: list[str]) -> Sequence[str]: ...

    def save(self, path: Path) -> None: ...

    def load(self, path: Path) -> None: ...

    def read(self, folder: Path, part: str) -> Examples:
        examples = read(folder, part)
        return Examples(self.prepare(examples.texts), examples.labels)

    def score(self, examples: Examples) -> float:
        return examples.accuracy(self.predict(examples.texts))


def create(name: str, seed: int = 0, threads: int = THREADS, **settings: object) -> Contender:
    if name not in PEERS:
        from benchmarks.contenders.overtone import Overtone

        return Overtone(name, seed, threads, settings)
    module, kind = PEERS[name].split(".")
    peer: Contender = getattr(import_module(f"{__name__}.{module}"), kind)()
    return peer


def train_and_save(name: str, folder: Path, path: Path) -> None:
    contender = create(name)
    contender.fit(contender.read(folder, "train"))
    contender.save(path)
