"""The network as ONNX, with its vocabulary in the metadata."""

import json
from typing import Any

import numpy as np

from glassrnn.nn.onnx_graph import Graph
from glassrnn.storage.atomic import PathLike, write_file
from glassrnn.translit.model import Transliterator
from glassrnn.translit.vocabulary import COPY_ID, PLACEHOLDER_ID


def export(model: Transliterator, path: PathLike) -> None:
    """Write the network, without the word search, as an ONNX file.

    Inputs: `ids`, int64 (steps, batch), and `lengths`, int32 (batch,).
    Output: `logits`, float32 (steps, batch, labels).
    """
    parts = model.parts
    network, vocabulary = parts.network, parts.vocabulary
    graph = Graph()
    ids = graph.input("ids", np.int64, ["steps", "batch"])
    lengths = graph.input("lengths", np.int32, ["batch"])
    one_hot = graph.node("Gather", np.eye(len(vocabulary.alphabet), dtype=np.float32), ids)
    hidden = graph.linear(network.hidden, graph.recurrent(network.recurrent, one_hot, lengths))
    shortcut = graph.node("Gather", network.shortcut.weight.value, ids)
    logits = graph.node("Add", graph.linear(network.output, hidden), shortcut)
    graph.output("logits", logits, ["steps", "batch", len(vocabulary.labels)])
    described: dict[str, Any] = {
        "alphabet": list(vocabulary.alphabet),
        "labels": vocabulary.labels,
        "placeholder": PLACEHOLDER_ID,
        "copy": COPY_ID,
        "card": parts.card,
    }
    write_file(path, graph.serialized({key: json.dumps(value) for key, value in described.items()}))
