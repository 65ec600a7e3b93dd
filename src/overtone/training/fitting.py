"""One fit of a family, calibrated and ready to predict."""

from dataclasses import dataclass

import numpy as np

from overtone.evaluation.history import Epoch
from overtone.families import family
from overtone.families.job import Job
from overtone.model.pipeline import Pipeline
from overtone.runtime.blend import Blend
from overtone.training.calibration import calibrate
from overtone.training.recipes import Choice


@dataclass(frozen=True)
class Fitted:
    pipeline: Pipeline
    history: list[Epoch]


def fit_model(choice: Choice, job: Job, blend: Blend | None = None) -> Fitted:
    """Fit, quantise, then calibrate on the job's validation rows unless a blend is given."""
    fit = family(choice.family).fit(job, choice.settings)
    trusting = Blend(np.array(fit.trust), np.zeros(job.train.targets.outputs.shape[1]))
    pipeline = Pipeline(
        job.train.corpus.scanner, fit.vocabulary, fit.parts, blend or trusting, job.threads
    )
    if job.valid and not blend:
        scores = pipeline.scores(job.valid.batch(fit.vocabulary))
        pipeline.blend = calibrate(scores, job.valid.targets, job.train.targets, fit.trust)
    return Fitted(pipeline, fit.history)
