"""What every type of language model promises."""

import itertools
import math
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import glassrnn
import numpy as np
import pytest
from glassrnn import InputError, lm
from glassrnn.lm import neural
from glassrnn.lm.task import NextTokenTask
from glassrnn.lm.training import TYPES
from glassrnn.training import trainer
from lm_texts import ANIMALS, meal_lines, zipf_lines

LINES = ["the cat likes its fish", "", "the  dog likes\tzebras", "ծառ 😀 \ud800"]
every_model = pytest.mark.parametrize(
    "model", [(kind, unit) for kind in TYPES for unit in ("word", "char")], indirect=True, ids=str
)


@cache
def trained(kind, unit="word"):
    small = {"hidden": 24, "embedding": 16, "dropout": 0, "batch": 8, "steps": 12}
    small |= {"learning_rate": 0.01, "epochs": 30 if unit == "word" else 2}
    return lm.train(meal_lines(300), type=kind, unit=unit, **({} if kind == "ngram" else small))


@pytest.fixture
def model(request):
    return trained(*request.param)


@pytest.mark.parametrize("kind", TYPES)
def test_it_learns_a_dependency_three_words_back(kind):
    assert 4 ** (1 / 6) - 0.01 < trained(kind).perplexity(meal_lines(200, seed=1)) < 1.35
    assert trained(kind).next("the owl likes its", 1)[0][0] == "mice"


@every_model
def test_all_ways_of_scoring_agree(model):
    for line, in_batch in zip(LINES, model.score(iter(LINES)), strict=True):
        scorer, by_token = model.scorer(), model.token_scores(line)
        for token, score in by_token:
            everything = scorer.log_probabilities()
            assert np.exp(everything).sum() == pytest.approx(1, abs=1e-4)
            assert everything[model.vocabulary.ids.get(token, 1)] == pytest.approx(score, abs=1e-4)
            assert scorer.push(token) == pytest.approx(score, abs=1e-4)
        assert [scorer.total, model.score(line)] == pytest.approx([in_batch] * 2, abs=1e-3)


@every_model
def test_perplexity_is_that_of_one_scorer_over_the_text(model):
    lines, scorer = [line for line in LINES if line], model.scorer()
    tokens = [token for line in lines for token in [*model.vocabulary.split(line), "</s>"]]
    result = model.evaluate(lines)
    assert result.tokens == len(tokens)
    assert result.unknown == sum(token not in model.vocabulary.ids for token in tokens)
    expected = math.exp(-sum(map(scorer.push, tokens)) / len(tokens))
    assert result.perplexity == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("kind", ["nplm", "lstm"])
def test_scores_do_not_depend_on_how_the_work_is_cut(kind, monkeypatch):
    model, lines = trained(kind), [*meal_lines(9), "the cat " * 30, *LINES]
    whole = [*model.score(lines), model.perplexity(lines), model.next(lines[9])[0][1]]
    monkeypatch.setattr(neural, "TOKENS_AT_ONCE", 17)
    monkeypatch.setattr(neural, "LOGITS_AT_ONCE", 1)
    cut = [*model.score(lines), model.perplexity(lines), model.next(lines[9])[0][1]]
    assert cut == pytest.approx(whole, rel=1e-5)
    assert model.score([]) == []


@every_model
def test_saving_keeps_the_scores(model, tmp_path):
    model.save(tmp_path / "m")
    again = glassrnn.load(tmp_path / "m")
    assert (again.score(LINES), again.card) == (model.score(LINES), model.card)
    quick = lm.load(tmp_path / "m", precision="int8")
    assert quick.perplexity(LINES[:1]) == pytest.approx(model.perplexity(LINES[:1]), rel=0.03)


@pytest.mark.parametrize("kind", ["ngram", "nplm", "lstm"])
def test_copies_of_a_scorer_are_independent_across_threads(kind):
    start = trained(kind).scorer("the")

    def finish(animal):
        scorer = start.copy()
        for token in (animal, "likes", "its"):
            scorer.push(token)
        return scorer.top(3)

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(finish, ANIMALS * 20))
    assert found == [finish(animal) for animal in ANIMALS] * 20
    assert len({top[0][0] for top in found}) == 4
    assert start.total == 0


@pytest.mark.parametrize(("temperature", "top_k"), [(1, None), (0.5, None), (2, 3)])
def test_samples_follow_the_distribution(temperature, top_k):
    model = lm.train(["a a a a a a b b b c c d"] * 3, type="ngram", order=1)
    text = model.sample(length=6000, temperature=temperature, top_k=top_k, seed=0)
    drawn = Counter(text.replace("\n", " </s> ").split())
    weights = {t: p ** (1 / temperature) for t, p in model.next(k=top_k or 9) if t != "<unk>"}
    assert drawn.keys() == weights.keys()
    for token, weight in weights.items():
        assert drawn[token] / 6000 == pytest.approx(weight / sum(weights.values()), abs=0.02)


