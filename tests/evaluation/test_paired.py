import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar as reference_mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower

from overtone.evaluation import paired
from overtone.evaluation.paired import Estimate, FoldEvidence, holm, mcnemar

A_LESS_B = np.array([1, -1])


def test_holm():
    p = np.random.default_rng(0).uniform(0, 0.2, 9).tolist()
    assert holm(p) == pytest.approx(multipletests(p, method="holm")[1])


@pytest.mark.parametrize(("first", "second"), [(3, 12), (40, 41), (7, 0), (5, 5)])
def test_mcnemar(first, second):
    assert mcnemar(first, second) == pytest.approx(
        reference_mcnemar([[9, first], [second, 9]]).pvalue
    )


def test_the_corrected_t_test_is_scipys_with_nadeau_and_bengios_factor():
    scores = np.random.default_rng(0).normal([[0.82], [0.8]], 0.01, (2, 15))
    t = stats.ttest_rel(*scores).statistic * np.sqrt((1 / 15) / (1 / 15 + 1 / 4))
    assert FoldEvidence(scores, 5, 10_000).contrast(A_LESS_B).p == pytest.approx(
        2 * stats.t.sf(abs(t), 14)
    )


def test_the_detectable_gap_is_that_of_a_power_analysis():
    expected = TTestPower().solve_power(nobs=30, alpha=0.05, power=0.8) * np.sqrt(30)
    assert Estimate(0, 1, 29).detectable(tests=1) == pytest.approx(expected, rel=0.01)


def test_with_one_seed_the_bootstrap_error_is_that_of_paired_rows():
    correct = np.random.default_rng(0).random((2, 1, 900)) < 0.8
    found = paired.TestSetEvidence(correct, np.arange(900)).contrast(A_LESS_B)
    assert found.error == pytest.approx(stats.sem(correct[0, 0] * 1.0 - correct[1, 0]), rel=0.05)


def test_one_big_group_is_not_outvoted_by_many_small_ones():
    assert paired.clustered_mcnemar(np.array([1] * 10 + [-50])) > 0.5
    assert paired.clustered_mcnemar(np.array([1] * 12 + [-1] * 3)) == pytest.approx(
        mcnemar(12, 3), abs=0.015
    )


def cross_validate(rng, advantage):
    """Two nearest-mean classifiers, each with its own half of the features."""
    labels = np.arange(200) % 2
    views = (
        rng.normal(size=(2, 200, 5))
        + labels[:, None] * np.array([0.5 + advantage, 0.5])[:, None, None]
    )
    scores = []
    for _ in range(3):
        for test in rng.permutation(200).reshape(5, -1):
            train = np.delete(np.arange(200), test)
            means = np.stack(
                [views[:, train[labels[train] == c]].mean(axis=1) for c in (0, 1)], axis=1
            )
            nearest = ((views[:, test, None] - means[:, None]) ** 2).sum(axis=3).argmin(axis=2)
            scores.append((nearest == labels[test]).mean(axis=1))
    return FoldEvidence(np.transpose(scores), 5, 200)


def fixed_test_set(rng, advantage):
    """Rows differ in difficulty, and each seed makes its model a little better or worse."""
    skill = np.array([1 + advantage, 1])[:, None, None] + rng.normal(0, 0.1, (2, 3, 1))
    correct = (
        skill
        + rng.normal(size=300)
        + rng.normal(0, 0.5, (2, 1, 300))
        + rng.normal(0, 0.3, (2, 3, 300))
        > 0
    )
    return paired.TestSetEvidence(correct, np.arange(300))


@pytest.mark.parametrize("simulate", [cross_validate, fixed_test_set])
def test_equal_models_are_seldom_called_different_and_a_planted_gap_is_found(simulate, monkeypatch):
    monkeypatch.setattr(paired, "_DRAWS", 150)
    rng = np.random.default_rng(0)
    alarms, finds = (
        np.mean([simulate(rng, advantage).contrast(A_LESS_B).p < 0.05 for _ in range(times)])
        for advantage, times in ((0, 400), (0.7, 40))
    )
    assert alarms <= 0.07
    assert finds >= 0.9
