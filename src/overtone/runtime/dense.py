"""The small dense layers that end a network, run on one text's features at a time."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from overtone.kernels.arrays import aligned_empty, round_up
from overtone.kernels.jit import Array, inline
from overtone.kernels.simd import FLOATS, load, multiply_add, splat, total
from overtone.runtime.architecture import Activation
from overtone.runtime.predictor import Part

ACTIVATIONS = get_args(Activation)
_RELU, _TANH, _SIGMOID, _SOFTPLUS = range(1, 5)


def dense_tensors(layers: Sequence[tuple[Array, Array]]) -> dict[str, Array]:
    """How (weight, bias) pairs are named in a part."""
    return {
        f"dense.{depth}.{name}": tensor
        for depth, layer in enumerate(layers)
        for name, tensor in zip(("weight", "bias"), layer, strict=True)
    }


def pack_dense(part: Part, inputs: int, outputs: int) -> tuple[Array, Array]:
    """A part's layers as one flat array, and their sizes from inputs to outputs.

    Each unit takes a whole number of vectors for its weights, then one that starts with its bias.
    """
    depths = max(1, sum(name.startswith("dense.") for name in part.tensors) // 2)
    sizes, units = [inputs], []
    for depth in range(depths):
        rows = outputs if depth == depths - 1 else None
        weight = part.tensor(f"dense.{depth}.weight", np.float32, rows, sizes[-1])
        layer = np.zeros((len(weight), round_up(sizes[-1], FLOATS) + FLOATS), np.float32)
        layer[:, : sizes[-1]] = weight
        layer[:, -FLOATS] = part.tensor(f"dense.{depth}.bias", np.float32, len(weight))
        units.append(layer.ravel())
        sizes.append(len(weight))
    packed = aligned_empty((sum(map(len, units)),), np.float32)
    return np.concatenate(units, out=packed), np.array(sizes)


@inline
def activate(values: Array, activation: int) -> None:
    if activation == _RELU:
        for i in range(len(values)):
            values[i] = max(values[i], np.float32(0))
    elif activation:
        for i in range(len(values)):
            if activation == _TANH:
                values[i] = np.tanh(values[i])
            elif activation == _SIGMOID:
                values[i] = 1 / (1 + np.exp(-values[i]))
            else:
                values[i] = np.logaddexp(np.float32(0), values[i])


@inline
def run_dense(packed: Array, sizes: Array, work: Array, out: Array) -> None:
    """work: (2, FLOATS more than the largest size), with the inputs at the start of work[0]."""
    at = 0
    for depth in range(len(sizes) - 1):
        last = depth == len(sizes) - 2
        inputs, results = work[depth & 1], out if last else work[~depth & 1]
        inputs[sizes[depth] : sizes[depth] + FLOATS] = 0
        for unit in range(sizes[depth + 1]):
            sums = splat(np.float32(0))
            for i in range(0, sizes[depth], FLOATS):
                sums = multiply_add(load(inputs, i), load(packed, at), sums)
                at += FLOATS
            results[unit] = total(sums) + packed[at]
            at += FLOATS
        if not last:
            activate(results[: sizes[depth + 1]], _RELU)
