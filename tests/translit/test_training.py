"""Training from rules and from pairs, scoring, and export."""

import json

import glassrnn
import numpy as np
import onnxruntime
import pytest
from glassrnn import InputError
from glassrnn.translit.rules import Rules

QUICK = {"hidden": 16, "epochs": 6, "learning_rate": 0.02}


@pytest.fixture(scope="module")
def pairs(sample):
    return list(zip(glassrnn.romanize(sample("ru"), "ru"), sample("ru"), strict=True))


def test_a_tiny_model_learns_and_protects_english_by_default(tiny, sample):
    assert glassrnn.evaluate(tiny, sample("hy"))["cer"] < 0.05
    assert tiny("thank you for the download") == "thank you for the download"


def test_the_seed_gives_the_same_file_with_any_threads(sample, tmp_path):
    for name, threads in (("a", 1), ("b", 2)):
        options = {"hidden": 64, "epochs": 1, "seed": 5, "threads": threads}
        glassrnn.train(sample("el"), rules="el", **options).save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"lines": ["", " "], "rules": "hy"}, "corpus is empty"),
        ({"lines": ["barev"], "rules": "hy"}, "none of the rules' letters"),
        ({"lines": ["բարև"]}, "needs rules"),
        ({"lines": "բարև ձեզ", "rules": "hy"}, "pass a list of lines"),
        ({"pairs": [("a", "a")]}, "same script"),
        ({"pairs": [("barev",)]}, "pair 1: expected"),
        ({"pairs": [("da", "да")], "minutes": 1}, "not both"),
        ({"pairs": [("da", "да")], "init": "hy", "hidden": 7}, "cannot change"),
    ],
)
def test_unusable_data_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        glassrnn.train(**arguments, epochs=1)


def test_alignment_finds_the_spellings_and_reports_the_rest(pairs):
    junk = [("x", "совершенно другое"), ("zzqq wwkk ppff ggjj", "мама мыла раму утром")]
    alignment = glassrnn.align([*pairs, ("Google i shum", "Google и шум"), *junk])
    assert [(pair.source, *pair.targets) for pair in alignment.failed] == junk
    outputs = alignment.labelled.outputs()
    assert outputs[-1] == [*"google и ш", "", *"ум"]
    assert ["".join(own) for own in outputs[:-1]] == [native.lower() for _, native in pairs]
    letters = Rules(alignment.rules()).source["letters"]
    assert [max(letters[c], key=letters[c].get) for c in "жчшя"] == ["zh", "ch", "sh", "ya"]


def test_pairs_alone_train_a_model(pairs):
    model = glassrnn.train(pairs=pairs, **QUICK | {"epochs": 15})
    assert glassrnn.evaluate(model, pairs=pairs)["cer"] < 0.08
    assert model.card["data"]["pairs"] == len(pairs)


def test_fine_tuning_learns_a_new_letter_and_keeps_the_old_words(tiny, sample):
    new = [("šat lav", "շատ լավ"), ("šun u katu", "շուն ու կատու"), ("anuš", "անուշ")] * 40
    model = glassrnn.train(sample("hy")[:150], pairs=new, init=tiny, epochs=5)
    assert tiny("anuš") == "anuš"
    assert model("anuš") == model("anus\u030c") == "անուշ"
    assert np.isin(tiny.parts.words.keys, model.parts.words.keys).all()
    assert model.card["started_from"] == tiny.card


def test_scores_are_edits_over_the_references_length(hy):
    rows = [("barev dzez", "բարեւ ձեզ", 9), ("inchpes es?", "ինչպե՞ս ես"), ("lav e.", "Լավ ա:")]
    scores = glassrnn.evaluate(hy, pairs=rows)
    assert scores == pytest.approx({"cer": 2 / 23, "wer": 2 / 6, "exact": 2 / 3, "rows": 3})


def test_several_references_are_averaged(hy, tmp_path):
    (tmp_path / "pairs").write_text("barev\tբարև\tբարի\n", "utf-8")
    assert glassrnn.evaluate(hy, pairs=tmp_path / "pairs")["cer"] == 1 / 8


@pytest.mark.parametrize("shape", [None, ("gru", 2), ("rnn", 1), ("lstm", 2)])
def test_onnx_runtime_gives_the_same_logits(bundled, sample, tmp_path, shape):
    options = shape and {"cell": shape[0], "layers": shape[1], "hidden": 9, "epochs": 1}
    model = glassrnn.train(sample("hy")[:30], rules="hy", **options) if shape else bundled("hy-ref")
    glassrnn.export(model, tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    metadata = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    assert metadata["labels"] == model.parts.vocabulary.labels

    texts = ["barev dzez", "tsar"]
    ids = np.array([[metadata["alphabet"].index(c) for c in text.ljust(10)] for text in texts]).T
    (logits,) = session.run(None, {"ids": ids, "lengths": np.array([10, 4], np.int32)})
    for column, text in enumerate(texts):
        np.testing.assert_allclose(
            logits[: len(text), column], model.trace(text)["logits"], atol=1e-4
        )
