"""The one decoder: Cho's GRU under a maxout layer. Training and search take the same steps."""

from collections.abc import Callable

import numpy as np

from glassrnn import _core, nn
from glassrnn.arrays import Floats, Ids
from glassrnn.mt.context import AttendedContext, Attention, Context, FixedContext
from glassrnn.mt.encoders import Encoded
from glassrnn.nn.dense import add_product_gradients, as_rows
from glassrnn.nn.direction import Recurrence
from glassrnn.nn.module import Seed
from glassrnn.threads import get_threads

CELL = _core.Cell.gru_reset_before


class Decoder(nn.Module):
    """Turns the previous token's embedding and the source into features of the next token.

    A step's `mix` is what those two add to the GRU's gates and, after them, to the maxout layer.
    """

    def __init__(self, width: int, hidden: int, source: int, attends: bool, seed: Seed) -> None:
        self._hidden, self._gates = hidden, 3 * hidden
        self.start = nn.Linear(source, hidden, tanh=True, seed=seed)
        self.previous = nn.Linear(width, self._gates + 2 * width, seed=seed)
        self.context = nn.Linear(source, self._gates + 2 * width, seed=seed)
        self.attention = Attention(source, hidden, seed) if attends else None
        self.weight_hh = nn.Parameter((self._gates, hidden), hidden**-0.5, seed)
        self.bias_hh = nn.Parameter((self._gates,))
        self.readout = nn.Parameter((2 * width, hidden), hidden**-0.5, seed)
        self._recurrence = Recurrence(self.weight_hh, self.bias_hh)

    def look_at(self, encoded: Encoded, recording: bool = False) -> Context:
        if self.attention is None or encoded.annotations is None:
            return FixedContext(self.context, encoded)
        return AttendedContext(self.context, self.attention, encoded.annotations, recording)

    def _cell(self) -> _core.RecurrentLayer:
        matrices = self._recurrence.packed(CELL, self.precision, transposed=False)
        bias = self.bias_hh.value  # it also stands in for the input's table, which is never read
        return _core.RecurrentLayer(CELL, [_core.Direction(None, bias, matrices, bias)])

    def _step(
        self,
        cell: _core.RecurrentLayer,
        context: Context,
        owners: Ids,
        mix: Floats,
        state: Floats,
        output: Floats,
        tape: Floats | None,
    ) -> None:
        context.add(mix, state, owners)
        _core.step_forward(cell, mix[:, : self._gates], state, output, tape, get_threads())

    def _features(self, outputs: Floats, mix: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
        """The maxout layer. It works in its part of `mix`, where its backprop leaves d_mix."""
        states, pieces, threads = as_rows(outputs), as_rows(mix)[:, self._gates :], get_threads()
        self.readout.packed(self.precision).multiply(states, None, pieces, threads)
        width = pieces.shape[1] // 2
        first, second = pieces[:, :width], pieces[:, width:]

        def backprop(d_features: Floats) -> Floats:
            np.multiply(as_rows(d_features), first >= second, out=first)
            np.subtract(as_rows(d_features), first, out=second)
            add_product_gradients(self.readout.gradient, None, pieces, states, self.precision)
            matrix = self.readout.packed(self.precision, transposed=True)
            return matrix.multiply(pieces, None, None, threads).reshape(outputs.shape)

        return np.maximum(first, second).reshape(*outputs.shape[:-1], width), backprop

    def stepper(self, context: Context) -> Callable[[Floats, Floats, Ids], Floats]:
        """A step takes `previous` of each token, its state and its sentence, and gives features.

        It uses up the first, and moves the states on.
        """
        cell = self._cell()

        def step(mix: Floats, state: Floats, owners: Ids) -> Floats:
            self._step(cell, context, owners, mix, state, state, None)
            return self._features(state, mix)[0]

        return step

    def forward(
        self, embedded: Floats, encoded: Encoded
    ) -> tuple[Floats, Callable[[Floats], tuple[Floats, Encoded]]]:
        """Read the true previous tokens, (steps, batch, width), and return features like them."""
        (steps, batch, _), hidden, gates = embedded.shape, self._hidden, self._gates
        cell, context = self._cell(), self.look_at(encoded, recording=True)
        mix, undo_previous = self.previous.forward(embedded)
        start, undo_start = self.start.forward(encoded.summary)
        outputs = _core.empty((steps, batch, hidden))
        tape = _core.empty((steps, batch, len(nn.GRU.tape_names) * hidden))
        state, owners = start.copy(), np.arange(batch, dtype=np.int32)
        for step in range(steps):
            self._step(cell, context, owners, mix[step], state, outputs[step], tape[step])
        features, undo_features = self._features(outputs, mix)

        def backprop(d_features: Floats) -> tuple[Floats, Encoded]:
            d_mix, d_state, threads = mix, np.zeros_like(state), get_threads()  # mix is spent
            d_outputs = undo_features(d_features)
            matrices = self._recurrence.packed(CELL, self.precision, transposed=True)
            for step in reversed(range(steps)):
                d_gates = d_mix[step, :, :gates]
                _core.step_backward(
                    cell, matrices, d_outputs[step], d_state, tape[step], d_gates, threads
                )
                context.undo_step(d_mix[step], d_state)
            self._recurrence.add_gradients(CELL, self.precision, as_rows(d_mix), as_rows(tape))
            d_encoded = context.backprop(d_mix, tape[..., :hidden], undo_start(d_state))
            return undo_previous(d_mix), d_encoded

        return features, backprop
