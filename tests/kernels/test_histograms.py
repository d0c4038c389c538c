import glassrnn
import numpy as np
import pytest
from glassrnn.analysis import BinCounter, Range
from reference import hellinger


@pytest.mark.parametrize("neurons", [1, 3, 15, 16, 17, 50])
@pytest.mark.parametrize(("n", "m", "bins"), [(1, 1, 1000), (37, 300, 7), (4200, 500, 1000)])
def test_distances_match_float64(neurons, n, m, bins):
    rng = np.random.default_rng(neurons)
    a = np.tanh(rng.normal(0, 3, (n, neurons + 2))).astype(np.float32)[:, 1:-1]
    b = rng.normal(0.3, 1, (m, neurons)).astype(np.float32)
    # The bins are the same, so only the float32 square roots differ.
    np.testing.assert_allclose(glassrnn.hellinger(a, b, bins), hellinger(a, b, bins), atol=1e-6)


@pytest.mark.parametrize("scale", [1e-42, 1, 3e38])
def test_constant_equal_and_disjoint_neurons(scale):
    a = np.array([[1, -1, -1], [1, 1, -0.5]]) * scale
    b = np.array([[1, 1, 1], [1, -1, 0.5]]) * scale
    assert glassrnn.hellinger(a, b) == pytest.approx([0, 0, 1], abs=1e-6)


def test_merged_parts_equal_the_whole_on_any_number_of_threads():
    a, b = np.random.default_rng(0).normal(size=(2, 3000, 100)).astype(np.float32)
    extent = Range(100).add(a).merge(Range(100).add(b))
    even, odd = (np.arange(start, 3000, 2, dtype=np.int32) for start in (0, 1))
    p = (
        BinCounter(extent)
        .add(a, even)
        .histograms()
        .merge(BinCounter(extent).add(a, odd).histograms())
    )
    distances = p.distance(BinCounter(extent).add(b).histograms())
    for threads in (1, 3):
        np.testing.assert_array_equal(distances, glassrnn.hellinger(a, b, threads=threads))


def test_counts_pass_16_bits_and_refuse_to_overflow():
    values = np.float32(np.arange(210_000) % 3 == 0)[:, None]
    counted = BinCounter(Range(1).add(values)).add(values).histograms()
    assert counted.counts[0, [0, -1]].tolist() == [140_000, 70_000]
    with pytest.raises(glassrnn.InputError, match="number of examples"):
        for _ in range(16):
            counted.merge(counted)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e300])
@pytest.mark.parametrize("row", [0, 8])
def test_a_value_that_is_not_finite_is_named(bad, row):
    a = np.ones((9, 19))
    a[row, 17] = bad
    with pytest.raises(glassrnn.InputError, match="neuron 17 has a value that is NaN or infinite"):
        glassrnn.hellinger(a, np.ones((5, 19)))


@pytest.mark.parametrize(
    ("a", "bins", "message"),
    [
        (np.ones((0, 2)), 10, "empty"),
        (np.ones((3, 4)), 10, "a has 4 neurons but b has 2"),
        (np.ones(3), 10, "must have the shape"),
        (np.ones((3, 2)), 0, "bins must be between"),
    ],
)
def test_bad_samples_are_refused(a, bins, message):
    with pytest.raises(glassrnn.InputError, match=message):
        glassrnn.hellinger(a, np.ones((3, 2)), bins)


def test_merged_counters_carry_like_one():
    values = np.random.default_rng(0).choice([0, 1, 1, 1, 1, 1, 1, 0.5], (300_000, 3))
    extent = Range(3).add(values)
    parts = np.split(values[:-70_000], [10, 32_000, 64_000, 129_000])
    merged = BinCounter(extent, 4)
    for part in parts:
        merged.merge(BinCounter(extent, 4).add(part))
    found = merged.add(values[-70_000:]).histograms()
    expected = [np.histogram(column, 4, (0, 1))[0] for column in values.T]
    np.testing.assert_array_equal(found.counts, expected)
    assert found.total == len(values)
