"""The default: cnn and ngram, blended and then calibrated."""

from typing import Any, ClassVar

from overtone.families import cnn, ngram
from overtone.families.job import Fit, Job, Shape
from overtone.families.settings import adaptive


class Settings(cnn.Settings, ngram.Settings):
    search: ClassVar = cnn.Settings.search | ngram.Settings.search

    shortcut: bool = adaptive("Skip the network for long texts that the n-grams are sure of")

    def defaults_for(self, shape: Shape) -> dict[str, Any]:
        defaults = super().defaults_for(shape)
        if shape.classes > 100 and defaults["softmax"]:
            # The output layer now takes most of the time, and half the filters do as well.
            defaults |= {"filters": 64, "dropout": min(defaults["dropout"], 0.3)}
        return defaults | {"shortcut": shape.long_texts and not shape.multilabel}


def fit(job: Job, settings: Settings) -> Fit:
    # The network's vocabulary begins with the n-grams' own, so one look-up serves both.
    linear, network = ngram.fit(job, settings, stems=False), cnn.fit(job, settings)
    trust = [0.35, 1.0] if job.train.shape.long_texts else [0.6, 0.45]
    vocabulary = max(network.vocabulary, linear.vocabulary, key=len)  # a transformer needs none
    parts = network.parts + linear.parts
    # Occlusion, which explains hidden layers, would credit a piece with a change of path.
    suited = parts[0].kind == "table" and not settings.dense and not job.train.targets.multilabel
    decided = linear.decided | {"shortcut": settings.shortcut and suited}
    return Fit(vocabulary, parts, trust, network.history, network.kept_epoch, decided)
