import numpy as np
import pytest
from scipy.special import softmax as normalised
from scipy.stats import entropy

import overtone
from overtone.data.targets import Targets
from overtone.families import softmax
from overtone.kernels.arrays import offsets_of
from overtone.text.tokens import Tokens
from tests.samples import reviews


def test_paces_and_weights_equal_the_plain_forms():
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

    weights, bias = np.zeros((30, 11), np.float32), np.zeros(11, np.float32)
    list(softmax.descend(features, targets, scales, paces, 1.5, 7, weights, bias))
    rng, w, b = np.random.default_rng(7), np.zeros((30, 11)), np.zeros(11)
    order = np.concatenate([rng.permutation(40) for _ in range(softmax.PASSES)])
    for row, rate in zip(order, np.linspace(1.5, 0, len(order), endpoint=False), strict=True):
        x = present[row] * scales[row]
        step = rate * counted[row] * (wanted[row] - normalised(x @ w + b))
        w, b = w + np.outer(paces * x, step), b + 0.01 * step
    np.testing.assert_allclose(np.vstack([weights, bias]), np.vstack([w, b]), atol=1e-4)


def test_it_is_the_default_for_many_classes_of_one_label_each():
    texts = [f"about topic{n % 12} number {n}" for n in range(240)]
    model = overtone.train(texts, [n % 12 for n in range(240)], "ngram")
    assert model.info.settings["softmax"]
    assert model.predict(["topic7", "topic11 again"]) == [7, 11]
    several = [[n % 12, (n + 1) % 12] for n in range(240)]
    assert not overtone.train(texts, several, "ngram").info.settings["softmax"]
    with pytest.raises(overtone.OvertoneError, match="one label for each row"):
        overtone.train(texts, several, "ngram", softmax=True)


def test_two_classes_and_the_highest_rate():
    model = overtone.train(*reviews(300), "ngram", softmax=True, c=1e6)
    assert overtone.evaluate(model, *reviews(50, seed=1)).accuracy > 0.9
