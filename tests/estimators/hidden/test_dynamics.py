"""The mean-field equation and the stochastic process."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from estimators import InputError
from estimators.hidden.dynamics.identifiability import identifiability
from estimators.hidden.dynamics.mean_field import equilibrium, solve, solve_blocks
from estimators.hidden.dynamics.process import simulate, simulate_blocks
from raysim.spreading.hidden_examples import THIRDS_MATRIX, TWITTER_MATRIX, TWITTER_SHARES
from tests.naive import hidden as naive

SEEDS = st.integers(0, 2**32)


def logistic(start, rate, times):
    return 1 / (1 + (1 / start - 1) * np.exp(-rate * times))


def test_one_block_and_a_constant_edge_function_follow_the_logistic_curve():
    times = np.linspace(0, 12, 25)
    assert solve_blocks([[0.7]], [1], 0.02, times)[:, 0] == pytest.approx(logistic(0.02, 0.7, times))
    assert solve(lambda x, y: 0.7, np.eye(3), 0.02, times)[:, 2] == pytest.approx(logistic(0.02, 0.7, times))


def test_an_outside_rate_alone_gives_an_exponential_curve():
    assert solve_blocks([[0]], [1], 0, [0, 2], outside=0.3)[1, 0] == pytest.approx(1 - np.exp(-0.6))


def test_the_solution_is_the_mean_of_the_process_for_blocks():
    rng, times = np.random.default_rng(1), np.arange(0, 26.0, 5)
    members = np.repeat(range(4), [4000, 18_000, 10_000, 8000])
    seeds = np.arange(len(members)) < 400
    runs = np.array(
        [simulate_blocks(TWITTER_MATRIX, members, seeds, 25, rng, outside=0.002) for _ in range(30)]
    )
    means = [[(runs[:, members == block] <= time).mean() for block in range(4)] for time in times]
    expected = solve_blocks(TWITTER_MATRIX, TWITTER_SHARES, [0.1, 0, 0, 0], times, outside=0.002)
    assert np.abs(means - expected).max() < 0.005


def test_the_solution_is_the_mean_of_the_process_for_an_edge_function():
    def uphill(x, y):
        return 2 * x[:, 0] * (1 - y[:, 0])

    rng = np.random.default_rng(2)
    points = np.linspace(0, 1, 400)[:, None]
    seeds, left = np.arange(400) % 4 == 0, points[:, 0] < 0.5
    infected = np.mean([simulate(uphill, points, seeds, 3, rng) <= 3 for _ in range(40)], axis=0)
    expected = solve(uphill, points, seeds, [0, 3])[1]
    assert [infected[left].mean(), infected[~left].mean()] == pytest.approx(
        [expected[left].mean(), expected[~left].mean()], abs=0.02
    )


def test_a_small_process_has_the_distribution_of_its_naive_twin():
    rng, members = np.random.default_rng(3), np.array([0, 2, 1, 1, 2, 0])
    edges, seeds = 5 * THIRDS_MATRIX[np.ix_(members, members)], np.arange(6) == 0
    fast = np.array([simulate_blocks(5 * THIRDS_MATRIX, members, seeds, 4, rng) for _ in range(1500)])
    slow = np.array([naive.infection_times(edges, seeds, 4, rng) for _ in range(1500)])
    assert ks_2samp(np.nan_to_num(fast[:, 1:], nan=9), np.nan_to_num(slow[:, 1:], nan=9)).pvalue.min() > 0.002


@given(SEEDS)
def test_the_equilibrium_is_where_the_solution_ends(seed):
    rng = np.random.default_rng(seed)
    matrix, start = 1.0 * (rng.random((5, 5)) < 0.25), 0.2 * (rng.random(5) < 0.3)
    outside = 0.1 * (rng.random(5) < 0.1)
    final = solve_blocks(matrix, np.ones(5), start, [0, 3000], outside=outside)[1]
    assert equilibrium(matrix, start, outside=outside) == pytest.approx(final, abs=1e-6)


def test_blocks_with_proportional_curves_are_not_identified_until_another_cascade_parts_them():
    alike = np.full((2, 2), 0.5)
    together = identifiability(alike, [0.3, 0.7], [0.1, 0.1], 10)
    assert not together.identified
    assert together.wronskian == pytest.approx(0, abs=1e-15)
    assert identifiability(alike, [0.3, 0.7], [[0.1, 0.1], [0.1, 0]], 10).identified
    assert not identifiability(alike, [0.3, 0.7], [1, 0.1], 10).identified


def test_the_wronskian_is_the_determinant_of_prevalence_and_its_slope():
    # Prevalence is (0.05, 0), and its slope is shares × (1 − r) × B × prevalence = (0.0225, 0.075).
    assert identifiability([[1, 2], [3, 4]], [1, 1], [0.1, 0], 5).wronskian == pytest.approx(0.05 * 0.075)


def test_one_cascade_identifies_the_twitter_matrix_far_more_narrowly_than_four():
    one, four = (
        identifiability(TWITTER_MATRIX, TWITTER_SHARES, start, 25) for start in ([0.01] * 4, np.eye(4) / 10)
    )
    assert one.identified
    assert four.independence > 10 * one.independence


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: solve_blocks([[1, 2]], [1], 0, [0, 1]), "square"),
        (lambda: solve_blocks([[-1]], [1], 0, [0, 1]), "a rate is -1"),
        (lambda: solve_blocks([[1]], [1], 2, [0, 1]), "initial must be"),
        (lambda: solve_blocks([[1]], [1], 0, [1, 0]), "rising"),
        (lambda: solve(lambda x, y: x - y, np.eye(2), 0, [0, 1]), "one weight for each row"),
        (lambda: simulate_blocks([[1]], [0, 1], [True, False], 1, None), "from 0 to 0"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
