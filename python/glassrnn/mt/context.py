"""What the source adds to each step of the decoder: a fixed vector, or what attention picks.

The context enters the decoder only through linear maps. These are applied to the source once, and
each step mixes the results, which saves the step's two largest products.
"""

from abc import ABC, abstractmethod
from itertools import pairwise

import numpy as np

from glassrnn import _core, nn
from glassrnn.arrays import Floats, Ids, offsets_of
from glassrnn.mt.encoders import Encoded
from glassrnn.nn.dense import add_product_gradients, as_rows
from glassrnn.nn.module import PRECISIONS, Seed
from glassrnn.threads import get_threads


class Context(ABC):
    """A batch of sentences, ready to be looked at."""

    @abstractmethod
    def add(self, mix: Floats, state: Floats, owners: Ids) -> None:
        """Add to each row of `mix` the share of the sentence that `owners` names."""

    @abstractmethod
    def undo_step(self, d_mix: Floats, d_state: Floats) -> None:
        """Take back the last `add` that is left, adding to the gradient of its state."""

    @abstractmethod
    def backprop(self, d_mix: Floats, states: Floats, d_summary: Floats) -> Encoded:
        """Once all steps are undone: given their (steps, batch, ...) arrays, finish the job."""


class FixedContext(Context):
    def __init__(self, values: nn.Linear, encoded: Encoded) -> None:
        self._values, self._undo_values = values.forward(encoded.summary)

    def add(self, mix: Floats, state: Floats, owners: Ids) -> None:
        _core.add_rows(mix, None, self._values, owners, get_threads())

    def undo_step(self, d_mix: Floats, d_state: Floats) -> None:
        """A fixed vector does not depend on the state."""

    def backprop(self, d_mix: Floats, states: Floats, d_summary: Floats) -> Encoded:
        return Encoded(d_summary + self._undo_values(d_mix.sum(axis=0)))


class Attention(nn.Module):
    """The weights of `scorer . tanh(query @ state + keys(annotation))`."""

    def __init__(self, annotations: int, hidden: int, seed: Seed) -> None:
        self.keys = nn.Linear(annotations, hidden, seed=seed)
        self.query = nn.Parameter((hidden, hidden), hidden**-0.5, seed)
        self.scorer = nn.Parameter((hidden,), 2 * hidden**-0.5, seed)


class AttendedContext(Context):
    """With `recording`, `weights` keeps each step's (batch, longest sentence) array."""

    def __init__(
        self, values: nn.Linear, attention: Attention, annotations: nn.Ragged, recording: bool
    ) -> None:
        self._attention, self._lengths, self._recording = attention, annotations.lengths, recording
        self._longest, self._precision = int(self._lengths.max()), attention.precision
        self._values, self._undo_values = values.forward(annotations.rows)
        self._keys, self._undo_keys = attention.keys.forward(annotations.rows)
        self._native = _core.Attended(
            self._keys,
            self._values,
            self._lengths,
            attention.scorer.value,
            PRECISIONS[self._precision],
        )
        self.weights: list[Floats] = []
        self._queries: list[Floats] = []
        self._gradients: tuple[Floats, Floats, Floats] | None = None

    def add(self, mix: Floats, state: Floats, owners: Ids) -> None:
        threads = get_threads()
        queries = self._attention.query.packed(self._precision).multiply(state, None, None, threads)
        weights = np.zeros((len(owners), self._longest), np.float32)
        self._native.forward(queries, owners, weights, mix, threads)
        if self._recording:
            self._queries.append(queries)
            self.weights.append(weights)

    def undo_step(self, d_mix: Floats, d_state: Floats) -> None:
        queries, threads = self._queries.pop(), get_threads()
        if self._gradients is None:
            d_queries = _core.empty((len(self.weights), *queries.shape))
            self._gradients = d_queries, np.zeros_like(self._keys), np.zeros_like(queries)
        step, (d_queries, d_keys, d_scorers) = len(self._queries), self._gradients
        self._native.backward(
            queries, self.weights[step], d_mix, d_queries[step], d_keys, d_scorers, threads
        )
        matrix = self._attention.query.packed(self._precision, transposed=True)
        matrix.multiply(d_queries[step], None, d_state, threads)

    def backprop(self, d_mix: Floats, states: Floats, d_summary: Floats) -> Encoded:
        assert self._gradients is not None
        (d_queries, d_keys, d_scorers), attention = self._gradients, self._attention
        attention.scorer.gradient[...] += d_scorers.sum(axis=0)
        add_product_gradients(
            attention.query.gradient, None, as_rows(d_queries), as_rows(states), self._precision
        )
        weights, d_values = np.stack(self.weights), _core.empty(self._values.shape)
        for index, (begin, end) in enumerate(pairwise(offsets_of(self._lengths).tolist())):
            own, d_own = weights[:, index, : end - begin], d_values[begin:end]
            d_own.fill(0)
            add_product_gradients(d_own, None, own, d_mix[:, index], self._precision)
        d_rows = self._undo_values(d_values)
        d_rows += self._undo_keys(d_keys)
        return Encoded(d_summary, nn.Ragged(d_rows, self._lengths))
