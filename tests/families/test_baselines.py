"""The baselines against scikit-learn pipelines that are given the same tokens."""

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

import overtone
from overtone.runtime.predictor import Batch
from tests.samples import reviews

TEXTS, LABELS = reviews(300, ("negative", "neutral", "positive"), noise=0.3)
TEXTS, LABELS = zip(*dict(zip(TEXTS, LABELS, strict=True)).items(), strict=True)
TOKENS = {"token_pattern": r"\S+", "ngram_range": (1, 2), "min_df": 2}


def fit(family):
    model = overtone.train(TEXTS, LABELS, family, holdout=0, validation=0)
    tokens = model.pipeline.vocabulary.encode(model.pipeline.scanner.scan(TEXTS).keys)
    return model, model.pipeline.scores(Batch(TEXTS, tokens))[0]


def test_naive_bayes():
    counts = CountVectorizer(**TOKENS).fit_transform(TEXTS)
    expected = MultinomialNB().fit(counts, LABELS).predict_log_proba(counts)
    assert fit("naive-bayes")[1] == pytest.approx(
        expected - expected.mean(axis=1, keepdims=True), abs=0.01
    )


def test_svm():
    features = TfidfVectorizer(binary=True, **TOKENS).fit_transform(TEXTS)
    assert fit("svm")[1] == pytest.approx(
        LinearSVC(C=0.5).fit(features, LABELS).decision_function(features), abs=0.03
    )


def test_forest():
    model, scores = fit("forest")
    present = np.array(
        [[False, False, *(w in t.split() for w in model.pipeline.vocabulary.words)] for t in TEXTS]
    )
    forest = RandomForestClassifier(random_state=0).fit(
        csr_matrix(present), LABELS, np.ones(len(TEXTS))
    )
    votes = np.sum(
        [np.eye(3)[tree.predict(present).astype(int)] for tree in forest.estimators_], axis=0
    )
    assert 100 * np.exp(scores) - 1 == pytest.approx(votes, abs=1e-3)
