"""The three ways to read a source sentence."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from glassrnn import nn
from glassrnn.arrays import Floats
from glassrnn.nn.module import Seed


class Encoded(NamedTuple):
    """What the decoder knows of the sentences; a gradient has the same form."""

    summary: Floats  # one fixed vector for each
    annotations: nn.Ragged | None = None  # with attention, a vector for each token


EncoderBackprop = Callable[[Encoded], nn.Ragged]


class RecurrentEncoder(nn.Module):
    """A GRU whose last state is the summary. If it annotates, a second one reads backwards."""

    def __init__(self, inputs: int, hidden: int, annotates: bool, seed: Seed) -> None:
        self.layer = nn.GRU(inputs, hidden, reset_before=True, bidirectional=annotates, seed=seed)
        self.width = self.layer.output_size

    def _encoded(self, outputs: nn.Ragged, states: Floats) -> Encoded:
        return Encoded(np.hstack(list(states)), outputs if self.layer.bidirectional else None)

    def __call__(self, x: nn.Ragged) -> Encoded:
        return self._encoded(*self.layer(x))

    def forward(self, x: nn.Ragged) -> tuple[Encoded, EncoderBackprop]:
        (outputs, states), undo_layer = self.layer.forward(x)

        def backprop(d: Encoded) -> nn.Ragged:
            dy = np.zeros_like(outputs.rows) if d.annotations is None else d.annotations
            dx: nn.Ragged = undo_layer(dy, np.stack(np.hsplit(d.summary, len(states))))
            return dx

        return self._encoded(outputs, states), backprop


class PyramidEncoder(nn.Module):
    """A grConv, whose root is the summary."""

    def __init__(self, inputs: int, hidden: int, seed: Seed) -> None:
        self.layer = nn.GrConv(inputs, hidden, seed=seed)
        self.width = hidden

    def __call__(self, x: nn.Ragged) -> Encoded:
        return Encoded(self.layer(x))

    def forward(self, x: nn.Ragged) -> tuple[Encoded, EncoderBackprop]:
        roots, undo_layer = self.layer.forward(x)
        return Encoded(roots), lambda d: undo_layer(d.summary)
