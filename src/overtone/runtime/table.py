"""A trained 1-max CNN as a table: each word's product with every tap of every filter, in int8.

Prediction is then look-up, add and max. The file keeps the much smaller embeddings and filters,
and the table is made again at load.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from overtone.kernels.arrays import aligned_empty, round_up
from overtone.kernels.jit import Array, inline, kernel, signed
from overtone.kernels.matmul import multiply, panels_of
from overtone.kernels.simd import (
    BYTES,
    FLOATS,
    equal_lanes,
    load,
    lowest_bit,
    saturating_add,
    splat,
    store,
    where_greater,
)
from overtone.kernels.threads import parallel_map
from overtone.runtime.dense import ACTIVATIONS, activate, dense_tensors, pack_dense, run_dense
from overtone.runtime.predictor import Batch, Frame, Part, quantise, require
from overtone.text.tokens import Tokens
from overtone.text.vocabulary import ABSENT

_WORDS_AT_ONCE = 256
_NO_FEATURES, _NO_STARTS = np.empty((0, 0), np.float32), np.empty((0, 0), np.int32)


def table_part(
    embeddings: Array,
    filters: Sequence[Array],
    bias: Array,
    activation: str,
    dense: Sequence[tuple[Array, Array]],
    threads: int,
) -> Part:
    """embeddings: (words, dim); filters: (count, width, dim) for each width; bias: (filters,)."""
    values, scales = quantise(embeddings, np.int8, axis=1)
    panels = panels_of(np.concatenate([bank.reshape(-1, bank.shape[2]) for bank in filters]))

    def extremes(first: int) -> Array:
        rows = slice(first, first + _WORDS_AT_ONCE)
        products = multiply(values[rows] * scales[rows, None], panels)
        return np.stack([products.max(axis=0), -products.min(axis=0)])

    reach = np.max(parallel_map(extremes, range(0, len(values), _WORDS_AT_ONCE), threads), axis=0)
    # One int8 step of a filter is such that no window of any words can overflow, rounding included.
    steps = []
    for count, width, _ in (bank.shape for bank in filters):
        taps, reach = np.split(reach, [count * width], axis=1)
        steps.append(taps.reshape(2, count, width).sum(axis=2).max(axis=0) / (127 - width / 2))
    tensors = {
        "embeddings": values,
        "embedding_scales": scales,
        **{f"filters.{number}": bank for number, bank in enumerate(filters)},
        "steps": np.concatenate(steps).clip(min=1e-12),
        "bias": bias,
        **dense_tensors(dense),
    }
    return Part("table", {"banks": len(filters), "activation": activation}, tensors)


class TablePredictor:
    def __init__(self, part: Part, frame: Frame) -> None:
        values = part.tensor("embeddings", np.int8, frame.words, None)
        scales = part.tensor("embedding_scales", np.float32, frame.words)
        banks = [
            part.tensor(f"filters.{number}", np.float32, None, None, values.shape[1])
            for number in range(part.config["banks"])
        ]
        require(bool(banks) and all(bank.size for bank in banks), "the table has no filters")
        count = sum(map(len, banks))
        self.steps = part.tensor("steps", np.float32, count)
        require((self.steps > 0).all(), "the table's steps are not positive")
        self.bias = part.tensor("bias", np.float32, count)
        self.activation = ACTIVATIONS.index(part.config["activation"])
        self.dense, self.sizes = pack_dense(part, count, frame.outputs)
        self.blocks, columns = _lay_out(banks, self.steps)
        self.table = _tabulate(values, scales, columns, frame.threads)
        self.widths = np.concatenate([np.full(len(bank), bank.shape[1]) for bank in banks])
        self.margin = int(self.blocks[:, 0].max()) - 1
        self.work_size = round_up(int(self.sizes.max()) + FLOATS, FLOATS)

    def score(self, batch: Batch, out: Array) -> None:
        self._run(batch.tokens, out, _NO_FEATURES, _NO_STARTS)

    def winners(self, tokens: Tokens) -> tuple[Array, Array]:
        """(texts, filters) each: the filter's activation, and the token where its window starts."""
        features = np.empty((len(tokens), len(self.steps)), np.float32)
        starts = np.zeros((len(tokens), len(self.steps) + BYTES), np.int32)
        self._run(tokens, np.empty((len(tokens), self.sizes[-1]), np.float32), features, starts)
        return features, starts

    def _run(self, tokens: Tokens, out: Array, features: Array, starts: Array) -> None:
        rows = np.empty(len(tokens.ids) + 2 * self.margin, np.int64)
        maxima = np.empty(len(self.steps) + BYTES, np.int8)
        work = np.empty((2, self.work_size), np.float32)
        _score(
            tokens.ids, tokens.offsets, self.table, self.blocks, self.margin,
            self.steps, self.bias, self.activation, self.dense, self.sizes,
            rows, maxima, work, out, features, starts,
        )  # fmt: skip


