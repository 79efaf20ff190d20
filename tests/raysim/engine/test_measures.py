import math
import statistics
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from raysim import Mean, Proportion, Quantile
from raysim.analysis.tally import Histogram, Moments


def estimate(measure, *samples):
    tallies = {need: need[0](len(samples)) for need in measure.needs()}
    points = np.repeat(np.arange(len(samples)), list(map(len, samples)))
    for tally in tallies.values():
        tally.add(points, np.concatenate(samples).astype(float))
    return measure.estimate(tallies)


@given(st.lists(st.floats(-1e150, 1e150), min_size=2, max_size=30), st.integers(0, 30))
def test_moments_are_exact_however_the_rows_are_split(values, cut):
    moments = Moments(1)
    for piece in (values[cut:], values[:cut]):
        moments.add(np.zeros(len(piece), np.int64), np.array(piece))
    assert moments.mean()[0] == statistics.mean(values)
    assert moments.variance()[0] == statistics.variance(values)


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(-3, 3)), max_size=40),
    st.integers(0, 40),
    st.integers(0, 9),
)
def test_order_statistics_equal_sorting(rows, cut, rank):
    histogram = Histogram(3)
    for piece in (rows[:cut], rows[cut:]):
        points, values = np.array(piece, np.int64).reshape(-1, 2).T
        histogram.add(points.copy(), values.astype(float))
    ordered = [sorted(value for at, value in rows if at == point) for point in range(3)]
    expected = [[-math.inf, *values, *[math.inf] * 9][rank] if values else math.nan for values in ordered]
    np.testing.assert_array_equal(histogram.order_statistics(np.full(3, rank)), expected)
    assert histogram.count.tolist() == [Counter(at for at, _ in rows)[point] for point in range(3)]


def test_a_mean_has_students_interval():
    sample = 1e9 + np.random.default_rng(0).normal(size=12)
    _, low, high, _ = estimate(Mean("x"), sample)
    assert (low[0] - 1e9, high[0] - 1e9) == pytest.approx(
        stats.ttest_1samp(sample - 1e9, 0).confidence_interval(), abs=1e-6
    )


@pytest.mark.parametrize("measure", [Mean("x"), Proportion("x")])
@pytest.mark.parametrize("successes", [0, 3, 40])
def test_successes_have_wilsons_interval(measure, successes):
    _, low, high, _ = estimate(measure, np.arange(40) < successes)
    assert (low[0], high[0]) == pytest.approx(stats.binomtest(successes, 40).proportion_ci(method="wilson"))


@pytest.mark.parametrize("count", [1, 20, 72, 1000])
def test_a_quantile_is_an_observed_value_between_order_statistics(count):
    sample = np.random.default_rng(count).permutation(count) * 3.0
    value, low, high, _ = estimate(Quantile("x", 0.95), sample)
    assert value[0] == np.quantile(sample, 0.95, method="inverted_cdf")
    expected = stats.quantile_test(sample, p=0.95).confidence_interval()
    assert low[0] == (-math.inf if math.isnan(expected.low) else expected.low)
    assert high[0] == (math.inf if math.isnan(expected.high) else expected.high)


def test_missing_and_infinite_values_are_never_hidden():
    value, _, _, missing = estimate(
        Mean("x"), [2, math.nan, 4], [math.nan], [1, math.inf], [math.inf, -math.inf]
    )
    np.testing.assert_array_equal(value, [3, math.nan, math.inf, math.nan])
    assert missing.tolist() == [1, 1, 0, 0]
