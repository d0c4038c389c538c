"""The published distance, the level that chance alone gives it, and a score that discounts that."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from glassrnn import _core
from glassrnn.analysis.histograms import Histograms, Numbers
from glassrnn.arrays import Floats, Lengths
from glassrnn.threads import get_threads

SCORE_BINS = 20
_EXACT_COUNTS = 48


class Scores(NamedTuple):
    """One number for each neuron."""

    distance: Numbers
    chance: Numbers
    score: Numbers

    def of(self, neuron: int) -> dict[str, float]:
        return {name: round(float(own[neuron]), 6) for name, own in self._asdict().items()}

    def order(self) -> Lengths:
        """The neurons, best first."""
        return np.lexsort((self.chance - self.distance, -self.score))


def _expected_term(count: int, n: int, m: int) -> float:
    """What a bin of `count` values adds to the squared distance, over all ways to label them.

    The number that fall to the first sample is hypergeometric; its far tails are left out.
    """
    mean = count * n / (n + m)
    reach = 8 + 6 * min(mean, count - mean) ** 0.5
    k = np.arange(max(0, count - m, int(mean - reach)), min(count, n, int(mean + reach)) + 1.0)
    below = k[:-1]
    ratios = (n - below) * (count - below) / ((below + 1) * (m - count + below + 1))
    logs = np.concatenate([[0], np.log(ratios).cumsum()])
    weights = np.exp(logs - logs.max())
    terms = (np.sqrt(k / n) - np.sqrt((count - k) / m)) ** 2 / 2
    return float((terms * weights).sum() / weights.sum())


@lru_cache(maxsize=8)
def _chance_terms(n: int, m: int) -> Floats:
    """The expected term for every count: exact for small ones, where it bends, and on a grid."""
    grid = np.geomspace(min(_EXACT_COUNTS, n + m), n + m, 64).round().astype(int)
    counts = np.union1d(np.arange(min(_EXACT_COUNTS, n + m)), grid)
    terms = [_expected_term(count, n, m) for count in counts.tolist()]
    return np.interp(np.arange(n + m + 1), counts, terms).astype(np.float32)


def chance(a: Histograms, b: Histograms) -> Numbers:
    """Each neuron's root-mean-square distance if the two samples' labels were shuffled."""
    terms = _chance_terms(a.total, b.total)
    return np.sqrt(np.minimum(_core.sum_by_count(a.counts, b.counts, terms, get_threads()), 1))


def compare(a: Histograms, b: Histograms) -> Scores:
    """The score is how far the distance over 20 bins has come from its chance level towards 1."""
    distance = a.distance(b)
    few = a.coarsened(SCORE_BINS), b.coarsened(SCORE_BINS)
    level = chance(*few)
    excess = (few[0].distance(few[1]) - level) / np.maximum(1 - level, 1e-3)
    return Scores(distance, chance(a, b), np.clip(excess, 0, 1))
