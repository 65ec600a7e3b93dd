"""N-gram presence scaled by Naive Bayes ratios, under a linear classifier (NBSVM)."""

from typing import Any

import numpy as np

from overtone.families import settings as common
from overtone.families.job import Fit, Job, Shape
from overtone.families.nbsvm import fit_class
from overtone.families.settings import adaptive, setting
from overtone.kernels.jit import Array
from overtone.kernels.threads import parallel_map
from overtone.runtime.linear import linear_part
from overtone.text.ngrams import MAX_ORDER, Ngrams
from overtone.text.vocabulary import Vocabulary

_MOST_WEIGHTS = 16_000_000  # n-grams × classes; past it, the rarest n-grams are left out
_DAMPING = 0.5  # gives every text's features unit length, long or short


class Settings(common.Settings):
    ngrams: int = adaptive("Longest n-gram, in tokens", ge=1, le=MAX_ORDER)
    max_ngrams: int = adaptive("Keep only this many of the commonest longer n-grams", ge=0)
    c: float = adaptive("How closely the linear model fits: less is smoother", gt=0, le=1e6)
    smoothing: float = setting(0.5, "Added to every Naive Bayes count", ge=1e-6, le=1e6)

    def defaults_for(self, shape: Shape) -> dict[str, Any]:
        return super().defaults_for(shape) | {
            "ngrams": 3 if shape.long_texts else 2,
            "max_ngrams": min(max(200_000, 4 * shape.rows), _MOST_WEIGHTS // shape.classes),
            "c": 40.0 if shape.long_texts else 20.0,
        }


def fit(job: Job, settings: Settings) -> Fit:
    vocabulary = Vocabulary.of(job.train.corpus.common_words(settings.vocab_size))
    corpus, targets = job.train.corpus, job.train.targets
    outputs = targets.outputs.shape[1]
    job.progress.begin("Fitting n-grams", outputs)
    tokens = corpus.encode(vocabulary)
    distinct = tokens.take(corpus.distinct_rows())
    ngrams = Ngrams.common(
        distinct, settings.ngrams, len(vocabulary), settings.max_ngrams, job.threads
    )
    features = ngrams.all_features(tokens, job.threads)
    scales = features.lengths.clip(min=1) ** -_DAMPING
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
    return Fit(vocabulary, [linear_part(ngrams, weights.T, bias, _DAMPING)], [1.0])
