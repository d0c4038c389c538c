"""Damaged files are refused with one line that names them, or else they work.

The runs are seeded. GLASSRNN_FUZZ_ROUNDS=20000 makes them longer. What such a run finds goes into
test_findings.py.
"""

import json
import os
import random
import warnings

import glassrnn
import pytest
import safetensors.numpy
from glassrnn import InputError
from glassrnn.storage.model_file import read_model
from glassrnn.storage.tables import read_word_counts
from glassrnn.translit.pairs import read_translit_pairs
from glassrnn.translit.rules import load_rules
from model_kinds import BY_NAME, every_saved_kind
from mutations import damaged_bytes, damaged_tensor, damaged_value, forged

ROUNDS = int(os.environ.get("GLASSRNN_FUZZ_ROUNDS", 150))
RULES = {
    "name": "xx",
    "letters": {"ա": {"a": 1}, "ու": {"u": 2, "ou": 1}, "ո / #_V": {"vo": 1}, "/ V_V": {"h": 1}},
    "classes": {"V": "աո"},
    "styles": {"old": {"share": 0.5, "letters": {"ա": {"aa": 1, "": 1}}}},
    "consistency": 0.5,
    "foreign_bias": 1,
    "prepare": [["ո+", "ո"], ["(ա)", "\\1\\1", 0.5]],
    "capitals": {"ա": ["Ա", "Ա"]},
    "intonation": "՞",
    "fold": {"ո": "ա"},
}
TABLES = [
    "latin\tnative\tcount\nbarev\tբարև\t2\nlav em\tլավ եմ\t1,000\nok\tok\t0.5\n",
    'Title\n\n"da, net",да нет\r\n"a ""b""",а б,3\r\nmir,мир\r\n',
    "dom;дом\nmir;мир\n",
    "dom\tдом\tдома\nmir\tмир\n",
    "дом\t12\nмир\t3\n",
]


def fuzz(path, damage, read, use=lambda _: None):
    """Write `damage(rng)` to the path, again and again."""
    outcomes, findings = set(), {}
    for seed in range(ROUNDS):
        path.write_bytes(damage(random.Random(seed)))
        try:
            with warnings.catch_warnings(action="error"):
                try:
                    opened = read(path)
                except InputError as error:
                    assert str(error).startswith(str(path)) and "\n" not in str(error), error
                    outcomes.add("refused")
                    continue
                use(opened)
            outcomes.add("used")
        except Exception as error:
            findings.setdefault(repr(error)[:50], f"seed {seed}: {error!r:.300}")
    assert not findings, "\n".join(findings.values())
    return outcomes


def use_model(kind, model):
    try:
        kind.call(model, kind.texts)
        for method in kind.methods:
            method(model, kind.texts[0])
    except InputError as error:  # huge weights can leave a translator no output to choose
        assert "the network overflowed" in str(error)
    repr(model)


@every_saved_kind
def test_models_with_a_right_checksum(kind, tmp_path):
    stored = read_model(kind.file)

    def damage(rng):
        header = {"version": 1, "kind": stored.kind, "config": stored.config, "card": stored.card}
        tensors = dict(stored.tensors)
        for _ in range(rng.choice([1, 1, 2])):
            if (choice := rng.random()) < 0.25:
                name = rng.choice(sorted(tensors))
                tensors[name] = damaged_tensor(rng, stored.tensors[name])
            elif choice < 0.9:
                header["config"] = damaged_value(rng, header["config"])
            else:
                return forged(damaged_value(rng, header), tensors)
        return forged(header, tensors)

    outcomes = fuzz(tmp_path / "model", damage, glassrnn.load, lambda model: use_model(kind, model))
    assert outcomes == {"refused", "used"}


def test_model_metadata_as_text(tmp_path):
    file = BY_NAME["ngram"].file
    tensors = read_model(file).tensors
    with safetensors.safe_open(file, "numpy") as opened:
        header = opened.metadata()["glassrnn"].replace(", ", ",\n").encode()

    def damage(rng):
        if rng.random() < 0.3:
            return damaged_bytes(rng, file.read_bytes())
        text = damaged_bytes(rng, header).decode(errors="replace")
        return safetensors.numpy.save(tensors, {"glassrnn": text})

    assert "refused" in fuzz(tmp_path / "model", damage, glassrnn.load)


@pytest.mark.parametrize("as_text", [False, True])
def test_rules(as_text, tmp_path):
    def damage(rng):
        if as_text:
            return damaged_bytes(rng, json.dumps(RULES, indent=1, ensure_ascii=False).encode())
        return json.dumps(damaged_value(rng, RULES)).encode()

    def use(rules):
        lines = ["Ոա աու, ա՞ո 😀", "", "աա"]
        assert len(rules.prepare(lines, seed=0)) == len(lines)
        "".join(glassrnn.romanize(lines, rules)).encode()
        rules.orthography.cased(rules.orthography.folded(lines[0]))

    assert fuzz(tmp_path / "rules.json", damage, load_rules, use) == {"refused", "used"}


@pytest.mark.parametrize(
    ("read", "use"),
    [
        (read_translit_pairs, lambda pairs: glassrnn.align(pairs).rules()),
        (read_word_counts, len),
        (
            lambda path: glassrnn.load(BY_NAME["translit-rnn"].file, dictionary=path),
            lambda model: model.candidates("barev dom, da, net"),
        ),
    ],
    ids=["pairs", "words", "dictionary"],
)
def test_tables(read, use, tmp_path):
    def damage(rng):
        return damaged_bytes(rng, rng.choice(TABLES).encode(rng.choice(["utf-8"] * 9 + ["utf-16"])))

    assert fuzz(tmp_path / "table", damage, read, use) == {"refused", "used"}


@pytest.mark.parametrize("unit", ["word", "char"])
def test_arpa(unit, tmp_path):
    path = tmp_path / "model.arpa"
    glassrnn.lm.train(["a b", "b ա a"], type="ngram", unit=unit, order=3).save(path)
    whole = path.read_bytes()

    def use(model):
        use_model(BY_NAME["ngram"], model)
        model.save(tmp_path / "again.arpa")
        assert glassrnn.load(tmp_path / "again.arpa").score("a b") == model.score("a b")

    assert fuzz(path, lambda rng: damaged_bytes(rng, whole), glassrnn.load, use) == {
        "refused",
        "used",
    }
