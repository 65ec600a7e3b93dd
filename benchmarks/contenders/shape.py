"""A CNN described without importing PyTorch, so that both sides of a comparison share it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CnnShape:
    dim: int
    batch_size: int
    widths: tuple[int, ...] = (3, 4, 5)
    filters: int = 100  # of each width
    dropout: float = 0.5
    dense: int | None = None  # units of a hidden layer after pooling
    max_length: int | None = None
    adadelta: bool = False  # for the dense weights; PyTorch has no sparse form for the words
