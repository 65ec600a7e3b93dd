"""Exact explanations: which windows and n-grams a score is the sum of.

A credit takes directions, (texts, outputs): the mix of outputs that is explained. It adds to a
grid, (tokens, sizes), whose cell [t, n - 1] is the weight of the n tokens that start at token t.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from overtone.kernels.jit import Array, kernel
from overtone.kernels.matmul import multiply, panels_of
from overtone.runtime.linear import LinearPredictor, text_scale
from overtone.runtime.predictor import Batch, Predictor
from overtone.runtime.table import TablePredictor
from overtone.text.tokens import Tokens

Credit = Callable[[Array, Array], Array]  # adds to a grid, and gives what each score has beyond it


def longest_phrase(predictor: Predictor) -> int | None:
    """None if the predictor's score is no sum over phrases."""
    if isinstance(predictor, LinearPredictor):
        return predictor.ngrams.order
    if isinstance(predictor, TablePredictor) and len(predictor.dense.layers) == 1:
        return predictor.margin + 1
    return None


def trace(predictor: Predictor, batch: Batch, out: Array) -> Credit:
    """Score the batch, and keep what is needed to share the scores out."""
    if isinstance(predictor, TablePredictor):
        return partial(
            _credit_table, predictor, batch.tokens, *predictor.winners(batch.tokens, out)
        )
    assert isinstance(predictor, LinearPredictor)
    predictor.score(batch, out)
    return partial(_credit_linear, predictor, batch.tokens)


def _credit_linear(
    linear: LinearPredictor, tokens: Tokens, directions: Array, grid: Array
) -> Array:
    found, places = linear.ngrams.located(tokens)
    counts = np.zeros(len(linear.ngrams), np.uint32)
    _credit_ngrams(
        found.ids, found.offsets, places, tokens.offsets, linear.weights,
        directions * linear.scales, linear.once, linear.squares,
        counts, np.empty(len(found.ids) + 1, np.uint32), grid,
    )  # fmt: skip
    return directions @ linear.bias


def _credit_table(
    table: TablePredictor,
    tokens: Tokens,
    features: Array,
    starts: Array,
    directions: Array,
    grid: Array,
) -> Array:
    ((head, bias),) = table.dense.layers
    features *= multiply(directions, panels_of(head.T))[:, : len(table.widths)]
    _credit_windows(features, starts, table.widths, tokens.offsets, grid)
    rest, empty = directions @ bias, tokens.lengths == 0
    rest[empty] += features[empty].sum(axis=1)
    return rest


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
    weights: Array, starts: Array, widths: Array, offsets: Array, grid: Array
) -> None:
    """weights, starts: (texts, filters). Each start is turned into its window's cell."""
    sizes = np.int32(grid.shape[1])
    for text in range(len(weights)):
        length = np.int32(offsets[text + 1] - offsets[text])
        cells, own = starts[text], weights[text]
        flat = grid[offsets[text] : offsets[text + 1]].reshape(-1)
        for f in range(len(widths)):
            first, last = max(cells[f], np.int32(0)), min(np.int32(cells[f] + widths[f]), length)
            cells[f] = first * sizes + last - first - 1
        for f in range(len(widths) if length else 0):
            flat[np.uint32(cells[f])] += own[f]
