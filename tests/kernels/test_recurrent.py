"""The recurrent layers against a float64 reference, its finite differences, and PyTorch."""

import glassrnn
import numpy as np
import pytest
import reference
from glassrnn import _core, nn
from numpy.testing import assert_allclose, assert_array_equal

TOLERANCE = {"atol": 1e-4, "rtol": 1e-4}
SIZES = [1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, 70]  # around every vector width
UNEVEN = [3, 0, 1, 6, 6, 2, 5, 4]
cells = pytest.mark.parametrize("cell", reference.LAYERS)


class Case:
    """A two-layer bidirectional problem, with a loss that is linear in every output."""

    def __init__(self, cell, hidden, lengths=UNEVEN):
        rng = np.random.default_rng(hidden)
        self.cell, self.lengths = cell, lengths
        self.layer = reference.new_layer(cell, hidden + 2, hidden, 2, bidirectional=True)
        self.x = rng.normal(size=(sum(lengths), hidden + 2)).astype(np.float32)
        self.dy = rng.normal(size=(sum(lengths), 2 * hidden)).astype(np.float32)
        self.state, self.d_state = rng.normal(size=(2, 2, 4, len(lengths), hidden)).astype("f") / 2
        if cell != "lstm":
            self.state[1] = self.d_state[1] = 0

    def as_state(self, both):
        return tuple(both) if self.cell == "lstm" else both[0]

    def as_both(self, state):
        return np.stack(state if self.cell == "lstm" else [state, 0 * state])

    def ours(self):
        """The outputs, the final state, and every gradient by name."""
        self.layer.zero_gradients()
        x = nn.Ragged(self.x, self.lengths)
        (y, state), backprop = self.layer.forward(x, self.as_state(self.state))
        dx = backprop(self.dy, self.as_state(self.d_state))
        gradients = {name: g.copy() for name, g in self.layer.gradients().items()}
        gradients |= {"x": dx.rows, "state": self.as_both(backprop.d_state)}
        return y.rows, self.as_both(state), gradients

    def values(self):
        named = {**self.layer.state_dict(), "x": self.x, "state": self.state}
        return {name: array.astype(np.float64) for name, array in named.items()}

    def expected(self, values):
        return reference.run(self.cell, values, values["x"], self.lengths, values["state"])

    def loss(self, values):
        y, state = self.expected(values)
        return (y * self.dy).sum() + (state * self.d_state).sum()


@cells
@pytest.mark.parametrize("hidden", SIZES)
def test_outputs_match_the_reference(cell, hidden):
    case = Case(cell, hidden)
    y, state, _ = case.ours()
    expected_y, expected_state = case.expected(case.values())
    assert_allclose(y, expected_y, atol=1e-5)
    assert_allclose(state, expected_state, atol=1e-5)


@cells
@pytest.mark.parametrize("hidden", [3, 9, 17])
def test_gradients_match_finite_differences(cell, hidden):
    case, rng = Case(cell, hidden, [2, 0, 1, 3]), np.random.default_rng(0)
    values = case.values()
    for name, gradient in case.ours()[2].items():
        direction = rng.normal(size=gradient.shape)
        up, down = (case.loss(values | {name: values[name] + e * direction}) for e in (1e-7, -1e-7))
        assert_allclose((gradient * direction).sum(), (up - down) / 2e-7, **TOLERANCE, err_msg=name)


@pytest.mark.parametrize("cell", ["lstm", "gru", "tanh", "relu"])
@pytest.mark.parametrize("hidden", SIZES)
def test_outputs_and_gradients_match_pytorch(cell, hidden):
    torch = pytest.importorskip("torch")
    case = Case(cell, hidden, [3, 1, 6, 6, 2, 5, 4])
    kind, options = reference.LAYERS[cell]
    torch.manual_seed(0)
    peer = getattr(torch.nn, kind.__name__)(hidden + 2, hidden, 2, bidirectional=True, **options)
    case.layer = kind.from_state_dict(peer.state_dict(), **options)

    x, state = (torch.tensor(a, requires_grad=True) for a in (case.x, case.state))
    packed = torch.nn.utils.rnn.pack_sequence(x.split(case.lengths), enforce_sorted=False)
    y, final = peer(packed, case.as_state(state))
    y = torch.cat(torch.nn.utils.rnn.unpack_sequence(y))
    final = torch.stack(final if cell == "lstm" else [final, 0 * final])
    ((y * torch.tensor(case.dy)).sum() + (final * torch.tensor(case.d_state)).sum()).backward()

    our_y, our_final, gradients = case.ours()
    assert_allclose(our_y, y.detach(), **TOLERANCE)
    assert_allclose(our_final, final.detach(), **TOLERANCE)
    for name, tensor in {**dict(peer.named_parameters()), "x": x, "state": state}.items():
        assert_allclose(gradients[name], tensor.grad, **TOLERANCE, err_msg=name)


