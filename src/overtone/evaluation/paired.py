"""Telling real differences between models from noise.

Every question (is a better than b? what does this setting do?) is a contrast: a weighted sum of
the candidates' accuracies. Evidence from folds or from a fixed test set answers any of them.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import special

from overtone.kernels.jit import Array

ALPHA = 0.05
POWER = 0.8
_DRAWS = 2000


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float  # its standard error
    freedom: float  # degrees of freedom

    def margin(self, tail: float) -> float:
        """The distance from the value that is passed, on one side, with this chance."""
        return self.error * float(special.stdtrit(self.freedom, 1 - tail))

    @property
    def interval(self) -> tuple[float, float]:
        return self.value - self.margin(ALPHA / 2), self.value + self.margin(ALPHA / 2)

    @property
    def p(self) -> float:
        """Two-sided, against a true value of 0."""
        if abs(self.value) < 1e-12:
            return 1.0
        return float(2 * special.stdtr(self.freedom, -abs(self.value) / max(self.error, 1e-15)))

    def detectable(self, tests: int) -> float:
        """The smallest true value that is found four times in five, among this many tests."""
        return self.margin(ALPHA / 2 / tests) + self.margin(1 - POWER)


class Evidence(Protocol):
    @property
    def method(self) -> str: ...

    @property
    def rows(self) -> int:
        """How many independent ones there are. No figure is known more finely than one."""

    def contrast(self, weights: Array) -> Estimate: ...


@dataclass(frozen=True)
class FoldEvidence:
    """Nadeau and Bengio's correction widens the t-test for the overlap between training sets."""

    scores: Array  # (candidates, folds × repeats)
    folds: int
    rows: int
    method = "the corrected resampled t-test"

    def contrast(self, weights: Array) -> Estimate:
        values = weights @ self.scores
        variance = values.var(ddof=1) * (1 / len(values) + 1 / (self.folds - 1))
        return Estimate(
            float(values.mean()), max(math.sqrt(variance), 1 / self.rows), len(values) - 1
        )


class TestSetEvidence:
    """A bootstrap that draws the same rows for every candidate, and draws their seeds."""

    method = "a paired bootstrap over rows and seeds"

    def __init__(self, correct: Array, units: Array) -> None:
        """correct: (candidates, seeds, rows) bool. Rows of one unit are drawn together."""
        candidates, seeds, _ = correct.shape
        self.by_seed = correct.mean(axis=2)
        units = np.unique(units, return_inverse=True)[1]
        sizes = np.bincount(units)
        self.rows = len(sizes)
        hits = np.array(
            [np.bincount(units, row) for row in correct.reshape(candidates * seeds, -1)]
        )
        random = np.random.default_rng(0)
        self.draws = np.empty((_DRAWS, candidates))
        for draw in range(_DRAWS):
            times = np.bincount(
                random.integers(len(sizes), size=len(sizes)), minlength=len(sizes)
            ).astype(float)
            accuracies = (hits @ times).reshape(candidates, seeds) / (sizes @ times)
            # One fewer than there are makes up for the bootstrap's low variance on few seeds.
            chosen = random.integers(seeds, size=(candidates, max(seeds - 1, 1)))
            self.draws[draw] = np.take_along_axis(accuracies, chosen, axis=1).mean(axis=1)

    def contrast(self, weights: Array) -> Estimate:
        variance, seeds = float((self.draws @ weights).var()), self.by_seed.shape[1]
        freedom = float(_DRAWS)
        if seeds > 1:  # Satterthwaite: the seeds' share of the variance is itself poorly known
            shares = weights**2 * self.by_seed.var(axis=1, ddof=1) / seeds
            doubt = (shares**2).sum() / (seeds - 1)
            freedom = min(freedom, max(variance**2 / max(doubt, 1e-30), seeds - 1))
        return Estimate(
            float(weights @ self.by_seed.mean(axis=1)),
            max(math.sqrt(variance), 1 / self.rows),
            freedom,
        )


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(
        np.array(p_values)[order] * np.arange(len(order), 0, -1)
    )
    return adjusted.clip(max=1).tolist()


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p, from the rows that just one of two fixed models gets right."""
    fewer, both = min(only_first, only_second), only_first + only_second
    return min(1.0, 2 * float(special.bdtr(fewer, both, 0.5))) if both else 1.0


def clustered_mcnemar(leads: Array) -> float:
    """leads: for each group, by how many rows the first model is ahead. Their signs are flipped."""
    leads = leads[leads != 0]
    random = np.random.default_rng(0)
    flipped = (random.choice((-1, 1), len(leads)) @ leads for _ in range(_DRAWS))
    return (1 + sum(abs(total) >= abs(leads.sum()) for total in flipped)) / (1 + _DRAWS)
