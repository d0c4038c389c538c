"""Cause rather than correlation: what a decision loses when neurons are held at their mean."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from glassrnn.analysis.examples import evenly, examples_of, trace_at
from glassrnn.analysis.subject import Pair, Subject, Trace
from glassrnn.analysis.survey import Contrast, Survey
from glassrnn.arrays import Lengths

MOST_EXAMPLES = 200  # of the pair, and as many of the others
RANDOM_DRAWS = 3


class Curve(NamedTuple):
    """Accuracy is balanced between the pair and its input's other examples, so 0.5 is guessing."""

    layer: str
    clamped: list[int]
    top: list[float]
    random: list[float]

    def neurons_needed(self) -> int:
        """How many top neurons must be clamped to lose half of the lead over guessing."""
        halfway = (self.top[0] + 0.5) / 2
        points = zip(self.clamped, self.top, strict=True)
        return next((k for k, accuracy in points if accuracy <= halfway), self.clamped[-1])


def clamping_curves(subject: Subject, survey: Survey) -> dict[Pair, list[Curve]]:
    """For each pair, a curve for the input of each readout, from the top down."""
    if not subject.readouts or not survey:
        return {pair: [] for pair in survey}
    examples = {
        pair: np.concatenate([evenly(steps, MOST_EXAMPLES) for steps in examples_of(subject, pair)])
        for pair in survey
    }
    # Pairs share sequences, so all are traced together.
    traced = np.unique(np.concatenate(list(examples.values())))
    trace = trace_at(subject, traced, [g for readout in subject.readouts for g in readout.reads])
    curves = {}
    for pair, steps in examples.items():
        own = {group: values[np.searchsorted(traced, steps)] for group, values in trace.items()}
        curves[pair] = _curves(subject, pair, survey[pair], steps, own)
    return curves


def _curves(
    subject: Subject, pair: Pair, contrasts: Mapping[str, Contrast], steps: Lengths, trace: Trace
) -> list[Curve]:
    wanted, rng = subject.output_names.index(pair.output), np.random.default_rng(0)
    own = subject.outputs[steps] == wanted

    def curve(level: int) -> Curve:
        groups = subject.readouts[level].reads
        values = np.hstack([trace[group] for group in groups])
        means = np.concatenate([contrasts[group].input_mean for group in groups])
        scores = np.concatenate([contrasts[group].scores.score for group in groups])

        def accuracy(neurons: Lengths) -> float:
            held = np.zeros(len(means), bool)
            held[neurons] = True
            rows = np.where(held, means, values)
            for readout in subject.readouts[level:]:
                rows = readout.apply(rows, subject.inputs[steps])
            chosen = rows.argmax(axis=1) == wanted
            return float(chosen[own].mean() + 1 - chosen[~own].mean()) / 2

        def mean_accuracies(orders: Sequence[Lengths]) -> list[float]:
            return [round(float(np.mean([accuracy(o[:k]) for o in orders])), 4) for k in counts]

        counts = [0, *np.unique(np.geomspace(1, len(means), 16).round().astype(int)).tolist()]
        return Curve(
            groups[0] if len(groups) == 1 else "recurrent output",
            counts,
            mean_accuracies([np.argsort(-scores, kind="stable")]),
            mean_accuracies([rng.permutation(len(means)) for _ in range(RANDOM_DRAWS)]),
        )

    return [curve(level) for level in reversed(range(len(subject.readouts)))]
