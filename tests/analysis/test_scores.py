import numpy as np
import pytest
from glassrnn.analysis import BinCounter, Range, compare
from glassrnn.training.selectivity import context_information

PLANTED = [3, 77, 150]


def scores(values, chosen):
    extent = Range(values.shape[1]).add(values)
    return compare(*(BinCounter(extent).add(values[own]).histograms() for own in (chosen, ~chosen)))


def neurons(rng, rows):
    """From widely spread to saturated."""
    return np.tanh(rng.normal(size=(rows, 200)) + np.linspace(0, 8, 200))


def test_planted_neurons_are_found_and_shuffled_labels_show_no_excess():
    rng = np.random.default_rng(0)
    values, chosen = neurons(rng, 600), np.arange(600) < 100
    values[np.ix_(chosen, PLANTED)] -= 0.8
    assert sorted(scores(values, chosen).order()[:3]) == PLANTED

    shuffled = scores(values, rng.permutation(chosen))
    assert shuffled.distance.max() > 0.7  # why the published distance cannot rank small samples
    assert shuffled.score.max() < 0.12
    assert abs((shuffled.distance - shuffled.chance).mean()) < 0.01


@pytest.mark.parametrize(("n", "m"), [(3, 4), (300, 300), (20, 5000), (5000, 20)])
def test_chance_is_the_distance_of_shuffled_labels(n, m):
    rng = np.random.default_rng(1)
    values, chosen = neurons(rng, n + m)[:, ::50], np.arange(n + m) < n
    squares = [scores(values, rng.permutation(chosen)).distance ** 2 for _ in range(150)]
    error = 4 * np.std(squares, axis=0) / 150**0.5 + 1e-4
    assert (abs(scores(values, chosen).chance ** 2 - np.mean(squares, axis=0)) < error).all()


def test_a_constant_neuron_scores_zero_throughout():
    assert not np.any(scores(np.ones((50, 2)), np.arange(50) < 9))


def test_context_information_and_its_gradient():
    inputs = np.array([0, 1, 4, 1, 0, 4], np.int32)
    assert context_information(np.eye(5, dtype=np.float32)[inputs], inputs)[0] == 0
    values, direction = np.random.default_rng(0).normal(size=(2, 6, 5)).astype(np.float32)
    up, down = (context_information(values + s * direction, inputs)[0] for s in (1e-3, -1e-3))
    slope = (context_information(values, inputs)[1] * direction).sum()
    assert slope == pytest.approx((up - down) / 2e-3, rel=0.02)
