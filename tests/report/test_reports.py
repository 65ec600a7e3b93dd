import polars as pl
import pytest

from overtone.evaluation.history import Epoch, EpochScores
from overtone.report.sections import curve_table
from overtone.report.tables import as_markdown
from tests.samples import reviews

MARKUP = "<img src=x onerror=\"document.title='run'\"></td><script>document.title='run'</script>"


@pytest.mark.parametrize(
    ("command", "charts"),
    [
        (
            "train d.csv -o m.ovt --model cnn --set vectors=random --set dim=8 --report "
            "report.html",
            4,
        ),
        ("evaluate MODEL d.csv --report report.html", 4),
        ("compare d.csv --models ngram,svm --repeats 1 --threads 1 -o .", 4),
        (
            "study d.csv --model ngram --vary c=1,9 --vary ngrams=1,2 --repeats 1 --threads 1 -o .",
            6,
        ),
    ],
)
def test_a_report_opens_offline_and_shows_markup_as_text(
    run, browser, model_file, tmp_path, monkeypatch, command, charts
):
    texts, labels = reviews(noise=0.3)
    labels = [label.replace("negative", "<b>&\"no'\x1b") for label in labels]
    pl.DataFrame({"text": [f"{MARKUP} {text}" for text in texts], "label": labels}).write_csv(
        tmp_path / "d.csv"
    )
    monkeypatch.chdir(tmp_path)
    assert run(*command.replace("MODEL", str(model_file)).split()).code == 0

    browser.get((tmp_path / "report.html").as_uri())
    assert browser.title != "run"
    assert MARKUP in browser.find_element("tag name", "body").text
    assert not browser.find_elements("css selector", "script, b, link, [src]:not([src^='data:'])")
    assert (
        browser.execute_script("return [...document.images].map(i => i.naturalWidth > 100)")
        == [True] * charts
    )


def test_overfitting_begins_after_the_lowest_mean_validation_loss():
    def history(*losses):
        scores = [EpochScores(loss=loss, accuracy=0, precision=0, recall=0) for loss in losses]
        return [Epoch(steps=1, seconds=1, train=score, valid=score) for score in scores]

    assert curve_table([history(9, 4, 5, 6), history(9, 6, 2, 7)])[1] == 3
    assert curve_table([history(9, 4, 3)])[1] is None


def test_markdown_cells_stay_text():
    assert as_markdown(pl.DataFrame({"name": ["a|b\n<i>"]})).endswith(rb"| a\|b \<i\> |" + b"\n")
