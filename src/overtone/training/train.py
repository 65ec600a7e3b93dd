"""The main job: split, fit, measure, and fit again on every row."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import overtone
from overtone.data.examples import Examples
from overtone.data.labels import encode_labels, find_classes
from overtone.data.splits import assign, units_of
from overtone.data.targets import Targets
from overtone.errors import DataError, SettingError
from overtone.evaluation.metrics import measure
from overtone.families.job import Job, Lesson, Shape
from overtone.kernels.jit import Array
from overtone.kernels.threads import thread_count
from overtone.model.evaluate import warn_of_unseen
from overtone.model.info import Check, DataInfo, Info
from overtone.model.model import Model, Texts
from overtone.model.pipeline import Pipeline
from overtone.progress import Progress
from overtone.text.corpus import Corpus
from overtone.training.fitting import fit_model
from overtone.training.recipes import Choice, choose

MIN_TEXTS = 10
Labelled = tuple[Texts, Iterable[Any]]


def train(
    texts: Texts,
    labels: Iterable[Any],
    model: str = "hybrid",
    *,
    groups: Iterable[Any] | None = None,
    valid: Labelled | None = None,
    test: Labelled | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Model:
    """Train a classifier. Its held-out figures are in `model.info.held_out`.

    groups: rows of one group (a product, an author) stay on one side of every split.
    valid, test: (texts, labels) to calibrate on and to measure on, instead of rows set aside.
    settings: any that `overtone models NAME` lists.
    """
    return train_on(
        Examples.of(texts, labels, groups),
        choose(model, settings),
        valid=Examples.of(*valid) if valid is not None else None,
        test=Examples.of(*test) if test is not None else None,
        seed=seed,
        threads=threads,
        progress=progress or Progress(),
    )


@dataclass(frozen=True)
class _Rows:
    """Examples that are scanned and have their labels numbered."""

    corpus: Corpus
    truth: Array
    names: list[str]
    groups: Array | None

    def take(self, rows: Array) -> "_Rows":
        groups = None if self.groups is None else self.groups[rows]
        return _Rows(self.corpus.take(rows), self.truth[rows], self.names, groups)

    def lesson(self, classes: int, balanced: bool) -> Lesson:
        known = (
            self if len(self.names) == classes else self.take(np.flatnonzero(self.truth < classes))
        )
        targets = Targets.one_hot(known.truth, classes)
        return Lesson(known.corpus, targets.balanced() if balanced and len(targets) else targets)


def train_on(
    examples: Examples,
    choice: Choice,
    *,
    valid: Examples | None,
    test: Examples | None,
    seed: int,
    threads: int | None,
    progress: Progress,
) -> Model:
    threads = thread_count(threads)
    if not 0 <= seed < 2**32:
        raise SettingError(f"seed must be from 0 to {2**32 - 1}, not {seed}.")
    examples = examples.usable()
    classes = find_classes(examples.labels)
    if len(classes) < 2:
        raise DataError(
            f'Every row has the label "{classes[0]}". Training needs at least two classes.'
        )

    def scan(part: Examples) -> _Rows:
        corpus = Corpus.scan(choice.settings.scanner(), part.texts, threads)
        return _Rows(corpus, *encode_labels(part.labels, classes), part.group_codes())

    progress.begin("Scanning texts")
    everything = scan(examples)
    given_valid, given_test = (
        scan(part.usable()) if part is not None else None for part in (valid, test)
    )
    shape = Shape(len(examples), len(classes), float(everything.corpus.tokens.lengths.mean()))
    settings = choice.settings.suited_to(shape)
    learn, own_valid, own_test = _split(
        everything, 0 if valid else settings.validation, 0 if test else settings.holdout, seed
    )
    choice = replace(choice, settings=settings.settled())

    def lesson(rows: _Rows) -> Lesson:
        return rows.lesson(len(classes), settings.class_weight == "balanced")

    checking = given_valid or own_valid
    job = Job(lesson(learn), lesson(checking) if checking else None, seed, threads, progress)
    first = final = fit_model(choice, job)
    refit = settings.refit and len(learn.truth) < len(examples)
    if refit:
        final = fit_model(
            choice, replace(job, train=lesson(everything), valid=None), first.pipeline.blend
        )

    progress.begin("Measuring")
    held_out = None
    if given_test:
        held_out = _check(final.pipeline, given_test, everything, given=True, before_refit=False)
    elif own_test:
        held_out = _check(first.pipeline, own_test, learn, given=False, before_refit=refit)
    info = Info(
        model=choice.name,
        family=choice.family,
        settings=choice.settings.model_dump(mode="json"),
        seed=seed,
        overtone_version=overtone.__version__,
        classes=classes,
        data=DataInfo(
            rows=len(examples),
            fingerprint=examples.fingerprint(),
            class_shares=(np.bincount(everything.truth) / len(examples)).tolist(),
            origin=examples.origin,
        ),
        held_out=held_out,
        validation=given_valid
        and _check(final.pipeline, given_valid, everything, given=True, before_refit=False),
        history=first.history,
    )
    return Model(final.pipeline, info)


def _split(
    rows: _Rows, valid: float, test: float, seed: int
) -> tuple[_Rows, _Rows | None, _Rows | None]:
    distinct = len(rows.corpus.distinct_rows())
    if distinct < MIN_TEXTS:
        raise DataError(
            f"There are only {distinct} different texts, and training needs at least {MIN_TEXTS}. "
            "Label more rows; a few hundred is a fair start."
        )
    units = units_of(rows.corpus.signatures, rows.groups)
    parts = assign(rows.truth, units, [1 - valid - test, valid, test], seed)
    counts = np.bincount(parts, minlength=3)
    if rows.groups is not None and (not counts[0] or (test and not counts[2])):
        raise DataError(
            f"Groups and repeated texts join the rows into only {units.max() + 1} sets, too few to "
            "keep one aside. Group by a column with more values, or give test rows with --test."
        )
    rows = replace(rows, groups=units)
    learn, *aside = (rows.take(np.flatnonzero(parts == part)) for part in range(3))
    return learn, *(part if len(part.truth) else None for part in aside)  # type: ignore[return-value]


def _check(
    pipeline: Pipeline, rows: _Rows, learned: _Rows, given: bool, before_refit: bool
) -> Check:
    probabilities, _ = pipeline.probabilities(rows.corpus.texts.tolist())
    metrics = measure(rows.truth, probabilities, rows.names, rows.groups)
    warn_of_unseen(metrics)
    new = ~np.isin(rows.corpus.signatures, learned.corpus.signatures)
    partly = new.any() and not new.all()
    return Check(
        metrics=metrics,
        given=given,
        before_refit=before_refit,
        shared_rows=int((~new).sum()),
        unshared=measure(rows.truth[new], probabilities[new], rows.names) if partly else None,
    )
