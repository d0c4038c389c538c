"""The tagger: a bidirectional stack, a tanh layer, and an output that also sees the input."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from glassrnn import _core, nn
from glassrnn.arrays import Floats, Ids
from glassrnn.errors import check_choice, check_count
from glassrnn.nn.cells import CELLS
from glassrnn.nn.module import Seed
from glassrnn.nn.recurrent import MOST_LAYERS, MOST_UNITS


class Shape(NamedTuple):
    """By default, the reference network."""

    cell: str = "lstm"
    hidden: int = 228
    layers: int = 1

    def check(self) -> None:
        check_choice("cell", self.cell, CELLS)
        check_count("hidden", self.hidden, 1, MOST_UNITS)
        check_count("layers", self.layers, 1, MOST_LAYERS)


class Network(nn.Module):
    """Takes a Ragged of input ids, and gives a row of logits for each."""

    def __init__(self, inputs: int, labels: int, shape: Shape, seed: Seed = None) -> None:
        shape.check()
        self.shape = shape
        cell = CELLS[shape.cell]
        self.recurrent = cell(inputs, shape.hidden, shape.layers, bidirectional=True, seed=seed)
        self.hidden = nn.Linear(2 * shape.hidden, shape.hidden, tanh=True, seed=seed)
        self.output = nn.Linear(shape.hidden, labels, seed=seed)
        # The output layer's weights from the one-hot input, as a look-up.
        self.shortcut = nn.Embedding(inputs, labels, bound=0, seed=seed)

    def logits_from_hidden(self, hidden: Floats, ids: Ids) -> Floats:
        return self.shortcut(ids, add_to=self.output(hidden))

    def __call__(self, ids: nn.Ragged) -> Floats:
        return self.logits_from_hidden(self.hidden(self.recurrent(ids)[0].rows), ids.rows)

    def forward(
        self, ids: nn.Ragged, penalty: Callable[[Floats], Floats] | None = None
    ) -> tuple[Floats, Callable[[Floats], None]]:
        """`penalty` maps the hidden layer's values to an extra gradient for them."""
        (features, _), recurrent_backprop = self.recurrent.forward(ids)
        hidden, hidden_backprop = self.hidden.forward(features.rows)
        logits, output_backprop = self.output.forward(hidden)
        logits, shortcut_backprop = self.shortcut.forward(ids.rows, add_to=logits)

        def backprop(d_logits: Floats) -> None:
            shortcut_backprop(d_logits)
            d_hidden = output_backprop(d_logits)
            if penalty:
                d_hidden += penalty(hidden)
            recurrent_backprop(hidden_backprop(d_hidden))

        return logits, backprop

    def trace(self, ids: nn.Ragged) -> dict[str, Floats]:
        groups = self.recurrent.trace(ids)
        top = [self.recurrent.group_name(self.shape.layers - 1, way) for way in range(2)]
        features = _core.empty((len(ids.rows), self.recurrent.output_size))
        hidden = self.hidden(
            np.concatenate([groups[f"{name}.output"] for name in top], 1, features)
        )
        return {**groups, "hidden": hidden, "logits": self.logits_from_hidden(hidden, ids.rows)}

    def packed(self) -> _core.Tagger:
        """For the text path, at the current precision."""
        return _core.Tagger(
            self.recurrent.packed(one_hot=True),
            self.hidden.weight.packed(self.precision),
            self.hidden.bias.value,
            self.output.weight.packed(self.precision),
            self.shortcut.weight.value + self.output.bias.value,
        )

    def start_from(self, other: "Network") -> None:
        """Copy a network of the same shape, which may have fewer inputs and labels."""
        for name, values in other.state_dict().items():
            self.parameters()[name].edit()[tuple(map(slice, values.shape))] = values
