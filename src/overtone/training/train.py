"""The main job: split, fit, measure, and fit again on every row."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

import overtone
from overtone.data.examples import Examples
from overtone.data.labels import find_classes
from overtone.errors import DataError
from overtone.evaluation.metrics import measure
from overtone.kernels.threads import thread_count
from overtone.model.evaluate import warn_of_unseen
from overtone.model.info import Check, DataInfo, Info
from overtone.model.model import Model, Texts
from overtone.model.pipeline import Pipeline
from overtone.progress import Progress
from overtone.training.fitting import Run, fit_model, refit
from overtone.training.recipes import Choice, choose
from overtone.training.rows import Rows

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
    device: str = "auto",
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
        Run(seed, thread_count(threads), device, progress or Progress()),
        valid=Examples.of(*valid) if valid is not None else None,
        test=Examples.of(*test) if test is not None else None,
    )


def train_on(
    examples: Examples,
    choice: Choice,
    run: Run,
    valid: Examples | None = None,
    test: Examples | None = None,
) -> Model:
    examples = examples.usable()
    classes = find_classes(examples.labels)
    run.progress.begin("Scanning texts")
    everything = Rows.scan(examples, classes, choice.settings.scanner(), run.threads)
    everything.check_enough()
    given_valid, given_test = (
        None
        if part is None
        else Rows.scan(part.usable(), classes, everything.corpus.scanner, run.threads)
        for part in (valid, test)
    )
    settings = choice.settings.suited_to(everything.shape)
    holdout = 0 if given_test else settings.holdout
    rest, own_test = everything.split(holdout, run.seed)
    if holdout and examples.groups and not own_test:
        raise DataError(
            f"Groups and repeated texts join the rows into only {everything.units.max() + 1} "
            "sets, too few to keep one aside. Group by a column with more values, or give test "
            "rows with --test."
        )
    learn, own_valid = rest.split(
        0 if given_valid else settings.validation / (1 - holdout), run.seed
    )
    choice = replace(choice, settings=settings.settled())

    balanced = settings.class_weight == "balanced"
    lessons = (
        rows.lesson(balanced) for rows in (learn, given_valid or own_valid, given_test or own_test)
    )
    first = final = fit_model(choice, run, *lessons)
    refitted = settings.refit and len(learn) < len(everything)
    if refitted:
        final = refit(choice, run, everything.lesson(balanced), first)

    run.progress.begin("Measuring")
    held_out = validation = None
    if given_test:
        held_out = _check(final.pipeline, given_test, everything, given=True, before_refit=False)
    elif own_test:
        held_out = _check(first.pipeline, own_test, learn, given=False, before_refit=refitted)
    if given_valid:
        validation = _check(final.pipeline, given_valid, everything, given=True, before_refit=False)
    data = DataInfo(
        rows=len(examples),
        fingerprint=examples.fingerprint(),
        class_shares=(np.bincount(everything.truth) / len(examples)).tolist(),
        origin=examples.origin,
    )
    info = Info(
        model=choice.name,
        family=choice.family,
        settings=choice.settings.model_dump(mode="json"),
        seed=run.seed,
        overtone_version=overtone.__version__,
        classes=classes,
        data=data,
        held_out=held_out,
        validation=validation,
        history=final.history,
        kept_epoch=final.kept_epoch,
    )
    return Model(final.pipeline, info)


def _check(pipeline: Pipeline, rows: Rows, learned: Rows, given: bool, before_refit: bool) -> Check:
    probabilities, _ = pipeline.probabilities(rows.corpus.texts.tolist())
    metrics = measure(rows.truth, probabilities, rows.names, rows.units)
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
