"""The public layers in float32 on dense input as wide as the layer, over 50 steps."""

import numpy as np
import peers
import pytest
import torch
from glassrnn import nn
from glassrnn.nn.onnx_graph import Graph

STEPS = 50

pytestmark = [
    pytest.mark.parametrize("batch", [1, 7, 64]),
    pytest.mark.parametrize("hidden", [32, 100, 256, 650, 1024]),
    pytest.mark.parametrize("cell", ["LSTM", "GRU"]),
]


@pytest.fixture
def problem(cell, hidden, batch):
    peer = getattr(torch.nn, cell)(hidden, hidden)
    return (
        getattr(nn, cell).from_state_dict(peer.state_dict()),
        peer,
        torch.randn(STEPS, batch, hidden),
    )


def run(race, work, ours, others, passes, layer, batch):
    size = layer.weight_ih_l0.value.size + layer.weight_hh_l0.value.size

    def counted(runner):
        return lambda: (runner(), STEPS * batch)[1]

    race(
        counted(ours),
        {name: counted(runner) for name, runner in others.items()},
        title=f"nn.{type(layer).__name__} {layer.hidden_size}, batch {batch}, {work}",
        unit="rows",
        target=1,
        ceiling=lambda: peers.multiply_adds_a_second("float32") / size / passes,
        rounds=3,
        seconds=0.15,
    )


def test_forward(race, problem, tmp_path, batch):
    layer, peer, x = problem
    graph, rows = Graph(), x.numpy()
    graph.output("y", graph.recurrent(layer, graph.input("x", np.float32, rows.shape)), rows.shape)
    (tmp_path / "layer.onnx").write_bytes(graph.serialized({}))
    session = peers.onnx_session(tmp_path / "layer.onnx")
    others = {
        "ONNX Runtime": lambda: session.run(None, {"x": rows}),
        "PyTorch": torch.inference_mode()(lambda: peer(x)),
    }
    np.testing.assert_allclose(others["ONNX Runtime"]()[0], layer(rows)[0], atol=1e-4)
    run(race, "forward", lambda: layer(rows), others, 1, layer, batch)


def test_forward_and_backward(race, problem, batch):
    layer, peer, x = problem
    rows, dy = x.numpy(), torch.randn(x.shape)
    x = x.clone().requires_grad_()
    others = {"PyTorch": lambda: peer(x)[0].backward(dy)}
    run(race, "and backward", lambda: layer.forward(rows)[1](dy.numpy()), others, 3, layer, batch)
