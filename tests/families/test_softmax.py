import numpy as np
import pytest
from scipy.special import softmax as normalised
from scipy.stats import entropy

import overtone
from overtone.data.targets import Targets
from overtone.families import softmax
from overtone.kernels.arrays import offsets_of
from overtone.progress import Progress
from overtone.text.tokens import Tokens
from tests.samples import FILLER, reviews


@pytest.mark.parametrize("factors", [0, 19])
def test_paces_and_weights_equal_the_plain_forms(factors):
    rng = np.random.default_rng(0)
    present, scales = rng.random((40, 30)) < 0.2, rng.uniform(0.2, 1, 40)
    wanted, counted = rng.dirichlet(np.full(11, 0.1), 40), rng.uniform(0.5, 2, 40)
    features = Tokens(present.nonzero()[1].astype(np.uint32), offsets_of(present.sum(axis=1)))
    targets = Targets(wanted.astype(np.float32), counted.astype(np.float32), False)

    paces = softmax.paces_of(features, 30, 20, targets, prior=2)
    shares = counted @ wanted / counted.sum()
    plain = entropy(present.T * counted @ wanted + 2 * shares, shares, axis=1)
    plain[20:] /= 10
    np.testing.assert_allclose(paces, plain / np.average(plain, weights=counted @ present), 1e-3)

    weights, bias = softmax.descend(features, targets, scales, paces, 1.1, factors, 7, Progress())
    rng, w, b = np.random.default_rng(7), np.zeros((30, factors or 11)), np.zeros(11)
    head = rng.standard_normal((11, factors), "f") * 0.2 / factors**0.5 if factors else np.eye(11)
    order = np.concatenate([rng.permutation(40) for _ in range(softmax.PASSES)])
    for row, rate in zip(order, np.linspace(1.1, 0, len(order), endpoint=False), strict=True):
        x = present[row] * scales[row]
        step = rate * counted[row] * (wanted[row] - normalised(head @ (x @ w) + b))
        w, head = (
            w + np.outer(paces * x, step @ head),
            head + bool(factors) * 0.08 * np.outer(step, x @ w),
        )
        b += 0.01 * step
    np.testing.assert_allclose(np.vstack([weights, bias]), np.vstack([w @ head.T, b]), atol=1e-3)


def test_it_is_the_default_for_many_classes_of_one_label_each():
    texts = [f"about topic{n % 12} number {n}" for n in range(240)]
    model = overtone.train(texts, [n % 12 for n in range(240)], "ngram")
    assert (model.info.settings["softmax"], model.info.settings["factors"]) == (True, 0)
    assert model.predict(["topic7", "topic11 again"]) == [7, 11]
    several = [[n % 12, (n + 1) % 12] for n in range(240)]
    assert not overtone.train(texts, several, "ngram").info.settings["softmax"]
    with pytest.raises(overtone.OvertoneError, match="one label for each row"):
        overtone.train(texts, several, "ngram", softmax=True)


def test_two_classes_and_the_highest_rate():
    model = overtone.train(*reviews(300), "ngram", softmax=True, c=1e6)
    assert overtone.evaluate(model, *reviews(50, seed=1)).accuracy > 0.9


def aspects_and_moods(rows, seed):
    """Each class is a pair, and has too few rows to learn the five words for each half."""
    rng = np.random.default_rng(seed)
    pairs = [(row % 15, row // 15 % 10) for row in range(rows)]
    texts = [
        f"part{a}x{rng.integers(5)} mood{m}x{rng.integers(5)} " + " ".join(rng.choice(FILLER, 3))
        for a, m in pairs
    ]
    return texts, [f"{a}: {m}" for a, m in pairs]


def test_factors_are_used_where_they_help_and_the_refit_keeps_them():
    data, test = aspects_and_moods(1500, 0), aspects_and_moods(1000, 1)
    chosen, without = (overtone.train(*data, "ngram", factors=f) for f in ("auto", 0))
    assert (chosen.info.settings["factors"], without.info.settings["factors"]) == (96, 0)
    accuracy, plain = (overtone.evaluate(model, *test).accuracy for model in (chosen, without))
    assert accuracy > plain + 0.1


def test_factors_learn_at_any_rate_and_need_the_softmax():
    texts, labels = aspects_and_moods(1500, 0)
    model = overtone.train(texts, labels, "ngram", factors=40, c=1e6, class_weight="balanced")
    assert overtone.evaluate(model, *aspects_and_moods(500, 1)).accuracy > 0.5
    with pytest.raises(overtone.OvertoneError, match="softmax=true"):
        overtone.train(*reviews(), "ngram", factors=7)
