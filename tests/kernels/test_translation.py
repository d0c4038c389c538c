"""grConv, attention and the decoder against their equations in float64, and their slopes."""

from itertools import product

import numpy as np
import pytest
import reference
from glassrnn import InputError, _core, nn
from glassrnn.mt.network import ENCODERS, Architecture, Network
from glassrnn.mt.search import attention_weights, beam_search
from glassrnn.mt.task import previous_tokens
from glassrnn.threads import using_threads
from numpy.testing import assert_allclose, assert_array_equal
from reference import softmax
from slopes import assert_slopes

END, UNKNOWN = 0, 1


def within(values, prefix):
    return {name.removeprefix(prefix): v for name, v in values.items() if name.startswith(prefix)}


def linear(values, name, x):
    return x @ values[f"{name}.weight"].T + values[f"{name}.bias"]


def pyramid(values, x):
    """The root and each level's gates."""
    nodes, gates = linear(values, "leaves", x), []
    while len(nodes) > 1:
        left, right = nodes[:-1], nodes[1:]
        both = np.hstack([left, right]) @ values["weight"].T + values["bias"]
        gates.append(own := np.array([softmax(row) for row in both[:, -3:]]))
        nodes = own[:, :1] * np.maximum(both[:, :-3], 0) + own[:, 1:2] * left + own[:, 2:] * right
    return nodes.sum(axis=0), gates


def translator(values, source, previous):
    """The logits after each previous token, and the attention, with the context as published."""
    x, layer, decoder = (
        values["source.weight"][source],
        *(within(values, prefix) for prefix in ("encoder.layer.", "decoder.")),
    )
    attends, hidden = "attention.query" in decoder, decoder["weight_hh"].shape[1]
    if "leaves.weight" in layer:
        context, _ = pyramid(layer, x)
    else:
        start = np.zeros((2, 1 + attends, 1, hidden))
        annotations, state = reference.run("gru_reset_before", layer, x, [len(x)], start)
        context = state[0].ravel()
    state, logits, looks = np.tanh(linear(decoder, "start", context)), [], []
    for embedded in values["target.weight"][previous]:
        if attends:
            keys = linear(decoder, "attention.keys", annotations)
            matches = np.tanh(decoder["attention.query"] @ state + keys)
            looks.append(softmax(matches @ decoder["attention.scorer"]))
            context = looks[-1] @ annotations
        mix = linear(decoder, "previous", embedded) + linear(decoder, "context", context)
        cell = np.eye(3 * hidden), decoder["weight_hh"], 0, decoder["bias_hh"]
        state, _ = reference.step("gru_reset_before", cell, mix[: 3 * hidden], state, None)
        pieces = mix[3 * hidden :] + decoder["readout"] @ state
        logits.append(values["target.weight"] @ np.maximum(*np.split(pieces, 2)))
    return np.array(logits) + values["output.bias"], np.array(looks)


def scrambled(module, spread=0.3):
    """Gives the biases values too, and returns all in float64."""
    rng = np.random.default_rng(1)
    values = {name: rng.normal(0, spread, p.shape) for name, p in module.parameters().items()}
    module.load_state_dict(values)
    return {name: np.float64(value) for name, value in module.state_dict().items()}


def sources_of(lengths, tokens):
    ids = np.random.default_rng(2).integers(tokens, size=sum(lengths), dtype=np.int32)
    return nn.Ragged(ids, lengths)


def log_probability(values, source, ids):
    logits, _ = translator(values, source, [END, *ids])
    return sum(np.log(softmax(row))[token] for row, token in zip(logits, [*ids, END], strict=True))


@pytest.mark.parametrize("hidden", [1, 16, 37])
def test_grconv_follows_its_equations_and_slopes(hidden):
    layer, rng = nn.GrConv(5, hidden), np.random.default_rng(0)
    lengths = [3, 0, 7, 1, 2, 7]
    values = scrambled(layer) | {"x": rng.normal(size=(sum(lengths), 5))}
    dy = rng.normal(size=(len(lengths), hidden))

    def roots(values):
        return np.array(
            [pyramid(values, x)[0] for x in nn.Ragged(values["x"], lengths).sequences()]
        )

    y, backprop = layer.forward(nn.Ragged(values["x"], lengths))
    assert_allclose(y, roots(values), atol=1e-4)
    assert_array_equal(y, layer(nn.Ragged(values["x"], lengths)))
    gradients = {"x": backprop(dy).rows, **layer.gradients()}
    assert_slopes(lambda values: (roots(values) * dy).sum(), values, gradients, 1e-6, 1e-3)


def test_grconv_takes_every_layout_and_shows_its_gates():
    layer, x = nn.GrConv(4, 9), np.random.default_rng(0).normal(size=(6, 3, 4))
    values, alone = scrambled(layer), [layer(x[:, index]) for index in range(3)]
    assert_array_equal(layer(x), alone)
    assert layer.forward(x)[1](np.ones((3, 9))).shape == x.shape
    for ours, expected in zip(layer.gates(x[:, 0]), pyramid(values, x[:, 0])[1], strict=True):
        assert_allclose(ours, expected, atol=1e-5)
    assert layer.gates(x[:1, 0]) == []
    assert not layer(x[:0]).any()
    layer.batch_first = True
    assert_array_equal(layer(x.swapaxes(0, 1)), alone)
    with pytest.raises(InputError, match="2,048"):
        layer(np.zeros((2049, 4)))


