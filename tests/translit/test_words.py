"""Candidates, confidence, spans and the user's dictionary."""

import itertools
from dataclasses import replace

import glassrnn
import numpy as np
import pytest
from glassrnn.translit.word_model import WordModel
from hypothesis import given
from test_restoring import texts


@given(text=texts)
def test_candidates_differ_and_start_with_the_models_choice(hy, text):
    options, probabilities = zip(*hy.candidates(text, k=6), strict=True)
    assert options[0] == hy(text)
    assert len(set(options)) == len(options) <= 6
    assert list(probabilities) == sorted(probabilities, reverse=True)
    assert 0 < sum(probabilities) <= 1.0001


def test_an_ambiguous_word_has_both_readings(hy):
    assert {"ծառ", "ցար"} <= dict(hy.candidates("tsar", k=5)).keys()


@pytest.mark.parametrize("word", ["tsar", "chex", "jerm"])
def test_the_search_equals_trying_every_path(tiny, word):
    no_words = WordModel(np.zeros(0, np.uint32), np.zeros(0, np.uint8))
    parts = replace(tiny.parts, words=no_words, search=tiny.parts.search._replace(letters=0))
    model = glassrnn.Transliterator(parts, precision="float32", convert_all=True)
    vocabulary, logits = parts.vocabulary, model.trace(word)["logits"]
    weights = {}
    for path in itertools.product(
        *(vocabulary.allowed[vocabulary.alphabet.index(c)] for c in word)
    ):
        text = "".join(vocabulary.labels[label] for label in path)
        weights[text] = weights.get(text, 0) + np.exp(logits[range(len(word)), path].sum())
    expected = sorted(weights, key=weights.get, reverse=True)[:8]
    found = model.candidates(word, k=300)[:8]
    assert [text for text, _ in found] == expected
    shares = [weights[text] / sum(weights.values()) for text in expected]
    assert [probability for _, probability in found] == pytest.approx(shares, rel=0.01)


def test_a_sentences_candidates_are_the_best_combinations_of_its_words(hy):
    text, k = "tsar, kar, ter", 8
    many = hy.candidates(text, k=200)
    assert [option for option, _ in hy.candidates(text, k)] == [option for option, _ in many[:k]]
    assert many[0][1] == pytest.approx(
        np.prod([word.confidence for word in hy.words(text)]), rel=0.01
    )


def test_confidence_is_lower_where_the_model_is_wrong(hy, sample, typed):
    right, wrong = [], []
    for native, latin in zip(sample("hy"), typed, strict=True):
        for word in hy.words(latin):
            (right if word.text in native else wrong).append(word.confidence)
    assert np.mean(right) > 0.95 > 0.85 > np.mean(wrong)


def test_spans_pair_the_words(hy):
    assert hy.spans("😀 barev dzez") == [
        (0, 1, 0, 1),
        (1, 2, 1, 2),
        (2, 7, 2, 6),
        (7, 8, 6, 7),
        (8, 12, 7, 10),
    ]


@given(text=texts)
def test_spans_cover_both_texts_in_order(hy, text):
    ends = (0, 0)
    for source_start, source_end, output_start, output_end in hy.spans(text):
        assert (source_start, output_start) == ends
        ends = (source_end, output_end)
    assert ends == (len(text), len(hy(text)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tsar, Tsar, TSAR", "ցար, Ցար, ՑԱՐ"),
        ("tsarer", "ծառեր"),
        ("barev tsar.com", "բարև tsar.com"),
        ("gnum em New York", "գնում եմ Նյու Յորք"),
        ("new", "նոր"),
        ("shat Lav e", "շատ Lav է"),
        ("Cafe\u0301", "Սրճարան"),
        ("c++ em sovorum", "սի պլյուս պլյուս եմ սովորում"),
    ],
)
def test_the_dictionary_overrides_the_model(hy, text, expected):
    entries = {
        "tsar": "ցար",
        "new": "նոր",
        "new york": "Նյու Յորք",
        "lav": "lav",
        "café": "սրճարան",
    }
    model = hy.with_options(dictionary=entries | {"c++": "սի պլյուս պլյուս"})
    assert model(text) == model.candidates(text)[0][0] == expected
    assert model.spans(text)[-1][1::2] == (len(text), len(expected))


@pytest.mark.parametrize("k", [0, 1001])
def test_k_has_limits(hy, k):
    with pytest.raises(glassrnn.InputError, match="k must be between 1 and 1,000"):
        hy.candidates("tsar", k)
