"""Scores that are a sum of one weight per n-gram."""

import numpy as np

from overtone.kernels.jit import Array, kernel
from overtone.runtime.predictor import Batch, Frame, Part, quantise, require
from overtone.text.ngrams import MAX_ORDER, Ngrams
from overtone.text.vocabulary import FIRST_WORD


def linear_part(ngrams: Ngrams, weights: Array, bias: Array, damping: float) -> Part:
    """weights: (features, outputs). A text's sum is divided by its feature count ** damping."""
    values, scales = quantise(weights[ngrams.occupied], np.int16, axis=0)
    tensors = {"keys": ngrams.keys, "weights": values, "scales": scales, "bias": bias}
    return Part("linear", {"order": ngrams.order, "damping": damping}, tensors)


class LinearPredictor:
    def __init__(self, part: Part, frame: Frame) -> None:
        order, self.damping = int(part.config["order"]), float(part.config["damping"])
        require(1 <= order <= MAX_ORDER and 0 <= self.damping <= 1, "impossible n-gram settings")
        keys = part.tensor("keys", np.uint64, None)
        stored = part.tensor("weights", np.int16, None, frame.outputs)
        words = len(stored) - len(keys)
        require(FIRST_WORD <= words <= frame.words, "the n-gram weights do not fit the vocabulary")
        self.scales = part.tensor("scales", np.float32, frame.outputs)
        self.bias = part.tensor("bias", np.float32, frame.outputs)
        self.ngrams = Ngrams.of(order, words, keys)
        self.weights = np.zeros((len(self.ngrams), frame.outputs), np.int16)
        self.weights[self.ngrams.occupied] = stored

    def score(self, batch: Batch, out: Array) -> None:
        found = self.ngrams.features(batch.tokens)
        _sum_weights(
            found.ids, found.offsets, self.weights, self.scales, self.bias, self.damping, out
        )


@kernel
def _sum_weights(
    features: Array,
    offsets: Array,
    weights: Array,
    scales: Array,
    bias: Array,
    damping: float,
    out: Array,
) -> None:
    for text in range(len(out)):
        present, sums = features[offsets[text] : offsets[text + 1]], out[text]
        if len(sums) == 1:
            total = 0
            for feature in present:
                total += weights[feature, 0]
            sums[0] = total
        else:
            sums[:] = 0
            for feature in present:
                for output in range(np.uint64(len(sums))):
                    sums[output] += np.float32(weights[feature, output])
        shrink = np.float32(max(len(present), 1)) ** np.float32(-damping)
        for output in range(len(sums)):
            sums[output] = sums[output] * scales[output] * shrink + bias[output]
