"""Next-token prediction with truncated backpropagation, as a task for the trainer."""

import hashlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glassrnn import nn
from glassrnn.arrays import Ids
from glassrnn.lm.networks import Network
from glassrnn.lm.sampled_softmax import OutputPass, SampledSoftmax
from glassrnn.nn.dense import LEFT_OUT, as_rows
from glassrnn.training import Optimization, Tally
from glassrnn.vocabulary import END, UNKNOWN

# Scoring starts from the empty state, so training has to meet that now and then.
RESTART_CHANCE = 0.01
VALIDATION_STREAMS, VALIDATION_STEPS = 16, 32


class Chunk(NamedTuple):
    inputs: Ids  # (steps, streams)
    targets: Ids
    is_first: bool


def cut_into_chunks(ids: Ids, streams: int, steps: int) -> list[Chunk]:
    """Lay the text out as parallel streams; each chunk goes on where the one before stopped."""
    streams = max(1, min(streams, (len(ids) - 1) // steps))
    padding = (0, -(len(ids) - 1) % streams)
    inputs = np.pad(ids[:-1], padding).reshape(streams, -1).T
    targets = np.pad(ids[1:], padding, constant_values=LEFT_OUT).reshape(streams, -1).T
    return [
        Chunk(inputs[at : at + steps], targets[at : at + steps], at == 0)
        for at in range(0, len(inputs), steps)
    ]


class NextTokenTask:
    unit = "tokens"

    def __init__(
        self,
        network: Network,
        training: Ids,
        validation: Ids,
        optimization: Optimization,
        batch: int,
        steps: int,
        samples: int = 0,
    ) -> None:
        self.network: nn.Module = network
        self._network, self.optimization = network, optimization
        self._training, self._batch, self._steps = training, batch, steps
        self._validation = cut_into_chunks(validation, VALIDATION_STREAMS, VALIDATION_STEPS)
        self._state: Any = None
        counts = np.bincount(training, minlength=UNKNOWN + 1)
        stands_in = (counts[training] == 1) & (training != END) & (counts[UNKNOWN] == 0)
        self._used_once = np.flatnonzero(stands_in)
        self._sampled = SampledSoftmax(network.output, training, samples) if samples else None
        digest = hashlib.sha256(training.tobytes() + validation.tobytes()).hexdigest()
        self.fingerprint = (
            f"{digest} {network.architecture} {optimization} {batch} {steps} {samples}"
        )

    @property
    def carried(self) -> list[NDArray[Any]]:
        state = self._state
        return [] if state is None else list(state) if isinstance(state, tuple) else [state]

    @carried.setter
    def carried(self, parts: list[NDArray[Any]]) -> None:
        self._state = parts[0] if len(parts) == 1 else tuple(parts) or None

    def epoch(self, rng: np.random.Generator) -> list[Chunk]:
        # In a text with no unknown tokens, the rarest ones teach what an unknown one is like.
        text = self._training.copy()
        text[self._used_once[rng.random(len(self._used_once)) < 0.5]] = UNKNOWN
        # The text is turned like a ring, so that each pass cuts it in other places.
        ring = np.roll(text[1:], rng.integers(len(text)))
        return cut_into_chunks(np.concatenate([ring[-1:], ring]), self._batch, self._steps)

    def learn(self, batch: Chunk, rng: np.random.Generator) -> Tally:
        if batch.is_first or rng.random() < RESTART_CHANCE:
            self._state = None
        features, self._state, undo_network = self._network.forward(batch.inputs, self._state, rng)
        forward: OutputPass = self._network.output.forward
        targets = batch.targets
        if self._sampled:
            forward, targets = self._sampled.draw(targets, rng)
        logits, undo_output = forward(features)
        tally = _compare(logits, targets)
        undo_network(undo_output(logits))
        return tally

    def validate(self) -> Tally:
        tally, state = Tally(), None
        for chunk in self._validation:
            features, state = self._network(chunk.inputs, state)
            tally += _compare(self._network.output(features), chunk.targets)
        return tally


def _compare(logits: Any, targets: Ids) -> Tally:
    """Leaves the mean loss's gradient in `logits`."""
    count = int(np.count_nonzero(targets != LEFT_OUT))
    return Tally(*nn.softmax_loss(as_rows(logits), targets.ravel(), 1 / count), count)
