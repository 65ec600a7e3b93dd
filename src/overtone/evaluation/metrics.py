"""How well probabilities match the truth."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from overtone.evaluation.intervals import effective_rows, macro_f1_interval, wilson
from overtone.kernels.jit import Array

_CALIBRATION_BINS = 15


class ClassMetrics(BaseModel):
    label: str
    rows: int
    precision: float
    recall: float
    specificity: float
    f1: float


class Metrics(BaseModel):
    """Shares are fractions. Macro means cover the classes that occur or are predicted."""

    rows: int
    accuracy: float
    accuracy_interval: tuple[float, float]
    macro_f1: float
    macro_f1_interval: tuple[float, float]
    majority_rate: float
    macro_precision: float
    macro_recall: float
    macro_specificity: float
    weighted_precision: float
    weighted_recall: float
    weighted_f1: float
    loss: float
    roc_auc: float | None  # each class against the rest, averaged; None if only one occurs
    calibration_error: float
    classes: list[ClassMetrics]
    confusion: list[list[int]]  # [truth][predicted], in the order of `classes`
    unseen_labels: list[str]  # those that the model does not have; their rows count as errors


def measure(
    truth: Array, probabilities: Array, labels: Sequence[str], groups: Array | None = None
) -> Metrics:
    """truth indexes labels, of which those past the probabilities' columns were never seen."""
    known = probabilities.shape[1]
    predicted = probabilities.argmax(axis=1)
    correct = predicted == truth
    confusion = confusion_matrix(truth, predicted, len(labels))
    support, called = confusion.sum(axis=1), confusion.sum(axis=0)
    rates = class_rates(confusion)
    macro = rates[:, support + called > 0].mean(axis=1)
    weighted = rates @ support / len(truth)
    of_truth = probabilities[np.arange(len(truth)), truth.clip(max=known - 1)] * (truth < known)
    areas = [
        _roc_auc(truth == c, probabilities[:, c])
        for c in range(known)
        if 0 < support[c] < len(truth)
    ]
    rows = effective_rows(correct, groups)
    return Metrics(
        rows=len(truth),
        accuracy=correct.mean(),
        accuracy_interval=wilson(correct.mean(), rows),
        macro_f1=macro[3],
        macro_f1_interval=macro_f1_interval(confusion, rows),
        majority_rate=support.max() / len(truth),
        macro_precision=macro[0],
        macro_recall=macro[1],
        macro_specificity=macro[2],
        weighted_precision=weighted[0],
        weighted_recall=weighted[1],
        weighted_f1=weighted[3],
        loss=-np.log(of_truth.clip(min=np.finfo(float).eps)).mean(),
        roc_auc=np.mean(areas) if areas else None,
        calibration_error=_calibration_error(probabilities.max(axis=1), correct),
        classes=[
            ClassMetrics(label=label, rows=count, precision=p, recall=r, specificity=s, f1=f1)
            for label, count, (p, r, s, f1) in zip(labels, support, rates.T, strict=True)
        ],
        confusion=confusion.tolist(),
        unseen_labels=list(labels[known:]),
    )


def confusion_matrix(truth: Array, predicted: Array, classes: int) -> Array:
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def class_rates(confusion: Array) -> Array:
    """(4, classes): precision, recall, specificity and F1, each 0 where it is undefined."""
    hits, support, called = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    others = confusion.sum() - support
    parts = np.array([hits, hits, others - (called - hits), 2 * hits])
    return parts / np.array([called, support, others, support + called]).clip(min=1)


def _roc_auc(positive: Array, scores: Array) -> float:
    """The chance that a positive row outscores a negative one, ties counting half."""
    negatives, positives = np.sort(scores[~positive]), scores[positive]
    below = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return below.mean() / 2 / len(negatives)


def _calibration_error(confidence: Array, correct: Array) -> float:
    bins = (confidence * _CALIBRATION_BINS).astype(int).clip(max=_CALIBRATION_BINS - 1)
    return np.abs(np.bincount(bins, confidence - correct)).sum() / len(correct)
