"""The one training loop."""

import contextlib
import math
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from overtone.data.targets import Targets
from overtone.errors import SettingError
from overtone.evaluation.history import Epoch, EpochScores
from overtone.kernels.jit import Array
from overtone.nn.optimiser import Optimiser
from overtone.progress import Progress
from overtone.runtime.predictor import Batch

_TORCH_STATE = threading.RLock()
_WARM_UP = 0.1
_VALID_BATCH = 256


@dataclass(frozen=True)
class Plan:
    epochs: int
    batch_size: int
    lr: float
    optimizer: str
    schedule: str


@contextlib.contextmanager
def seeded_torch(seed: int, threads: int) -> Iterator[None]:
    """PyTorch's seed and thread count belong to the process: borrow them, and give them back."""
    with _TORCH_STATE, torch.random.fork_rng(devices=[]), torch.enable_grad():
        before = torch.get_num_threads()
        torch.set_num_threads(threads)
        torch.manual_seed(seed)
        try:
            yield
        finally:
            torch.set_num_threads(before)


def train_network(
    network: nn.Module,
    train: tuple[Batch, Targets],
    valid: tuple[Batch, Targets] | None,
    plan: Plan,
    threads: int,
    progress: Progress,
) -> list[Epoch]:
    texts, targets = train
    optimiser = Optimiser(network.parameters(), plan.optimizer, threads)
    steps = math.ceil(len(texts) / plan.batch_size)
    progress.begin("Training the network", plan.epochs * steps)
    history = []
    for epoch in range(plan.epochs):
        network.train()
        started, tally = time.perf_counter(), _Tally(targets)
        for step, rows in enumerate(np.array_split(torch.randperm(len(texts)).numpy(), steps)):
            tally.add(rows, network(texts.take(rows))).backward()
            optimiser.step(
                plan.lr * _pace(plan, (epoch * steps + step + 0.5) / (plan.epochs * steps))
            )
            progress.advance()
        seconds = time.perf_counter() - started
        checked = _check(network, *valid) if valid else None
        history.append(Epoch(steps=steps, seconds=seconds, train=tally.scores(), valid=checked))
    return history


def _pace(plan: Plan, done: float) -> float:
    return min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP)) if plan.schedule == "linear" else 1


@torch.no_grad()
def _check(network: nn.Module, texts: Batch, targets: Targets) -> EpochScores:
    network.eval()
    tally = _Tally(targets)
    for rows in np.array_split(np.arange(len(texts)), math.ceil(len(texts) / _VALID_BATCH)):
        tally.add(rows, network(texts.take(rows)))
    return tally.scores()


class _Tally:
    """Gives each batch's loss, and keeps what an epoch's scores need."""

    def __init__(self, targets: Targets) -> None:
        self.targets, self.loss = targets, 0.0
        self.predicted = np.zeros(len(targets), np.int64)

    def add(self, rows: Array, logits: Tensor) -> Tensor:
        wanted = torch.from_numpy(self.targets.outputs[rows])
        weights = torch.from_numpy(self.targets.weights[rows, None])
        scores = logits.detach().numpy()
        if logits.shape[1] == 1:
            loss = functional.binary_cross_entropy_with_logits(logits, wanted, weights)
            self.predicted[rows] = scores[:, 0] > 0
        else:
            loss = functional.cross_entropy(logits, wanted * weights)
            self.predicted[rows] = scores.argmax(axis=1)
        self.loss += loss.item() * len(rows)
        if not math.isfinite(self.loss):
            raise SettingError(
                "The loss stopped being a number, most likely because the learning rate is too "
                "high. Lower lr, say to a tenth."
            )
        return loss

    def scores(self) -> EpochScores:
        matrix = self.targets.matrix
        return EpochScores.of(
            self.loss / len(matrix), matrix.argmax(1), self.predicted, matrix.shape[1]
        )
