"""The gated recursive convolutional network. Its arithmetic is in cpp/cells/merge.h."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from glassrnn import _core
from glassrnn.arrays import Floats, as_floats, offsets_of
from glassrnn.errors import InputError, check_count, check_range
from glassrnn.nn.dense import Backprop, Linear, add_product_gradients
from glassrnn.nn.layout import Layout
from glassrnn.nn.module import Module, Parameter, Seed
from glassrnn.nn.recurrent import MOST_UNITS
from glassrnn.threads import get_threads

GATES = 3
MOST_STEPS = 2048  # the cost grows with the square


class _Pass(NamedTuple):
    pyramid: _core.Pyramid
    roots: Floats
    tape: tuple[Floats, Floats] | None  # each node's children, and their product
    undo_leaves: Backprop


def _lean(weight: Floats) -> None:
    """Have each unit lean left or right by its own amount, and so watch its own place in the text.

    With random weights alone, nearly all paths to the root start at the middle of the sequence.
    """
    hidden = len(weight) - GATES
    units, left = np.arange(hidden), np.linspace(-1, 2, hidden)  # even gates dilute it to 0..1
    weight[units, units] += left
    weight[units, units + hidden] += 1 - left


class GrConv(Module):
    """The grConv of Cho et al. 2014: it merges neighbours, level by level, into one vector.

    `x` is (steps, batch, input_size), (steps, input_size) or a Ragged. The output is the root of
    each sequence's pyramid: (batch, hidden_size), or (hidden_size,). An empty sequence gives zeros.

    `weight` acts on two children side by side. Its first `hidden_size` rows give their merged
    value, through ReLU, and its last three the gates: merge, copy the left, copy the right.
    """

    def __init__(
        self, input_size: int, hidden_size: int, *, batch_first: bool = False, seed: Seed = None
    ) -> None:
        check_count("hidden_size", hidden_size, 1, MOST_UNITS)
        self.input_size, self.hidden_size, self.batch_first = input_size, hidden_size, batch_first
        rng = None if seed is None else np.random.default_rng(seed)
        self.leaves = Linear(input_size, hidden_size, seed=rng)
        self.weight = Parameter(
            (hidden_size + GATES, 2 * hidden_size), 0.3 * hidden_size**-0.5, rng, _lean
        )
        self.bias = Parameter((hidden_size + GATES,))

    def _run(self, layout: Layout, recording: bool) -> _Pass:
        if layout.rows.ndim == 1:
            raise InputError("GrConv takes rows of features, not ids")
        check_range("a sequence's length", layout.longest, 0, MOST_STEPS)
        hidden = self.hidden_size
        pyramid, tape = _core.Pyramid(layout.batch, hidden), None
        if recording:
            nodes = pyramid.nodes
            tape = _core.empty((nodes, 2 * hidden)), _core.empty((nodes, hidden + GATES))
        leaves, undo_leaves = self.leaves.forward(layout.rows)
        roots = np.zeros((layout.count, hidden), np.float32)
        matrix = self.weight.packed(self.precision)
        pyramid.forward(matrix, self.bias.value, leaves, roots, tape, get_threads())
        return _Pass(pyramid, roots[0] if layout.unbatched else roots, tape, undo_leaves)

    def __call__(self, x: Any) -> Floats:
        return self._run(Layout(x, self.input_size, self.batch_first), recording=False).roots

    def forward(self, x: Any) -> tuple[Floats, Callable[[Floats], Any]]:
        """The roots, and a backprop that returns dx and adds to the layer's gradients."""
        layout = Layout(x, self.input_size, self.batch_first)
        pyramid, roots, tape, undo_leaves = self._run(layout, recording=True)

        def backprop(dy: Floats) -> Any:
            assert tape is not None
            if (d_roots := as_floats(dy, "dy")).shape != roots.shape:
                raise InputError(f"dy has shape {d_roots.shape}, not {roots.shape}")
            d_products = _core.empty(tape[1].shape)
            d_leaves = _core.empty((len(layout.rows), self.hidden_size))
            matrix = self.weight.packed(self.precision, transposed=True)
            d_roots = np.array(d_roots, ndmin=2)
            pyramid.backward(matrix, tape, d_roots, d_products, d_leaves, get_threads())
            add_product_gradients(
                self.weight.gradient, self.bias.gradient, d_products, tape[0], self.precision
            )
            return layout.shaped(undo_leaves(d_leaves))

        return roots, backprop

    def gates(self, x: Any) -> list[Floats]:
        """For one sequence, a (nodes, 3) array for each level above the leaves, from the bottom."""
        layout = Layout(x, self.input_size, self.batch_first)
        if not layout.unbatched:
            raise InputError(f"gates takes one sequence, of shape (steps, {self.input_size})")
        tape = self._run(layout, recording=True).tape
        assert tape is not None
        ends = offsets_of(np.arange(layout.longest - 1, 0, -1))[1:]
        return np.split(tape[1][:, self.hidden_size :].copy(), ends)[:-1]