@pytest.mark.parametrize("encoder", ENCODERS)
def test_the_network_follows_its_equations_and_slopes(encoder):
    network = Network(11, 13, Architecture(encoder, 19, 6))
    values, sources = scrambled(network), sources_of([4, 1, 6], 11)
    previous = np.random.default_rng(3).integers(13, size=(5, 3), dtype=np.int32)
    d_logits = np.random.default_rng(4).normal(size=(5, 3, 13))

    def expected(values):
        columns = zip(sources.sequences(), previous.T, strict=True)
        return np.stack([translator(values, *column)[0] for column in columns], axis=1)

    logits, backprop = network.forward(sources, previous)
    assert_allclose(logits, expected(values), atol=1e-4)
    backprop(d_logits)
    assert_slopes(lambda v: (expected(v) * d_logits).sum(), values, network.gradients(), 1e-6, 1e-3)


def test_dropout_is_undone_with_the_same_mask():
    network = Network(11, 13, Architecture("attention", 8, 6, dropout=0.3))
    values, sources = scrambled(network), sources_of([4, 3], 11)
    previous = previous_tokens(np.array([[3, 4], [5, END], [END, -1]], np.int32))

    def run(values):
        network.load_state_dict(values)
        return network.forward(sources, previous, np.random.default_rng(0))

    logits, backprop = run(values)
    assert not np.allclose(logits, network.forward(sources, previous)[0])
    backprop(np.ones_like(logits))
    gradients = {"source.weight": network.gradients()["source.weight"]}
    assert_slopes(lambda v: run(v)[0].sum(dtype=np.float64), values, gradients, 1e-3, 0.03)


def test_smoothing_spreads_the_target():
    logits = np.random.default_rng(0).normal(size=(1, 21)).astype(np.float32)
    probabilities = softmax(np.float64(logits[0]))
    loss, _ = nn.softmax_loss(logits, [4], 2, smoothing=0.3)
    assert loss == pytest.approx(-np.log(probabilities[4]), rel=1e-5)
    assert_allclose(logits[0], 2 * (probabilities - 0.7 * np.eye(21)[4] - 0.3 / 21), atol=1e-6)


def test_attention_weights_are_the_published_ones():
    network, source = Network(11, 13, Architecture("attention", 19, 6)), np.int32([3, 9, 2, END])
    _, expected = translator(scrambled(network), source, [END, 5, 7])
    assert_allclose(attention_weights(network, source, [5, 7]), expected, atol=1e-5)


@pytest.mark.parametrize("encoder", ENCODERS)
def test_a_beam_of_one_is_greedy(encoder):
    network, sources = Network(11, 150, Architecture(encoder, 8, 6)), sources_of([2, 5, 3, 4], 11)
    values = scrambled(network, 0.6)
    values["output.bias"][[END, UNKNOWN]] = 3, 9
    network.load_state_dict(values)
    found = beam_search(network, sources, 1, [7] * 4)
    for source, (only,) in zip(sources.sequences(), found, strict=True):
        ids = []
        while len(ids) < 7:
            logits = translator(values, source, [END, *ids])[0][-1]
            logits[[UNKNOWN] if ids else [END, UNKNOWN]] = -np.inf
            if logits.argmax() == END:
                break
            ids.append(logits.argmax())
        assert only.ids == ids


@pytest.mark.parametrize("encoder", ENCODERS)
def test_a_wide_beam_is_exhaustive(encoder):
    network, sources = Network(7, 5, Architecture(encoder, 8, 6)), sources_of([2, 4], 7)
    values, limits = scrambled(network, 0.6), [3, 2]
    found = beam_search(network, sources, 3 + 9 + 27, limits)
    for source, limit, own in zip(sources.sequences(), limits, found, strict=True):
        every = [list(ids) for n in range(limit) for ids in product((2, 3, 4), repeat=n + 1)]
        scored = [(log_probability(values, source, ids) / (len(ids) + 1), ids) for ids in every]
        scores, ranked = zip(*sorted(scored, reverse=True), strict=True)
        assert [hypothesis.ids for hypothesis in own] == list(ranked)
        assert_allclose([hypothesis.score for hypothesis in own], scores, atol=1e-4)


def test_the_beam_keeps_the_best_extensions_and_narrows():
    rng, beam, scores, room = np.random.default_rng(0), _core.Beam([99], 6), np.zeros(1), 6
    for step in range(8):
        logits = rng.normal(0, 2, size=(len(scores), 333)).astype(np.float32)
        logits[:, END] += 3
        totals = scores[:, None] + np.log([softmax(np.float64(row)) for row in logits])
        totals[:, [UNKNOWN] if step else [END, UNKNOWN]] = -np.inf
        parents, tokens = np.divmod(np.argsort(-totals, axis=None)[:room], 333)
        parents, tokens = parents[tokens != END], tokens[tokens != END]
        assert_array_equal(beam.advance(logits, 1)[1:], [tokens, parents])
        scores, room = totals[parents, tokens], len(tokens)
    assert 0 < len(beam.finished()[0]) == 6 - room


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_results_depend_on_neither_batch_nor_threads(encoder, precision):
    network = Network(50, 400, Architecture(encoder, 96, 32), 0).set_precision(precision)
    sources = sources_of([9, 2, 14, 5] * 8, 50)
    with using_threads(3):
        together = beam_search(network, sources, 4, [6] * 32)
    with using_threads(1):
        for source, own in zip(sources.sequences()[:4], together, strict=False):
            assert beam_search(network, nn.Ragged.from_sequences([source]), 4, [6]) == [own]
