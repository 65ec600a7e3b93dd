"""Fitting the blend: how much each part counts, and how sure the model should be."""

from dataclasses import replace

import numpy as np

from overtone.data.targets import Targets
from overtone.evaluation.metrics import roc_auc
from overtone.kernels.jit import Array
from overtone.runtime.blend import Blend

# Prior spreads, so that a few validation rows move the blend a little and many move it freely.
_SURENESS, _BALANCE, _BIAS = 1.0, 0.3, 0.15
_ENOUGH = 25  # validation rows of a label, for it to get a threshold of its own
_THRESHOLDS = np.linspace(0.05, 0.7, 27)


def uncalibrated(train: Targets, trust: list[float]) -> Blend:
    outputs = train.outputs.shape[1]
    return Blend(
        np.array(trust), np.zeros(outputs), np.full(outputs, 0.5) if train.multilabel else None
    )


def calibrate(scores: Array, valid: Targets, train: Targets, trust: list[float]) -> Blend:
    """scores: (parts, rows, outputs) on the validation rows."""
    from scipy.optimize import minimize

    parts, _, outputs = scores.shape
    shares = np.average(train.outputs, axis=0, weights=train.weights).clip(1e-6, 1 - 1e-6)
    base = np.log(shares / (1 - shares))
    evidence = scores - base  # with no trust in the parts, the class shares are what is left
    spreads = np.repeat([_SURENESS, _BALANCE, _BIAS], [1, parts, outputs])
    row_weights = valid.weights[:, None].astype(np.float64)
    probabilities, start = np.empty(valid.matrix.shape), uncalibrated(train, trust)

    def blend_at(point: Array) -> Blend:
        weights = start.weights * np.exp(point[0] + point[1 : 1 + parts])
        return replace(start, weights=weights, bias=base * (1 - weights.sum()) + point[1 + parts :])

    def loss_and_gradient(point: Array) -> tuple[float, Array]:
        blend = blend_at(point)
        blend.probabilities(scores, probabilities)
        logs = valid.matrix * np.log(probabilities + 1e-300)
        if valid.multilabel:
            logs += (1 - valid.matrix) * np.log(1 - probabilities + 1e-16)
        errors = (row_weights * (probabilities - valid.matrix))[:, -outputs:]
        by_part = np.einsum("pro,ro->p", evidence, errors) * blend.weights
        gradient = np.concatenate([[by_part.sum()], by_part, errors.sum(axis=0)])
        loss = ((point / spreads) ** 2).sum() / 2 - (row_weights * logs).sum()
        return loss, gradient + point / spreads**2

    bounds = [(-8, 4)] * len(spreads)
    blend = blend_at(minimize(loss_and_gradient, 0 * spreads, jac=True, bounds=bounds).x)
    blend.probabilities(scores, probabilities)
    if valid.multilabel:
        return replace(blend, thresholds=_best_thresholds(probabilities, valid.matrix))
    lifts = _lifts_for_the_unheard(probabilities, valid.matrix.argmax(axis=1))
    return replace(blend, bias=blend.bias + (lifts[1:] - lifts[0] if outputs == 1 else lifts))


def _lifts_for_the_unheard(probabilities: Array, truth: Array) -> Array:
    """A rare class may never be the likeliest, though the model can tell its rows from the rest.

    Such a class is lifted just enough to be predicted for a third as many rows as it has.
    """
    classes, logs = probabilities.shape[1], np.log(probabilities + 1e-300)
    support, called = (np.bincount(x, minlength=classes) for x in (truth, logs.argmax(axis=1)))
    lifts = np.zeros(classes)
    for rare in np.flatnonzero(
        (support >= 5) & (support < len(truth) / classes) & (called <= support // 20)
    ):
        behind = logs.max(axis=1) - logs[:, rare]
        if roc_auc(truth == rare, -behind) > 0.75:
            lifts[rare] = np.sort(behind)[support[rare] // 3] + 1e-3
    return lifts


def _best_thresholds(probabilities: Array, truth: Array) -> Array:
    """For each label the one with the best F1; for rare labels, the best for all together."""
    support = truth.sum(axis=0)
    calls = (probabilities >= threshold for threshold in _THRESHOLDS)
    f1 = np.array(
        [2 * (c * truth).sum(axis=0) / (c.sum(axis=0) + support).clip(min=1) for c in calls]
    )
    padded = np.pad(f1, ((2, 2), (0, 0)), "edge")  # a peak one step wide is luck
    smooth = sum(padded[shift : shift + len(f1)] for shift in range(5))
    smooth = smooth - 1e-6 * np.abs(_THRESHOLDS - 0.5)[:, None]  # ties go to the middle
    return _THRESHOLDS[
        np.where(support >= _ENOUGH, smooth.argmax(axis=0), smooth.sum(axis=1).argmax())
    ]
