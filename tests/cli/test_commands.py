import json

import polars as pl
import pytest

import overtone
from tests.samples import reviews


def test_train_evaluate_predict_inspect(run, reviews_csv, tmp_path):
    model, scored = tmp_path / "m.ovt", tmp_path / "scored.csv"
    trained = run(
        "train", reviews_csv, "-o", model, "--set", "vectors=random", "--set", "widths=2,3"
    )
    assert trained.code == 0
    for expected in (
        "Accuracy",
        "Macro F1",
        "95% interval",
        "Majority class",
        "true \\ predicted",
        "refitted",
    ):
        assert expected in trained.out
    assert json.loads(run("evaluate", model, reviews_csv, "--json").out)["accuracy"] == 1
    assert json.loads(run("inspect", model, "--json").out)["settings"]["widths"] == [2, 3]
    assert "fingerprint" in run("inspect", model).out
    assert run("predict", model, "--say", "so lovely").out.startswith("positive\t")

    run("predict", model, reviews_csv, "-o", scored)
    table = pl.read_csv(scored)
    labels, probabilities = overtone.load(model).classify(table["text"])
    assert table["predicted"].to_list() == labels
    assert table["confidence"].to_list() == probabilities.max(axis=1).tolist()


def test_a_model_that_learned_nothing_is_called_so(run, tmp_path):
    texts, labels = reviews(400, noise=1)
    pl.DataFrame({"text": texts, "label": labels}).write_parquet(tmp_path / "noise.parquet")
    out = run("train", tmp_path / "noise.parquet", "-o", tmp_path / "m", "--model", "ngram").out
    assert "better than" in out


def test_models_lists_families_and_their_settings(run):
    assert "hybrid" in run("models").out
    assert "Widths of the filters" in run("models", "cnn").out


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("train missing.csv -o m.ovt", "no file"),
        ("train reviews.csv -o reviews.csv", "also an input"),
        ("train reviews.csv -o nowhere/m.ovt", "does not exist"),
        ("train reviews.csv -o m.ovt --set epochs", "KEY=VALUE"),
        ("train reviews.csv -o m.ovt --label lable", 'Did you mean "label"'),
        ("predict reviews.csv --say hello", "not an Overtone model"),
    ],
)
def test_a_mistake_exits_with_2_and_one_message(run, reviews_csv, monkeypatch, args, message):
    monkeypatch.chdir(reviews_csv.parent)
    outcome = run(*args.split())
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err
