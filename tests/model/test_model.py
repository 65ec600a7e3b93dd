import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import overtone
from tests.samples import reviews

MANY = reviews(20_000, seed=5)[0]


@pytest.mark.parametrize(
    "container",
    [tuple, iter, np.array, pd.Series, lambda t: pd.Series(t, dtype="string"), pl.Series, pa.array],
)
def test_texts_come_in_any_sequence(model, container):
    assert model.predict(container(["so great", None, "so awful", " \n"])) == [
        "positive",
        None,
        "negative",
        None,
    ]


def test_a_blank_text_gets_the_class_shares(model):
    assert model.predict_proba([""]).tolist() == [[0.5, 0.5]]


def test_no_texts_give_no_answers(model):
    assert model.predict([]) == []
    assert model.predict_proba([]).shape == (0, 2)


def test_a_five_megabyte_text_is_read_to_its_end(model):
    assert model.predict(
        ["zzz " * 1_300_000 + ending for ending in ("great superb", "awful useless")]
    ) == ["positive", "negative"]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("a bare string", "Put it in a list"),
        ([*MANY, 7], r"texts\[20000\] is 7"),
        ([b"bytes"], "not a string"),
        (pl.DataFrame({"text": ["a"]}), "one column"),
        (None, "must be a sequence"),
    ],
)
def test_what_is_not_texts_is_refused(model, texts, message):
    with pytest.raises(overtone.OvertoneError, match=message):
        model.predict(texts)


def test_answers_depend_on_neither_order_nor_threads(model, model_file):
    expected = model.predict_proba(MANY)
    for threads in (1, 3):
        assert np.array_equal(
            overtone.load(model_file, threads).predict_proba(MANY[::-1])[::-1], expected
        )


def test_prediction_is_safe_from_several_threads(model):
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda start: model.predict_proba(MANY[start:]), range(16)))
    assert all(np.array_equal(result, results[0][start:]) for start, result in enumerate(results))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_prediction_works_after_fork(model):
    expected = model.predict(MANY)
    context = multiprocessing.get_context("fork")
    child = context.Process(target=lambda: sys.exit(model.predict(MANY) != expected), daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_prediction_imports_neither_pytorch_nor_a_network_client(model_file):
    program = f"""import sys, overtone
print(overtone.load({str(model_file)!r}).predict(["great"]), end=" ")
print({{"torch", "huggingface_hub"}} & set(sys.modules))"""
    assert (
        subprocess.check_output([sys.executable, "-c", program], text=True)
        == "['positive'] set()\n"
    )


def test_a_label_never_seen_is_an_error_and_is_named(model, caplog):
    metrics = overtone.evaluate(
        model, ["great", "awful", "great"], ["POSITIVE", "negative", "mixed"]
    )
    assert (metrics.accuracy, metrics.unseen_labels) == (2 / 3, ["mixed"])
    assert '"mixed"' in caplog.text
