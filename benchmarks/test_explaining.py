import glassrnn
import numba
import numpy as np
import pytest
from texts import native_lines

BINS = 1000


@numba.njit(fastmath=True)
def numba_loop(a, b):
    """Rows in memory order for the ranges, and blocks of neurons whose bins stay in cache."""
    neurons = a.shape[1]
    low, high = a[0].copy(), a[0].copy()
    for sample in (a, b):
        for r in range(len(sample)):
            row = sample[r]
            for n in range(neurons):
                low[n], high[n] = min(low[n], row[n]), max(high[n], row[n])
    scale = (BINS / np.maximum(high - low, 1e-30)).astype(np.float32)
    last = np.float32(BINS - 1)
    counts = np.zeros((2, neurons, BINS), np.int32)
    for which, sample in enumerate((a, b)):
        for first in range(0, neurons, 64):
            block = slice(first, first + 64)
            lows, scales, table = low[block], scale[block], counts[which, block]
            for r in range(len(sample)):
                row = sample[r, block]
                for n in range(len(lows)):
                    table[n, np.uint32(min((row[n] - lows[n]) * scales[n], last))] += 1
    overlap = np.zeros(neurons)
    for n in range(neurons):
        for k in range(BINS):
            overlap[n] += np.sqrt(np.float32(counts[0, n, k]) * np.float32(counts[1, n, k]))
    return np.sqrt(np.maximum(0, 1 - overlap / np.sqrt(len(a) * len(b))))


def numpy_loop(a, b):
    distances = []
    for x, y in zip(a.T, b.T, strict=True):
        span = (min(x.min(), y.min()), max(x.max(), y.max()))
        p, q = (np.histogram(v, BINS, span)[0] / len(v) for v in (x, y))
        distances.append(np.sqrt(max(0, 1 - np.sqrt(p * q).sum())))
    return np.array(distances)


@pytest.mark.parametrize(("peer", "target"), [(numba_loop, 2), (numpy_loop, 10)])
def test_hellinger(race, peer, target):
    values = np.tanh(np.random.default_rng(0).standard_normal((20_000, 2_000), np.float32))
    a, b = values[:5_000], values[5_000:]
    np.testing.assert_allclose(glassrnn.hellinger(a, b), peer(a, b), atol=5e-3)
    race(
        lambda: len(glassrnn.hellinger(a, b)) * len(values),
        {peer.__name__.replace("_", " "): lambda: len(peer(a, b)) * len(values)},
        title="Hellinger distance, 20,000 x 2,000",
        unit="values",
        target=target,
    )


def test_all_pairs_by_all_neurons(race):
    model = glassrnn.load("hy-ref", precision="float32")
    lines = native_lines("hy", 500_000)
    latin = glassrnn.romanize(lines, "hy")
    race(
        lambda: len(glassrnn.explain(model, text=lines).subject),
        {"restoring in float32": lambda: len(model(latin))},
        title="explain, all pairs",
        unit="sentences",
        target=1 / 4,
        rounds=2,
        warm_up=False,
    )
