import os
from pathlib import Path

import glassrnn
import numpy as np
import pytest
import safetensors.numpy
from glassrnn import ModelFileError
from glassrnn.storage import model_file


@pytest.fixture
def path(tiny, tmp_path):
    tiny.save(tmp_path / "model")
    return tmp_path / "model"


def test_a_saved_model_gives_the_same_text_and_card(tiny, typed, path):
    loaded = glassrnn.load(path)
    assert loaded(typed) == tiny(typed)
    assert glassrnn.info(path)["card"] == loaded.card == tiny.card


def test_a_version_1_file_still_opens():
    """The file is never made again: it stands for what users have saved."""
    model = glassrnn.load(Path(__file__).parent / "data/translit-v1.safetensors")
    assert model("barev, inchpes") == "բարև, ինչպես"


@pytest.mark.parametrize("kept", [0, 0.0001, 0.01, 0.5, 0.9999])
def test_a_truncated_file_is_refused(path, kept):
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ModelFileError, match="cut short"):
        glassrnn.load(path)


def test_a_flipped_bit_is_refused_wherever_it_is(path):
    whole = path.read_bytes()
    expected = model_file.read_model(path).checksum()
    refused = 0
    for at in [*range(0, 1500, 7), *range(1500, len(whole), 997)]:
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        try:  # the case of a hex digit in a JSON escape changes nothing
            assert model_file.read_model(path).checksum() == expected
        except ModelFileError:
            refused += 1
    assert refused > 200


def test_a_newer_format_is_refused(tiny, path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", 99)
        tiny.save(path)
    with pytest.raises(ModelFileError, match=r"version 99.*upgrade"):
        glassrnn.load(path)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda stored: stored.config["network"].update(hidden=17), "has shape"),
        (lambda stored: stored.config["network"].update(hidden=10**9), "hidden_size"),
        (lambda stored: stored.config.pop("search"), "lacks 'search'"),
        (lambda stored: stored.config["vocabulary"]["allowed"][3].append(9999), "inconsistent"),
        (lambda stored: stored.tensors.pop("output.bias"), "lack 'output.bias'"),
    ],
)
def test_contents_that_disagree_are_refused(path, spoil, message):
    stored = model_file.read_model(path)
    spoil(stored)
    stored.write(path)
    with pytest.raises(ModelFileError, match=message):
        glassrnn.load(path)


def test_nan_weights_are_neither_written_nor_read(path, monkeypatch):
    whole, stored = path.read_bytes(), model_file.read_model(path)
    stored.tensors["output.bias"] = stored.tensors["output.bias"] * np.nan
    with pytest.raises(ModelFileError, match=r"output\.bias.*NaN"):
        stored.write(path)
    assert path.read_bytes() == whole
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "_check_finite", lambda *_: None)
        stored.write(path)
    with pytest.raises(ModelFileError, match="NaN"):
        glassrnn.load(path)


def test_other_files_are_told_apart(path):
    safetensors.numpy.save_file({"weight": np.zeros(3)}, path)
    with pytest.raises(ModelFileError, match="not a glassrnn model"):
        glassrnn.load(path)
    with pytest.raises(ModelFileError, match="bundled models are ar, el"):
        glassrnn.load("klingon")


def test_a_failed_save_leaves_the_old_file_whole(hy, path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    whole = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        hy.save(path)
    assert path.read_bytes() == whole
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("name", model_file.bundled_models())
def test_bundled_models_are_small_and_credit_their_data(name):
    facts = glassrnn.info(name)
    assert facts["bytes"] <= 4_000_000 or name == "hy-ref"
    assert facts["card"]["licence"] == "CC BY-SA 4.0"
    assert facts["card"]["credits"] and facts["card"]["scores"]


def test_hy_ref_is_the_reference_network():
    assert glassrnn.info("hy-ref")["network"] == {"cell": "lstm", "hidden": 228, "layers": 1}