@pytest.mark.parametrize("options", [{}, {"batch_first": True}, {"bias": False}])
@pytest.mark.parametrize("shape", [(5, 3, 4), (1, 1, 4), (5, 4)])
def test_shapes_are_pytorchs(options, shape):
    torch = pytest.importorskip("torch")
    peer, x = torch.nn.LSTM(4, 6, 2, **options), torch.randn(shape)
    layer = nn.LSTM.from_state_dict(peer.state_dict(), batch_first=peer.batch_first)
    (y, state), (expected_y, expected_state) = layer(x.numpy()), peer(x)
    for ours, theirs in zip((y, *state), (expected_y, *expected_state), strict=True):
        assert_allclose(ours, theirs.detach().numpy(), **TOLERANCE, strict=True)


@cells
@pytest.mark.parametrize("lengths", [[], [0], [0, 0]])
def test_empty_sequences_pass_the_state_and_its_gradient_through(cell, lengths):
    case = Case(cell, 5, lengths)
    y, state, gradients = case.ours()
    assert y.shape == (0, 10)
    assert_array_equal(state, case.state)
    assert_array_equal(gradients["state"], case.d_state)
    assert not gradients["weight_hh_l0"].any()


@cells
def test_single_steps_with_a_carried_state_equal_one_call(cell):
    layer = reference.new_layer(cell, 6, 19, 2)
    x = np.random.default_rng(0).normal(size=(7, 3, 6))
    state, steps = None, []
    for row in x:
        y, state = layer(row[None], state)
        steps.append(y)
    assert_array_equal(np.concatenate(steps), layer(x)[0])


@cells
def test_ids_act_as_one_hot_rows(cell):
    ids, dy = np.array([[0, 4], [4, 2], [1, 4]]), np.random.default_rng(0).normal(size=(3, 2, 9))
    results = []
    for x in (ids, np.eye(5)[ids]):
        layer = reference.new_layer(cell, 5, 9)
        (y, _), backprop = layer.forward(x)
        backprop(dy)
        results.append([y, *layer.gradients().values()])
    for looked_up, multiplied in zip(*results, strict=True):
        assert_allclose(looked_up, multiplied, atol=1e-5)


@cells
@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_a_sequence_does_not_depend_on_its_batch(cell, precision):
    rng = np.random.default_rng(0)
    layer = reference.new_layer(cell, 11, 37, bidirectional=True).set_precision(precision)
    sequences = [rng.normal(size=(length, 11)) for length in rng.integers(0, 6, 120)]
    together = layer(nn.Ragged.from_sequences(sequences))[0].sequences()
    for sequence, y in zip(sequences, together, strict=True):
        assert_array_equal(layer(sequence)[0], y)


@cells
def test_threads_change_neither_outputs_nor_gradients(cell):
    case = Case(cell, 100, [40, 35, 50, 45] * 4)
    results = []
    for threads in (1, 3):
        with glassrnn.threads.using_threads(threads):
            y, state, gradients = case.ours()
        results.append([y, state, *gradients.values()])
    for alone, shared in zip(*results, strict=True):
        assert_array_equal(alone, shared)


@cells
@pytest.mark.parametrize("hidden", [5, 33, 70])
def test_int8_stays_close_to_float32(cell, hidden):
    case = Case(cell, hidden)
    x, state = nn.Ragged(case.x, case.lengths), case.as_state(case.state * 3)
    exact, rough = (case.layer.set_precision(p)(x, state)[0].rows for p in ("float32", "int8"))
    assert 0 < np.abs(rough - exact).mean() < 0.01


@cells
@pytest.mark.skipif(not _core.has_bfloat16(), reason="these kernels have no bfloat16")
def test_bfloat16_gradients_stay_close_to_float32(cell):
    case = Case(cell, 33)
    exact = case.ours()[2]
    case.layer.set_precision("bfloat16")
    for name, gradient in case.ours()[2].items():
        # ReLU units near zero can switch, which costs more than rounding does.
        limit = 0.2 if cell == "relu" else 0.02
        assert np.linalg.norm(gradient - exact[name]) < limit * np.linalg.norm(exact[name]), name


def test_saturated_gates_stay_finite_and_nan_is_not_hidden():
    layer = reference.new_layer("lstm", 3, 9)
    for precision in ("float32", "int8"):
        layer.set_precision(precision)
        assert np.isfinite(layer(np.array([[1e30, -1e30, 500.0]] * 3))[0]).all()
        assert np.isnan(layer(np.array([[np.nan, 0, 1]]))[0]).all()


def test_traces_obey_the_lstm_equations():
    layer = reference.new_layer("lstm", 4, 19, bidirectional=True)
    x = np.random.default_rng(0).normal(size=(6, 4))
    groups = layer.trace(x)
    assert_array_equal(
        np.hstack([groups["forward.output"], groups["backward.output"]]), layer(x)[0]
    )
    for way, order in (("forward", 1), ("backward", -1)):
        g = {name.split(".")[1]: v[::order] for name, v in groups.items() if name.startswith(way)}
        kept, added = g["forget_gate"] * g["previous_cell"], g["input_gate"] * g["cell_input"]
        assert_allclose(g["cell"], kept + added, atol=1e-6)
        assert_allclose(g["output"], g["output_gate"] * np.tanh(g["cell"]), atol=1e-6)
        assert_array_equal(g["previous_cell"][1:], g["cell"][:-1])
