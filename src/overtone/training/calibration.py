"""Fitting the blend: how much each part counts, and how sure the model should be."""

import numpy as np

from overtone.data.targets import Targets
from overtone.kernels.jit import Array
from overtone.runtime.blend import Blend

# Prior spreads, so that a few validation rows move the blend a little and many move it freely.
_SURENESS, _BALANCE, _BIAS = 1.0, 0.3, 0.15


def calibrate(scores: Array, valid: Targets, train: Targets, trust: list[float]) -> Blend:
    """scores: (parts, rows, outputs) on the validation rows, of which there may be none."""
    from scipy.optimize import minimize

    parts, _, outputs = scores.shape
    shares = np.average(train.matrix, axis=0, weights=train.weights).clip(min=1e-9)
    base = np.log(shares[1:] / shares[0] if outputs == 1 else shares / (1 - shares))
    evidence = scores - base  # with no trust in the parts, the class shares are what is left
    spreads = np.repeat([_SURENESS, _BALANCE, _BIAS], [1, parts, outputs])
    row_weights = valid.weights[:, None].astype(np.float64)
    probabilities = np.empty(valid.matrix.shape)

    def blend_at(point: Array) -> Blend:
        weights = np.array(trust) * np.exp(point[0] + point[1 : 1 + parts])
        return Blend(weights, base * (1 - weights.sum()) + point[1 + parts :])

    def loss_and_gradient(point: Array) -> tuple[float, Array]:
        blend = blend_at(point)
        blend.probabilities(scores, probabilities)
        loss = -(row_weights * valid.matrix * np.log(probabilities + 1e-300)).sum()
        errors = (row_weights * (probabilities - valid.matrix))[:, -outputs:]
        by_part = np.einsum("pro,ro->p", evidence, errors) * blend.weights
        gradient = np.concatenate([[by_part.sum()], by_part, errors.sum(axis=0)])
        return loss + ((point / spreads) ** 2).sum() / 2, gradient + point / spreads**2

    bounds = [(-8, 4)] * len(spreads)
    return blend_at(minimize(loss_and_gradient, 0 * spreads, jac=True, bounds=bounds).x)
