"""Layers and functions that treat each row alone."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glassrnn import _core
from glassrnn.arrays import Floats, as_floats, as_ids
from glassrnn.nn.module import PRECISIONS, Module, Parameter, Seed
from glassrnn.threads import get_threads

Backprop = Callable[[Floats], Floats]
LEFT_OUT = -1  # a target that softmax_loss skips


def as_rows(values: NDArray[Any]) -> NDArray[Any]:
    """Flatten all axes but the last."""
    return values if values.ndim == 2 else values.reshape(-1, values.shape[-1])


def add_product_gradients(
    weight: Floats, bias: Floats | None, dy: Floats, x: Floats, precision: str
) -> None:
    """Add to the gradients of the weight and the bias in `y = x @ weight.T + bias`."""
    _core.add_outer(weight, bias, dy, x, PRECISIONS[precision], get_threads())


class Linear(Module):
    """`x @ weight.T + bias` over the last axis, optionally followed by tanh."""

    def __init__(self, inputs: int, outputs: int, *, tanh: bool = False, seed: Seed = None) -> None:
        self.weight = Parameter((outputs, inputs), max(inputs, 1) ** -0.5, seed)
        self.bias = Parameter((outputs,))
        self.tanh = tanh

    def __call__(self, x: ArrayLike) -> Floats:
        inputs, threads = as_floats(x, "x"), get_threads()
        matrix = self.weight.packed(self.precision)
        y = matrix.multiply(as_rows(inputs), self.bias.value, None, threads)
        if self.tanh:
            _core.apply_tanh(y, PRECISIONS[self.precision], threads)
        return y.reshape(*inputs.shape[:-1], y.shape[1])

    def forward(self, x: ArrayLike) -> tuple[Floats, Backprop]:
        inputs = as_floats(x, "x")
        y = self(inputs)

        def backprop(dy: Floats) -> Floats:
            dy, threads = as_rows(as_floats(dy, "dy")), get_threads()
            if self.tanh:
                dy = _core.tanh_backward(as_rows(y), dy, threads)
            add_product_gradients(
                self.weight.gradient, self.bias.gradient, dy, as_rows(inputs), self.precision
            )
            matrix = self.weight.packed(self.precision, transposed=True)
            return matrix.multiply(dy, None, None, threads).reshape(inputs.shape)

        return y, backprop


class Embedding(Module):
    """A row of `weight` for each id."""

    def __init__(self, count: int, width: int, *, bound: float = 0.1, seed: Seed = None) -> None:
        self.weight = Parameter((count, width), bound, seed)

    def __call__(self, ids: ArrayLike, add_to: Floats | None = None) -> Floats:
        """Look the rows up, or add them in place to `add_to`."""
        indices = as_ids(ids, "ids")
        if add_to is None:
            add_to = np.zeros((*indices.shape, self.weight.shape[1]), np.float32)
        _core.add_rows(as_rows(add_to), None, self.weight.value, indices, get_threads())
        return add_to

    def forward(
        self, ids: ArrayLike, add_to: Floats | None = None
    ) -> tuple[Floats, Callable[[Floats], None]]:
        indices = as_ids(ids, "ids")

        def backprop(dy: Floats) -> None:
            rows = as_rows(as_floats(dy, "dy"))
            _core.add_rows(self.weight.gradient, indices, rows, None, get_threads())

        return self(indices, add_to), backprop


def dropout(x: Floats, rate: float, seed: Seed) -> tuple[Floats, Backprop]:
    """Zero a share of the values, and scale the rest up to keep the mean."""
    if rate == 0:
        return x, lambda dy: dy
    mask = int(np.random.default_rng(seed).integers(1 << 32))

    def apply(values: Floats) -> Floats:
        return _core.dropout(as_floats(values, "x"), rate, mask, get_threads())

    return apply(x), apply


def softmax_loss(
    logits: Floats, targets: ArrayLike, scale: float = 1.0, *, smoothing: float = 0.0
) -> tuple[float, int]:
    """Return the summed cross-entropy in nats and the number of wrong rows.

    `logits`, (rows, classes), is overwritten with `scale` times the loss's gradient. Rows whose
    target is -1 are left out. For the gradient alone, the share `smoothing` of each target is
    spread over all classes.
    """
    return _core.softmax_loss(logits, as_ids(targets, "targets"), scale, smoothing, get_threads())
