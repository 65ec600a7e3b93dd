"""From the parts' scores to calibrated probabilities."""

from dataclasses import dataclass

import numpy as np

from overtone.kernels.jit import Array, kernel


@dataclass(frozen=True)
class Blend:
    weights: Array  # (parts,) float64
    bias: Array  # (outputs,) float64
    thresholds: Array | None = None  # (outputs,), only with several labels a row

    def probabilities(self, scores: Array, out: Array) -> None:
        """scores: (parts, texts, outputs); out: (texts, classes) float64."""
        _blend(scores, self.weights, self.bias, self.thresholds is not None, out)


@kernel
def _blend(scores: Array, weights: Array, bias: Array, multilabel: bool, out: Array) -> None:
    unscored = out.shape[1] - len(bias)  # the first of two exclusive classes stays at 0
    for text in range(len(out)):
        row = out[text]
        row[0] = 0
        for output in range(len(bias)):
            logit = bias[output]
            for part in range(len(weights)):
                logit += weights[part] * scores[part, text, output]
            row[unscored + output] = 1 / (1 + np.exp(-logit)) if multilabel else logit
        if not multilabel:
            top, total = -np.inf, 0.0
            for logit in row:
                top = max(top, logit)
            for label in range(len(row)):
                row[label] = np.exp(row[label] - top)
                total += row[label]
            for label in range(len(row)):
                row[label] /= total
