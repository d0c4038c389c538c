"""Stacked, bidirectional recurrent layers, for any cell."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from glassrnn import _core
from glassrnn.arrays import Floats
from glassrnn.errors import InputError, check_count, check_range
from glassrnn.nn import dense
from glassrnn.nn.direction import Direction
from glassrnn.nn.layout import Layout
from glassrnn.nn.module import Module, Parameter, Seed
from glassrnn.threads import get_threads

MOST_UNITS = 8192
MOST_LAYERS = 32
DIRECTIONS = ("forward", "backward")


class _Record(NamedTuple):
    """What one layer keeps of a forward pass."""

    input: NDArray[Any]
    undo_dropout: dense.Backprop | None
    tape: Floats
    output: Floats


class Recurrent(Module):
    """The base of LSTM, GRU and RNN, with PyTorch's arguments, weight names and shapes.

    `x` is (steps, batch, input_size), (steps, input_size) or a Ragged, and the output matches it.
    Integers without the last axis stand for one-hot rows. A state array is
    (num_layers * directions, batch, hidden_size).
    """

    state_parts: ClassVar[int] = 1
    # The names of the slots that the cell records; None for those that only backprop needs.
    tape_names: ClassVar[tuple[str | None, ...]]
    cell: _core.Cell

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        *,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        seed: Seed = None,
    ) -> None:
        check_count("hidden_size", hidden_size, 1, MOST_UNITS)
        check_count("num_layers", num_layers, 1, MOST_LAYERS)
        check_range("dropout", dropout, 0, 0.99)
        self.input_size, self.hidden_size, self.num_layers = input_size, hidden_size, num_layers
        self.batch_first, self.dropout, self.bidirectional = batch_first, dropout, bidirectional
        self.directions = 2 if bidirectional else 1
        self.output_size = self.directions * hidden_size
        self._packed: dict[bool, tuple[Any, list[_core.RecurrentLayer]]] = {}
        rng = None if seed is None else np.random.default_rng(seed)
        self.weights = [
            [self._new_direction(layer, back, bias, rng) for back in range(self.directions)]
            for layer in range(num_layers)
        ]
        self._all = [weights for layer in self.weights for way in layer for weights in way]

    def _new_direction(self, layer: int, backward: int, bias: bool, seed: Seed) -> Direction:
        width, bound = sum(_core.stage_gates(self.cell)) * self.hidden_size, self.hidden_size**-0.5
        direction = Direction(
            Parameter((width, self.output_size if layer else self.input_size), bound, seed),
            Parameter((width, self.hidden_size), bound, seed),
            Parameter((width,), bound * bias, seed),
            Parameter((width,), bound * bias, seed),
        )
        for name in direction._fields[: 4 if bias else 2]:
            setattr(self, f"{name}_l{layer}{'_reverse' * backward}", getattr(direction, name))
        return direction

    @classmethod
    def from_state_dict(cls, state: Mapping[str, Any], **options: Any) -> Self:
        """Build the layer from PyTorch's `state_dict()`, or from arrays under the same names.

        `options` are those that a state dict does not record, such as `batch_first`.
        """
        if "weight_hr_l0" in state:
            raise InputError("LSTMs with proj_size are not supported")
        if not {"weight_ih_l0", "weight_hh_l0"} <= state.keys():
            raise InputError(
                f"expected the keys weight_ih_l0 and weight_hh_l0, found {list(state)[:3]};"
                " pass the state dict of the recurrent layer itself"
            )
        layer = cls(
            state["weight_ih_l0"].shape[1],
            state["weight_hh_l0"].shape[1],
            sum(f"weight_hh_l{index}" in state for index in range(len(state))),
            bias="bias_ih_l0" in state,
            bidirectional="weight_ih_l0_reverse" in state,
            **options,
        )
        layer.load_state_dict(state)
        return layer

    def packed(self, one_hot: bool) -> list[_core.RecurrentLayer]:
        """The layers as the kernels run them, packed again only when a weight has changed."""
        key = (self.precision, [weights.version for weights in self._all])
        cached = self._packed.get(one_hot)
        if cached is None or cached[0] != key:
            layers = [
                _core.RecurrentLayer(
                    self.cell,
                    [way.packed(self.cell, self.precision, one_hot and not index) for way in layer],
                )
                for index, layer in enumerate(self.weights)
            ]
            cached = self._packed[one_hot] = (key, layers)
        return cached[1]

    def _layer_state(self, state: list[Floats], index: int) -> tuple[Floats, Floats | None]:
        own = slice(index * self.directions, (index + 1) * self.directions)
        return state[0][own], state[1][own] if len(state) == 2 else None

    def _own_state(self, layout: Layout, state: Any) -> list[Floats]:
        depth = self.num_layers * self.directions
        return layout.own_state(state, self.state_parts, depth, self.hidden_size)

    def _run(
        self, layout: Layout, state: Any, records: list[_Record] | None, dropout: Seed = None
    ) -> tuple[Any, Any]:
        rows, carried, threads = layout.rows, self._own_state(layout, state), get_threads()
        for index, layer in enumerate(self.packed(one_hot=rows.ndim == 1)):
            tape = undo_dropout = None
            if index and dropout is not None:
                rows, undo_dropout = dense.dropout(rows, self.dropout, dropout)
            if records is not None:
                width = len(self.tape_names) * self.hidden_size
                tape = _core.empty((self.directions, len(rows), width))
            y = layer.forward(layout.batch, rows, *self._layer_state(carried, index), tape, threads)
            if records is not None and tape is not None:
                records.append(_Record(rows, undo_dropout, tape, y))
            rows = y
        return layout.shaped(rows), layout.shaped_state(carried)

    def __call__(self, x: Any, state: Any = None) -> tuple[Any, Any]:
        """Return the last layer's output at every step and the final state, without dropout."""
        return self._run(Layout(x, self.input_size, self.batch_first), state, None)

    def forward(
        self, x: Any, state: Any = None, *, seed: Seed = None
    ) -> tuple[tuple[Any, Any], "RecurrentBackprop"]:
        """Like calling the layer, but with dropout (drawn from `seed`) and with a backprop."""
        layout = Layout(x, self.input_size, self.batch_first)
        records: list[_Record] = []
        rng = np.random.default_rng(seed) if self.dropout else None
        return self._run(layout, state, records, rng), RecurrentBackprop(self, layout, records)

    def _backward(
        self, layout: Layout, records: list[_Record], dy: Any, d_state: Any
    ) -> tuple[Any, Any]:
        d_rows: Floats | None = layout.flat(dy, self.output_size)
        carried, cell, precision = self._own_state(layout, d_state), self.cell, self.precision
        layers = self.packed(one_hot=layout.rows.ndim == 1)
        for index, record in reversed(list(enumerate(records))):
            assert d_rows is not None
            directions = self.weights[index]
            d_projected, d_recurrent = layers[index].backward(
                layout.batch,
                [way.recurrence.packed(cell, precision, transposed=True) for way in directions],
                d_rows,
                *self._layer_state(carried, index),
                record.tape,
                get_threads(),
            )
            d_rows = None
            for d, way in enumerate(directions):
                way.recurrence.add_gradients(cell, precision, d_recurrent[d], record.tape[d])
                d_rows = way.backprop_input(precision, d_projected[d], record.input, d_rows)
            if record.undo_dropout and d_rows is not None:
                d_rows = record.undo_dropout(d_rows)
        return None if d_rows is None else layout.shaped(d_rows), layout.shaped_state(carried)

    def group_name(self, layer: int, direction: int) -> str:
        """`forward` or `backward`; in a stack, `layer0.forward` and so on."""
        return (f"layer{layer}." if self.num_layers > 1 else "") + DIRECTIONS[direction]

    def trace(self, x: Any, state: Any = None) -> dict[str, Floats]:
        """Every gate and state as {"forward.input_gate": (rows of x, hidden_size), ...}."""
        records: list[_Record] = []
        self._run(Layout(x, self.input_size, self.batch_first), state, records)
        groups = {}
        for index, record in enumerate(records):
            for d, output in enumerate(np.split(record.output, self.directions, axis=1)):
                slots = np.split(record.tape[d], len(self.tape_names), axis=1)
                named = {n: slot for n, slot in zip(self.tape_names, slots, strict=True) if n}
                for name, values in {"output": output, **named}.items():
                    groups[f"{self.group_name(index, d)}.{name}"] = values
        return groups

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_packed": {}}


class RecurrentBackprop:
    """Call it with the gradient of the output, and optionally that of the final state.

    It returns dx (None for ids), adds to the layer's gradients, and leaves the initial state's
    gradient in `d_state`.
    """

    def __init__(self, layer: Recurrent, layout: Layout, records: list[_Record]) -> None:
        self._layer, self._layout, self._records = layer, layout, records
        self.d_state: Any = None

    def __call__(self, dy: Any, d_state: Any = None) -> Any:
        dx, self.d_state = self._layer._backward(self._layout, self._records, dy, d_state)
        return dx
