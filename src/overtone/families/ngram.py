"""N-gram presence scaled by Naive Bayes ratios, under a linear classifier (NBSVM)."""

from typing import Any, ClassVar

import numpy as np

from overtone.errors import SettingError
from overtone.families import counting, softmax
from overtone.families.job import Fit, Job, Shape
from overtone.families.nbsvm import fit_class
from overtone.families.settings import adaptive, setting
from overtone.kernels.jit import Array
from overtone.kernels.threads import parallel_map
from overtone.runtime.linear import linear_part
from overtone.text.ngrams import Ngrams
from overtone.text.tokens import Tokens


class Settings(counting.Settings):
    search: ClassVar = {"ngrams": [1, 2, 3], "c": (2.0, 200.0), "smoothing": (0.1, 3.0)}

    c: float = adaptive("How closely the linear model fits: less is smoother", gt=0, le=1e6)
    smoothing: float = setting(0.5, "Added to every Naive Bayes count", ge=1e-6, le=1e6)
    softmax: bool = adaptive("Fit all classes together, and not each against the rest")

    def defaults_for(self, shape: Shape) -> dict[str, Any]:
        long, many = shape.long_texts, shape.classes > 10 and not shape.multilabel
        together = many if self.softmax is None else self.softmax
        return super().defaults_for(shape) | {
            "ngrams": 3 if long else 2,
            "c": (6.0 if together else 20.0) * (2 if long else 1),
            "softmax": together,
        }


def fit(job: Job, settings: Settings, stems: bool = True) -> Fit:
    """stems: let unknown words count as known ones that start alike."""
    vocabulary, ngrams, features = counting.features_of(job, settings, stems=stems)
    scales = features.lengths.clip(min=1) ** -0.5  # gives every text's features unit length
    solve = _all_together if settings.softmax else _each_against_the_rest
    weights, bias = solve(job, settings, ngrams, features, scales)
    return Fit(vocabulary, [linear_part(ngrams, weights, bias, "presence")], [1.0])


def _each_against_the_rest(
    job: Job, settings: Settings, ngrams: Ngrams, features: Tokens, scales: Array
) -> tuple[Array, Array]:
    targets = job.train.targets
    outputs = targets.outputs.shape[1]
    job.progress.begin("Fitting n-grams", outputs)
    weights = np.empty((outputs, len(ngrams)), np.float32)

    def fit_output(output: int) -> float:
        wanted: Array = np.ascontiguousarray(targets.outputs[:, output])
        weights[output], bias = fit_class(
            features, len(ngrams), wanted, targets.weights, scales,
            settings.c, settings.smoothing, job.seed,
        )  # fmt: skip
        job.progress.advance()
        return bias

    return weights.T, np.array(parallel_map(fit_output, range(outputs), job.threads), np.float32)


def _all_together(
    job: Job, settings: Settings, ngrams: Ngrams, features: Tokens, scales: Array
) -> tuple[Array, Array]:
    targets = job.train.targets
    if targets.multilabel:
        raise SettingError("softmax takes one label for each row. Leave it unset.")
    job.progress.begin("Fitting n-grams", softmax.PASSES)
    classes = targets.matrix.shape[1]
    paces = softmax.paces_of(features, len(ngrams), ngrams.words, targets, 4 * settings.smoothing)
    weights, bias = np.zeros((len(ngrams), classes), np.float32), np.zeros(classes, np.float32)
    rate = settings.c / 5
    for _ in softmax.descend(features, targets, scales, paces, rate, job.seed, weights, bias):
        job.progress.advance()
    return (np.diff(weights), np.diff(bias)) if classes == 2 else (weights, bias)
