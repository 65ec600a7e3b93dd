"""The trained model, as users hold it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from overtone.data.texts import as_list
from overtone.kernels.jit import Array
from overtone.kernels.threads import thread_count
from overtone.model import file
from overtone.model.info import Info
from overtone.model.pipeline import Pipeline

Texts = Iterable[str | None]


class Model:
    """A classifier. It is safe to share between threads and to use after a fork."""

    def __init__(self, pipeline: Pipeline, info: Info) -> None:
        self.pipeline = pipeline
        self.info = info
        self._labels = np.array(info.classes, object)

    def __repr__(self) -> str:
        return f"<overtone.Model {self.info.model}, {len(self._labels)} classes>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel to other processes as the bytes of a model file."""
        return _from_bytes, (file.to_bytes(self.pipeline, self.info), self.pipeline.threads)

    @property
    def classes(self) -> list[Any]:
        """The labels, in the order of predict_proba's columns."""
        return list(self.info.classes)

    def predict(self, texts: Texts) -> list[Any]:
        """Each text's likeliest label; None for a blank or missing text."""
        return self.classify(texts)[0]

    def predict_proba(self, texts: Texts) -> Array:
        """(texts, classes) calibrated probabilities. A blank text gets the class shares."""
        return self._probabilities(texts)[0]

    def classify(self, texts: Texts) -> tuple[list[Any], Array]:
        """What predict and predict_proba give, for the price of one."""
        probabilities, blanks = self._probabilities(texts)
        labels = self._labels[probabilities.argmax(axis=1)].tolist()
        for row in blanks:
            labels[row] = None
        return labels, probabilities

    def answers(self, texts: Texts) -> list[dict[str, Any]]:
        """For each text its label, confidence and probabilities, ready to be JSON."""
        labels, probabilities = self.classify(texts)
        names = [str(label) for label in self.info.classes]
        return [
            {
                "label": label,
                "confidence": None if label is None else max(shares),
                "probabilities": dict(zip(names, shares, strict=True)),
            }
            for label, shares in zip(labels, probabilities.tolist(), strict=True)
        ]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which appears whole or not at all."""
        file.write(Path(path), self.pipeline, self.info)

    def _probabilities(self, texts: Texts) -> tuple[Array, list[int]]:
        probabilities, blanks = self.pipeline.probabilities(as_list(texts, "texts"))
        if blanks:
            probabilities[blanks] = self.info.data.class_shares
        return probabilities, blanks


def _from_bytes(data: bytes, threads: int) -> Model:
    return Model(*file.from_bytes(data, threads))


def load(path: str | os.PathLike[str], threads: int | None = None) -> Model:
    """Open a saved model. It predicts on `threads` threads; by default, one for each core."""
    return Model(*file.read(Path(path), thread_count(threads)))