def test_a_seed_repeats_a_sample_and_zero_temperature_is_greedy():
    model = trained("lstm")
    assert model.sample(seed=1) == model.sample(seed=1) != model.sample(seed=2)
    assert model.sample("the fox", 5, temperature=0) == "the fox likes its eggs\nthe"


def test_neighbors_and_the_word2vec_file(tmp_path):
    model = trained("lstm")
    model.save_embeddings(tmp_path / "v.txt")
    header, *rows = [line.split(" ") for line in (tmp_path / "v.txt").read_text().splitlines()]
    assert header == [str(len(rows)), "16"]
    vectors = {row[0]: np.array(row[1:], float) for row in rows if row[0] != "<unk>"}
    units = {word: vector / np.linalg.norm(vector) for word, vector in vectors.items()}
    cosines = {word: unit @ units["cat"] for word, unit in units.items() if word != "cat"}
    assert dict(model.neighbors("cat", 99)) == pytest.approx(cosines, abs=1e-4)
    assert model.neighbors("cat", 1)[0][0] == max(cosines, key=cosines.get)


def test_unknown_words_get_a_fair_share_and_the_sampled_softmax_learns_as_well():
    lines = [f"{line} rare{index}" for index, line in enumerate(zipf_lines(400))]
    options = {
        "type": "rnn",
        "hidden": 16,
        "batch": 4,
        "steps": 8,
        "epochs": 3,
        "learning_rate": 0.02,
    }
    full, sampled = (lm.train(lines, samples=samples, **options) for samples in (0, 150))
    assert math.exp(full.scorer("w1 w2").peek("never seen")) > 0.02
    test = [f"{line} new" for line in zipf_lines(100, seed=1)]
    assert sampled.perplexity(test) == pytest.approx(full.perplexity(test), rel=0.05)


@pytest.mark.parametrize("kind", ["nplm", "gru", "lstm"])
def test_a_resumed_run_goes_on_with_the_carried_state(kind, tmp_path, monkeypatch):
    def weights(**options):
        model = lm.train(meal_lines(40), type=kind, hidden=8, batch=2, steps=7, epochs=2, **options)
        return model.network.output.weight.value

    def learn_ten_batches(task, *arguments):
        if next(batches) == 10:
            raise KeyboardInterrupt
        return learn(task, *arguments)

    batches, learn = itertools.count(), NextTokenTask.learn
    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(NextTokenTask, "learn", learn_ten_batches)
    with pytest.raises(KeyboardInterrupt):
        weights(checkpoint=tmp_path / "run")
    np.testing.assert_array_equal(weights(checkpoint=tmp_path / "run", resume=True), weights())


@pytest.mark.parametrize("embedding", [None, 0, 5], ids=["tied", "one-hot", "untied"])
@pytest.mark.parametrize(("unit", "layers"), [("word", 1), ("char", 2)])
@pytest.mark.parametrize("kind", ["rnn", "gru", "lstm"])
def test_onnx_runs_a_text_in_two_parts(kind, unit, layers, embedding, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    shape = {"hidden": 24, "layers": layers, "embedding": embedding}
    model = lm.train(meal_lines(20), type=kind, unit=unit, epochs=2, **shape)
    glassrnn.export(model, tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    zeros = np.zeros((model.network.architecture.layers, 2, 24), np.float32)
    state = {given.name: zeros for given in session.get_inputs()[1:]}
    ids = np.random.default_rng(0).integers(len(model.vocabulary), size=(7, 2))
    for part in np.split(ids, [4]):
        logits, *after = session.run(None, {"ids": part, **state})
        state = dict(zip(state, after, strict=True))
    expected = model.network.output(model.network(ids, None)[0])[4:]
    np.testing.assert_allclose(logits, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lm.train(["", " "]), "is empty"),
        (lambda: lm.train(["too short"]), "needs 20 tokens or more, not 3"),
        (lambda: lm.train(LINES, type="transformer"), "type must be"),
        (lambda: lm.train(LINES, type="lstm", order=3), "order does not apply"),
        (lambda: lm.train(LINES, type="ngram", hidden=3), "hidden does not apply"),
        (lambda: lm.train(LINES, type="ngram", order=0), "order must be between"),
        (lambda: lm.train(LINES * 9, type="nplm", embedding=0), "embedding must be between"),
        (lambda: trained("gru").sample(temperature=math.nan), "temperature must be between"),
        (lambda: trained("gru").next(k=0), "k must be between"),
        (lambda: trained("gru").neighbors("zebra"), "not in the model's vocabulary"),
        (lambda: trained("gru").save("m.arpa"), "only an n-gram model"),
        (lambda: lm.load("missing"), "no such model file"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()
