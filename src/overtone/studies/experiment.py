"""Running several candidates on the same folds, and what can be said of each."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np
import polars as pl

from overtone.data.examples import Examples
from overtone.errors import OvertoneError, SettingError
from overtone.evaluation.intervals import wilson
from overtone.evaluation.paired import Evidence, FoldEvidence, TestSetEvidence
from overtone.kernels.jit import Array
from overtone.progress import log, spoken
from overtone.studies.luggage import pack
from overtone.studies.runs import Material, Result, Trial, execute
from overtone.studies.store import Store
from overtone.studies.workers import Workers
from overtone.text.scanner import Scanner
from overtone.training.fitting import Run
from overtone.training.recipes import Choice, choose

MAX_RUNS = 100_000
_WORTH_PROCESSES = 2  # seconds of work; less is done before they have started
_AVERAGED = (
    "macro_f1",
    "macro_precision",
    "macro_recall",
    "macro_specificity",
    "weighted_f1",
    "loss",
    "roc_auc",
    "calibration_error",
)


@dataclass(frozen=True)
class Candidate:
    name: str
    choice: Choice
    train_share: float = 1.0


@dataclass(frozen=True)
class Setup:
    examples: Examples
    test: Examples | None
    folds: int
    repeats: int
    plain_folds: bool
    run: Run  # its threads are the local processes
    scheduler: str | None
    folder: Path | None

    def __post_init__(self) -> None:
        if self.repeats < 1 or self.folds < 2:
            raise SettingError("There must be at least 2 folds and 1 repeat.")

    @classmethod
    def of(
        cls, texts: Any, labels: Any, groups: Any, test: Any, folder: Any, **rest: Any
    ) -> "Setup":
        given = Examples.of(*test) if test is not None else None
        return cls(
            Examples.of(texts, labels, groups), given, folder=folder and Path(folder), **rest
        )


@dataclass(frozen=True)
class Experiment:
    """The candidates whose runs all finished, with their results in the same order."""

    material: Material
    candidates: list[Candidate]
    results: list[list[Result]]
    evidence: Evidence
    failures: dict[str, str]
    unpretrained: list[str]  # those that wanted pretrained vectors, and could not have them

    def only(self, number: int) -> Array:
        """The weights that pick out one candidate."""
        return np.eye(1, len(self.candidates), number)[0]

    @property
    def best(self) -> int:
        return int(np.argmax([fmean(r.metrics.accuracy for r in runs) for runs in self.results]))

    @property
    def majority_rate(self) -> float:
        return fmean(result.metrics.majority_rate for result in self.results[0])

    def interval(self, number: int) -> tuple[float, float]:
        """Never narrower than the rows alone allow, as it would be near 100%."""
        accuracy = self.evidence.contrast(self.only(number))
        ends = np.clip(
            [*accuracy.interval, *wilson(min(accuracy.value, 1), self.evidence.rows)], 0, 1
        )
        return float(ends.min()), float(ends.max())

    def method(self) -> str:
        runs, material = len(self.results[0]), self.material
        if not material.test:
            return (
                f"{runs // material.folds} × {material.folds}-fold cross-validation on "
                f"{len(material.examples):,} rows, tested by {self.evidence.method}."
            )
        rows, test = material.scanned(Scanner())
        shared = int(test.shared_with(rows).sum()) if test else 0
        return (
            f"{runs} seeds on {len(material.test):,} test rows ({shared:,} with a text that "
            f"training also has), tested by {self.evidence.method}."
        )

    def caveat(self) -> str:
        """What must be said beside any verdict."""
        low = self.interval(self.best)[0]
        chance = (
            f" Even the best is not shown to beat the majority class ({self.majority_rate:.1%})."
        )
        failed = f" Left out, because runs failed: {', '.join(self.failures)}."
        random = (
            " Started from random vectors, for lack of the pretrained ones: "
            f"{', '.join(self.unpretrained)}."
        )
        shown = (
            (chance, low <= self.majority_rate),
            (failed, self.failures),
            (random, self.unpretrained),
        )
        return "".join(sentence for sentence, holds in shown if holds)

    def changes(self) -> dict[str, dict[str, Any]]:
        """For each candidate, the settings that are not its model's own."""
        changes = {}
        for candidate in self.candidates:
            own = choose(candidate.choice.name, {}).settings.model_dump(mode="json")
            used = candidate.choice.settings.model_dump(mode="json")
            changes[candidate.name] = {key: used[key] for key in own if used[key] != own[key]}
        return changes

    def summary(self) -> pl.DataFrame:
        rows = []
        for number, (candidate, runs) in enumerate(zip(self.candidates, self.results, strict=True)):
            accuracy = self.evidence.contrast(self.only(number))
            low, high = self.interval(number)
            rows.append(
                {"name": candidate.name, "accuracy": accuracy.value, "low": low, "high": high}
                | {name: _mean(getattr(run.metrics, name) for run in runs) for name in _AVERAGED}
                | {
                    "train_seconds": median(run.train_seconds for run in runs),
                    "texts_per_second": median(run.texts_per_second for run in runs),
                    "size_mb": median(run.size_bytes for run in runs) / 1e6,
                }
            )
        return pl.DataFrame(rows)


