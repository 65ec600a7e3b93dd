"""Exact explanations: which windows and n-grams a score is the sum of.

They fill a grid, (tokens, sizes), whose cell [t, n - 1] is the weight of the n tokens that start
at token t.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from overtone.kernels.jit import Array, inline, kernel
from overtone.kernels.threads import PerThread
from overtone.runtime.blend import Blend, blend_scores
from overtone.runtime.linear import LinearPredictor, score_linear, text_scale
from overtone.runtime.single import can_chain, read_one
from overtone.runtime.table import TablePredictor, score_table
from overtone.text.ngrams import find_candidates
from overtone.text.vocabulary import ABSENT

REASONS = 3  # phrases found ahead for each text; more are found on demand


class Credits(NamedTuple):
    chosen: Array  # (texts,) the class explained
    totals: Array  # (texts, 2): its score, and the part of that which no phrase has
    grid: Array
    top: Array  # (texts, some, 2): first and last token of the strongest phrases apart, or -1


def is_sum_of_phrases(predictors: Sequence[Any]) -> bool:
    tables = (p for p in predictors if isinstance(p, TablePredictor))
    return can_chain(predictors) and all(len(table.dense.layers) == 1 for table in tables)


class Creditor:
    def __init__(self, predictors: Sequence[Any], blend: Blend, mixes: Array) -> None:
        """mixes: (classes, outputs), the mix of the outputs that is each class's score."""
        self.blend, self.mixes = blend, mixes
        self.table: TablePredictor | None = None
        self.linear: LinearPredictor | None = None
        self.longest, biases = 0, blend.bias
        for predictor, weight in zip(predictors, blend.weights.tolist(), strict=True):
            if isinstance(predictor, TablePredictor):
                ((head, bias),) = predictor.dense.layers
                self.table, self.by_filter = predictor, weight * mixes @ head
                size = predictor.margin + 1
            else:
                self.linear, self.by_output = predictor, weight * mixes * predictor.scales
                size, bias, features = predictor.ngrams.order, predictor.bias, len(predictor.ngrams)
                self.counts = PerThread(lambda n=features: np.zeros(n, np.uint32))  # type: ignore[misc]
            self.longest, biases = max(self.longest, size), biases + weight * bias
        self.biases = mixes @ biases

    def room(self, texts: int, tokens: int) -> Credits:
        grid = np.empty((tokens, self.longest), np.float32)
        top = np.empty((texts, REASONS, 2), np.int64)
        return Credits(np.empty(texts, np.int64), np.empty((texts, 2)), grid, top)

    def arguments(self, out: Credits) -> tuple[Any, ...]:
        """The last of share_out's."""
        texts, tokens, table, linear = len(out.chosen), len(out.grid), None, None
        if self.table:
            table = self.table.arguments(tokens, texts), self.by_filter, self.table.widths
        if self.linear:
            distinct = np.empty(tokens * self.linear.ngrams.order + 1, np.uint32)
            linear = self.linear.arguments(tokens), self.by_output, self.counts.value, distinct
        scores = np.empty((len(self.blend.weights), texts, len(self.blend.bias)), np.float32)
        scratch = scores, np.empty((1, len(self.mixes))), np.empty_like(out.grid)
        return *out, *scratch, self.mixes, self.biases, self.blend.arguments(), table, linear


@kernel
def share_out_one(reading: tuple[Any, ...], arguments: tuple[Any, ...], size: int) -> int:
    """For OneText. Gives the number of tokens."""
    ids, offsets = read_one(size, *reading)
    share_out(ids, offsets, *arguments)
    return offsets[1]


