"""What the neural families share: their settings, and the way to a trained network."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from overtone.evaluation.history import Epoch
from overtone.families import settings as common
from overtone.families.job import Job, Shape
from overtone.families.settings import adaptive, setting
from overtone.progress import log
from overtone.text.pretrained import DEFAULT_TABLE, Unreachable, pretrained_table
from overtone.text.vectors import starting_vectors
from overtone.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from torch import nn

    from overtone.nn.words import Words

Network = TypeVar("Network", bound="nn.Module")


class Settings(common.Settings):
    vectors: str = setting(
        "pretrained",
        f"Starting vectors: pretrained ({DEFAULT_TABLE}, or random without a network), random, "
        "or hf:NAME for the word table of a Hugging Face model or folder",
        pattern="^(pretrained|random|hf:.+)$",
    )
    dim: int = adaptive("Size of a word's vector", ge=1, le=4096)
    epochs: int = adaptive("Passes over the training rows", ge=1)
    batch_size: int = adaptive("Texts in a training step", ge=1)
    optimizer: Literal["adamw", "adam", "adadelta"] = setting("adamw", "How gradients are applied")
    lr: float = adaptive("Learning rate", gt=0)
    schedule: Literal["linear", "constant"] = setting(
        "linear", "linear warms the learning rate up, then lowers it to zero"
    )
    dropout: float = adaptive("Share of features zeroed in training", ge=0, lt=1)
    word_dropout: float = setting(0.1, "Share of words hidden in training", ge=0, lt=1)

    def defaults_for(self, shape: Shape) -> dict[str, Any]:
        long = shape.long_texts
        batch_size = self.batch_size or min(
            max(shape.rows // 40, 8), 64 if shape.rows < 100_000 else 256
        )
        steps = 750 if long or shape.classes <= 10 else 1500
        return super().defaults_for(shape) | {
            "dim": 64 if long else 256,
            "batch_size": batch_size,
            "epochs": min(max(round(steps * batch_size / shape.rows), 3 if long else 4), 10),
            "lr": 1.0 if self.optimizer == "adadelta" else 4e-3 if long else 2e-3,
            "dropout": 0.3 if long else 0.5,
        }

    def settled(self) -> Self:
        if self.vectors != "pretrained":
            return self
        try:
            pretrained_table(DEFAULT_TABLE)
        except Unreachable:
            log.warning("Could not download the pretrained vectors; starting from random ones.")
            return self.model_copy(update={"vectors": "random"})
        return self.model_copy(update={"vectors": DEFAULT_TABLE})


def fit_network(
    job: Job, settings: Settings, build: Callable[["Words", int], Network]
) -> tuple[Vocabulary, Network, list[Epoch]]:
    """build: makes the network from its embedding layer and its number of outputs."""
    from overtone.nn.loop import Plan, seeded_torch, train_network
    from overtone.nn.words import Words

    job.progress.begin("Preparing word vectors")
    spread = 0.25 * (settings.dim / 64) ** 0.5
    start = starting_vectors(
        job.train.corpus, settings.vectors, settings.dim, settings.vocab_size, spread, job.seed
    )
    vocabulary = start.vocabulary
    plan = Plan(**settings.model_dump(include=set(Plan.__dataclass_fields__)))
    train = job.train.batch(vocabulary), job.train.targets
    valid = (job.valid.batch(vocabulary), job.valid.targets) if job.valid else None
    # Our kernels use the threads. PyTorch's own would only spin beside them.
    with seeded_torch(job.seed, threads=1):
        words = Words(start.vectors, start.common, settings.word_dropout)
        network = build(words, job.train.targets.outputs.shape[1])
        history = train_network(network, train, valid, plan, job.threads, job.progress)
    return vocabulary, network, history
