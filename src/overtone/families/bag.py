"""The mean of the words' vectors under dense layers: blind to word order."""

from typing import Any

from overtone.families import neural
from overtone.families.job import Fit, Job, Shape
from overtone.families.settings import adaptive
from overtone.runtime.architecture import Size


class Settings(neural.Settings):
    dense: tuple[Size, ...] = adaptive("Sizes of the hidden dense layers")

    def defaults_for(self, shape: Shape) -> dict[str, Any]:
        return super().defaults_for(shape) | {
            "lr": 1.0 if self.optimizer == "adadelta" else 4e-3,
            "dense": (128 if shape.classes <= 128 else 512,),
        }


def fit(job: Job, settings: Settings) -> Fit:
    return neural.fit_network(job, settings)
