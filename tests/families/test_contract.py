"""What every family and recipe must do."""

import functools

import numpy as np
import pytest

import overtone
from overtone.training.recipes import choose, summaries
from tests.samples import reviews

pytestmark = pytest.mark.parametrize("name", summaries())
TRAIN = reviews(241, ("negative", "neutral", "positive"))
TEST = reviews(90, ("negative", "neutral", "positive"), seed=1)
ODD = ["great", "zzz qqq", "line\nbreak\r\nawful", "\0", "<br>", "好", "", None, "superb " * 400]


def train(name, seed=0):
    small = {"vectors": "random", "dim": 32}
    settings = {k: v for k, v in small.items() if k in type(choose(name, {}).settings).model_fields}
    return overtone.train(*TRAIN, model=name, seed=seed, threads=2, **settings)


trained = functools.cache(train)


def test_it_learns(name):
    assert overtone.evaluate(trained(name), *TEST).accuracy > 0.9


def test_saving_and_loading_change_nothing(name, tmp_path):
    model = trained(name)
    model.save(tmp_path / "m.ovt")
    loaded = overtone.load(tmp_path / "m.ovt", threads=1)
    assert loaded.info == model.info
    assert np.array_equal(loaded.predict_proba(TEST[0] + ODD), model.predict_proba(TEST[0] + ODD))


def test_batch_and_single_calls_agree(name):
    model, texts = trained(name), TEST[0][:20] + ODD
    assert np.array_equal(model.predict_proba(texts), [model.predict_proba([t])[0] for t in texts])


def test_the_seed_repeats(name):
    assert np.array_equal(train(name).predict_proba(TEST[0]), trained(name).predict_proba(TEST[0]))


def test_odd_texts_get_an_answer_and_blank_ones_no_label(name):
    labels, probabilities = trained(name).classify(ODD)
    assert [label is None for label in labels] == [not text for text in ODD]
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
