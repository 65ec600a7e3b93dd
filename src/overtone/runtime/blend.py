"""From the parts' scores to calibrated probabilities."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from overtone.kernels.arithmetic import exp, sum_of
from overtone.kernels.jit import Array, kernel
from overtone.runtime.shortcut import Shortcut


@dataclass(frozen=True)
class Blend:
    weights: Array  # (parts,) float64
    bias: Array  # (outputs,) float64
    thresholds: Array | None = None  # (outputs,), only with several labels a row
    shortcut: Shortcut | None = None

    def probabilities(self, scores: Array, out: Array | None) -> Array:
        """scores: (parts, texts, outputs); out: (texts, classes) or None. Gives the likeliest."""
        likeliest = np.empty(scores.shape[1], np.int64)
        out = np.empty((1, max(len(self.bias), 2))) if out is None else out
        blend_scores(scores, out, likeliest, *self.arguments())
        return likeliest

    def arguments(self) -> tuple[Any, ...]:
        """The last of blend_scores's."""
        return self.weights, self.bias, self.thresholds is not None

    def shortcut_arguments(self, texts: int) -> tuple[Any, ...]:
        return (self.shortcut or Shortcut.never(len(self.bias))).arguments(texts)


@kernel
def blend_scores(
    scores: Array, out: Array, likeliest: Array, weights: Array, bias: Array, multilabel: bool
) -> None:
    """Unless out has one row for each text, its first serves as scratch."""
    wanted = len(out) == scores.shape[1]
    for text in range(scores.shape[1]):
        row = out[text * wanted]
        row[0] = 0  # the first of two exclusive classes has no score of its own
        logits = row[len(row) - len(bias) :]
        for output in range(len(bias)):
            logits[output] = bias[output]
        for part in range(len(weights)):
            weight, own = weights[part], scores[part, text]
            for output in range(len(bias)):
                logits[output] += weight * own[output]
        best, top = 0, row[0]
        for label in range(1, len(row)):
            best, top = (label, row[label]) if row[label] > top else (best, top)
        likeliest[text] = best
        if not wanted:
            continue
        if multilabel:
            for label in range(len(row)):
                row[label] = 1 / (1 + exp(-row[label]))
            continue
        for label in range(len(row)):
            row[label] = exp(row[label] - top)
        share = 1 / sum_of(row)
        for label in range(len(row)):
            row[label] *= share
