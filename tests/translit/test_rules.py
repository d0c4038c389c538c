"""Rule files and the romanizer."""

from collections import Counter

import numpy as np
import pytest
from glassrnn import InputError, romanize
from glassrnn.translit.labelled import Labelled, Lines
from glassrnn.translit.mixing import foreign_phrases, mix
from glassrnn.translit.romanizer import Romanizer
from glassrnn.translit.rules import load_rules
from hypothesis import given
from hypothesis import strategies as st


def drawn(rules, lines):
    return Romanizer(load_rules(rules)).draw(Lines.of(lines), np.random.default_rng(0))


def test_labels_sit_on_the_first_letter_and_an_underscore_survives():
    labelled = drawn({"ձ": {"dz": 1}, "ի": {"i": 1}, "ո": {"o": 1}, "ու": {"u": 1}}, ["ձի_ու"])
    assert labelled.latin() == ["dzi_u"]
    assert labelled.outputs() == [["ձ", "", "ի", "_", "ու"]]


def test_an_untyped_letter_joins_its_neighbours_label():
    rules = {"н": {"n": 1}, "ь": {"": 1}, "е": {"ye": 1}}
    assert drawn(rules, ["ень ьн"]).outputs() == [["е", "", "нь", " ", "ьн"]]


def test_contexts_and_insertions():
    letters = {"ո / #_": {"vo": 1}, "ո": {"o": 1}, "ր": {"r": 1}, "/ C_C": {"@": 1}, "գ": {"g": 1}}
    rules = {"letters": letters, "classes": {"C": "գր"}}
    assert romanize(["որո (ո)", "գր ր"], rules) == ["voro (vo)", "g@r r"]


def test_capitals_follow_the_text_whatever_the_file_lists():
    rules = {"Շ": {"SH": 1, "Sh": 1}, "շ": {"sh": 1}, "ա": {"a": 1}}
    assert romanize("շա Շա ՇԱ Oß İ", rules) == "sha Sha SHA Oß İ"


@pytest.mark.parametrize("consistency", [0, 1])
def test_spellings_come_at_their_rates_and_steady_writers_repeat_theirs(consistency):
    rules = {"letters": {"ծ": {"c": 3, "&": 1}}, "consistency": consistency}
    lines = romanize(["ծ" * 8] * 4000, rules)
    assert Counter("".join(lines))["&"] / 32000 == pytest.approx(0.25, abs=0.02)
    assert (np.mean([len(set(line)) == 1 for line in lines]) > 0.7) == bool(consistency)


def test_a_style_applies_to_whole_lines():
    styles = {"j": {"share": 0.3, "letters": {"я": {"ja": 1}, "ю": {"ju": 1}}}}
    counts = Counter(
        romanize(["яю"] * 2000, {"letters": {"я": {"ya": 1}, "ю": {"yu": 1}}, "styles": styles})
    )
    assert counts.keys() == {"yayu", "jaju"}
    assert counts["jaju"] / 2000 == pytest.approx(0.3, abs=0.04)


def test_the_seed_decides_the_draw(sample):
    first, again, other = (romanize(sample("hy"), "hy", seed=seed) for seed in (1, 1, 2))
    assert first == again != other


@given(lines=st.lists(st.text("աբգծձոււևէյ _.։1x😀\0", max_size=30), max_size=4))
def test_dropping_the_placeholders_gives_the_text_back(lines):
    assert ["".join(outputs) for outputs in drawn("hy", lines).outputs()] == lines


@pytest.mark.parametrize("language", ["hy", "ru", "el", "ar", "hi"])
def test_bundled_rules_cover_their_language(sample, language):
    lines = load_rules(language).prepare(sample(language))
    labelled = drawn(language, lines)
    assert not [c for c in "".join(labelled.latin()) if c.isalpha() and c > "ÿ"]
    restored = ["".join(outputs) for outputs in labelled.outputs()]
    assert np.mean([a == b for a, b in zip(restored, lines, strict=True)]) > 0.95


def test_mixing_keeps_every_native_word_and_adds_foreign_ones(sample):
    lines, rng = load_rules("hy").prepare(sample("hy")), np.random.default_rng(0)
    labelled = Labelled.join([drawn("hy", lines), Labelled.kept([""])])
    pieces = mix(labelled, foreign_phrases(["zebra"], rng), rng)
    restored = " ".join("".join(outputs) for outputs in pieces.outputs())
    assert "zebra" in restored
    assert Counter(filter(str.isalpha, restored.replace("zebra", ""))) == Counter(
        filter(str.isalpha, "".join(lines))
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"ա": {"a": 1},\n}', "line 2: not valid JSON"),
        ("[1]", "top level must be an object"),
        ("{}", "no letters"),
        ('{"ա": "a"}', "'ա' must be spellings with weights"),
        ('{"ա": {"a": -1}}', "weight of 'a' must be a number"),
        ('{"ա": {"a": NaN}}', "must be a number"),
        ('{"ա": {"a": 0}}', "no spelling with a weight above 0"),
        ('{"ա": {"a": 1}, "ա": {"b": 1}}', "listed twice"),
        ('{"աբգդե": {"a": 1}}', "must be 1 to 4 characters"),
        ('{"ա / V_": {"a": 1}}', "class V"),
        ('{"letters": {"ա": {"a": 1}}, "folds": {}}', "unknown section 'folds'"),
        ('{"letters": {"ա": {"a": 1}}, "prepare": [["(", ""]]}', "prepare"),
        ('{"letters": {"ա": {"a": 1}}, "styles": {"x": {"share": 2, "letters": {}}}}', "share"),
    ],
)
def test_a_malformed_rule_file_names_the_cause(tmp_path, content, message):
    (tmp_path / "rules.json").write_text(content, "utf-8")
    with pytest.raises(InputError, match=f"rules.json.*{message}"):
        load_rules(tmp_path / "rules.json")
