"""What the layers accept and refuse. Their arithmetic is tested in kernels/."""

import numpy as np
import pytest
from glassrnn import nn
from numpy.testing import assert_allclose, assert_array_equal

X = np.random.default_rng(0).normal(size=(4, 2, 3)).astype(np.float32)


@pytest.fixture
def layer():
    return nn.LSTM(3, 5, seed=0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda layer: layer(X[..., :2]), r"shape \(4, 2, 2\)"),
        (lambda layer: layer(np.array([0, 3])), "holds 3, outside 0 to 2"),
        (lambda layer: layer(np.array([2**32])), "too large"),
        (lambda layer: layer(X, np.zeros((1, 2, 5))), r"pair \(h, c\)"),
        (lambda layer: layer(X, (np.zeros((1, 3, 5)),) * 2), r"not \(1, 2, 5\)"),
        (lambda layer: layer.forward(X)[1](X), "dy has shape"),
        (lambda layer: layer.set_precision("int8").forward(X)[1](np.ones((4, 2, 5))), "inference"),
        (lambda layer: nn.GRU.from_state_dict(layer.state_dict()), "has shape"),
        (lambda layer: nn.LSTM.from_state_dict({"rnn.weight_ih_l0": X}), "layer itself"),
        (lambda layer: nn.Ragged(X[:, 0], [1, 2]), "add up to 3 but there are 4 rows"),
        (lambda layer: nn.LSTM(3, 10**6), "hidden_size must be between"),
    ],
)
def test_bad_input_is_refused_by_name(layer, call, message):
    with pytest.raises(ValueError, match=message):
        call(layer)


def test_the_callers_state_is_left_alone(layer):
    state = (np.ones((1, 2, 5), np.float32), np.ones((1, 2, 5), np.float32))
    layer(X, state)
    assert (np.array(state) == 1).all()


def test_new_weights_take_effect_and_cannot_change_unseen(layer):
    before = layer(X)[0]
    with pytest.raises(ValueError, match="read-only"):
        layer.weight_hh_l0.value[0, 0] = 1
    layer.weight_hh_l0.value = 2 * layer.weight_hh_l0.value
    assert not np.allclose(layer(X)[0], before)
    assert_array_equal(layer(X)[0], nn.LSTM.from_state_dict(layer.state_dict())(X)[0])


def test_backprop_adds_to_the_gradients(layer):
    (y, _), backprop = layer.forward(X)
    backprop(y)
    once = layer.weight_hh_l0.gradient.copy()
    backprop(y)
    assert_allclose(layer.weight_hh_l0.gradient, 2 * once, rtol=1e-6)


def test_dropout_acts_in_training_only_and_backprop_uses_its_mask():
    layer = nn.GRU(3, 8, 2, dropout=0.5, seed=0)
    (y, _), backprop = layer.forward(X, seed=1)
    assert not np.allclose(y, layer(X)[0])
    assert_array_equal(layer(X)[0], layer(X)[0])
    up, down = (layer.forward(X + step, seed=1)[0][0].sum() for step in (0.01, -0.01))
    assert backprop(np.ones_like(y)).sum() == pytest.approx((up - down) / 0.02, rel=0.01)
