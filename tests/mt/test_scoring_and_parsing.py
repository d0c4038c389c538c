import glassrnn
import numpy as np
import pytest
import sacrebleu
from glassrnn import InputError, mt
from glassrnn.analysis.parses import Pyramid, parse
from mt_texts import PAIRS, SOURCES, tokenised

MIXED = [
    ("The cat sees a red book.", "Le chat voit un grand livre rouge."),
    ("Tom likes the water.", "Tom aime l'eau."),
    ("Ann likes the water.", "Ann aime l'eau."),
    ("Ann and Bob eat cake with the dog.", "Ann et Bob mangent du gâteau avec le chien."),
]


def test_bleu_and_its_buckets_are_sacrebleus(trained):
    model = trained()

    def bleu(*chosen):
        sources, references = zip(*(MIXED[index] for index in chosen), strict=True)
        score = sacrebleu.corpus_bleu(model(sources), [references]).score
        return {"bleu": score, "sentences": len(chosen)}

    result = mt.evaluate(model, MIXED)
    assert 0 < result["bleu"] == bleu(0, 1, 2, 3)["bleu"] < 100
    assert "tok:13a" in result["signature"]
    assert result["by_length"] == [
        {"from": 1, "to": 5, **bleu(1, 2)},
        {"from": 6, "to": 10, **bleu(0, 3)},
    ]
    assert result["by_unknown"] == [
        {"from": 0, "to": 0, **bleu(0, 1)},
        {"from": 1, "to": 1, **bleu(2)},
        {"from": 3, "to": None, **bleu(3)},
    ]


def test_tokenised_references_are_scored_as_they_are(trained):
    result = mt.evaluate(trained(), [tuple(map(tokenised, pair)) for pair in PAIRS[::2]])
    assert "tok:none" in result["signature"]
    assert result["bleu"] == pytest.approx(100)


def test_further_references_count(trained, tmp_path):
    rows = "Tom likes the water.\tTom adore l'eau.\tTom aime l'eau.\n" + "\t".join(PAIRS[2])
    (tmp_path / "t.tsv").write_text(rows, "utf-8")
    assert mt.evaluate(trained(), tmp_path / "t.tsv")["bleu"] == pytest.approx(100)


def test_joined_sentences_reach_the_length_asked_for(trained):
    buckets = mt.evaluate(trained("gru"), PAIRS, join=60)["by_length"]
    assert buckets[-1]["to"] == 60
    assert buckets[0]["bleu"] > buckets[-1]["bleu"]


def test_brackets_follow_the_merges():
    merge, left, right = np.eye(3, dtype=np.float32)
    faint = np.float32([0.05, 0.95, 0])
    levels = [[merge, faint, merge], [left, right], [merge]]
    pyramid = Pyramid(["a", "b", "(", "d"], "", [np.array(level) for level in levels])
    assert str(pyramid) == "((a b) (-LRB- d))"
    levels[0][0] = faint
    assert str(Pyramid(list("abcd"), "", [np.array(own) for own in levels])) == "(a b (c d))"


def test_parses_of_trained_models(trained):
    pyramid = parse(trained("grconv"), "Tom sees the water.")
    assert str(pyramid).replace("(", "").replace(")", "") == "tom sees the water ."
    assert [len(level) for level in pyramid.gates] == [4, 3, 2, 1]
    assert str(parse(trained("grconv"), "Tom")) == "tom"
    alignment = parse(trained(), "Tom sees the water.")
    assert alignment.translation == "Tom voit l'eau."
    assert alignment.weights.shape == (len(alignment.output), 6)
    for model in (trained(), trained("grconv")):
        for sentence in ("Tom", "$x^$ \\frac"):
            assert parse(model, sentence).picture()._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="gru encoder has no parse"):
        parse(trained("gru"), "Tom")


@pytest.mark.parametrize("encoder", ["gru", "attention"])
def test_explain_colours_the_encoders_own_values(trained, encoder):
    network = trained(encoder).network
    report = glassrnn.explain(trained(encoder), text=SOURCES)
    neuron = next(iter(report)).neuron("forward.output", 3)
    line = neuron["text"][0]
    assert line["tokens"][0] in ("the", "tom")
    (ids,) = trained(encoder).source_ids([" ".join(line["tokens"]).removesuffix("</s>")])
    expected = network.encoder.layer(network.source(ids))[0][: len(line["values"]), 3]
    np.testing.assert_allclose(line["values"], expected, atol=0.05)
