"""95% intervals for figures measured on a sample of rows."""

import math

import numpy as np

from overtone.kernels.jit import Array

Z = 1.959963984540054
_DRAWS = 1000


def wilson(share: float, rows: float) -> tuple[float, float]:
    centre = share + Z**2 / (2 * rows)
    spread = Z * math.sqrt(share * (1 - share) / rows + (Z / (2 * rows)) ** 2)
    scale = 1 + Z**2 / rows
    return max((centre - spread) / scale, 0.0), min((centre + spread) / scale, 1.0)


def effective_rows(correct: Array, groups: Array | None) -> float:
    """How many independent rows these are worth, when rows of a group tend to err together."""
    errors = correct - correct.mean()
    if groups is None or not errors.any():
        return len(correct)
    by_group = np.bincount(np.unique(groups, return_inverse=True)[1], errors)
    return len(correct) / max(1.0, float(by_group @ by_group / (errors @ errors)))


def macro_f1_interval(confusion: Array, rows: float) -> tuple[float, float]:
    """A seeded bootstrap. Drawing rows is drawing the confusion matrix's cells."""
    truth, predicted = np.nonzero(confusion)
    shares, classes = confusion[truth, predicted] / confusion.sum(), len(confusion)
    scores = []
    for cells in np.random.default_rng(0).multinomial(max(round(rows), 1), shares, _DRAWS):
        hits = np.bincount(truth, cells * (truth == predicted), classes)
        mentions = np.bincount(truth, cells, classes) + np.bincount(predicted, cells, classes)
        scores.append(np.mean(2 * hits[mentions > 0] / mentions[mentions > 0]))
    low, high = np.quantile(scores, [0.025, 0.975])
    return float(low), float(high)
