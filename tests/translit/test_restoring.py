"""The bundled models on what people type."""

import itertools
import re
import unicodedata
from pathlib import Path

import glassrnn
import pytest
from hypothesis import given
from hypothesis import strategies as st

LANGUAGES = ["hy", "ru", "el", "ar", "hi"]
CASES = [
    line.split("\t")
    for line in (Path(__file__).parents[1] / "data/cases.tsv").read_text("utf-8").splitlines()[1:]
]
PIECES = [
    *[
        "barev",
        "SHAT",
        "es",
        "a",
        "man",
        "the",
        "Google",
        "privet",
        "kalimera",
        "7alek",
        "4em",
        "ok",
    ],
    *[
        "café",
        "cafe\u0301",
        "XIV",
        "a.com",
        "@",
        "#",
        "_",
        "'",
        ":D",
        "3.05",
        "aaaa",
        "բարև",
        "мир",
    ],
    *[
        "😀",
        "\ud800",
        "\u0301",
        "՞",
        "\0",
        ".",
        ",",
        "?",
        "-",
        "\t",
        "\n",
        "\r\n",
        "\xa0",
        *" " * 12,
    ],
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join)
languages = pytest.mark.parametrize("language", LANGUAGES)


@pytest.mark.parametrize(("language", "text", "expected", "kind"), CASES, ids=[c[1] for c in CASES])
def test_case(bundled, language, text, expected, kind):
    assert bundled(language)(text) == expected, kind


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_the_reference_model(precision):
    model = glassrnn.load("hy-ref", precision=precision)
    assert model("es sirum em Deep Learning") == "ես սիրում եմ Deep Learning"


@pytest.mark.parametrize(
    ("language", "limit"), [("hy", 0.01), ("ru", 0.02), ("el", 0.04), ("ar", 0.09), ("hi", 0.04)]
)
def test_the_samples_come_back(bundled, sample, language, limit):
    assert glassrnn.evaluate(bundled(language), sample(language))["cer"] < limit


@languages
def test_english_stays(bundled, language):
    text = "The weather was lovely, so we didn't take the train. Would you like to come next time?"
    assert bundled(language)(text) == text


def test_convert_all_keeps_no_word_but_still_addresses(hy):
    restored = hy.with_options(convert_all=True)("Deep Learning café XIV a.com")
    assert re.findall("[A-Za-zé.]+", restored) == ["a.com"]


@languages
@given(text=texts)
def test_whitespace_and_unknown_characters_are_untouched(bundled, language, text):
    fixed = r"[\s😀\ud800\0]"
    assert re.findall(fixed, bundled(language)(text)) == re.findall(fixed, text)


@languages
@given(text=texts)
def test_restoring_twice_changes_nothing_more(bundled, language, text):
    once = bundled(language)(text)
    assert bundled(language)(once) == once


@languages
@given(text=st.lists(st.sampled_from([*PIECES[:14], "naïve", "kaliméra", "йод"])).map(" ".join))
def test_composed_and_decomposed_text_give_the_same_words(bundled, language, text):
    composed, decomposed = (
        bundled(language)(unicodedata.normalize(f, text)) for f in ("NFC", "NFD")
    )
    assert unicodedata.normalize("NFC", decomposed) == unicodedata.normalize("NFC", composed)


@languages
@given(words=st.lists(st.text("abcdehknoqstwxyABS", min_size=1, max_size=9)))
def test_no_word_is_half_converted_or_lost(bundled, language, words):
    restored = bundled(language)(" ".join(words)).split()
    for word, output in zip(words, restored, strict=True):
        assert output == word or not re.search("[A-Za-z]", output)


@given(several=st.lists(texts, max_size=8))
def test_a_text_does_not_depend_on_its_batch(hy, several):
    assert hy(several) == [hy(text) for text in several]


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_sentences_do_not_depend_on_a_large_batch(hy, typed, precision):
    model = hy.with_options(precision=precision)
    assert model(typed) == [model(line) for line in typed] == model("\n".join(typed)).split("\n")


def test_a_megabyte_line_is_restored_to_its_end(hy):
    assert hy("barev dzez, " * 90_000) == "բարև ձեզ, " * 90_000


@pytest.mark.parametrize("unit", ["ab", "a.", "a_", "@a", "1", "a ", ":", "a-", "\u0301"])
def test_a_long_line_of_one_pattern_keeps_its_length(hy, unit):
    assert len(hy(unit * 50_000)) >= len(unit) * 50_000


def test_stream_is_lazy_and_gives_the_same(hy, typed):
    assert list(itertools.islice(hy.stream(itertools.cycle(typed)), len(typed))) == hy(typed)
    lines = iter(["barev\n", "dzez\n"])
    assert next(hy.stream(lines)) == "բարև\n"
    assert next(lines) == "dzez\n"


def test_trace_has_a_row_for_each_character(bundled):
    groups = bundled("hy-ref").trace("Tsar 😀")
    assert len(groups) == 16
    assert groups["backward.forget_gate"].shape == groups["hidden"].shape == (6, 228)
    labels = bundled("hy-ref").parts.vocabulary.labels
    assert [labels[best] for best in groups["logits"].argmax(axis=1)[1:3]] == ["", "ա"]
