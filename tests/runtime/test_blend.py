import numpy as np
import pytest
from scipy.special import expit, softmax

from overtone.runtime.blend import Blend


@pytest.mark.parametrize("several", [False, True])
@pytest.mark.parametrize("outputs", [2, 7, 600])
@pytest.mark.parametrize("spread", [1, 30, 1e4])
def test_probabilities_equal_scipys(several, outputs, spread):
    rng = np.random.default_rng(0)
    scores = (spread * rng.normal(size=(2, 50, outputs))).astype(np.float32)
    blend = Blend(
        np.array([0.3, 1.1]), rng.normal(size=outputs), np.ones(outputs) if several else None
    )
    logits = np.tensordot(blend.weights, scores, 1) + blend.bias
    found = np.empty((50, outputs))
    assert np.array_equal(blend.probabilities(scores, found), logits.argmax(axis=1))
    assert np.array_equal(blend.probabilities(scores, None), logits.argmax(axis=1))
    expected = expit(logits) if several else softmax(logits, axis=1)
    np.testing.assert_allclose(found, expected, rtol=1e-10, atol=1e-300)