def settle(candidates: list[Candidate]) -> list[Candidate]:
    """Decide on the pretrained vectors here and once, so that every run starts from the same."""
    decided: dict[str, str] = {}
    return [
        replace(c, choice=replace(c.choice, settings=c.choice.settings.settled(decided)))
        for c in candidates
    ]


def conduct(candidates: list[Candidate], setup: Setup) -> Experiment:
    run, progress = setup.run, setup.run.progress
    folds = 1 if setup.test else setup.folds
    if len(candidates) * folds * setup.repeats > MAX_RUNS:
        raise SettingError(
            f"That is over the limit of {MAX_RUNS:,} runs. Vary less, or use --design random."
        )
    wanted, candidates = candidates, settle(candidates)
    unpretrained = [
        c.name
        for asked, c in zip(wanted, candidates, strict=True)
        if _is_random(c) > _is_random(asked)
    ]
    test = setup.test.usable() if setup.test else None
    material = Material(
        setup.examples.usable(), test, folds, setup.plain_folds, run.seed, run.device
    )
    store = Store(setup.folder, material)
    trials = [
        [
            Trial(c.choice, c.train_share, repeat, fold)
            for repeat in range(setup.repeats)
            for fold in range(folds)
        ]
        for c in candidates
    ]
    found: dict[Trial, Result | str | None] = {t: store.get(t) for runs in trials for t in runs}
    missing = [trial for trial, result in found.items() if result is None]
    if setup.scheduler:
        material.files = pack(c.choice.settings for c in candidates)
    seconds = sum(expected_seconds(material, trial) for trial in missing)
    workers = Workers(run.threads if seconds > _WORTH_PROCESSES else 1, setup.scheduler)
    _announce(seconds, len(missing), len(found), workers)
    progress.begin("Running", len(missing))
    for trial, outcome in workers.map(execute, material, missing):
        found[trial] = kept = outcome if isinstance(outcome, Result) else _reason(outcome)
        store.put(trial, kept)
        progress.advance()

    finished, results, failures = [], [], {}
    for candidate, runs in zip(candidates, trials, strict=True):
        if errors := [error for trial in runs if isinstance(error := found[trial], str)]:
            failures[candidate.name] = errors[0]
            log.warning(
                f"{len(errors)} of {len(runs)} runs of {candidate.name} failed: {errors[0]}"
            )
        else:
            finished.append(candidate)
            results.append([result for trial in runs if isinstance(result := found[trial], Result)])
    if not finished:
        raise SettingError(f"No candidate finished its runs. {next(iter(failures.values()))}")
    return Experiment(
        material, finished, results, _evidence(material, results), failures, unpretrained
    )


def _is_random(candidate: Candidate) -> bool:
    return getattr(candidate.choice.settings, "vectors", None) == "random"


def expected_seconds(material: Material, trial: Trial) -> float:
    share = trial.train_share * (1 if material.test else 1 - 1 / material.folds)
    shape = replace(material.shape, rows=max(1, round(material.shape.rows * share)))
    settings = trial.choice.settings.suited_to(shape)
    return settings.seconds(shape) * (2 if settings.refit and settings.validation else 1)


def _announce(seconds: float, missing: int, total: int, workers: Workers) -> None:
    where = (
        "divided among the cluster's workers"
        if workers.scheduler
        else f"with {workers.processes} at a time"
    )
    seconds /= 1 if workers.scheduler else workers.processes
    rest = f"Expect roughly {spoken(seconds + 2)} {where}." if missing else ""
    log.warning(f"{total:,} runs, {total - missing:,} of them already done. {rest}".strip())


def _evidence(material: Material, results: list[list[Result]]) -> Evidence:
    _, test = material.scanned(Scanner())
    if test:
        return TestSetEvidence(
            np.array([[run.correct_rows() for run in runs] for runs in results]), test.units
        )
    scores = np.array([[run.metrics.accuracy for run in runs] for runs in results])
    return FoldEvidence(scores, material.folds, int(material.units.max()) + 1)


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, OvertoneError) else f"{type(error).__name__}: {error}"


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
