"""The neural language models: an encoder of the tokens so far, and a softmax layer on top."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from glassrnn import nn
from glassrnn.arrays import Floats, Ids
from glassrnn.errors import InputError, check_count, check_range
from glassrnn.nn.cells import CELLS
from glassrnn.nn.module import Seed
from glassrnn.nn.recurrent import MOST_LAYERS, MOST_UNITS
from glassrnn.vocabulary import END

Backprop = Callable[[Floats], None]
LONGEST_WINDOW = 64


@dataclass(frozen=True)
class Architecture:
    type: str  # nplm, rnn, gru or lstm
    hidden: int
    embedding: int  # its width; 0 feeds a recurrent layer one-hot rows
    tied: bool  # the output matrix is the embedding table
    dropout: float
    layers: int = 1  # of a recurrent network
    order: int = 0  # a window holds order - 1 tokens

    def __post_init__(self) -> None:
        is_window = self.type == "nplm"
        if not is_window and self.type not in CELLS:
            raise InputError(f"there is no network of the type {self.type!r}")
        check_count("hidden", self.hidden, 1, MOST_UNITS)
        check_count("embedding", self.embedding, int(is_window), MOST_UNITS)
        check_count("layers", self.layers, 1, 1 if is_window else MOST_LAYERS)
        check_range("dropout", self.dropout, 0, 0.99)
        if is_window:
            check_count("order", self.order, 2, LONGEST_WINDOW)
        if self.tied and self.embedding != self.hidden:
            raise InputError("a tied embedding must be as wide as the hidden layer")


class Network(nn.Module):
    """Maps ids, (steps, batch), to features, (steps, batch, hidden); `output` makes them logits.

    A state is never changed in place, and None is the state before any text.
    """

    def __init__(self, tokens: int, architecture: Architecture, seed: Seed) -> None:
        self.architecture = architecture
        width = architecture.embedding
        self.embedding = nn.Embedding(tokens, width, seed=seed) if width else None
        self.output = nn.Linear(architecture.hidden, tokens, seed=seed)
        if architecture.tied and self.embedding:
            self.output.weight = self.embedding.weight

    def __call__(self, ids: Ids, state: Any) -> tuple[Floats, Any]:
        raise NotImplementedError

    def read_lines(self, lines: nn.Ragged) -> Floats:
        """The features of lines that each start with END, none knowing of the others."""
        raise NotImplementedError

    def forward(self, ids: Ids, state: Any, seed: Seed) -> tuple[Floats, Any, Backprop]:
        """Like calling it, but with dropout and a backprop, which stops at the state."""
        raise NotImplementedError

    def _embed(self, ids: Ids, seed: Seed) -> tuple[Any, Backprop]:
        if self.embedding is None:
            return ids, lambda _: None
        rows, undo_look_up = self.embedding.forward(ids)
        rows, undo_dropout = nn.dropout(rows, self.architecture.dropout, seed)
        return rows, lambda d_rows: undo_look_up(undo_dropout(d_rows))


class RecurrentNetwork(Network):
    def __init__(self, tokens: int, architecture: Architecture, seed: Seed = None) -> None:
        super().__init__(tokens, architecture, seed)
        self.recurrent = CELLS[architecture.type](
            architecture.embedding or tokens,
            architecture.hidden,
            architecture.layers,
            dropout=architecture.dropout,
            seed=seed,
        )

    def float32_copy(self) -> Self:
        """For analyses, which want exact values and must leave the model as it is."""
        return copy.deepcopy(self).set_precision("float32")

    def inputs(self, ids: Ids) -> Any:
        """What the recurrent layers read."""
        return self.embedding(ids) if self.embedding else ids

    def __call__(self, ids: Ids, state: Any) -> tuple[Floats, Any]:
        return self.recurrent(self.inputs(ids), state)

    def read_lines(self, lines: nn.Ragged) -> Floats:
        features: Floats = self.recurrent(nn.Ragged(self.inputs(lines.rows), lines.lengths))[0].rows
        return features

    def forward(self, ids: Ids, state: Any, seed: Seed) -> tuple[Floats, Any, Backprop]:
        x, undo_embedding = self._embed(ids, seed)
        (features, state), undo_recurrence = self.recurrent.forward(x, state, seed=seed)
        features, undo_dropout = nn.dropout(features, self.architecture.dropout, seed)
        return features, state, lambda d: undo_embedding(undo_recurrence(undo_dropout(d)))


class WindowNetwork(Network):
    """Bengio et al. 2003, without the direct term. Its state is the last window but one token."""

    def __init__(self, tokens: int, architecture: Architecture, seed: Seed = None) -> None:
        super().__init__(tokens, architecture, seed)
        joined = (architecture.order - 1) * architecture.embedding
        self.hidden = nn.Linear(joined, architecture.hidden, tanh=True, seed=seed)

    def _windows(self, ids: Ids, state: Ids | None) -> tuple[Ids, Ids]:
        width = self.architecture.order - 1
        earlier = np.full((width - 1, ids.shape[1]), END, np.int32) if state is None else state
        joined = np.concatenate([earlier, ids])
        newest_first = sliding_window_view(joined, width, axis=0)[..., ::-1]
        # A window never reaches into the line before: END pads it.
        in_line = np.logical_and.accumulate(newest_first != END, axis=-1)
        return np.where(in_line, newest_first, END), joined[len(ids) :]

    def __call__(self, ids: Ids, state: Any) -> tuple[Floats, Any]:
        assert self.embedding
        windows, state = self._windows(ids, state)
        return self.hidden(self.embedding(windows).reshape(*ids.shape, -1)), state

    def read_lines(self, lines: nn.Ragged) -> Floats:
        return self(lines.rows[:, None], None)[0][:, 0]

    def forward(self, ids: Ids, state: Any, seed: Seed) -> tuple[Floats, Any, Backprop]:
        windows, state = self._windows(ids, state)
        x, undo_embedding = self._embed(windows, seed)
        features, undo_hidden = self.hidden.forward(x.reshape(*ids.shape, -1))
        features, undo_dropout = nn.dropout(features, self.architecture.dropout, seed)

        def backprop(d_features: Floats) -> None:
            undo_embedding(undo_hidden(undo_dropout(d_features)).reshape(x.shape))

        return features, state, backprop


def new_network(tokens: int, architecture: Architecture, seed: Seed = None) -> Network:
    kind = WindowNetwork if architecture.type == "nplm" else RecurrentNetwork
    return kind(tokens, architecture, seed)
