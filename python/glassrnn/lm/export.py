"""A recurrent language model as ONNX."""

import json

import numpy as np

from glassrnn.errors import InputError
from glassrnn.lm.model import LanguageModel
from glassrnn.lm.networks import RecurrentNetwork
from glassrnn.nn.onnx_graph import Graph
from glassrnn.storage.atomic import PathLike, write_file


def export(model: LanguageModel, path: PathLike) -> None:
    """Inputs: `ids`, int64 (steps, batch), and the state `h` (and `c`), (layers, batch, hidden).

    Outputs: `logits`, (steps, batch, tokens), and `next_h` (and `next_c`).
    """
    network = getattr(model, "network", None)
    if not isinstance(network, RecurrentNetwork):
        raise InputError(
            "only rnn, gru and lstm language models export to ONNX;"
            " `glassrnn lm convert` writes an n-gram model as ARPA"
        )
    graph, layer, tokens = Graph(), network.recurrent, model.vocabulary.tokens
    ids = graph.input("ids", np.int64, ["steps", "batch"])
    state_shape: list[str | int] = [layer.num_layers, "batch", layer.hidden_size]
    state = [graph.input(name, np.float32, state_shape) for name in "hc"[: layer.state_parts]]
    if network.embedding:
        x = graph.node("Gather", network.embedding.weight.value, ids)
    else:
        x = graph.node("OneHot", ids, np.array(len(tokens)), np.array([0, 1], np.float32))
    features, next_state = graph.recurrent_with_state(layer, x, state)
    graph.output("logits", graph.linear(network.output, features), ["steps", "batch", len(tokens)])
    for name, value in zip(state, next_state, strict=True):
        graph.output(f"next_{name}", value, state_shape)
    described = {"unit": model.vocabulary.unit, "tokens": tokens, "card": model.card}
    write_file(path, graph.serialized({key: json.dumps(value) for key, value in described.items()}))