@kernel
def share_out(
    ids: Array,
    offsets: Array,
    chosen: Array,
    totals: Array,
    grid: Array,
    top: Array,
    scores: Array,
    shares: Array,
    strength: Array,
    mixes: Array,
    biases: Array,
    blend: tuple[Any, ...],
    table: tuple[Any, ...] | None,
    linear: tuple[Any, ...] | None,
) -> None:
    if table is not None:
        score_table(ids, offsets, scores[0], *table[0])
    if linear is not None:
        score_linear(ids, offsets, scores[-1], *linear[0])
    blend_scores(scores, shares, chosen, *blend)
    for text, label in enumerate(chosen):
        words = ids[offsets[text] : offsets[text + 1]]
        cells = grid[offsets[text] : offsets[text + 1]]
        cells.reshape(-1)[:] = 0
        totals[text, 0] = _score_of(scores[:, text], mixes[label], blend[0], blend[1])
        totals[text, 1] = biases[label]
        if table is not None:
            features, starts = table[0][-2][text], table[0][-1][text]
            totals[text, 1] += _credit_windows(features, starts, table[1][label], table[2], cells)
        if linear is not None:
            _credit_ngrams(words, linear[0], linear[1][label], linear[2], linear[3], cells)
        find_strongest(cells, strength, top[text])


@inline
def _score_of(scores: Array, mix: Array, weights: Array, bias: Array) -> float:
    total = 0.0
    for output in range(len(mix)):
        logit = bias[output]
        for part in range(len(weights)):
            logit += weights[part] * scores[part, output]
        total += mix[output] * logit
    return total


@inline
def _credit_ngrams(
    words: Array,
    linear: tuple[Any, ...],
    direction: Array,
    counts: Array,
    distinct: Array,
    cells: Array,
) -> None:
    """An n-gram that counts once however often it occurs is shared evenly between its places."""
    weights, _, _, once, squares, (_, found, order, search) = linear
    candidates, kinds = found[: find_candidates(words, found, order, *search)], np.uint64(0)
    for feature in candidates:
        distinct[kinds] = feature
        kinds += np.uint64((counts[feature] == 0) & (feature != ABSENT))
        counts[feature] += 1
    scale, run = text_scale(distinct[:kinds], once, squares), candidates
    for extra in range(min(order, len(words))):
        for t in range(len(words) - extra):
            feature, weight = run[t], np.float32(0)
            for output in range(np.uint64(len(direction))):
                weight += np.float32(weights[feature, output]) * direction[output]
            share = np.float32(counts[feature] if once else 1)
            cells[t, extra] += weight * scale / share * np.float32(feature != ABSENT)
        run = run[len(words) - extra :]
    for feature in candidates:
        counts[feature] = 0


@inline
def _credit_windows(
    features: Array, starts: Array, direction: Array, widths: Array, cells: Array
) -> float:
    """Spoils features and starts. Gives what an empty text has no cell for."""
    length, sizes, flat = np.int32(len(cells)), np.int32(cells.shape[1]), cells.reshape(-1)
    for f in range(len(widths)):
        first, last = max(starts[f], np.int32(0)), min(np.int32(starts[f] + widths[f]), length)
        starts[f] = first * sizes + last - first - 1
        features[f] *= direction[f]
    if not length:
        return features.sum()
    for f in range(len(widths)):
        flat[np.uint32(starts[f])] += features[f]
    return 0.0


@kernel
def find_strongest(cells: Array, strength: Array, top: Array) -> None:
    """One text's strongest phrases that do not overlap. strength: scratch as large as cells."""
    sizes, weights, left = cells.shape[1], cells.reshape(-1), strength[: len(cells)]
    flat = left.reshape(-1)
    for i in range(len(weights)):
        flat[i] = abs(weights[i])
    bits = flat.view(np.int32)  # they order as the values do, and their maximum runs on vectors
    top[:] = -1
    for rank in range(len(top)):
        most = np.int32(0)
        for i in range(len(bits)):
            most = max(most, bits[i])
        if not most:
            break
        place = 0
        while bits[place] != most:
            place += 1
        first, last = place // sizes, place // sizes + place % sizes
        top[rank, 0], top[rank, 1] = first, last
        for start in range(max(first - sizes + 1, 0), last + 1):
            left[start, max(first - start, 0) :] = 0
