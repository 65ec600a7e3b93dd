"""N-gram presence scaled by Naive Bayes ratios, under a linear classifier (NBSVM)."""

from typing import Any, ClassVar

import numpy as np

from overtone.families import counting
from overtone.families.job import Fit, Job, Shape
from overtone.families.nbsvm import fit_class
from overtone.families.settings import adaptive, setting
from overtone.kernels.jit import Array
from overtone.kernels.threads import parallel_map
from overtone.runtime.linear import linear_part


class Settings(counting.Settings):
    search: ClassVar = {"ngrams": [1, 2, 3], "c": (2.0, 200.0), "smoothing": (0.1, 3.0)}

    c: float = adaptive("How closely the linear model fits: less is smoother", gt=0, le=1e6)
    smoothing: float = setting(0.5, "Added to every Naive Bayes count", ge=1e-6, le=1e6)

    def defaults_for(self, shape: Shape) -> dict[str, Any]:
        long = shape.long_texts
        return super().defaults_for(shape) | {
            "ngrams": 3 if long else 2,
            "c": 40.0 if long else 20.0,
        }


def fit(job: Job, settings: Settings, stems: bool = True) -> Fit:
    """stems: let unknown words count as known ones that start alike."""
    vocabulary, ngrams, features = counting.features_of(job, settings, stems=stems)
    targets = job.train.targets
    outputs = targets.outputs.shape[1]
    job.progress.begin("Fitting n-grams", outputs)
    scales = features.lengths.clip(min=1) ** -0.5  # gives every text's features unit length
    weights = np.empty((outputs, len(ngrams)), np.float32)

    def fit_output(output: int) -> float:
        wanted: Array = np.ascontiguousarray(targets.outputs[:, output])
        weights[output], bias = fit_class(
            features, len(ngrams), wanted, targets.weights, scales,
            settings.c, settings.smoothing, job.seed,
        )  # fmt: skip
        job.progress.advance()
        return bias

    bias = np.array(parallel_map(fit_output, range(outputs), job.threads), np.float32)
    return Fit(vocabulary, [linear_part(ngrams, weights.T, bias, "presence")], [1.0])
