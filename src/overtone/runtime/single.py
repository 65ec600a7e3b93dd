"""One text from bytes to probabilities in one call.

A sentence takes the kernels about a microsecond, and passing it between them in Python ten more.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from overtone.data.cells import PADDING
from overtone.kernels.jit import Array, bound, kernel
from overtone.runtime.blend import Blend, blend_scores
from overtone.runtime.linear import LinearPredictor, score_linear
from overtone.runtime.predictor import Predictor
from overtone.runtime.table import TablePredictor, score_table
from overtone.text.scanner import Scanner
from overtone.text.scanning import scan_texts
from overtone.text.vocabulary import Vocabulary, look_up

MOST_BYTES = 16_000
_CHAINS = ([TablePredictor, LinearPredictor], [TablePredictor], [LinearPredictor])


def can_chain(predictors: Sequence[Predictor]) -> bool:
    return list(map(type, predictors)) in _CHAINS


class SingleScorer:
    """It keeps its scratch space between calls, so each thread needs its own."""

    def __init__(
        self, scanner: Scanner, vocabulary: Vocabulary, predictors: Sequence[Any], blend: Blend
    ) -> None:
        self.text = bytearray(MOST_BYTES + PADDING)
        self.probabilities = np.empty((1, max(len(blend.bias), 2)))
        stages = {type(predictor): predictor.arguments(MOST_BYTES) for predictor in predictors}
        self._run = bound(
            _score,
            np.frombuffer(self.text, np.uint8),
            np.empty(3, np.int64),
            np.empty(MOST_BYTES, np.uint64),
            np.empty(MOST_BYTES, np.uint32),
            np.empty((0, 2), np.int64),
            np.empty((len(predictors), 1, len(blend.bias)), np.float32),
            self.probabilities,
            scanner.arguments(),
            vocabulary.arguments,
            stages.get(TablePredictor),
            stages.get(LinearPredictor),
            blend.arguments(),
            last=0,
        )

    def score(self, text: Any) -> int:
        """Fill in `probabilities`, and give the likeliest class.

        Gives -1 for what it leaves to the general way: a long, empty or broken text, or no text.
        """
        try:
            data = str.encode(text) + b" "
        except (TypeError, UnicodeEncodeError):
            return -1
        if len(data) > MOST_BYTES:
            return -1
        self.text[: len(data)] = data
        return self._run(len(data) - 1)


@kernel
def _score(
    data: Array,
    numbers: Array,
    keys: Array,
    ids: Array,
    no_spans: Array,
    scores: Array,
    out: Array,
    scanner: tuple[Any, ...],
    vocabulary: tuple[Any, ...],
    table: tuple[Any, ...] | None,
    linear: tuple[Any, ...] | None,
    blend: tuple[Any, ...],
    size: int,
) -> int:
    sizes, offsets = numbers[:1], numbers[1:]
    sizes[0] = size
    scan_texts(data, sizes, keys, no_spans, offsets, *scanner)
    if offsets[1] == 0:
        return -1
    look_up(keys[: offsets[1]], ids, *vocabulary)
    if table is not None:
        score_table(ids, offsets, scores[0], *table)
    if linear is not None:
        score_linear(ids, offsets, scores[-1], *linear)
    blend_scores(scores, out, numbers, *blend)
    return numbers[0]
