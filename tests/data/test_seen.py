import numpy as np
import pytest

from overtone.data.seen import mark, surely_unseen


def texts(first, last):
    return [f"review number {number}" for number in range(first, last)]


@pytest.mark.parametrize("trained", [30, 1000, 20_000])
def test_strangers_raise_no_alarm(trained):
    marks = mark(texts(0, trained))
    alarms = [
        surely_unseen(marks, texts(n, n + 200)) is not None for n in range(10**5, 2 * 10**5, 500)
    ]
    assert sum(alarms) <= 1


def test_no_marked_text_is_called_unseen_and_many_others_are_not_either():
    unseen = surely_unseen(mark(texts(0, 5000)), texts(4500, 6500))
    assert not unseen[:500].any()
    assert np.mean(unseen[500:]) == pytest.approx(np.exp(-0.5), abs=0.04)
