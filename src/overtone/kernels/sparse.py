"""A sparse matrix times a dense one: how gradients flow back to the rows that were looked up."""

import numpy as np

from overtone.kernels.arrays import aligned_empty
from overtone.kernels.jit import Array, kernel
from overtone.kernels.simd import FLOATS, load, multiply_add, splat, store


def sum_rows(targets: Array, origins: Array, factors: Array, source: Array, rows: int) -> Array:
    """(rows, columns of source), with factors[i] * source[origins[i]] added to row targets[i]."""
    ends = np.zeros(rows + 1, np.uint32)
    starts, weights = np.empty(len(targets), np.int64), np.empty(len(targets), np.float32)
    out = aligned_empty((rows, source.shape[1]), np.float32)
    _sum_rows(targets, origins, factors, source, ends, starts, weights, out)
    return out


@kernel
def _sum_rows(
    targets: Array,
    origins: Array,
    factors: Array,
    source: Array,
    ends: Array,
    starts: Array,
    weights: Array,
    out: Array,
) -> None:
    """Sorts the terms by target first, so that each sum is made in registers and stored once."""
    columns = out.shape[1]
    for target in targets:
        ends[target + np.uint32(1)] += 1
    for row in range(len(out)):
        ends[row + 1] += ends[row]
    for i in range(len(targets)):
        place = ends[targets[i]]
        starts[place], weights[place] = origins[i] * columns, factors[i]
        ends[targets[i]] = place + 1
    first = np.uint32(0)
    for row in range(len(out)):
        if columns < FLOATS:
            out[row] = 0
            for i in range(first, ends[row]):
                for d in range(columns):
                    out[row, d] += weights[i] * source[starts[i] // columns, d]
        else:
            last = columns - FLOATS  # vectors past the end step back, and overlap the one before
            for d in range(0, columns, 4 * FLOATS):
                d0, d1 = min(d, last), min(d + FLOATS, last)
                d2, d3 = min(d + 2 * FLOATS, last), min(d + 3 * FLOATS, last)
                s0 = s1 = s2 = s3 = splat(np.float32(0))
                for i in range(first, ends[row]):
                    weight = splat(weights[i])
                    s0 = multiply_add(weight, load(source, starts[i] + d0), s0)
                    s1 = multiply_add(weight, load(source, starts[i] + d1), s1)
                    s2 = multiply_add(weight, load(source, starts[i] + d2), s2)
                    s3 = multiply_add(weight, load(source, starts[i] + d3), s3)
                store(out, row * columns + d0, s0)
                store(out, row * columns + d1, s1)
                store(out, row * columns + d2, s2)
                store(out, row * columns + d3, s3)
        first = ends[row]
