"""The model file: what is saved opens again, and what is damaged is refused by name."""

import os
import re
import shutil
import signal

import glassrnn
import numpy as np
import pytest
import safetensors.numpy
from children import Died, in_forked_child, needs_linux
from glassrnn import ModelFileError, _core, lm
from glassrnn.storage import model_file
from glassrnn.storage.model_file import read_model
from model_kinds import BY_NAME, CHECKPOINT, SAVED_KINDS, every_saved_kind, resume

every_file = pytest.mark.parametrize("kind", [*SAVED_KINDS, CHECKPOINT], ids=lambda kind: kind.name)


@pytest.fixture
def path(kind, tmp_path):
    return shutil.copy(kind.file, tmp_path / "model")


@pytest.fixture
def refuses(kind, path, monkeypatch):
    """Require that opening `path` fails, naming it, before any weights reach the kernels."""
    monkeypatch.setattr(_core, "Matrix", lambda *_: pytest.fail("weights were packed"))

    def check(message):
        with pytest.raises(ModelFileError, match=f"^{re.escape(str(path))}: .*({message})"):
            kind.open(path)

    return check


def test_a_saved_model_gives_the_same_text_and_card(tiny, typed, tmp_path):
    tiny.save(tmp_path / "model")
    loaded = glassrnn.load(tmp_path / "model")
    assert loaded(typed) == tiny(typed)
    assert glassrnn.info(tmp_path / "model")["card"] == loaded.card == tiny.card


@every_saved_kind
def test_a_version_1_file_opens_and_saves_again(kind, tmp_path):
    kind.load().save(tmp_path / "again")
    for model in (kind.load(), glassrnn.load(tmp_path / "again")):
        assert kind.call(model, kind.texts)[0] == kind.answer


def test_a_version_1_checkpoint_resumes(tmp_path):
    path = shutil.copy(CHECKPOINT.file, tmp_path / "run")
    before = read_model(path).config["history"]
    assert resume(path).next("the owl likes its")[0][0] in ("fish", "mice")
    after = read_model(path).config["history"]
    assert after["steps"] > before["steps"] > 100
    assert after["points"][0] == before["points"][0]


@every_file
def test_a_truncated_file_is_refused(path, refuses):
    whole = path.read_bytes()
    for kept in (0, 7, 8, 100, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:kept])
        refuses("cut short")


@every_file
def test_a_flipped_bit_is_refused_wherever_it_is(kind, path):
    whole, expected, refused = path.read_bytes(), read_model(path).checksum(), 0
    for at in [*range(0, 1500, 23), *range(1500, len(whole), len(whole) // 50)]:
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        try:  # the case of a hex digit in a JSON escape changes nothing
            assert read_model(path).checksum() == expected
        except ModelFileError:
            refused += 1
    assert refused > 75


@every_file
def test_a_flipped_weight_never_reaches_the_kernels(path, refuses):
    whole = path.read_bytes()
    path.write_bytes(whole[:-4] + bytes([whole[-4] ^ 1]) + whole[-3:])
    refuses("checksum")


@every_file
@pytest.mark.parametrize(("version", "message"), [(2, "version 2.*upgrade"), ("1", "no format")])
def test_another_format_version_is_refused(path, refuses, monkeypatch, version, message):
    stored = read_model(path)
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", version)
        stored.write(path)
    refuses(message)


@every_file
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_nan_weights_are_neither_written_nor_read(path, refuses, monkeypatch, value):
    whole, stored = path.read_bytes(), read_model(path)
    name = max(name for name, tensor in stored.tensors.items() if tensor.dtype.kind == "f")
    stored.tensors[name].flat[-1] = value
    with pytest.raises(ModelFileError, match=f"{name}.*NaN"):
        stored.write(path)
    assert path.read_bytes() == whole
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "_check_finite", lambda *_: None)
        stored.write(path)
    refuses(f"{name}.*NaN")


@every_file
def test_any_tensor_that_is_missing_or_misshapen_is_refused(path, refuses, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    stored = read_model(path)
    for name, tensor in stored.tensors.items():
        others = {other: own for other, own in stored.tensors.items() if other != name}
        stored._replace(tensors=others).write(path)
        refuses("lack|tensors")
        for odd in (tensor[:-1], tensor[None]):
            stored._replace(tensors={**others, name: odd}).write(path)
            refuses("shape")


@every_saved_kind
def test_a_configuration_that_disagrees_with_the_weights_is_refused(path, refuses):
    stored = read_model(path)
    network = stored.config["network"]
    sizes = [name for name, value in network.items() if type(value) is int and value]
    assert sizes
    for name in sizes:
        for value in (network[name] + 1, network[name] - 1, float(network[name]), 10**9):
            stored._replace(config={**stored.config, "network": network | {name: value}}).write(
                path
            )
            refuses("damaged")


@pytest.mark.parametrize("kind", [BY_NAME["translit"]], ids=["translit"])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda config: config.pop("search"), "lacks 'search'"),
        (lambda config: config["vocabulary"]["allowed"][3].append(9999), "inconsistent"),
    ],
)
def test_a_transliterators_tables_are_checked(path, refuses, spoil, message):
    stored = read_model(path)
    spoil(stored.config)
    stored.write(path)
    refuses(message)


