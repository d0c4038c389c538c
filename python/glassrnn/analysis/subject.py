"""A network with labelled sequences to run it on: all that the analyses know about a model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glassrnn.arrays import Floats, Lengths, offsets_of, spread
from glassrnn.workers import Workers

Trace = dict[str, Floats]
Codes = NDArray[np.int16] | NDArray[np.int32]
LOGITS = "logits"
HIDDEN = "hidden"
# Each batch brings most histograms in from memory, so counting wants its batches large.
BATCH_STEPS = 8192
# A worker sends back all its histograms, which takes as long as tracing about this many steps.
FEWEST_SHARED_STEPS = 1 << 18


class Pair(NamedTuple):
    input: str
    output: str

    def __str__(self) -> str:
        return f"{self.input} → {self.output}"


class Share(NamedTuple):
    """One worker's part of the batches."""

    first: int
    stride: int


WHOLE = Share(0, 1)


class Readout(NamedTuple):
    """A dense layer on the way from the recurrent outputs to the logits."""

    reads: tuple[str, ...]  # the groups that, side by side, are its input
    writes: str
    weight: Floats  # (outputs, inputs)
    apply: Callable[[Floats, Codes], Floats]  # takes its input and each row's input code


@dataclass(frozen=True)
class Subject:
    """Each step of each sequence has an input and an output, as an index into their names."""

    name: str
    trace: Callable[[Lengths], Trace]  # {group: (steps, neurons)} for these sequences, joined
    offsets: Lengths  # where each sequence starts, and where the last one ends
    inputs: Codes
    outputs: Codes  # -1 leaves the step out
    input_names: Sequence[str]
    output_names: Sequence[str]  # in the order of the logits, if there are any
    tokens: Callable[[int], Sequence[str]]  # how to show each step of a sequence
    captions: Callable[[int], Sequence[str]]  # what to write above each step
    readouts: Sequence[Readout] = ()  # from the bottom up; the last writes LOGITS

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def batches(self, share: Share = WHOLE) -> Iterator[tuple[Lengths, Trace]]:
        """Run over the sequences; yields the steps that a trace's rows stand for, and the trace."""
        for sequences, steps in in_batches(self.offsets, share):
            yield steps, self.trace(sequences)

    def without_text(self) -> "Subject":
        """What a worker needs of it: the network and the codes."""
        return replace(self, tokens=lambda _: (), captions=lambda _: (), readouts=())


def shares_of(offsets: Lengths, workers: Workers) -> list[Share]:
    count = max(1, min(workers.count(), int(offsets[-1]) // FEWEST_SHARED_STEPS))
    return [Share(first, count) for first in range(count)]


def steps_of(offsets: Lengths, sequences: Lengths) -> tuple[Lengths, Lengths]:
    """The steps of some sequences, joined, and the length of each."""
    lengths = offsets[sequences + 1] - offsets[sequences]
    return spread(offsets[sequences], lengths), lengths


def in_batches(offsets: Lengths, share: Share = WHOLE) -> Iterator[tuple[Lengths, Lengths]]:
    """Sequences of like length, which keep the products full to the last step, and their steps."""
    lengths = np.diff(offsets)
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    starts, first, number = offsets_of(lengths[order]), 0, 0
    while first < len(order):
        # Never past the limit, so that every batch fits the memory that the last one gave back.
        fitting = int(np.searchsorted(starts, starts[first] + BATCH_STEPS, side="right")) - 1
        last = max(fitting, first + 1)
        if number % share.stride == share.first:
            yield order[first:last], steps_of(offsets, order[first:last])[0]
        first, number = last, number + 1
