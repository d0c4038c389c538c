"""The weights of one direction of one recurrent layer: packing them and adding their gradients."""

from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glassrnn import _core
from glassrnn.arrays import Floats
from glassrnn.nn.dense import add_product_gradients
from glassrnn.nn.module import Parameter
from glassrnn.threads import get_threads


class Recurrence(NamedTuple):
    """The weights that lead from one state to the next."""

    weight_hh: Parameter
    bias_hh: Parameter

    def _stages(self, cell: _core.Cell) -> list[tuple[int, int]]:
        """The rows of weight_hh that each of a step's products uses."""
        hidden = self.weight_hh.shape[1]
        return list(pairwise([0, *accumulate(n * hidden for n in _core.stage_gates(cell))]))

    def packed(self, cell: _core.Cell, precision: str, transposed: bool) -> list[_core.Matrix]:
        return [self.weight_hh.packed(precision, transposed, rows) for rows in self._stages(cell)]

    def add_gradients(
        self, cell: _core.Cell, precision: str, d_recurrent: Floats, tape: Floats
    ) -> None:
        hidden = self.weight_hh.shape[1]
        for stage, (begin, end) in enumerate(self._stages(cell)):
            add_product_gradients(
                self.weight_hh.gradient[begin:end],
                self.bias_hh.gradient[begin:end],
                d_recurrent[:, begin:end],
                tape[:, stage * hidden : (stage + 1) * hidden],
                precision,
            )


class Direction(NamedTuple):
    weight_ih: Parameter
    weight_hh: Parameter
    bias_ih: Parameter
    bias_hh: Parameter

    @property
    def recurrence(self) -> Recurrence:
        return Recurrence(self.weight_hh, self.bias_hh)

    def packed(self, cell: _core.Cell, precision: str, one_hot: bool) -> _core.Direction:
        if one_hot:
            matrix, bias = None, np.add(self.weight_ih.value.T, self.bias_ih.value, order="C")
        else:
            matrix, bias = self.weight_ih.packed(precision), self.bias_ih.value
        recurrent = self.recurrence.packed(cell, precision, transposed=False)
        return _core.Direction(matrix, bias, recurrent, self.bias_hh.value)

    def backprop_input(
        self, precision: str, d_projected: Floats, x: NDArray[Any], dx: Floats | None
    ) -> Floats | None:
        """Return `dx` plus this direction's share of it; ids have no gradient."""
        weight, bias = self.weight_ih.gradient, self.bias_ih.gradient
        if x.ndim == 1:
            by_id = np.zeros(weight.shape[::-1], np.float32)
            _core.add_rows(by_id, x, d_projected, None, get_threads())
            weight += by_id.T
            bias += by_id.sum(axis=0)
            return None
        add_product_gradients(weight, bias, d_projected, x, precision)
        matrix = self.weight_ih.packed(precision, transposed=True)
        return matrix.multiply(d_projected, None, dx, get_threads())
