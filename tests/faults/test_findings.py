"""Damaged and odd files that once got past their readers."""

import base64
import json

import glassrnn
import numpy as np
import pytest
import safetensors.numpy
from glassrnn import InputError, ModelFileError
from glassrnn.storage.model_file import read_model
from glassrnn.translit.rules import load_rules
from model_kinds import BY_NAME
from mutations import forged

LETTERS = {"а": {"a": 1}, "д": {"d": 1}}


@pytest.mark.parametrize(
    ("name", "place", "value", "message"),
    [
        ("translit", "rules.fold", 7, "fold must be objects"),
        ("translit", "rules.capitals", {"ա": []}, "title, upper"),
        ("translit", "search.pair", float("nan"), "pair is no weight"),
        ("ngram", "network.order", 1, "order 1 takes 2"),
        ("lstm", "vocabulary.tokens", ["</s>", "<unk>", *range(11)], "item 2 is int"),
        ("lstm", "network.type", "ngram", "order must be between"),
        ("gru", "network.tied", True, "tied embedding"),
        ("nplm", "network.embedding", 0, "embedding must be between"),
    ],
)
def test_a_configuration_that_makes_no_sense(tmp_path, name, place, value, message):
    stored = read_model(BY_NAME[name].file)
    section, key = place.split(".")
    stored.config[section][key] = value
    stored.write(tmp_path / "model")
    with pytest.raises(ModelFileError, match=message):
        glassrnn.load(tmp_path / "model")


def test_a_subword_that_is_not_utf8(tmp_path):
    stored = read_model(BY_NAME["mt-attention"].file)
    pieces = base64.b64decode(stored.config["lexicon"]["target"]).replace(b"voit", b"v\xffit")
    stored.config["lexicon"]["target"] = base64.b64encode(pieces).decode()
    stored.write(tmp_path / "model")
    with pytest.raises(ModelFileError, match="subword vocabulary"):
        glassrnn.load(tmp_path / "model")


@pytest.mark.parametrize("weight", [np.float64(1e200), np.float32(3e38)], ids=repr)
def test_finite_weights_that_overflow_when_used(tmp_path, weight):
    stored = read_model(BY_NAME["lstm"].file)
    header = {"version": 1, "kind": stored.kind, "config": stored.config, "card": stored.card}
    bias = np.full(stored.tensors["output.bias"].shape, weight)
    (tmp_path / "model").write_bytes(forged(header, stored.tensors | {"output.bias": bias}))
    with pytest.raises(ModelFileError, match="huge value"):
        glassrnn.load(tmp_path / "model")


def test_a_kind_that_would_break_the_message_into_lines(tmp_path):
    read_model(BY_NAME["ngram"].file)._replace(kind="a\nb").write(tmp_path / "model")
    with pytest.raises(ModelFileError, match="is no kind of model"):
        glassrnn.load(tmp_path / "model")


def test_metadata_nested_past_the_recursion_limit(tmp_path):
    safetensors.numpy.save_file({}, tmp_path / "model", {"glassrnn": "[" * 100_000})
    with pytest.raises(ModelFileError, match="damaged"):
        glassrnn.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"а": {"a": ' + "9" * 5000 + "}}", "must be a number"),
        ('{"а": {"\\ud800": 1}}', "has a space or an emoji"),
        (json.dumps({"letters": LETTERS, "intonation": "😀"}), "basic plane"),
        (json.dumps({"letters": LETTERS, "prepare": [["a{" + "9" * 30 + "}", ""]]}), "too large"),
        (json.dumps({"letters": LETTERS, "prepare": [["(" * 2000, ""]]}), "recursion"),
    ],
    ids=range(5),
)
def test_rules_beyond_what_python_takes(tmp_path, content, message):
    (tmp_path / "rules.json").write_text(content, "utf-8")
    with pytest.raises(InputError, match=f"rules.json.*{message}"):
        load_rules(tmp_path / "rules.json")


@pytest.mark.parametrize("step", [["[^ад ]", ""], ["!\\s*", "", 0.999], ["!", "\n"]], ids=str)
def test_a_rewrite_neither_joins_nor_cuts_lines(step):
    """Pairs would get each other's native side, and the aligner would read past its arrays."""
    rules = load_rules({"letters": LETTERS, "prepare": [step]})
    assert [line.strip() for line in rules.prepare(["да!", "ад"], seed=0)] == ["да", "ад"]


def test_a_line_break_among_the_intonation_marks_joins_no_lines():
    rules = load_rules({"letters": LETTERS, "intonation": "՞\n"})
    assert rules.prepare(["да՞", "ад"]) == ["да", "ад"]


@pytest.mark.parametrize("token", ["<U+0061>", "<U+D800>"])
def test_an_escaped_character_that_is_listed_twice_or_is_none(tmp_path, token):
    unigrams = f"\\1-grams:\n0 <s>\n-1 </s>\n-1 a\n-1 {token}\n"
    (tmp_path / "model.arpa").write_text(f"# unit: char\n\\data\\\nngram 1=4\n{unigrams}\\end\\\n")
    with pytest.raises(ModelFileError, match=r"model\.arpa: damaged"):
        glassrnn.load(tmp_path / "model.arpa")


def test_a_back_off_that_lifts_a_probability_over_one(tmp_path):
    unigrams = "\\1-grams:\n0 <s> 400\n-1 </s>\n-1 a\n"
    content = f"\\data\\\nngram 1=3\nngram 2=0\n{unigrams}\\2-grams:\n\\end\\\n"
    (tmp_path / "model.arpa").write_text(content)
    assert glassrnn.load(tmp_path / "model.arpa").next()[0][1] == 1
