"""The Turing machine against its equations in float64, and their finite differences."""

import pickle

import numpy as np
import pytest
import reference
from glassrnn import InputError, nn
from numpy.testing import assert_allclose, assert_array_equal
from reference import sigmoid, softmax
from slopes import assert_slopes


def address(controls, memory, previous):
    key, (strength, gate), shift, (sharpness,) = np.split(controls, [-6, -4, -1])
    key = np.tanh(key)
    cosines = memory @ key / (np.linalg.norm(key) * np.linalg.norm(memory, axis=1) + 1e-8)
    by_content = softmax(np.logaddexp(0, strength) * cosines)
    gated = sigmoid(gate) * by_content + (1 - sigmoid(gate)) * previous
    shifted = sum(s * np.roll(gated, by) for by, s in zip((-1, 0, 1), softmax(shift), strict=True))
    sharpened = shifted ** (1 + np.logaddexp(0, sharpness))
    return sharpened / sharpened.sum()


def turing_machine(values, x):
    """One sequence in float64, by the published equations."""
    lstm = [
        values[f"controller.{kind}_{of}_l0"] for kind in ("weight", "bias") for of in ("ih", "hh")
    ]
    read, weights = np.tanh(values["first_read"]), [softmax(w) for w in values["first_weights"]]
    memory, outputs = np.full((len(weights[0]), len(read)), 1e-6), []
    h = c = np.zeros(lstm[1].shape[1])
    for step in x:
        h, c = reference.step("lstm", lstm, np.concatenate([step, read]), h, c)
        controls = np.clip(values["heads.weight"] @ h + values["heads.bias"], -20, 20)
        heads, erase, add = np.split(controls, [-2 * len(read), -len(read)])
        weights = [address(own, memory, weights[i]) for i, own in enumerate(np.split(heads, 2))]
        read = weights[0] @ memory
        memory = memory * (1 - np.outer(weights[1], sigmoid(erase)))
        memory = memory + np.outer(weights[1], np.tanh(add))
        outputs.append(np.concatenate([h, read]))
    return np.array(outputs)


@pytest.mark.parametrize(("rows", "width"), [(2, 2), (3, 17), (16, 4), (19, 5), (35, 20)])
def test_the_turing_machine_matches_its_equations_and_their_slopes(rows, width):
    rng, machine = np.random.default_rng(rows), nn.NTM(3, 7, rows, width)
    weights = {name: rng.normal(size=p.shape) * 0.7 for name, p in machine.parameters().items()}
    weights["heads.bias"][width] = 30  # past the clipping limit
    machine.load_state_dict(weights)
    x, dy = rng.normal(size=(6, 2, 3)), rng.normal(size=(6, 2, 7 + width))

    def expected(values):
        return np.stack([turing_machine(values, values["x"][:, s]) for s in range(2)], axis=1)

    (y, _), backprop = machine.forward(x)
    assert_allclose(y, expected(weights | {"x": x}), atol=1e-4)
    gradients = {"x": backprop(dy), **machine.gradients()}
    assert not gradients["heads.bias"][width]
    assert_slopes(lambda v: (expected(v) * dy).sum(), weights | {"x": x}, gradients, 1e-6, 5e-3)


def test_the_turing_machine_carries_its_state_and_pickles():
    machine, x = nn.NTM(3, seed=0), np.random.default_rng(0).normal(size=(8, 2, 3))
    whole, _ = machine(x)
    machine, state = pickle.loads(pickle.dumps((machine, machine(x[:5])[1])))
    assert_array_equal(machine(x[5:], state)[0], whole[5:])
    assert_array_equal(machine.forward(x[5:], state)[0][0], whole[5:])
    for weights in machine.trace(x).values():
        assert_allclose(weights.sum(axis=2), np.ones((8, 2)), atol=1e-5)
    with pytest.raises(InputError, match=r"not \(steps, batch, 3\)"):
        machine(x[0])
