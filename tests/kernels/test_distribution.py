"""Dropout, the log-softmax and drawing."""

import numpy as np
import pytest
from glassrnn import _core, nn
from glassrnn.threads import using_threads
from numpy.testing import assert_allclose, assert_array_equal


@pytest.mark.parametrize("size", [1, 3, 4, 15, 16, 17, 100])
def test_drawing_inverts_the_cumulative_sum(size):
    logits = np.random.default_rng(size).normal(size=size).astype(np.float32)
    logits[1::3] = -np.inf
    possible = np.flatnonzero(np.isfinite(logits))
    weights = np.exp(logits[possible]) / np.exp(logits).sum()
    middles = np.cumsum(weights) - weights / 2
    drawn = [_core.draw(logits, 1, uniform) for uniform in (0, *middles, 1)]
    assert drawn == [possible[0], *possible, possible[-1]]


@pytest.mark.parametrize("size", [1, 3, 4, 15, 16, 17, 100])
def test_log_softmax_matches_numpy(size):
    logits = np.random.default_rng(size).normal(500, 30, (3, size)).astype(np.float32)
    expected = logits - np.logaddexp.reduce(logits.astype(float), axis=1, keepdims=True)
    _core.log_softmax(logits, 1)
    assert_allclose(logits, expected, atol=1e-4)


def test_dropout_masks_are_even_independent_and_the_same_on_any_threads():
    ones = np.ones((999, 1001), np.float32)
    (first, backprop), (second, _) = (nn.dropout(ones, 0.25, seed) for seed in (0, 1))
    assert_allclose(np.unique(first), [0, 4 / 3])
    for a, b in (
        (first, ones),
        (first, second),
        (first[1:], first[:-1]),
        (first.T[1:], first.T[:-1]),
    ):
        assert (a * b).mean() == pytest.approx(1, abs=0.004)
    for threads in (1, 3):
        with using_threads(threads):
            assert_array_equal(backprop(ones), first)
