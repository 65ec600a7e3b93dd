"""The networks of `lstm` and `cnn-lstm`, as PyTorch usually runs them and as it runs them best.

Usual: random batches, packed so that padding changes nothing, and dense Adam. Tuned: batches of
like length through oneDNN unpacked (so a little padding does leak in), sparse embedding updates,
fused Adam and denormals flushed.
"""

import random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from benchmarks.contenders.pytorch import (
    PADDING,
    Batch,
    Cnn,
    encode,
    pool_image,
    sample_batches,
    step_seconds,
)
from benchmarks.contenders.shape import CnnShape
from benchmarks.datasets import Examples
from benchmarks.isolation import THREADS
from benchmarks.timing import seconds

BATCHES = 16


class Recurrent(Cnn):
    def __init__(self, shape: CnnShape, units: int, words: int, classes: int, tuned: bool) -> None:
        super().__init__(shape, words, classes, channels_last=tuned)
        self.tuned, self.embedding.sparse = tuned, tuned
        self.lstm = nn.LSTM(shape.dim, units, batch_first=True, bidirectional=True)
        self.head = self.make_head(shape, 2 * units + shape.filters * len(shape.widths), classes)

    def forward(self, ids: Tensor) -> Tensor:
        vectors = self.embedding(ids)
        if self.tuned:
            states = self.lstm(vectors)[0]
        else:
            lengths = (ids != PADDING).sum(dim=1)
            packed = pack_padded_sequence(vectors, lengths, batch_first=True, enforce_sorted=False)
            states = pad_packed_sequence(self.lstm(packed)[0], True, -torch.inf)[0]
        return self.head(
            torch.cat(
                [pool_image(states.transpose(1, 2).unsqueeze(2)), *self.maxima(vectors)], dim=1
            )
        )


def tuned_seconds(examples: Examples, shape: CnnShape, units: int) -> tuple[float, float, float]:
    """Seconds for a training step, a text in a batch and a text alone. Without units, a CNN."""
    return _measure(examples, shape, units, tuned=True)


def rates(examples: Examples, shape: CnnShape, units: int, tuned: bool) -> tuple[float, float]:
    """Texts a second in training and in prediction."""
    step, text, _ = _measure(examples, shape, units, tuned)
    return shape.batch_size / step, 1 / text


def _measure(
    examples: Examples, shape: CnnShape, units: int, tuned: bool
) -> tuple[float, float, float]:
    """From token ids: cutting the texts up is not timed."""
    torch.set_flush_denormal(tuned)
    torch.set_num_threads(THREADS)
    ids, words = encode(examples.texts, None)
    classes, targets = np.unique(examples.labels, return_inverse=True)
    if tuned:
        batches = sample_batches(ids, targets.tolist(), shape, BATCHES)
    else:
        rows = random.Random(0).sample(range(len(ids)), shape.batch_size)
        padded = nn.utils.rnn.pad_sequence([torch.tensor(ids[row]) for row in rows], True, PADDING)
        batches = [Batch(padded, torch.tensor(targets[rows]))]
    network = (
        Recurrent(shape, units, words, len(classes), tuned)
        if units
        else Cnn(shape, words, len(classes), channels_last=True)
    )
    step = step_seconds(network, batches)
    with torch.inference_mode():
        network.eval()
        scoring = seconds(lambda: [network(batch.ids) for batch in batches], repeats=2)
        alone = seconds(lambda: [network(batch.ids[:1]) for batch in batches], repeats=3)
    return step, scoring / sum(len(batch.ids) for batch in batches), alone / len(batches)
