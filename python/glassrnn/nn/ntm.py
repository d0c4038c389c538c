"""The Neural Turing Machine. Its memory's arithmetic is in cpp/cells/memory.h."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from glassrnn import _core
from glassrnn.arrays import Floats, as_floats
from glassrnn.errors import InputError, check_range
from glassrnn.nn.cells import LSTM
from glassrnn.nn.dense import Backprop, Linear
from glassrnn.nn.module import Module, Parameter, Seed
from glassrnn.threads import get_threads

EMPTY_MEMORY = 1e-6  # trains far better than random or learned contents (Collier and Beel 2018)


class NTMState(NamedTuple):
    controller: Any  # the LSTM's (h, c), or None
    read: Floats  # (batch, memory_width)
    weights: Floats  # (batch, 2, memory_rows): the read head's, then the write head's
    memory: Floats  # (batch, memory_width, memory_rows)


_StepBackprop = Callable[[Floats, NTMState], tuple[Floats, NTMState]]


class NTM(Module):
    """An LSTM controller with one read head and one write head (Graves et al. 2014).

    `x` is (steps, batch, input_size). The output, (steps, batch, output_size), joins the
    controller's output and what was read; put a Linear on top. Both heads address, and the read
    head reads, the memory as it was before the step's write.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int = 100,
        memory_rows: int = 128,
        memory_width: int = 20,
        *,
        seed: Seed = None,
    ) -> None:
        check_range("memory_rows", memory_rows, 2, 65_536)
        check_range("memory_width", memory_width, 1, 1024)
        rng = np.random.default_rng(seed)
        self.input_size, self.hidden_size = input_size, hidden_size
        self.memory_rows, self.memory_width = memory_rows, memory_width
        self.output_size = hidden_size + memory_width
        self.controller = LSTM(input_size + memory_width, hidden_size, seed=rng)
        self.heads = Linear(hidden_size, self._memory().controls, seed=rng)
        self.first_read = Parameter((memory_width,), 0.1, rng)
        # The rows start out alike, so only the heads' first weights can tell them apart. Heads
        # that start on one row learn to use the memory far sooner than blurred ones.
        self.first_weights = Parameter((2, memory_rows), 1.0, rng)
        self.first_weights.edit()[:, 0] = np.log(memory_rows) + 3

    def _memory(self) -> _core.Memory:
        return _core.Memory(self.memory_rows, self.memory_width)

    def _start(self, batch: int) -> tuple[NTMState, Callable[[NTMState], None]]:
        read, weights = np.tanh(self.first_read.value), np.exp(self.first_weights.value)
        weights /= weights.sum(axis=1, keepdims=True)
        memory = np.full((batch, self.memory_width, self.memory_rows), EMPTY_MEMORY, np.float32)

        def backprop(d: NTMState) -> None:
            self.first_read.gradient[...] += d.read.sum(axis=0) * (1 - read**2)
            weighted = d.weights.sum(axis=0) * weights
            self.first_weights.gradient[...] += weighted - weights * weighted.sum(1, keepdims=True)

        state = NTMState(None, np.tile(read, (batch, 1)), np.tile(weights, (batch, 1, 1)), memory)
        return state, backprop

    def _step(self, x: Floats, state: NTMState, y: Floats) -> tuple[NTMState, _StepBackprop]:
        """Fill `y`. The backprop maps dy and the new state's gradient to dx and the old one's."""
        kernel, batch, hidden, threads = self._memory(), len(x), self.hidden_size, get_threads()
        joined = np.concatenate([x, state.read], axis=1)[None]
        (h, controller), undo_controller = self.controller.forward(joined, state.controller)
        controls, undo_heads = self.heads.forward(h[0])
        y[:, :hidden] = h[0]
        weights, memory = _core.empty(state.weights.shape), _core.empty(state.memory.shape)
        tape = _core.empty((batch, kernel.tape_size))
        used = (controls, _flat(state.memory), _flat(state.weights), _flat(weights), tape)
        kernel.forward(*used, _flat(memory), y[:, hidden:], threads)

        def backprop(dy: Floats, d: NTMState) -> tuple[Floats, NTMState]:
            d_read, d_controls = dy[:, hidden:] + d.read, np.empty_like(controls)
            kernel.backward(*used, d_read, _flat(d.memory), _flat(d.weights), d_controls, threads)
            dh = dy[:, :hidden] + undo_heads(d_controls)
            dx, d_read = np.split(undo_controller(dh[None], d.controller)[0], [x.shape[1]], axis=1)
            return dx, NTMState(undo_controller.d_state, d_read, d.weights, d.memory)

        return NTMState(controller, y[:, hidden:], weights, memory), backprop

    def _prepare(self, x: ArrayLike) -> tuple[Floats, Floats]:
        inputs = as_floats(x, "x")
        if inputs.ndim != 3 or inputs.shape[2] != self.input_size:
            raise InputError(f"x has shape {inputs.shape}, not (steps, batch, {self.input_size})")
        return inputs, _core.empty((*inputs.shape[:2], self.output_size))

    def __call__(self, x: ArrayLike, state: NTMState | None = None) -> tuple[Floats, NTMState]:
        inputs, y = self._prepare(x)
        state = state or self._start(inputs.shape[1])[0]
        for x_t, y_t in zip(inputs, y, strict=True):
            state, _ = self._step(x_t, state, y_t)
        return y, state._replace(read=state.read.copy())

    def forward(
        self, x: ArrayLike, state: NTMState | None = None
    ) -> tuple[tuple[Floats, NTMState], Backprop]:
        """Like calling the layer, with a backprop. No gradient flows into a given state."""
        inputs, y = self._prepare(x)
        first, undo_start = (state, None) if state else self._start(inputs.shape[1])
        last, undo_steps = first, []
        for x_t, y_t in zip(inputs, y, strict=True):
            last, undo_step = self._step(x_t, last, y_t)
            undo_steps.append(undo_step)

        def backprop(dy: Floats) -> Floats:
            dy, dx = as_floats(dy, "dy"), np.empty_like(inputs)
            if dy.shape != y.shape:
                raise InputError(f"dy has shape {dy.shape}, not {y.shape}")
            d_state = NTMState(None, *map(np.zeros_like, first[1:]))
            for t in reversed(range(len(inputs))):
                dx[t], d_state = undo_steps[t](dy[t], d_state)
            if undo_start:
                undo_start(d_state)
            return dx

        return (y, last._replace(read=last.read.copy())), backprop

    def trace(self, x: ArrayLike) -> dict[str, Floats]:
        """Where the heads look: "read_head" and "write_head", each (steps, batch, memory_rows)."""
        inputs, y = self._prepare(x)
        state = self._start(inputs.shape[1])[0]
        weights = np.empty((len(inputs), *state.weights.shape), np.float32)
        for t in range(len(inputs)):
            state, _ = self._step(inputs[t], state, y[t])
            weights[t] = state.weights
        return {"read_head": weights[:, :, 0], "write_head": weights[:, :, 1]}


def _flat(values: Floats) -> Floats:
    return values.reshape(len(values), values.shape[1] * values.shape[2])
