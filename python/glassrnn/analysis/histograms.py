"""Ranges and histograms of many neurons, gathered batch by batch and mergeable."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glassrnn import _core
from glassrnn.arrays import Floats, Ids, as_floats
from glassrnn.errors import InputError, check_count, check_range
from glassrnn.threads import get_threads, using_threads

Numbers = NDArray[np.float64]
BINS = 1000
MOST_ROWS = 2**31 - 1
MOST_COUNTERS = 2**30
_CARRY = 2**15


def _as_matrix(values: ArrayLike, name: str = "the activations") -> Floats:
    """Float32 rows. The kernels read a trace's column slices where they are."""
    array = np.asarray(values)
    if array.ndim != 2:
        raise InputError(f"{name} must have the shape (examples, neurons), not {array.shape}")
    if array.dtype == np.float32 and array.strides[1] == 4 and array.flags.aligned:
        return array
    with np.errstate(over="ignore"):  # Range reports the infinity
        return as_floats(array, name)


class Range:
    """Each neuron's lowest and highest value so far."""

    def __init__(self, neurons: int) -> None:
        self.low = np.full(neurons, np.inf, np.float32)
        self.high = -self.low

    def add(self, values: ArrayLike, rows: Ids | None = None) -> Self:
        """Take in (examples, neurons) values, or only some of their `rows`."""
        _core.widen_range(_as_matrix(values), rows, self.low, self.high, get_threads())
        if (broken := np.isnan(self.low)).any():
            raise InputError(f"neuron {broken.argmax()} has a value that is NaN or infinite")
        return self

    def merge(self, other: "Range") -> Self:
        np.minimum(self.low, other.low, out=self.low)
        np.maximum(self.high, other.high, out=self.high)
        return self


def _check_same_bins(own: Range, theirs: Range, same_shape: bool) -> None:
    same_range = np.array_equal(own.low, theirs.low) and np.array_equal(own.high, theirs.high)
    if not (same_shape and same_range):
        raise InputError("the histograms must have the same range and number of bins")


@dataclass(eq=False)
class Histograms:
    """Counts in equal bins over each neuron's range."""

    range: Range
    counts: NDArray[np.uint32]  # (neurons, bins)
    total: int

    def merge(self, other: "Histograms") -> Self:
        _check_same_bins(self.range, other.range, self.counts.shape == other.counts.shape)
        check_range("the number of examples", self.total + other.total, 0, MOST_ROWS)
        self.total += other.total
        self.counts += other.counts
        return self

    def coarsened(self, bins: int) -> "Histograms":
        neurons, own = self.counts.shape
        if own % bins:
            raise InputError(f"{own} bins cannot be joined into {bins}; use a multiple of {bins}")
        joined = np.einsum("nbk->nb", self.counts.reshape(neurons, bins, own // bins))
        return Histograms(self.range, np.ascontiguousarray(joined), self.total)

    def means(self) -> Floats:
        """Each neuron's mean, to within half a bin."""
        bins, low = self.counts.shape[1], self.range.low
        centres = (np.arange(bins, dtype=np.float32) + np.float32(0.5)) / bins
        places = np.einsum("nb,b->n", self.counts.view(np.int32).astype(np.float32), centres)
        means: Floats = low + (self.range.high - low) * (places / max(self.total, 1))
        return means

    def distance(self, other: "Histograms") -> Numbers:
        """Each neuron's Hellinger distance, from 0 to 1."""
        _check_same_bins(self.range, other.range, self.counts.shape == other.counts.shape)
        if not self.total or not other.total:
            raise InputError("a sample is empty; each needs at least one example")
        return _core.hellinger(self.counts, other.counts, self.total, other.total, get_threads())


class BinCounter:
    """Counts batches into histograms. The range must already cover all their values.

    Counters have 16 bits, which halves memory and cache misses. The few that grow large carry
    into a sparse list. `zeros` is (neurons, bins) storage for them, if the caller has some.
    """

    def __init__(
        self, extent: Range, bins: int = BINS, zeros: NDArray[np.uint16] | None = None
    ) -> None:
        check_count("bins", bins, 1, _core.MOST_BINS)
        check_range("neurons times bins", len(extent.low) * bins, 0, MOST_COUNTERS)
        self.range, self.total = extent, 0
        self._counts = np.zeros((len(extent.low), bins), np.uint16) if zeros is None else zeros
        self._carried_bins = self._carries = np.zeros(0, np.int64)

    def add(self, values: ArrayLike, rows: Ids | None = None) -> Self:
        """Take in (examples, neurons) values, or only some of their `rows`."""
        matrix, extent = _as_matrix(values), self.range
        size, done = len(matrix if rows is None else rows), 0
        check_range("the number of examples", self.total + size, 0, MOST_ROWS)
        while done < size:
            end = min(size, done + _CARRY - self.total % _CARRY)
            part, chosen = (matrix[done:end], None) if rows is None else (matrix, rows[done:end])
            _core.count_bins(part, chosen, extent.low, extent.high, self._counts, get_threads())
            self.total, done = self.total + end - done, end
            if self.total % _CARRY == 0:
                self._carry()
        return self

    def merge(self, other: "BinCounter") -> Self:
        """Add the counts of another counter over the same range."""
        _check_same_bins(self.range, other.range, self._counts.shape == other._counts.shape)
        check_range("the number of examples", self.total + other.total, 0, MOST_ROWS)
        self._carry()
        other._carry()
        self._counts += other._counts
        self.total += other.total
        self._add_carries(other._carried_bins, other._carries)
        self._carry()
        return self

    def _carry(self) -> None:
        """Leave every counter under _CARRY, with room for as much again."""
        if self.total >= _CARRY:
            flat = self._counts.reshape(-1)
            large = np.flatnonzero(flat >= _CARRY)
            flat[large] -= _CARRY
            self._add_carries(large, 1)

    def _add_carries(self, to: NDArray[np.int64], amounts: NDArray[np.int64] | int) -> None:
        bins = np.union1d(self._carried_bins, to)
        carries = np.zeros(len(bins), np.int64)
        carries[np.searchsorted(bins, self._carried_bins)] = self._carries
        carries[np.searchsorted(bins, to)] += amounts
        self._carried_bins, self._carries = bins, carries

    def histograms(self) -> Histograms:
        counts = self._counts.astype(np.uint32)
        counts.reshape(-1)[self._carried_bins] += (self._carries * _CARRY).astype(np.uint32)
        return Histograms(self.range, counts, self.total)


def hellinger(a: ArrayLike, b: ArrayLike, bins: int = BINS, threads: int | None = None) -> Numbers:
    """The Hellinger distance between two samples, for each neuron.

    `a` is (n, neurons) and `b` is (m, neurons); both are read as float32. A neuron's range over
    both is cut into `bins` equal bins. A constant neuron scores 0.
    """
    first, second = _as_matrix(a, "a"), _as_matrix(b, "b")
    if first.shape[1] != second.shape[1]:
        raise InputError(f"a has {first.shape[1]} neurons but b has {second.shape[1]}")
    with using_threads(threads):
        extent = Range(first.shape[1]).add(first).add(second)
        p, q = (BinCounter(extent, bins).add(sample).histograms() for sample in (first, second))
        return p.distance(q)
