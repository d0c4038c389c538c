"""Products, the softmax loss and Adam against plain NumPy."""

import numpy as np
import pytest
from glassrnn import TrainingError, _core, nn
from glassrnn.training import Adam
from numpy.testing import assert_allclose, assert_array_equal

# Rows, inputs and outputs around the tile, the vector, the panel and the cache block.
SHAPES = [
    (1, 1, 1),
    (1, 37, 200),
    (2, 16, 65),
    (7, 15, 17),
    (13, 64, 63),
    (100, 1100, 9),
    (401, 33, 70),
]


@pytest.mark.parametrize(("rows", "inputs", "outputs"), SHAPES)
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("tanh", [False, True])
def test_linear_and_its_gradients(rows, inputs, outputs, precision, tanh):
    if precision == "bfloat16" and not _core.has_bfloat16():
        pytest.skip("these kernels have no bfloat16")
    rng = np.random.default_rng(0)
    layer = nn.Linear(inputs, outputs, tanh=tanh, seed=0).set_precision(precision)
    layer.bias.value = rng.normal(size=outputs)
    x, dy = rng.normal(size=(rows, inputs)), rng.normal(size=(rows, outputs))
    y, backprop = layer.forward(x)
    dx = backprop(dy)

    expected = x @ layer.weight.value.T + layer.bias.value
    if tanh:
        expected = np.tanh(expected)
        dy = dy * (1 - expected**2)
    for ours, right in [
        (y, expected),
        (dx, dy @ layer.weight.value),
        (layer.weight.gradient, dy.T @ x),
        (layer.bias.gradient, dy.sum(axis=0)),
    ]:
        assert_allclose(
            ours, right, atol=np.abs(right).max() * (1e-5 if precision == "float32" else 0.02)
        )


@pytest.mark.parametrize(("rows", "inputs", "outputs"), SHAPES)
def test_int8_sums_are_exact_at_the_pair_bound(rows, inputs, outputs):
    """With whole numbers and a range of 127 every scale is 1, so the output is the integer sum."""
    rng = np.random.default_rng(0)
    x = rng.choice([-127, 127, 126, 0], (rows, inputs))
    weights = rng.choice([-63, 63], (outputs, inputs + 1))
    weights[:, 1::2] += np.sign(weights[:, 1::2])  # pairs add up to as much as 127
    x[:, 0], weights[:, :2] = 127, (127, 0)
    layer = nn.Linear(inputs, outputs).set_precision("int8")
    layer.weight.value = weights[:, :inputs]
    assert_array_equal(layer(x), x @ weights[:, :inputs].T)


def test_int8_does_not_saturate_on_equal_extreme_weights():
    layer = nn.Linear(64, 5).set_precision("int8")
    layer.weight.value = np.outer([1, -1, 2, 1e-3, 0], np.ones(64))
    assert_allclose(layer(np.ones((1, 64)))[0], [64, -64, 128, 0.064, 0], rtol=0.01)


@pytest.mark.parametrize("classes", [1, 3, 15, 16, 17, 200])
def test_softmax_loss(classes):
    rng = np.random.default_rng(0)
    logits = (rng.normal(size=(50, classes)) * 10 - 1000).astype(np.float32)
    targets = rng.integers(-1, classes, 50)
    used = targets >= 0
    shifted = logits - logits.max(axis=1, keepdims=True).astype(np.float64)
    probabilities = np.exp(shifted) / np.exp(shifted).sum(axis=1, keepdims=True)

    loss, errors = nn.softmax_loss(logits, targets, scale=0.5)
    assert loss == pytest.approx(-np.log(probabilities[used, targets[used]]).sum(), rel=1e-5)
    assert errors == (probabilities.argmax(axis=1) != targets)[used].sum()
    assert_allclose(
        logits, (probabilities - np.eye(classes)[targets]) * used[:, None] / 2, atol=1e-6
    )


def test_embedding_adds_the_gradients_of_repeated_ids():
    layer = nn.Embedding(4, 19, seed=0)
    y, backprop = layer.forward([[1, 3, 1]])
    assert_array_equal(y[0], layer.weight.value[[1, 3, 1]])
    backprop(np.ones_like(y))
    assert_array_equal(layer.weight.gradient, np.outer([0, 2, 0, 1], np.ones(19)))


def test_adam_with_clipping_and_weight_decay():
    rng, layer = np.random.default_rng(0), nn.Embedding(130, 131, seed=0)
    adam = Adam(layer, weight_decay=0.1, max_norm=2, betas=(0.9, 0.99))
    value, mean, variance = layer.weight.value.astype(np.float64), 0, 0
    for step, size in enumerate([1, 0.001, 1], 1):
        layer.weight.gradient[...] = gradient = rng.normal(size=value.shape) * size
        assert adam.step(0.01) == pytest.approx(np.linalg.norm(gradient), rel=1e-5)
        gradient *= min(1, 2 / np.linalg.norm(gradient))
        mean, variance = 0.9 * mean + 0.1 * gradient, 0.99 * variance + 0.01 * gradient**2
        update = mean / (1 - 0.9**step) / (np.sqrt(variance / (1 - 0.99**step)) + 1e-8)
        value = value * (1 - 0.01 * 0.1) - 0.01 * update
        assert_allclose(layer.weight.value, value, atol=1e-6)
        assert not layer.weight.gradient.any()


def test_adam_changes_nothing_on_a_nan_gradient():
    layer = nn.Linear(3, 3, seed=0)
    before = layer.weight.value.copy()
    layer.bias.gradient[1] = np.nan
    with pytest.raises(TrainingError, match="nan"):
        Adam(layer).step(0.1)
    assert_array_equal(layer.weight.value, before)
