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
from benchmarks.datasets import Examples
from benchmarks.isolation import THREADS
from benchmarks.timing import seconds

TOKEN = re.compile(r"\w+(?:'\w+)*|[^\w\s]")
PADDING = 0


@dataclass(frozen=True)
class Batch:
    ids: Tensor  # (texts, longest text)
    targets: Tensor  # (texts,)


class Cnn(nn.Module):
    def __init__(self, shape: CnnShape, words: int, classes: int, channels_last: bool) -> None:
        super().__init__()
        self.channels_last = channels_last
        self.embedding = nn.Embedding(words, shape.dim, padding_idx=PADDING, sparse=True)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(shape.dim, shape.filters, width) for width in shape.widths
        )
        pooled = shape.filters * len(shape.widths)
        hidden = [nn.Linear(pooled, shape.dense), nn.ReLU()] if shape.dense else []
        self.head = nn.Sequential(
            nn.ReLU(),  # commutes with the maximum, and costs less after it
            nn.Dropout(shape.dropout),
            *hidden,
            nn.Linear(shape.dense or pooled, classes),
        )

    def forward(self, ids: Tensor) -> Tensor:
        vectors = self.embedding(ids).transpose(1, 2)  # (texts, dim, length)
        if self.channels_last:
            # conv1d would copy its input; as an image of height 1 it is used where it lies.
            image = vectors.unsqueeze(2)
            scores = (
                functional.conv2d(image, layer.weight.unsqueeze(2), layer.bias).squeeze(2)
                for layer in self.convolutions
            )
        else:
            vectors = vectors.contiguous()
            scores = (layer(vectors) for layer in self.convolutions)
        return self.head(torch.cat([score.max(dim=2).values for score in scores], dim=1))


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
        start = rng.choice(band.tolist())
        rows = order[start : start + shape.batch_size]
        length = max(len(ids[rows[-1]]), *shape.widths)
        padded = [ids[row] + [PADDING] * (length - len(ids[row])) for row in rows]
        batches.append(Batch(torch.tensor(padded), torch.tensor([targets[row] for row in rows])))
    rng.shuffle(batches)
    return batches


def step_seconds(network: Cnn, batches: list[Batch]) -> float:
    dense = [*network.convolutions.parameters(), *network.head.parameters()]
    optimizers = (
        torch.optim.SparseAdam(network.embedding.parameters()),
        torch.optim.Adam(dense, fused=True),
    )

    def epoch() -> None:
        for batch in batches:
            network.zero_grad()
            functional.cross_entropy(network(batch.ids), batch.targets).backward()
            for optimizer in optimizers:
                optimizer.step()

    # The first pass also builds oneDNN's kernel for each length.
    return seconds(epoch, repeats=2) / len(batches)


def tuned_step_seconds(examples: Examples, shape: CnnShape, count: int) -> float:
    """Mean time of a training step over `count` batches, in the faster memory layout."""
    torch.set_flush_denormal(True)  # before the worker threads start, so that they inherit it
    torch.set_num_threads(THREADS)
    torch.manual_seed(0)
    ids, words = encode(examples.texts, shape.max_length)
    classes, targets = np.unique(examples.labels, return_inverse=True)
    batches = sample_batches(ids, targets.tolist(), shape, count)
    times = []
    for channels_last in (False, True):
        times.append(step_seconds(Cnn(shape, words, len(classes), channels_last), batches))
        print(f"  {channels_last=}: {times[-1] * 1e3:.1f} ms")
    return min(times)
