"""Writing layers as an ONNX graph. Needs the `onnx` extra."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from glassrnn import _core
from glassrnn.nn.dense import Linear
from glassrnn.nn.recurrent import Recurrent

OPSET, IR_VERSION = 17, 8
# Each cell's operator, where ONNX's gates stand in PyTorch's order, and its attributes.
_OPERATORS: dict[_core.Cell, tuple[str, list[int], dict[str, Any]]] = {
    _core.Cell.lstm: ("LSTM", [0, 3, 1, 2], {}),
    _core.Cell.gru: ("GRU", [1, 0, 2], {"linear_before_reset": 1}),
    _core.Cell.gru_reset_before: ("GRU", [1, 0, 2], {}),
    _core.Cell.tanh: ("RNN", [0], {}),
    _core.Cell.relu: ("RNN", [0], {"activations": ["Relu", "Relu"]}),
}


class Graph:
    def __init__(self) -> None:
        self._graph = onnx.helper.make_graph([], "glassrnn", [], [])

    def input(self, name: str, dtype: type, shape: Sequence[str | int]) -> str:
        kind = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(onnx.helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: str, shape: Sequence[str | int]) -> None:
        self._graph.node.append(onnx.helper.make_node("Identity", [value], [name]))
        kind = onnx.TensorProto.FLOAT
        self._graph.output.append(onnx.helper.make_tensor_value_info(name, kind, shape))

    def node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Add a node, with arrays as constants, and return the name of its first output."""
        name = f"{operator.lower()}_{len(self._graph.node)}"
        names = []
        for index, value in enumerate(inputs):
            names.append(value if isinstance(value, str) else f"{name}_input_{index}")
            if not isinstance(value, str):
                self._graph.initializer.append(onnx.numpy_helper.from_array(value, names[-1]))
        self._graph.node.append(onnx.helper.make_node(operator, names, [name], **attributes))
        return name

    def linear(self, layer: Linear, x: str) -> str:
        y = self.node("Add", self.node("MatMul", x, layer.weight.value.T), layer.bias.value)
        return self.node("Tanh", y) if layer.tanh else y

    def recurrent(self, layer: Recurrent, x: str, lengths: str = "") -> str:
        """From (steps, batch, input_size) to (steps, batch, output_size), from a zero state."""
        return self.recurrent_with_state(layer, x, [], lengths)[0]

    def recurrent_with_state(
        self, layer: Recurrent, x: str, state: Sequence[str], lengths: str = ""
    ) -> tuple[str, list[str]]:
        """Like `recurrent`, from `state`, which is h (and c); also returns the final state."""
        operator, order, attributes = _OPERATORS[layer.cell]
        finals: list[list[str]] = []
        for index, directions in enumerate(layer.weights):
            own = np.arange(layer.directions) + index * layer.directions
            input_weights, recurrent_weights, *biases = (
                np.stack(
                    [np.concatenate(np.array(np.split(p.value, len(order)))[order]) for p in both]
                )
                for both in zip(*directions, strict=True)
            )
            y = self.node(
                operator,
                x,
                input_weights,
                recurrent_weights,
                np.hstack(biases),
                lengths,
                *[self.node("Gather", part, own) for part in state],
                hidden_size=layer.hidden_size,
                direction="bidirectional" if layer.bidirectional else "forward",
                **attributes,
            )
            finals.append([f"{y}_state_{part}" for part in range(len(state))])
            self._graph.node[-1].output.extend(finals[-1])
            by_batch = self.node("Transpose", y, perm=[0, 2, 1, 3]) if layer.bidirectional else y
            shape = [0, 0, -1] if layer.bidirectional else [0, -1, layer.hidden_size]
            x = self.node("Reshape", by_batch, np.array(shape, np.int64))
        return x, [self.node("Concat", *parts, axis=0) for parts in zip(*finals, strict=True)]

    def serialized(self, metadata: Mapping[str, str]) -> bytes:
        opsets = [onnx.helper.make_opsetid("", OPSET)]
        model = onnx.helper.make_model(
            self._graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="glassrnn"
        )
        onnx.helper.set_model_props(model, dict(metadata))
        onnx.checker.check_model(model)
        content: bytes = model.SerializeToString()
        return content
