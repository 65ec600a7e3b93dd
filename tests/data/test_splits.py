import numpy as np
import pytest

from overtone.data.splits import assign, units_of


@pytest.mark.parametrize("seed", range(10))
def test_no_text_or_group_stands_on_two_sides(seed):
    rng = np.random.default_rng(seed)
    texts, groups = rng.integers(0, 5000, 600), rng.integers(0, 300, 600)
    parts = assign(rng.integers(0, 4, 600), units_of(texts, groups), [0.7, 0.1, 0.2], seed)
    for column in (texts, groups):
        assert len(set(zip(column, parts, strict=True))) == len(set(column))
    assert np.bincount(parts) / 600 == pytest.approx([0.7, 0.1, 0.2], abs=0.03)


def test_every_class_is_shared_out_and_a_lone_row_is_learned_from():
    strata = np.repeat([0, 1, 2], [900, 100, 1])
    parts = assign(strata, np.arange(1001), [0.8, 0.1, 0.1], seed=0)
    assert np.bincount(parts[strata == 1]) == pytest.approx([80, 10, 10], abs=1)
    assert parts[-1] == 0


def test_many_small_classes_still_fill_the_small_parts():
    parts = assign(np.arange(1200) // 3, np.arange(1200), [0.7, 0.1, 0.2], seed=0)
    assert np.bincount(parts) / 1200 == pytest.approx([0.7, 0.1, 0.2], abs=0.05)
