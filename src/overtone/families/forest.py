"""A random forest on which words a text has."""

from typing import Any

import numpy as np

from overtone.errors import SettingError
from overtone.families import counting
from overtone.families.job import Fit, Job, Shape
from overtone.families.settings import setting
from overtone.runtime.trees import trees_part


class Settings(counting.Settings):
    trees: int = setting(100, "Trees in the forest", ge=1, le=10_000)
    max_depth: int | None = setting(None, "Most questions that a tree may ask", ge=1)
    min_leaf: int = setting(1, "Fewest training rows in a leaf", ge=1)

    def defaults_for(self, shape: Shape) -> dict[str, Any]:
        return super().defaults_for(shape) | {"ngrams": 1}

    def seconds(self, shape: Shape) -> float:
        return self.trees * (8e-8 * self.tokens_read(shape) + 4e-6 * shape.rows)


def fit(job: Job, settings: Settings) -> Fit:
    from sklearn.ensemble import RandomForestClassifier

    targets = job.train.targets
    if targets.multilabel:
        raise SettingError("forest takes one label for each row. Choose a neural or linear model.")
    vocabulary, ngrams, features = counting.features_of(job, settings)
    matrix = counting.as_matrix(features, len(ngrams))[:, ngrams.occupied]
    job.progress.begin("Growing the forest")
    forest = RandomForestClassifier(
        settings.trees,
        max_depth=settings.max_depth,
        min_samples_leaf=settings.min_leaf,
        n_jobs=job.threads,
        random_state=job.seed,
    ).fit(*counting.weighted_rows(matrix, targets.matrix, targets.weights))
    nodes = []
    for tree in (estimator.tree_ for estimator in forest.estimators_):
        votes = forest.classes_[tree.value[:, 0].argmax(axis=1)]
        asks = np.where(tree.children_left < 0, votes, tree.feature)
        nodes.append(np.stack([asks, tree.children_left, tree.children_right], axis=1))
    return Fit(vocabulary, [trees_part(ngrams, nodes)], [1.5])