def _lay_out(banks: Sequence[Array], steps: Array) -> tuple[Array, Array]:
    """Group filters of one width into blocks of BYTES, each tap of a block being one vector.

    Gives each block's (width, first column, first filter), and the weights of every column.
    """
    columns: list[Array] = []
    blocks, first = [], 0
    for bank in banks:
        for start in range(0, len(bank), BYTES):
            filters = bank[start : start + BYTES]
            count, width, dim = filters.shape
            block = np.zeros((width, BYTES, dim), np.float32)
            block[:, :count] = (filters / steps[first : first + count, None, None]).swapaxes(0, 1)
            blocks.append((width, sum(map(len, columns)), first))
            columns.append(block.reshape(-1, dim))
            first += count
    return np.array(blocks), np.concatenate(columns)


def _tabulate(values: Array, scales: Array, columns: Array, threads: int) -> Array:
    table = aligned_empty((len(values), len(columns)), np.int8)
    panels = panels_of(columns)

    def fill(first: int) -> None:
        rows = slice(first, first + _WORDS_AT_ONCE)
        products = multiply(values[rows] * scales[rows, None], panels)
        table[rows] = np.rint(products, out=products)

    parallel_map(fill, range(0, len(values), _WORDS_AT_ONCE), threads)
    table[ABSENT] = 0
    return table


@inline
def _window(table: Array, rows: Array, start: np.uint64, width: int, column: int) -> Any:
    window = load(table, rows[start] + column)
    for tap in range(1, width):
        window = saturating_add(
            window, load(table, rows[start + np.uint64(tap)] + column + tap * BYTES)
        )
    return window


@inline
def _best_window(
    table: Array, rows: Array, width: int, column: int, maxima: Array, at: int
) -> None:
    best = splat(np.int8(-128))
    for start in range(np.uint64(len(rows) - width + 1)):
        window = _window(table, rows, start, width, column)
        best = where_greater(window, best, window, best)
    store(maxima, at, best)


@inline
def _find_winners(
    table: Array, rows: Array, width: int, column: int, maxima: Array, starts: Array
) -> None:
    best, unfound = load(maxima, 0), ~np.uint64(0)
    for start in range(np.uint64(len(rows) - width + 1)):
        found = equal_lanes(_window(table, rows, start, width, column), best) & unfound
        unfound ^= found
        while found:
            starts[lowest_bit(found)] = signed(start) - width + 1
            found &= found - np.uint64(1)


@kernel
def _score(
    ids: Array,
    offsets: Array,
    table: Array,
    blocks: Array,
    margin: int,
    steps: Array,
    bias: Array,
    activation: int,
    dense: Array,
    sizes: Array,
    rows: Array,
    maxima: Array,
    work: Array,
    out: Array,
    activations: Array,
    starts: Array,
) -> None:
    """rows: scratch for where each of a text's words starts in the table, between two margins.

    activations and starts are filled if they have rows.
    """
    rows[:margin] = ABSENT
    for text in range(len(out)):
        words, inside = ids[offsets[text] : offsets[text + 1]], rows[margin:]
        for t in range(len(words)):
            inside[t] = words[t] * table.shape[1]
        inside[len(words) : len(words) + margin] = ABSENT
        for block in range(len(blocks)):
            width, column, first = blocks[block, 0], blocks[block, 1], blocks[block, 2]
            reach = rows[margin - width + 1 : margin + len(words) + width - 1]
            # Constant widths let the compiler unroll the taps.
            if not len(words):
                maxima[first : first + BYTES] = 0
            elif width == 1:
                _best_window(table, reach, 1, column, maxima, first)
            elif width == 2:
                _best_window(table, reach, 2, column, maxima, first)
            elif width == 3:
                _best_window(table, reach, 3, column, maxima, first)
            elif width == 4:
                _best_window(table, reach, 4, column, maxima, first)
            else:
                _best_window(table, reach, width, column, maxima, first)
            if len(starts) and len(words):
                _find_winners(table, reach, width, column, maxima[first:], starts[text, first:])
        features = work[0, : len(steps)]
        for f in range(len(steps)):
            features[f] = np.float32(maxima[f]) * steps[f] + bias[f]
        activate(features, activation)
        for f in range(activations.shape[1]):
            activations[text, f] = features[f]
        run_dense(dense, sizes, work, out[text])
