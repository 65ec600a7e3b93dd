"""The record of a network's training, epoch by epoch."""

from pydantic import BaseModel

from overtone.evaluation.metrics import class_rates, confusion_matrix
from overtone.kernels.jit import Array


class EpochScores(BaseModel):
    """Precision and recall are the second class's if there are two, else macro means."""

    loss: float
    accuracy: float
    precision: float
    recall: float

    @classmethod
    def of(cls, loss: float, truth: Array, predicted: Array, classes: int) -> "EpochScores":
        confusion = confusion_matrix(truth, predicted, classes)
        rates = class_rates(confusion)
        occurring = confusion.sum(axis=0) + confusion.sum(axis=1) > 0
        precision, recall, *_ = rates[:, 1] if classes == 2 else rates[:, occurring].mean(axis=1)
        return cls(
            loss=loss, accuracy=(truth == predicted).mean(), precision=precision, recall=recall
        )


class Epoch(BaseModel):
    steps: int
    seconds: float  # of the training steps alone
    train: EpochScores  # gathered while learning, so with dropout on
    valid: EpochScores | None
