"""Softmax regression on n-gram presence, by stochastic gradient descent.

Among many classes, each has too few rows to be fitted against the rest. Here they compete, and a
feature learns faster the more that it says about the class.
"""

from collections.abc import Iterator

import numpy as np

from overtone.data.targets import Targets
from overtone.families.class_counts import count_by_class
from overtone.kernels.arithmetic import exp, sum_of
from overtone.kernels.jit import Array, kernel
from overtone.text.tokens import Tokens

PASSES = 8
_PHRASE_PACE = 0.1  # beside a word's; phrases are rare, and would memorise their rows
_BIAS_PACE = 0.01


def paces_of(features: Tokens, count: int, words: int, targets: Targets, prior: float) -> Array:
    """How far each feature's classes diverge from all rows', with `prior` rows of those added."""
    counts = count_by_class(features, count, targets.matrix, targets.weights)
    shares = np.average(targets.matrix, axis=0, weights=targets.weights).clip(min=1e-9)
    rows = counts.sum(axis=1)
    counts += prior * shares
    counts /= rows[:, None] + prior
    paces = np.einsum("fc,fc->f", counts, np.log(counts / shares)).clip(min=1e-9)
    paces[words:] *= _PHRASE_PACE
    return paces / (np.average(paces, weights=rows) if rows.any() else 1)


def descend(
    features: Tokens,
    targets: Targets,
    scales: Array,
    paces: Array,
    rate: float,
    seed: int,
    weights: Array,
    bias: Array,
) -> Iterator[None]:
    """Fit weights: (features, classes) and bias in place. Yields after each pass."""
    random, rows = np.random.default_rng(seed), len(scales)
    scratch = np.empty(len(bias)), np.empty(len(bias), np.float32)
    for done in range(PASSES):
        order = random.permutation(rows)
        rates = rate * (1 - (done + np.arange(rows) / rows) / PASSES) * targets.weights[order]
        _pass(
            features.ids, features.offsets, order, rates, targets.matrix,
            scales, paces, weights, bias, *scratch,
        )  # fmt: skip
        yield


@kernel
def _pass(
    features: Array,
    offsets: Array,
    order: Array,
    rates: Array,
    wanted: Array,
    scales: Array,
    paces: Array,
    weights: Array,
    bias: Array,
    odds: Array,
    sums: Array,
) -> None:
    for turn, row in enumerate(order):
        present, truth, top = features[offsets[row] : offsets[row + 1]], wanted[row], -np.inf
        sums[:] = 0
        for feature in present:
            own = weights[feature]
            for label in range(len(sums)):
                sums[label] += own[label]
        for label in range(len(sums)):
            odds[label] = sums[label] * scales[row] + bias[label]
            top = max(top, odds[label])
        for label in range(len(sums)):
            odds[label] = exp(max(odds[label] - top, -40))  # less would make slow denormal steps
        share = 1 / sum_of(odds)
        for label in range(len(sums)):
            sums[label] = rates[turn] * (truth[label] - share * odds[label])
            bias[label] += _BIAS_PACE * sums[label]
        for feature in present:
            own, pace = weights[feature], np.float32(paces[feature] * scales[row])
            for label in range(len(sums)):
                own[label] += pace * sums[label]
