"""Language models and the Turing machine against PyTorch and KenLM, on made-up text.

Both sides train the same network on the same batch shape, with the full softmax, dropout, clipping
and AdamW.
"""

from functools import cache

import kenlm
import numpy as np
import pytest
import torch
import torch_models
from glassrnn import lm, nn
from glassrnn.lm.networks import new_network
from glassrnn.lm.task import NextTokenTask
from glassrnn.lm.training import DEFAULTS
from glassrnn.training import Adam, Optimization
from glassrnn.vocabulary import Vocabulary
from peers import PRECISIONS, our_step, torch_step

TOKENS = {"word": 10_000, "char": 84}


@cache
def sentences(count, seed=0):
    """Zipf's words, of which half follow from the word before, so that n-grams recur."""
    rng, size = np.random.default_rng(seed), TOKENS["word"] - 2
    ids = (size ** rng.random((count, 21))).astype(int)
    for place in range(1, ids.shape[1]):
        follows = rng.random(count) < 0.5
        ids[follows, place] = ids[follows, place - 1] * 31 % size
    return [" ".join(f"w{index}" for index in row) for row in ids.tolist()]


def our_training(kind, unit, samples=0):
    settings, rng = DEFAULTS[kind, unit], np.random.default_rng(0)
    network = new_network(TOKENS[unit], settings.architecture(kind), 0)
    ids = (TOKENS[unit] ** rng.random(200_000)).astype(np.int32)
    task = NextTokenTask(
        network, ids, ids[:2], Optimization(1e-3), settings.batch, settings.steps, samples
    )
    return our_step(task, rng)


def torch_training(kind, unit, precision):
    settings = DEFAULTS[kind, unit]
    shape = (settings.steps, settings.batch)
    ids = torch.randint(TOKENS[unit], (*shape, settings.order - 1) if kind == "nplm" else shape)
    targets = torch.randint(TOKENS[unit], shape).flatten()

    def loss(network):
        logits = network(ids)[0].flatten(0, 1)
        return torch.nn.functional.cross_entropy(logits, targets), len(targets)

    network = torch_models.LanguageModel(TOKENS[unit], settings.architecture(kind))
    return torch_step(network, precision, loss)


@pytest.mark.parametrize(("kind", "unit"), DEFAULTS)
def test_training(race, kind, unit):
    race(
        our_training(kind, unit),
        {f"PyTorch {p}": torch_training(kind, unit, p) for p in PRECISIONS},
        title=f"training, {unit} {kind}",
        unit="tokens",
        target=1.5 if unit == "word" else 2,
        rounds=3,
    )


def test_sampled_softmax(race):
    ours = our_training("lstm", "word", DEFAULTS["lstm", "word"].samples)
    full = {"glassrnn, full softmax": our_training("lstm", "word")}
    race(ours, full, title="training, word lstm, sampled softmax", unit="tokens", rounds=3)


def test_turing_machine_training(race):
    x = np.random.default_rng(0).random((21, 32, 9), np.float32)
    machine = nn.NTM(9, seed=0).set_precision(PRECISIONS[-1])
    adam = Adam(machine, max_norm=1)

    def ours():
        (y, _), backprop = machine.forward(x)
        backprop(2 * y / y.size)
        adam.step(1e-3)
        return 21 * 32

    def theirs(precision):
        def loss(network):
            return network(torch.from_numpy(x)).square().mean(), 21 * 32

        return torch_step(torch_models.NTM(9), precision, loss)

    rivals = {f"PyTorch {p}": theirs(p) for p in PRECISIONS}
    race(ours, rivals, title="training, Turing machine", unit="steps", target=5, rounds=3)


def torch_generation(unit, precision, length):
    network = torch_models.LanguageModel(TOKENS[unit], DEFAULTS["lstm", unit].architecture("lstm"))
    if precision == "int8":
        layers = {torch.nn.LSTM, torch.nn.Linear}
        network = torch.ao.quantization.quantize_dynamic(network, layers)
    network = network.eval().to(torch.bfloat16) if precision == "bfloat16" else network.eval()

    @torch.inference_mode()
    def run():
        token, state = torch.zeros((1, 1), dtype=torch.long), None
        for _ in range(length):
            logits, state = network(token, state)
            # Several times quicker than torch.multinomial.
            sums = logits[0].float().softmax(1).cumsum(1)
            token = torch.searchsorted(sums, torch.rand(1, 1)).clamp_(max=TOKENS[unit] - 1)
        return length

    return run


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")
@pytest.mark.parametrize("precision", ["float32", "int8"])
@pytest.mark.parametrize("unit", TOKENS)
def test_generation(race, unit, precision):
    network = new_network(TOKENS[unit], DEFAULTS["lstm", unit].architecture("lstm"), 0)
    vocabulary = Vocabulary(unit, ["</s>", "<unk>", *map(chr, range(258, 256 + TOKENS[unit]))])
    model = lm.NeuralModel(vocabulary, network.set_precision(precision), {})
    rivals = ["float32"] if precision == "float32" else [*PRECISIONS, "int8"]
    race(
        lambda: model.sample(length=100) and 100,
        {f"PyTorch {p}": torch_generation(unit, p, 100) for p in rivals},
        title=f"generation, {unit} lstm, {precision}",
        unit="tokens",
        target=3,
    )


def test_ngram_scoring(race, tmp_path):
    model, lines = lm.train(sentences(42_000), type="ngram"), sentences(20_000, seed=1)
    model.save(tmp_path / "model.arpa")
    theirs = kenlm.Model(str(tmp_path / "model.arpa"))
    race(
        lambda: len([model.score(line) for line in lines]),
        {"kenlm": lambda: len([theirs.score(line) for line in lines])},
        title="5-gram scoring, a call a sentence",
        unit="sentences",
        target=1,
    )


def test_ngram_building_grows_linearly(race):
    def building(lines):
        return lambda: lm.train(lines, type="ngram").card["training_tokens"]

    race(
        building(sentences(420_000)),
        {"glassrnn, a tenth of the text": building(sentences(42_000))},
        title="5-gram building, 9 million tokens",
        unit="tokens",
        rounds=1,
        warm_up=False,
    )
