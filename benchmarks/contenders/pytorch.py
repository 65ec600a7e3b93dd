"""The text CNN in tuned PyTorch.

Tuned means batches of similar length, sparse embedding updates, fused Adam and denormals flushed.
"""

import random
import re
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.contenders.shape import CnnShape
from benchmarks.datasets import HAN, Examples
from benchmarks.timing import seconds

TOKEN = re.compile(rf"[^\W{HAN}]+(?:'\w+)*|\S")
PADDING = 0


@dataclass(frozen=True)
class Batch:
    ids: Tensor  # (texts, longest text)
    targets: Tensor  # (texts,)


def pool_image(image: Tensor) -> Tensor:
    """The maximum of (texts, channels, 1, length). Unlike `max`, it runs on vectors of channels."""
    image = image.contiguous(memory_format=torch.channels_last)
    return functional.max_pool2d(image, (1, image.shape[3])).flatten(1)


class Cnn(nn.Module):
    def __init__(self, shape: CnnShape, words: int, classes: int, channels_last: bool) -> None:
        super().__init__()
        self.channels_last, self.adadelta = channels_last, shape.adadelta
        self.embedding = nn.Embedding(words, shape.dim, padding_idx=PADDING, sparse=True)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(shape.dim, shape.filters, width) for width in shape.widths
        )
        self.head = self.make_head(shape, max(shape.filters * len(shape.widths), 1), classes)

    @staticmethod
    def make_head(shape: CnnShape, features: int, classes: int) -> nn.Module:
        hidden = [nn.Linear(features, shape.dense), nn.ReLU()] if shape.dense else []
        return nn.Sequential(
            *hidden, nn.Dropout(shape.dropout), nn.Linear(shape.dense or features, classes)
        )

    def maxima(self, vectors: Tensor) -> list[Tensor]:
        vectors = vectors.transpose(1, 2)  # (texts, dim, length)
        if self.channels_last:
            # conv1d would copy its input; as an image of height 1 it is used where it lies.
            image = vectors.unsqueeze(2)
            best = [
                pool_image(functional.conv2d(image, layer.weight.unsqueeze(2), layer.bias))
                for layer in self.convolutions
            ]
        else:
            vectors = vectors.contiguous()
            best = [layer(vectors).max(dim=2).values for layer in self.convolutions]
        return [scores.relu() for scores in best]  # it commutes with the maximum, and costs less

    def forward(self, ids: Tensor) -> Tensor:
        return self.head(torch.cat(self.maxima(self.embedding(ids)), dim=1))


def encode(texts: list[str], max_length: int | None) -> tuple[list[list[int]], int]:
    """Each text's word ids, and the number of ids."""
    vocabulary = {"": PADDING}
    tokens = (TOKEN.findall(text.lower().replace("<br />", " "))[:max_length] for text in texts)
    ids = [[vocabulary.setdefault(word, len(vocabulary)) for word in text] for text in tokens]
    return ids, len(vocabulary)


def sample_batches(
    ids: list[list[int]], targets: list[int], shape: CnnShape, count: int
) -> list[Batch]:
    """One batch at random from each of `count` bands of length: an epoch in miniature."""
    order = sorted(range(len(ids)), key=lambda row: len(ids[row]))
    starts = np.arange(0, len(order), shape.batch_size)
    rng = random.Random(0)
    batches = []
    for band in np.array_split(starts, min(count, len(starts))):
        # With a single band, a random batch could be the shortest or the longest.
        start = rng.choice(band.tolist()) if count > 1 else (len(order) - shape.batch_size) // 2
        rows = order[start : start + shape.batch_size]
        length = max([len(ids[rows[-1]]), *shape.widths])
        padded = [ids[row] + [PADDING] * (length - len(ids[row])) for row in rows]
        batches.append(Batch(torch.tensor(padded), torch.tensor([targets[row] for row in rows])))
    rng.shuffle(batches)
    return batches


def step_seconds(network: Cnn, batches: list[Batch]) -> float:
    optimizers = [torch.optim.Adam(network.parameters())]
    if network.embedding.sparse:
        table, *dense = network.parameters()
        rest = (
            torch.optim.Adadelta(dense, foreach=True)
            if network.adadelta
            else torch.optim.Adam(dense, fused=True)
        )
        optimizers = [torch.optim.SparseAdam([table]), rest]

    def epoch() -> None:
        for batch in batches:
            network.zero_grad()
            functional.cross_entropy(network(batch.ids), batch.targets).backward()
            for optimizer in optimizers:
                optimizer.step()

    # The first pass also builds oneDNN's kernel for each length.
    return seconds(epoch, repeats=2) / len(batches)


def tuned_step_seconds(examples: Examples, shape: CnnShape, count: int, threads: int) -> float:
    """Mean time of a training step over `count` batches, in the faster memory layout."""
    torch.set_flush_denormal(True)  # before the worker threads start, so that they inherit it
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    ids, words = encode(examples.texts, shape.max_length)
    classes, targets = np.unique(examples.labels, return_inverse=True)
    batches = sample_batches(ids, targets.tolist(), shape, count)
    times = []
    for channels_last in (False, True):
        times.append(step_seconds(Cnn(shape, words, len(classes), channels_last), batches))
        print(f"  {channels_last=}: {times[-1] * 1e3:.1f} ms")
    return min(times)
