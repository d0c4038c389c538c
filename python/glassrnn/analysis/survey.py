"""Scoring every neuron for many input/output pairs, in memory that does not grow with the text.

One pass over the text finds the ranges, and the next counts the bins. If the histograms of all
inputs do not fit at once, the inputs take turns, with a counting pass each turn. Workers share
out the batches of a pass; ranges and counts merge exactly, so it does not matter how.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import deepcopy
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from glassrnn.analysis.histograms import BINS, BinCounter, Histograms, Range
from glassrnn.analysis.scores import SCORE_BINS, Scores, compare
from glassrnn.analysis.subject import Codes, Pair, Share, Subject, Trace, shares_of
from glassrnn.arrays import Floats, Ids, offsets_of
from glassrnn.errors import InputError
from glassrnn.workers import HERE, Workers

HISTOGRAM_BYTES = 530 * 2**20
SHOWN_BINS = 2 * SCORE_BINS
_COUNTED_STEPS = 1 << 18

Outcomes = dict[str, Counter[str]]  # for each input, how often it has each output


class Contrast(NamedTuple):
    """One group of neurons at a pair's examples, against the other examples of its input."""

    scores: Scores
    own: Histograms  # with SHOWN_BINS bins
    others: Histograms
    mean: Floats  # over the pair's examples
    input_mean: Floats  # over all examples of the input

    def bars(self, neuron: int) -> dict[str, Any]:
        return {
            "low": float(self.own.range.low[neuron]),
            "high": float(self.own.range.high[neuron]),
            "own": self.own.counts[neuron].tolist(),
            "others": self.others.counts[neuron].tolist(),
        }


Survey = dict[Pair, dict[str, Contrast]]


def count_outcomes(subject: Subject) -> Outcomes:
    outcomes: Outcomes = {}
    width = len(subject.output_names)
    for first in range(0, len(subject.inputs), _COUNTED_STEPS):
        part = slice(first, first + _COUNTED_STEPS)
        keys = subject.inputs[part].astype(np.int64) * width + subject.outputs[part]
        found, counts = np.unique(keys[subject.outputs[part] >= 0], return_counts=True)
        for key, count in zip(found.tolist(), counts.tolist(), strict=True):
            own = outcomes.setdefault(subject.input_names[key // width], Counter())
            own[subject.output_names[key % width]] += count
    return outcomes


class _Tally:
    """The histograms of one input: a set for each wanted output, and one for all the rest."""

    def __init__(self, subject: Subject, pairs: list[Pair], widths: Mapping[str, int]) -> None:
        self._pairs = pairs
        self._input = subject.input_names.index(pairs[0].input)
        self._places = np.full(len(subject.output_names), len(pairs))
        self._places[[subject.output_names.index(p.output) for p in pairs]] = range(len(pairs))
        self._ranges = {group: Range(width) for group, width in widths.items()}
        self._counters: dict[str, list[BinCounter]] = {}
        self.bytes = (len(pairs) + 1) * sum(widths.values()) * BINS * 2

    def _rows(self, inputs: Codes, outputs: Codes) -> Ids:
        rows = np.flatnonzero(inputs == self._input)
        return rows[outputs[rows] >= 0].astype(np.int32)

    def widen(self, inputs: Codes, outputs: Codes, trace: Trace) -> None:
        rows = self._rows(inputs, outputs)
        try:
            for group, extent in self._ranges.items():
                extent.add(trace[group], rows)
        except InputError as error:
            raise InputError(f"{error}; check the network's weights and inputs") from None

    def _new_counters(self) -> dict[str, list[BinCounter]]:
        # One block gets huge pages; in small ones, nearly every count would also miss the TLB.
        cuts = offsets_of([len(extent.low) for extent in self._ranges.values()])
        block = np.zeros((len(self._pairs) + 1, cuts[-1], BINS), np.uint16)
        return {
            group: [BinCounter(extent, BINS, zeros[begin:end]) for zeros in block]
            for (group, extent), (begin, end) in zip(
                self._ranges.items(), pairwise(cuts), strict=True
            )
        }

    def count(self, inputs: Codes, outputs: Codes, trace: Trace) -> None:
        self._counters = self._counters or self._new_counters()
        rows = self._rows(inputs, outputs)
        places = self._places[outputs[rows]]
        for place in np.unique(places):
            own = rows[places == place]
            for group, counters in self._counters.items():
                counters[place].add(trace[group], own)

    def merge(self, other: "_Tally") -> None:
        """Take in what a copy has gathered from other batches."""
        for group, extent in self._ranges.items():
            extent.merge(other._ranges[group])
        for group, counters in other._counters.items():
            if self._counters.setdefault(group, counters) is not counters:
                for own, theirs in zip(self._counters[group], counters, strict=True):
                    own.merge(theirs)

    def finish(self) -> Survey:
        """Score the histograms and let go of them."""
        survey: Survey = {pair: {} for pair in self._pairs}
        for group, counters in self._counters.items():
            *wanted, whole = (counter.histograms() for counter in counters)
            for own in wanted:
                whole.merge(own)
            input_mean = whole.means()
            for pair, own in zip(self._pairs, wanted, strict=True):
                others = Histograms(own.range, whole.counts - own.counts, whole.total - own.total)
                shown = own.coarsened(SHOWN_BINS), others.coarsened(SHOWN_BINS)
                survey[pair][group] = Contrast(
                    compare(own, others), *shown, own.means(), input_mean
                )
        self._counters = {}
        return survey


def _turns(tallies: list[_Tally]) -> Iterator[list[_Tally]]:
    turn: list[_Tally] = []
    for tally in tallies:
        if turn and sum(own.bytes for own in turn) + tally.bytes > HISTOGRAM_BYTES:
            yield turn
            turn = []
        turn.append(tally)
    yield turn


def _pass_over(
    subject: Subject,
    tallies: list[_Tally],
    gather: Callable[[_Tally, Codes, Codes, Trace], None],
    workers: Workers,
) -> None:
    def over_share(share: Share) -> list[_Tally]:
        copies = deepcopy(tallies)
        for steps, trace in subject.batches(share):
            inputs, outputs = subject.inputs[steps], subject.outputs[steps]
            for tally in copies:
                gather(tally, inputs, outputs, trace)
            del trace  # so that the next batch reuses its memory
        return copies

    for copies in workers.map(over_share, shares_of(subject.offsets, workers)):
        for tally in tallies:
            tally.merge(copies.pop(0))


def survey(subject: Subject, pairs: Iterable[Pair], workers: Workers = HERE) -> Survey:
    """Each pair needs an example, and its input one with another output."""
    subject = subject.without_text()
    shortest = np.diff(subject.offsets).argmin(axis=0, keepdims=True)
    widths = {group: values.shape[1] for group, values in subject.trace(shortest).items()}
    # An input with very many outputs is shared among several tallies.
    most = HISTOGRAM_BYTES // (sum(widths.values()) * BINS * 2) - 1
    by_input: dict[str, list[Pair]] = {}
    for pair in pairs:
        by_input.setdefault(pair.input, []).append(pair)
    tallies = [
        _Tally(subject, own[first : first + max(most, 1)], widths)
        for own in by_input.values()
        for first in range(0, len(own), max(most, 1))
    ]
    _pass_over(subject, tallies, _Tally.widen, workers)
    result: Survey = {}
    for turn in _turns(tallies):
        _pass_over(subject, turn, _Tally.count, workers)
        for tally in turn:
            result |= tally.finish()
    return result
