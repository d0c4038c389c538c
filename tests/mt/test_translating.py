import pickle
from itertools import count, islice

import glassrnn
import numpy as np
import pytest
from glassrnn import InputError, mt
from glassrnn.mt.joining import joined_groups
from glassrnn.mt.network import ENCODERS
from glassrnn.mt.style import Style, is_tokenised
from glassrnn.training import trainer
from mt_texts import PAIRS, SMALL, SOURCES, TARGETS, tokenised
from numpy.testing import assert_array_equal


@pytest.mark.parametrize(
    ("encoder", "unit"), [*((e, "subword") for e in ENCODERS), ("gru", "word")]
)
def test_it_learns_raw_text_and_keeps_it_in_a_file(trained, encoder, unit, tmp_path):
    model = trained(encoder, unit)
    assert model(SOURCES) == TARGETS
    model.save(tmp_path / "m")
    assert glassrnn.load(tmp_path / "m", precision="float32")(SOURCES) == TARGETS
    again = glassrnn.load(tmp_path / "m"), pickle.loads(pickle.dumps(model))
    assert all(own.candidates(SOURCES[5]) == model.candidates(SOURCES[5]) for own in again)


@pytest.mark.parametrize("unit", ["subword", "word"])
def test_the_output_has_the_form_of_the_input(trained, unit):
    raw = trained("gru", unit)
    pairs = [tuple(map(tokenised, pair)) for pair in PAIRS]
    spaced = mt.train(pairs, encoder="gru", unit=unit, epochs=120, threads=1, **SMALL)
    for model in (raw, spaced):
        assert model("the child sees the water .") == "l&apos; enfant voit l&apos; eau ."
        assert model("The child sees the water?") == "L'enfant voit l'eau ?"
    assert spaced("the child sees the water ?") == "l&apos; enfant voit l&apos; eau ?"
    assert raw("THE CAT\u00a0SEES THE WATER.") == "Le chat voit l'eau."


def test_forms_are_told_apart():
    lines = ["a cat .", "it&apos;s", "A cat .", "a cat.", "yes, no", "ça va ?", "3.5 in the u.s."]
    assert list(map(is_tokenised, lines)) == [True, True, False, False, False, None, None]


@pytest.mark.parametrize("unit", ["subword", "word"])
def test_scripts_that_moses_would_garble_come_back_whole(unit):
    pairs = [("Hello.", "Բարև՛ ձեզ։"), ("Thanks!", "ขอบคุณครับ"), ("Fine", "很好，谢谢…")]
    sources, targets = map(list, zip(*pairs, strict=True))
    assert Style.of_text(targets).rules is None
    assert mt.train(pairs, unit=unit, epochs=150, **SMALL)(sources) == targets


def test_only_subwords_can_tell_new_words_apart(trained):
    def ids(unit):
        return [own.tolist() for own in trained("gru", unit).source_ids(["bat", "rock"])]

    assert ids("word") == [[1, 0], [1, 0]]
    assert ids("subword")[0] != ids("subword")[1]
    assert "<unk>" not in trained("gru", "word")("bat </s> 猫")


def test_numbers_and_rare_names_are_copied_if_the_table_copies_them(tmp_path):
    rng = np.random.default_rng(0)
    names = ["".join(rng.choice(list("abdeiklmnor"), 6)).title() for _ in range(600)]
    rows = list(zip(names[::2], names[1::2], range(300), strict=True))
    pairs = [(f"{a} gave {b} {n} cats.", f"{n} chats pour {b}, de {a}.") for a, b, n in rows]
    mt.train(pairs, epochs=10, threads=1, **SMALL).save(tmp_path / "m")
    model = mt.load(tmp_path / "m")
    assert model("Žofia gave\ue000 Quentin 12.5 cats.") == "12.5 chats pour Quentin, de Žofia."
    assert model.lexicon.source_tokens("Žofia gave 7") == ["Žofia", "gave", "7"]
    translated = [(source, target.lower()) for source, target in pairs]
    assert mt.train(translated, epochs=1, **SMALL).lexicon.copying.kinds == ("numbers",)


def test_lines_stay_lines(trained):
    model, (source, target) = trained(), PAIRS[0]
    assert model(["", source, " \t"]) == ["", target, ""]
    assert model(f"{source}\r\n\n{source}\n") == f"{target}\n\n{target}\n"
    assert model([]) == []
    assert list(islice(model.stream(source for _ in count()), 3)) == [target] * 3


def test_candidates_differ_and_start_with_the_translation(trained):
    texts, scores = zip(*trained().candidates(SOURCES[0], 8), strict=True)
    assert texts[0] == TARGETS[0]
    assert 5 < len(set(texts)) == len(texts) <= 8
    assert list(scores) == sorted(scores, reverse=True)


@pytest.mark.parametrize("encoder", ENCODERS)
def test_a_sentence_has_one_vector_whatever_its_length(trained, encoder):
    model = trained(encoder)
    vectors = model.encode(["Tom", SOURCES[0], ""])
    assert vectors.shape == (3, 64 if encoder == "attention" else 32)
    assert_array_equal(model.encode(SOURCES[0]), vectors[1])
    assert not np.allclose(vectors[0], vectors[1])


def test_bad_input_is_refused(trained):
    with pytest.raises(InputError, match="line 2: a sentence may have 1,000 tokens"):
        trained()(["Tom", "cat " * 1001])
    with pytest.raises(TypeError, match="item 1 is NoneType"):
        trained()(["Tom", None])
    with pytest.raises(InputError, match="beam"):
        trained()("Tom", beam=0)
    with pytest.raises(InputError, match="pair 2"):
        mt.train([("a", "b"), ("c", " ")])
    for target, unit in (("▁", "subword"), ("<unk>", "word")):
        with pytest.raises(InputError, match="no words"):
            mt.train([("a", target)], unit=unit)
    with pytest.raises(InputError, match="exported"):
        glassrnn.export(trained(), "never.onnx")


def test_counts_weight_the_pairs():
    rows = [("Hi", "Salut", 1), ("Hi", "Bonjour", 9), ("Hi", "Non", 0), *[("Hi", "Salut")] * 2]
    model = mt.train(rows, epochs=100, valid=[("Hi", "Bonjour")], unit="word", **SMALL)
    assert model("Hi") == "Bonjour"
    assert model.card["training_pairs"] == 4


def test_joined_training_translates_joined_sentences():
    pairs = [("one.", "un."), ("two.", "deux."), ("three.", "trois.")] * 40
    model = mt.train(pairs, join=4, epochs=80, threads=1, **SMALL)
    assert model("three. one. two.") == "trois. un. deux."


def test_joining_keeps_every_sentence_and_the_limit():
    words = np.random.default_rng(0).integers(1, 25, 500).tolist()
    groups = joined_groups(range(500), words, 60, np.random.default_rng(0))
    assert [index for group in groups for index in group] == list(range(500))
    assert 55 < max(sum(words[index] for index in group) for group in groups) <= 60


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch):
    options = {**SMALL, "dropout": 0.2, "epochs": 2, "checkpoint": tmp_path / "c"}
    whole = mt.train(PAIRS, **options).network.state_dict()
    save = trainer._Run._save

    def save_and_stop(run):
        save(run)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer._Run, "_save", save_and_stop)
        mt.train(PAIRS, **options)
    for name, values in mt.train(PAIRS, resume=True, **options).network.state_dict().items():
        assert_array_equal(values, whole[name])
