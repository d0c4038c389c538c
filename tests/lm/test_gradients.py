"""The networks' training steps against finite differences."""

import numpy as np
import pytest
from glassrnn.lm.networks import Architecture, new_network
from glassrnn.lm.task import Chunk, NextTokenTask, cut_into_chunks
from glassrnn.training import Optimization
from numpy.testing import assert_array_equal
from slopes import assert_slopes


@pytest.mark.parametrize("samples", [0, 8])
@pytest.mark.parametrize(
    "architecture",
    [
        Architecture("nplm", 6, 6, True, 0.3, order=4),
        Architecture("nplm", 6, 3, False, 0.0, order=2),
        Architecture("rnn", 6, 4, False, 0.3),
        Architecture("gru", 6, 0, False, 0.3, layers=2),
        Architecture("lstm", 6, 6, True, 0.3, layers=2),
    ],
    ids=lambda shape: shape.type,
)
def test_a_training_step_has_its_losses_gradient(architecture, samples):
    rng, network = np.random.default_rng(0), new_network(30, architecture)
    values = {name: rng.normal(size=p.shape) / 2 for name, p in network.parameters().items()}
    ids = rng.integers(30, size=12).astype(np.int32)
    task = NextTokenTask(network, ids, ids, Optimization(1), 2, 6, samples)
    [chunk] = cut_into_chunks(ids, 2, 5)[:1]
    chunk = Chunk(chunk.inputs, np.where(chunk.targets == ids[2], -1, chunk.targets), True)

    def loss(values):
        network.load_state_dict(values)
        return task.learn(chunk, np.random.default_rng(1)).mean_loss  # the same dropout each time

    loss(values)
    gradients = {name: gradient.copy() for name, gradient in network.gradients().items()}
    assert_slopes(loss, values, gradients, step=5e-3, tolerance=0.02)  # the loss is float32


def test_chunks_cover_each_token_once():
    chunks = cut_into_chunks(np.arange(104, dtype=np.int32), 4, 5)
    inputs, targets = (np.concatenate([chunk[part] for chunk in chunks]).T for part in (0, 1))
    assert_array_equal(targets[targets >= 0], np.arange(1, 104))
    assert_array_equal(inputs[targets >= 0], np.arange(103))