def test_other_files_are_told_apart(tmp_path):
    safetensors.numpy.save_file({"weight": np.zeros(3)}, tmp_path / "other")
    with pytest.raises(ModelFileError, match="not a glassrnn model"):
        glassrnn.load(tmp_path / "other")
    with pytest.raises(ModelFileError, match="holds a checkpoint"):
        glassrnn.load(CHECKPOINT.file)
    with pytest.raises(ModelFileError, match="bundled models are ar, el"):
        glassrnn.load("klingon")


def test_a_bad_option_is_not_blamed_on_the_file():
    for options in ({"precision": "int4"}, {"threads": 0}, {"dictionary": {"a": ""}}):
        with pytest.raises(glassrnn.InputError) as raised:
            glassrnn.load(BY_NAME["translit"].file, **options)
        assert not isinstance(raised.value, ModelFileError)


SAVES = {
    **{kind.name: lambda path, kind=kind: kind.load().save(path) for kind in SAVED_KINDS},
    "arpa": lambda path: BY_NAME["ngram"].load().save(path),
    "embeddings": lambda path: BY_NAME["lstm"].load().save_embeddings(path),
    "onnx": lambda path: glassrnn.export(BY_NAME["lstm"].file, path),
    "checkpoint": lambda path: lm.train(["a b c"] * 9, hidden=4, epochs=1, checkpoint=path),
}


@needs_linux
@pytest.mark.parametrize("killed", [False, True], ids=["full", "killed"])
@pytest.mark.parametrize("name", SAVES)
def test_a_full_disk_or_a_kill_during_a_save_leaves_the_old_file_whole(name, killed, tmp_path):
    """A limit on file sizes makes the system refuse the write midway, or kill the writer."""
    import resource

    def save():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if killed else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
        SAVES[name](path)

    path = tmp_path / f"old.{name}"
    SAVES[name](path)
    whole = path.read_bytes()
    with pytest.raises(Died if killed else OSError, match=None if killed else f"old.{name}'"):
        in_forked_child(save)
    assert path.read_bytes() == whole
    assert [own.stat().st_size for own in tmp_path.iterdir() if own != path] == [500] * killed


@pytest.mark.parametrize("name", model_file.bundled_models())
def test_bundled_models_are_small_and_credit_their_data(name):
    facts = glassrnn.info(name)
    assert facts["bytes"] <= 4_000_000 or name == "hy-ref"
    assert facts["card"]["licence"] == "CC BY-SA 4.0"
    assert facts["card"]["credits"] and facts["card"]["scores"]


def test_hy_ref_is_the_reference_network():
    assert glassrnn.info("hy-ref")["network"] == {"cell": "lstm", "hidden": 228, "layers": 1}
