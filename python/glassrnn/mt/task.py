"""Predicting each target token from the true ones before it, as a task for the trainer."""

import hashlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glassrnn import nn
from glassrnn.arrays import Floats, Ids
from glassrnn.mt.joining import joined_groups
from glassrnn.mt.network import Network
from glassrnn.nn.dense import LEFT_OUT, as_rows
from glassrnn.training import Optimization, Tally
from glassrnn.vocabulary import END

Group = list[int]  # the examples that are read as one sentence


class Examples(NamedTuple):
    """Sentence pairs as token ids, without their ends."""

    sources: list[Ids]
    targets: list[Ids]
    words: list[int]  # in each source
    counts: NDArray[np.float64]

    def digest(self) -> str:
        arrays = [*self.sources, *self.targets]
        ids = np.concatenate([*arrays, [len(array) for array in arrays]])
        return hashlib.sha256(ids.tobytes() + self.counts.tobytes()).hexdigest()

    def batches(self, groups: list[Group], tokens: int) -> list[list[Group]]:
        """Groups of like target length, so that there is hardly any padding."""
        steps, reads = (
            np.array([sum(len(side[index]) for index in group) + 1 for group in groups])
            for side in (self.targets, self.sources)
        )
        batches: list[list[Group]] = [[]]
        read = 0
        for index in np.argsort(steps, kind="stable").tolist():
            read += reads[index]
            # Sources count too, since a few may be far longer than their targets.
            if batches[-1] and max((len(batches[-1]) + 1) * steps[index], read / 2) > tokens:
                batches.append([])
                read = reads[index]
            batches[-1].append(groups[index])
        return batches

    def arrays(self, batch: list[Group]) -> tuple[nn.Ragged, Ids]:
        """The sources, and the targets as (steps, batch); each has its end."""
        end = np.array([END], np.int32)
        sources, targets = (
            [np.concatenate([*(side[index] for index in group), end]) for group in batch]
            for side in (self.sources, self.targets)
        )
        padded = np.full((max(map(len, targets)), len(batch)), LEFT_OUT, np.int32)
        for column, ids in zip(padded.T, targets, strict=True):
            column[: len(ids)] = ids
        return nn.Ragged.from_sequences(sources), padded


def previous_tokens(targets: Ids) -> Ids:
    """What the decoder reads before each target token. The end also stands for the start."""
    return np.concatenate([np.full_like(targets[:1], END), np.maximum(targets[:-1], END)])


class TranslationTask:
    unit = "tokens"

    def __init__(
        self,
        network: Network,
        training: Examples,
        validation: Examples,
        optimization: Optimization,
        batch: int,
        smoothing: float,
        join: int | None = None,
    ) -> None:
        self.network: nn.Module = network
        self._network, self.optimization = network, optimization
        self._training, self._validation = training, validation
        self._batch, self._smoothing, self._join = batch, smoothing, join
        in_order = list(range(len(validation.sources)))
        self._held_out = self._batches(validation, in_order, np.random.default_rng(0))
        self.fingerprint = (
            f"{training.digest()} {validation.digest()} {network.architecture} {optimization}"
            f" {batch} {smoothing} {join}"
        )

    def _batches(
        self, examples: Examples, order: list[int], rng: np.random.Generator
    ) -> list[list[Group]]:
        if self._join is None:
            return examples.batches([[index] for index in order], self._batch)
        return examples.batches(joined_groups(order, examples.words, self._join, rng), self._batch)

    def epoch(self, rng: np.random.Generator) -> list[list[Group]]:
        counts = self._training.counts
        # Evenly spaced draws: with equal counts, each example comes exactly once.
        marks = (np.arange(len(counts)) + rng.uniform(0.01, 0.99)) * counts.mean()
        order = rng.permutation(np.searchsorted(np.cumsum(counts), marks))
        batches = self._batches(self._training, order.tolist(), rng)
        return [batches[index] for index in rng.permutation(len(batches))]

    def learn(self, batch: list[Group], rng: np.random.Generator) -> Tally:
        sources, targets = self._training.arrays(batch)
        logits, backprop = self._network.forward(sources, previous_tokens(targets), rng)
        tally = self._compare(logits, targets)
        backprop(logits)
        return tally

    def validate(self) -> Tally:
        tally = Tally()
        for sources, targets in map(self._validation.arrays, self._held_out):
            logits, _ = self._network.forward(sources, previous_tokens(targets))
            tally += self._compare(logits, targets)
        return tally

    def _compare(self, logits: Floats, targets: Ids) -> Tally:
        """Leaves the gradient in `logits`. A token weighs the same in a batch that is not full."""
        sums = nn.softmax_loss(
            as_rows(logits), targets.ravel(), 1 / self._batch, smoothing=self._smoothing
        )
        return Tally(*sums, int(np.count_nonzero(targets != LEFT_OUT)))
