"""Choosing a pair's examples, and tracing the network at or around them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from glassrnn.analysis.subject import Pair, Subject, Trace, in_batches, steps_of
from glassrnn.arrays import Lengths, offsets_of

CONTEXT_CHARACTERS = 22


class Excerpt(NamedTuple):
    """A stretch of one sequence, around an example."""

    tokens: list[str]
    captions: list[str]
    focus: int
    trace: Trace


def evenly(steps: Lengths, most: int) -> Lengths:
    count = min(most, len(steps))
    return steps[(2 * np.arange(count) + 1) * len(steps) // (2 * max(count, 1))]


def examples_of(subject: Subject, pair: Pair) -> tuple[Lengths, Lengths]:
    """The steps of the pair, and those where its input has another output."""
    steps = np.flatnonzero(subject.inputs == subject.input_names.index(pair.input))
    outputs, wanted = subject.outputs[steps], subject.output_names.index(pair.output)
    return steps[outputs == wanted], steps[(outputs != wanted) & (outputs >= 0)]


def _sequences_of(subject: Subject, steps: Lengths) -> Lengths:
    return np.searchsorted(subject.offsets, steps, side="right") - 1


def trace_at(subject: Subject, steps: Lengths, groups: Iterable[str] | None = None) -> Trace:
    """A row for each of `steps`, running only the sequences that hold them."""
    wanted, order = np.unique(steps, return_inverse=True)
    sequences = np.unique(_sequences_of(subject, wanted))
    every_step, lengths = steps_of(subject.offsets, sequences)
    rows: Trace = {}
    for batch, places in in_batches(offsets_of(lengths)):
        trace = subject.trace(sequences[batch])
        kept = np.flatnonzero(np.isin(every_step[places], wanted))
        to = np.searchsorted(wanted, every_step[places[kept]])
        for group in trace if groups is None else groups:
            if group not in rows:
                rows[group] = np.empty((len(wanted), trace[group].shape[1]), np.float32)
            rows[group][to] = trace[group][kept]
    return {group: values[order] for group, values in rows.items()}


def excerpts_at(subject: Subject, steps: Lengths) -> list[Excerpt]:
    texts, windows = [], []
    for step, sequence in zip(steps.tolist(), _sequences_of(subject, steps).tolist(), strict=True):
        tokens, captions = subject.tokens(sequence), subject.captions(sequence)
        start = int(subject.offsets[sequence])
        ends = np.cumsum([max(len(token), 1) for token in tokens])
        near = np.flatnonzero(abs(ends - ends[step - start]) <= CONTEXT_CHARACTERS)
        part = slice(near[0], near[-1] + 1)
        texts.append((list(tokens[part]), list(captions[part]), step - start - int(near[0])))
        windows.append(start + near)
    trace = trace_at(subject, np.concatenate(windows))
    cuts = offsets_of([len(window) for window in windows])
    return [
        Excerpt(*text, {group: values[cuts[i] : cuts[i + 1]] for group, values in trace.items()})
        for i, text in enumerate(texts)
    ]
