import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics as reference

from overtone.evaluation.metrics import measure as measure_outcome
from overtone.evaluation.outcome import Outcome


def measure(truth, probabilities, names, *rest):
    return measure_outcome(Outcome(truth, probabilities, list(names), *rest))


@pytest.mark.parametrize(("classes", "seed"), [(2, 0), (3, 1), (7, 2)])
def test_metrics_equal_scikit_learns(classes, seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, classes, 300)
    scores = rng.integers(1, 4, (300, classes)) + 2.0 * np.eye(classes)[truth]  # with ties
    probabilities = scores / scores.sum(axis=1, keepdims=True)
    predicted = probabilities.argmax(axis=1)
    ours = measure(truth, probabilities, list(map(str, range(classes))))

    assert ours.confusion == reference.confusion_matrix(truth, predicted).tolist()
    for mean in ("macro", "weighted"):
        expected = reference.precision_recall_fscore_support(truth, predicted, average=mean)[:3]
        assert [
            getattr(ours, f"{mean}_{n}") for n in ("precision", "recall", "f1")
        ] == pytest.approx(expected)
    for c, found in enumerate(ours.classes):
        assert found.specificity == pytest.approx(
            reference.recall_score(truth != c, predicted != c)
        )
    assert ours.loss == pytest.approx(reference.log_loss(truth, probabilities))
    assert ours.roc_auc == pytest.approx(
        reference.roc_auc_score(np.eye(classes)[truth], probabilities)
    )
    wilson = binomtest(int((truth == predicted).sum()), 300).proportion_ci(method="wilson")
    assert ours.accuracy_interval == pytest.approx(tuple(wilson))
    assert ours.macro_f1_interval[0] < ours.macro_f1 < ours.macro_f1_interval[1]


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    probabilities = np.tile([0.1, 0.9], (10, 1))
    assert measure(
        np.array([1] * 6 + [0] * 4), probabilities, "ab"
    ).calibration_error == pytest.approx(0.3)


def test_copies_of_rows_do_not_narrow_the_interval():
    truth, probabilities = np.arange(50) % 2, np.eye(2)[np.arange(50) % 3 % 2]
    copied = measure(
        truth.repeat(9), probabilities.repeat(9, axis=0), "ab", np.arange(50).repeat(9)
    )
    assert copied.accuracy_interval == pytest.approx(
        measure(truth, probabilities, "ab").accuracy_interval
    )


def test_the_macro_f1_interval_surrounds_the_figure_when_classes_are_rare():
    truth = np.arange(600) // 2
    predicted = np.where(np.random.default_rng(0).random(600) < 0.5, truth, (truth + 1) % 300)
    found = measure(truth, np.eye(300)[predicted], map(str, range(300)))
    assert found.macro_f1_interval[0] + 0.02 < found.macro_f1 < found.macro_f1_interval[1] - 0.02
