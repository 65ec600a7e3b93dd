from itertools import pairwise

import numpy as np
import pytest

import overtone
from tests.samples import BLAME, PRAISE, reviews

CLASSES = ("negative", "neutral", "positive")


@pytest.mark.parametrize("family", ["hybrid", "cnn", "ngram", "svm", "naive-bayes"])
@pytest.mark.parametrize("classes", [CLASSES, CLASSES[::2]], ids=["three", "two"])
def test_exact_weights_add_up_to_the_log_odds(family, classes):
    small = {"vectors": "random", "dim": 16, "filters": 70} if family in ("hybrid", "cnn") else {}
    model = overtone.train(*reviews(300, classes, noise=0.2), family, **small)
    texts = [
        *reviews(30, classes, seed=1)[0],
        "great great great",
        "<br>",
        "zzz",
        "so " * 300 + "awful",
        "so" + " " * 20_000 + "awful",
    ]
    together, alone = model.explain_all(texts), list(map(model.explain, texts))
    assert [e.to_dict(5) for e in alone] == [e.to_dict(5) for e in together]
    for found, shares in zip(together, model.predict_proba(texts), strict=True):
        logs, code = np.log(shares), model.classes.index(found.label)
        assert found.exact
        assert found.score == pytest.approx(logs[code] - np.delete(logs, code).mean(), abs=1e-3)
        total = found.bias + sum(phrase.weight for phrase in found.phrases)
        assert total == pytest.approx(found.score, abs=1e-3)
        assert sum(token.weight for token in found.highlights()) == pytest.approx(
            total - found.bias, abs=1e-3
        )


@pytest.mark.parametrize("family", ["hybrid", "cnn", "ngram", "bag", "forest"])
def test_the_strongest_phrase_holds_the_cue(family):
    model = overtone.train(
        *reviews(600), family, **({} if family in ("ngram", "forest") else {"vectors": "random"})
    )
    text = "好 my kettle arrived today, DREADFUL it seems"
    top = model.explain(text).top(20)
    assert "DREADFUL" in top[0].text
    assert top[0].weight > 0
    spans = sorted((phrase.start, phrase.end) for phrase in top)
    assert all(first[1] <= second[0] for first, second in pairwise(spans))
    assert set(model.telling_phrases(3)["negative"]) <= set(BLAME)
    assert set(model.telling_phrases(3)["positive"]) <= set(PRAISE)


def test_occlusion_is_the_fall_in_the_score():
    model = overtone.train(*reviews(), "bag", vectors="random", dim=16)
    found = model.explain("so great")
    assert not found.exact
    assert found.top(1)[0].weight == pytest.approx(
        found.score - np.diff(np.log(model.predict_proba(["so"]))).item(), abs=1e-4
    )
