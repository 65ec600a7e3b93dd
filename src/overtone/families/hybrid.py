"""The default: cnn and ngram, blended and then calibrated."""

from dataclasses import replace
from typing import ClassVar

from overtone.families import cnn, ngram
from overtone.families.job import Fit, Job


class Settings(cnn.Settings, ngram.Settings):
    search: ClassVar = cnn.Settings.search | ngram.Settings.search


def fit(job: Job, settings: Settings) -> Fit:
    # The network's vocabulary begins with the n-grams' own, so one look-up serves both.
    linear, network = ngram.fit(job, settings, stems=False), cnn.fit(job, settings)
    trust = [0.35, 1.0] if job.train.shape.long_texts else [0.6, 0.45]
    vocabulary = max(network.vocabulary, linear.vocabulary, key=len)  # a transformer needs none
    return replace(network, vocabulary=vocabulary, parts=network.parts + linear.parts, trust=trust)
