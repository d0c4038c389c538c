"""Kneser-Ney against its textbook formulas and against KenLM, and the ARPA format."""

import math
from collections import Counter, defaultdict
from functools import cache

import glassrnn
import numpy as np
import pytest
from glassrnn import lm
from lm_texts import zipf_lines

LN10 = math.log(10)
ARPA = """\\data\\
ngram 1=4
ngram 2=2
ngram 3=1

\\1-grams:
-99\t<s>\t-0.5
-0.7\t</s>
-0.4\ta\t-0.25
-0.6\tb

\\2-grams:
-0.1\t<s> a\t-0.125
-0.3\t<s> <s>

\\3-grams:
-0.2\ta b </s>

\\end\\
"""


def textbook(lines, order):
    """Returns p(word, context) by Chen and Goodman's formulas."""
    raw = Counter()
    for words in (["<s>", *line.split(), "</s>"] for line in lines):
        for n in range(1, order + 1):
            raw.update(tuple(words[i : i + n]) for i in range(len(words) - n + 1))
    del raw["<s>",]
    before = Counter(gram[1:] for gram in raw)
    counts = {g: c if len(g) == order or g[0] == "<s>" else before[g] for g, c in raw.items()}
    following = defaultdict(dict)
    for gram, count in counts.items():
        following[gram[:-1]][gram[-1]] = count

    @cache
    def discounts(n):
        t = Counter(count for gram, count in counts.items() if len(gram) == n)
        if t[1] and t[2] and t[3]:
            y = t[1] / (t[1] + 2 * t[2])
            amounts = [k - (k + 1) * y * t[k + 1] / t[k] for k in (1, 2, 3)]
            if min(amounts) > 0:
                return [0, *amounts]
        return [0, 0.5, 1, 1.5]

    def p(word, context):
        shorter = p(word, context[1:]) if context else 1 / (len(following[()]) + 1)
        if not (seen := following.get(context)):
            return shorter
        d, count = discounts(len(context) + 1), seen.get(word, 0)
        freed = sum(d[min(c, 3)] for c in seen.values())
        return (count - d[min(count, 3)] + freed * shorter) / sum(seen.values())

    return p


@pytest.mark.parametrize("order", [1, 2, 3, 5])
@pytest.mark.parametrize("size", [2, 600])
def test_probabilities_match_the_formulas(order, size):
    lines = zipf_lines(size)
    model, p = lm.train(lines, type="ngram", order=order), textbook(lines, order)
    for line in lines[:10] + zipf_lines(10, seed=1, words=400):
        words = ["<s>", *line.split(), "</s>"]
        expected = [
            math.log(p(words[i], tuple(words[max(0, i - order + 1) : i])))
            for i in range(1, len(words))
        ]
        assert [score for _, score in model.token_scores(line)] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("lines", [["a"], ["a a a a"], ["a b"] * 50, ["<unk>"], ["a </s> <s> b"]])
@pytest.mark.parametrize("unit", ["word", "char"])
def test_a_tiny_corpus_still_gives_a_distribution(lines, unit):
    model = lm.train(lines, type="ngram", unit=unit)
    assert model.card["orders_with_fallback_discounts"]
    for prompt in ("", "a", "a a a", "never seen"):
        probabilities = np.exp(model.scorer(prompt).log_probabilities())
        assert probabilities.min() > 0
        assert probabilities.sum() == pytest.approx(1, abs=1e-5)


def test_kenlm_gives_our_scores_on_our_file(tmp_path):
    kenlm = pytest.importorskip("kenlm")
    model = lm.train([*zipf_lines(600), "ծառ <unk> w1"], type="ngram")
    model.save(tmp_path / "m.arpa")
    theirs = kenlm.Model(str(tmp_path / "m.arpa"))
    lines = [*zipf_lines(100), *zipf_lines(100, 1, 400), "", " w1\tծառ  new w1 ", "w1\u00a0w2"]
    assert model.score(lines) == pytest.approx([theirs.score(s) * LN10 for s in lines], abs=1e-4)


@pytest.mark.parametrize("unit", ["word", "char"])
def test_arpa_round_trip_is_exact(tmp_path, unit):
    lines = [*zipf_lines(100), "ծառ\tи\u00a0😀", "<UNK> w1 <unk> <s>"]
    model = lm.train(lines, type="ngram", unit=unit)
    model.save(tmp_path / "m.arpa")
    again = glassrnn.load((tmp_path / "m.arpa").rename(tmp_path / "no-ending"))
    assert again.vocabulary.unit == unit
    assert again.score(lines) == model.score(lines)


@pytest.mark.parametrize(
    "content",
    [
        ARPA.encode(),
        ARPA.replace("\n", "\r\n").encode("utf-8-sig"),
        ARPA.replace("\n", "\r").encode("utf-16"),
        ("Made by another tool\n\n" + ARPA.replace("\t", "  ").replace("=", "=  ")).encode(),
    ],
)
def test_other_tools_files_are_read(tmp_path, content):
    """This one is pruned, with no `a b` under `a b </s>`, and lacks <unk>."""
    (tmp_path / "m.arpa").write_bytes(content)
    scores = [score / LN10 for _, score in lm.load(tmp_path / "m.arpa").token_scores("a b")]
    assert scores == pytest.approx([-0.1, -0.125 - 0.25 - 0.6, -0.2])
    assert lm.load(tmp_path / "m.arpa").next("a b", 1) == [("</s>", pytest.approx(10**-0.2))]
    assert lm.load(tmp_path / "m.arpa").score("c") / LN10 == pytest.approx(-0.5 - 100 - 0.7)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ngram 2=2", "ngram 2=two", "line 3: expected 'ngram 2=COUNT'"),
        ("ngram 2=2", "ngram 2=3", "line 16: the header promises 3 2-grams, but 2"),
        ("-0.4\ta", "high\ta", "line 9: 'high' is not a log10 probability"),
        ("-0.4\ta", "0.4\ta", "line 9: '0.4' is not a log10 probability"),
        ("-0.25", "nan", "line 9: 'nan' is not a log10 back-off"),
        ("-0.6\tb", "-0.6\ta", "line 10: 'a' is listed twice"),
        ("-0.7\t</s>", "-0.7\tc", "line 12: the 1-grams lack </s>"),
        ("<s> a\t", "<s> ծ\t", "line 13: 'ծ' is not among the 1-grams"),
        ("a b </s>", "a b", "line 17: expected a probability, a 3-gram"),
        ("\\3-grams:", "\\4-grams:", "line 16: expected .3-grams:"),
        ("\\end\\\n", "", "line 18: expected .end., found the file's end"),
        (ARPA, "", "line 1: expected .data."),
    ],
)
def test_a_malformed_file_names_its_line(tmp_path, old, new, message):
    (tmp_path / "m.arpa").write_text(ARPA.replace(old, new), encoding="utf-8")
    with pytest.raises(glassrnn.ModelFileError, match=f"m.arpa, {message}"):
        lm.load(tmp_path / "m.arpa")


def test_unseen_shares_count_only_ngrams_that_fit_the_line():
    model = lm.train(["a b c", "c a"], type="ngram", order=6)
    # Of <s> a b a </s>, training lacks `b a` and every longer n-gram but `<s> a b`.
    assert model.unseen_shares(["a b a"]) == {2: 1 / 4, 3: 2 / 3, 4: 1, 5: 1}
