"""`glassrnn lm`, as a user runs it."""

import json

import pytest
from glassrnn import lm
from lm_texts import meal_lines

SMALL = ["--hidden", 8, "--epochs", 2, "--batch", 4, "--steps", 8]


@pytest.fixture(autouse=True)
def corpus(tmp_path):
    (tmp_path / "text.txt").write_text("\n".join(meal_lines(100)))


def test_an_ngram_model_from_training_to_sampling(cli, tmp_path):
    cli("lm", "train", "--type", "ngram", "text.txt", "-o", "m.arpa")
    cli("lm", "convert", "-m", "m.arpa", "-o", "m")
    model = lm.load(tmp_path / "m")
    measured = json.loads(cli("lm", "eval", "-m", "m.arpa", "text.txt", "--json").stdout)
    assert measured["tokens"] == 600
    assert measured["perplexity"] == pytest.approx(4 ** (1 / 6), abs=0.02)

    scored = cli("lm", "score", "-m", "m", stdin="the cat\r\n\r\nthe zebra").stdout
    expected = model.score(["the cat", "", "the zebra"])
    assert [float(line) for line in scored.splitlines()] == pytest.approx(expected, abs=1e-4)
    by_token = json.loads(cli("lm", "score", "-m", "m", "--tokens", "--json", stdin="the").stdout)
    assert [token for token, _ in by_token["tokens"]] == ["the", "</s>"]

    ranked = cli("lm", "next", "-m", "m", "The", "owl likes its", "--top", 1)
    assert ranked.stdout.split()[1:] == ["mice"]
    assert "'The'" in ranked.stderr
    sampled = cli("lm", "sample", "-m", "m", "the", "--seed", 3, "--top-k", 2, "--length", 20)
    assert sampled.stdout == model.sample("the", 20, seed=3, top_k=2) + "\n"
    assert "no embeddings" in cli("lm", "neighbors", "-m", "m", "cat", status=2).stderr
    assert "ARPA" in cli("export", "-m", "m", "-o", "m.onnx", status=2).stderr


def test_a_network_from_training_to_export(cli, tmp_path):
    cli("lm", "train", "--type", "gru", "--unit", "char", "text.txt", "-o", "m", *SMALL)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m", "m.loss.png", "text.txt"]
    found = json.loads(cli("lm", "neighbors", "-m", "m", "a", "--top", 3, "--json").stdout)
    assert len(found["tokens"]) == 3
    cli("lm", "embeddings", "-m", "m", "-o", "vectors.txt")
    assert "\n<U+0020> " in (tmp_path / "vectors.txt").read_text()
    cli("export", "-m", "m", "-o", "m.onnx")
    assert "holds a language model" in cli("translit", "-m", "m", stdin="a", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "text.txt", "-o", "text.txt"], "is also an input"),
        (["train", "text.txt", "-o", "m.arpa"], "only --type ngram"),
        (["train", "-o", "m"], "standard input: is empty"),
        (["eval", "-m", "text.txt", "text.txt"], "not a model file"),
        (["eval", "-m", "hy-ref", "text.txt"], "needs a language model"),
    ],
)
def test_refusals_are_one_line(cli, arguments, message):
    [line] = cli("lm", *arguments, status=2).stderr.splitlines()
    assert message in line


def test_the_seed_alone_decides_the_weights():
    def weights(**options):
        model = lm.train(meal_lines(300), hidden=64, epochs=1, samples=8, **options)
        return model.to_file().tensors["embedding.weight"].tobytes()

    assert weights(threads=1) == weights(threads=3) != weights(seed=1)
