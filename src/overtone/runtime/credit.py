"""Exact explanations: which windows and n-grams a score is the sum of.

Each function adds to a grid of (tokens, sizes), whose cell [t, n - 1] is the weight of the phrase
of n tokens that starts at token t. `directions` is (texts, outputs): the mix of outputs explained.
"""

import numpy as np

from overtone.kernels.jit import Array, kernel
from overtone.runtime.linear import LinearPredictor, text_scale
from overtone.runtime.predictor import Predictor
from overtone.runtime.table import TablePredictor
from overtone.text.tokens import Tokens


def longest_phrase(predictor: Predictor) -> int | None:
    """None if the predictor's score is no sum over phrases."""
    if isinstance(predictor, LinearPredictor):
        return predictor.ngrams.order
    if isinstance(predictor, TablePredictor) and len(predictor.dense.layers) == 1:
        return predictor.margin + 1
    return None


def credit(predictor: Predictor, tokens: Tokens, directions: Array, grid: Array) -> Array:
    """Gives each text's bias: what its score has beyond the grid."""
    if isinstance(predictor, LinearPredictor):
        found, places = predictor.ngrams.located(tokens)
        counts, distinct = (
            np.zeros(len(predictor.ngrams), np.uint32),
            np.empty(len(found.ids) + 1, np.uint32),
        )
        _credit_ngrams(
            found.ids, found.offsets, places, tokens.offsets, predictor.weights,
            directions * predictor.scales, predictor.once, predictor.squares,
            counts, distinct, grid,
        )  # fmt: skip
        return directions @ predictor.bias
    assert isinstance(predictor, TablePredictor)
    features, starts = predictor.winners(tokens, np.empty_like(directions))
    ((head, head_bias),) = predictor.dense.layers
    bias = directions @ head_bias
    _credit_windows(
        features,
        starts,
        predictor.widths,
        tokens.offsets,
        head,
        directions,
        bias,
        grid,
    )
    return bias


@kernel
def _credit_ngrams(
    features: Array,
    offsets: Array,
    places: Array,
    token_offsets: Array,
    weights: Array,
    directions: Array,
    once: bool,
    squares: Array,
    counts: Array,
    distinct: Array,
    grid: Array,
) -> None:
    """An n-gram that counts once however often it occurs is shared evenly between its places."""
    for text in range(len(directions)):
        present, where = features[offsets[text] : offsets[text + 1]], places[offsets[text] :]
        kinds = np.uint64(0)
        for feature in present:
            distinct[kinds] = feature
            kinds += np.uint64(counts[feature] == 0)
            counts[feature] += 1
        scale, cells = text_scale(distinct[:kinds], once, squares), grid[token_offsets[text] :]
        for i in range(len(present)):
            weight = np.float32(0)
            for output in range(np.uint64(weights.shape[1])):
                weight += np.float32(weights[present[i], output]) * directions[text, output]
            share = np.float32(counts[present[i]] if once else 1)
            cells[np.uint64(where[i] >> 3), np.uint64(where[i] & 7)] += weight * scale / share
        for feature in distinct[:kinds]:
            counts[feature] = 0


@kernel
def _credit_windows(
    features: Array,
    starts: Array,
    widths: Array,
    offsets: Array,
    head: Array,
    directions: Array,
    bias: Array,
    grid: Array,
) -> None:
    for text in range(len(features)):
        length = offsets[text + 1] - offsets[text]
        for f in range(len(widths)):
            weight = np.float32(0)
            for output in range(np.uint64(len(head))):
                weight += head[output, f] * directions[text, output]
            first, last = max(starts[text, f], 0), min(starts[text, f] + widths[f], length)
            if length:
                grid[offsets[text] + first, last - first - 1] += weight * features[text, f]
            else:
                bias[text] += weight * features[text, f]
