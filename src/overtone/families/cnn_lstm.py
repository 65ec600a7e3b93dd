"""Convolutions and a bidirectional LSTM, whose features meet in dense layers."""

from typing import Literal

from overtone.families import cnn, lstm, neural
from overtone.families.job import Fit, Job
from overtone.families.settings import setting
from overtone.runtime.architecture import Size


class Settings(cnn.Settings, lstm.Settings):
    dense: tuple[Size, ...] = setting((64,), "Sizes of the hidden dense layers")
    arrangement: Literal["parallel", "series"] = setting(
        "parallel", "In series, the LSTM reads the filters' best scores in each pool_size words"
    )


def fit(job: Job, settings: Settings) -> Fit:
    series = settings.arrangement == "series"
    return neural.fit_network(
        job, settings, conv=settings.conv(), lstm=settings.lstm(), series=series
    )
