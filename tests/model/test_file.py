import json
import pickle

import numpy as np
import pytest
import safetensors.numpy
from safetensors import safe_open

import overtone
from overtone.errors import ModelFileError
from overtone.model.file import _checksum

SHORTCUT = {"tokens": 60, "lead": 2, "slope": 1, "intercepts": [0]}


def rewritten(model_file, tmp_path, change):
    """The model with a change that keeps its checksum right."""
    with safe_open(model_file, "np") as file:
        header, tensors = (
            json.loads(file.metadata()["overtone"]),
            safetensors.numpy.load_file(model_file),
        )
    change(header, tensors)
    header["checksum"] = _checksum(tensors)
    safetensors.numpy.save_file(tensors, tmp_path / "changed.ovt", {"overtone": json.dumps(header)})
    return tmp_path / "changed.ovt"


@pytest.mark.parametrize("kept", [0.002, 0.02, 0.5, 0.9999])
def test_a_cut_file(model_file, tmp_path, kept):
    data = model_file.read_bytes()
    (tmp_path / "cut.ovt").write_bytes(data[: int(len(data) * kept)])
    with pytest.raises(ModelFileError, match="cut short"):
        overtone.load(tmp_path / "cut.ovt")


@pytest.mark.parametrize(
    "data", [b"", b"text,label\n" * 9, pickle.dumps([1]), safetensors.numpy.save({"w": np.ones(9)})]
)
def test_a_foreign_file(tmp_path, data):
    (tmp_path / "other").write_bytes(data)
    with pytest.raises(ModelFileError, match="not an Overtone model"):
        overtone.load(tmp_path / "other")


def test_a_newer_file(model_file, tmp_path):
    with pytest.raises(ModelFileError, match="Upgrade"):
        overtone.load(
            rewritten(model_file, tmp_path, lambda header, _: header.update(format_version=99))
        )


def test_a_flipped_bit(model_file, tmp_path):
    data = bytearray(model_file.read_bytes())
    data[-50] ^= 1
    (tmp_path / "flipped.ovt").write_bytes(data)
    with pytest.raises(ModelFileError, match="checksum"):
        overtone.load(tmp_path / "flipped.ovt")


def test_any_tensor_that_is_short_or_missing(model_file, tmp_path):
    for name in set(safetensors.numpy.load_file(model_file)) - {"seen"}:  # which may be empty
        for change in (lambda _, t, n=name: t.pop(n), lambda _, t, n=name: t.update({n: t[n][:0]})):
            with pytest.raises(ModelFileError, match="inconsistent"):
                overtone.load(rewritten(model_file, tmp_path, change))


@pytest.mark.parametrize(
    "change",
    [
        lambda header, _: header["info"]["classes"].append("third"),
        lambda header, _: header["parts"][1]["config"].update(order=40),
        lambda header, _: header["parts"][0].update(kind="os:system"),
        lambda header, _: header["scanner"].update(max_length=-3),
        lambda header, _: header.update(parts=[]),
        lambda header, _: header.update(shortcut=SHORTCUT | {"intercepts": [0, 0]}),
        lambda header, _: header.update(shortcut=SHORTCUT | {"slope": float("nan")}),
        lambda header, _: header.update(shortcut=SHORTCUT | {"tokens": 2**70}),
        lambda _, tensors: tensors["0.steps"].fill(np.nan),
    ],
)
def test_an_inconsistent_header(model_file, tmp_path, change):
    with pytest.raises(ModelFileError, match="inconsistent"):
        overtone.load(rewritten(model_file, tmp_path, change))


def test_a_failed_save_leaves_the_earlier_file(model, tmp_path, monkeypatch):
    (tmp_path / "m.ovt").write_text("earlier")

    def fail(_):
        raise OSError("disk full")

    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match="disk full"):
        model.save(tmp_path / "m.ovt")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
