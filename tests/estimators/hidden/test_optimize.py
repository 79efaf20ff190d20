"""Penalties, bounded steps and intervals."""

import numpy as np
import pytest
from scipy.stats import norm

from estimators.hidden.optimize.constraints import Constraints
from estimators.hidden.optimize.intervals import Quadratic
from estimators.hidden.optimize.newton import best_within
from tests.naive import hidden as naive


@pytest.mark.parametrize("penalty", ["weak", "l2", "mean", "trend"])
def test_penalties_have_the_gradient_of_finite_differences_and_spare_the_outside(penalty):
    rng = np.random.default_rng(0)
    distances, rates = rng.normal(size=(3, 3)), 5 * rng.random((3, 4))
    constraints = Constraints(
        penalty=penalty, strength=2, distances=(distances - distances.mean()) / distances.std()
    )
    gradient = constraints.penalize(rates)[1]
    assert gradient.ravel() == pytest.approx(
        naive.differences(lambda x: constraints.penalize(x)[0], rates), abs=1e-6
    )
    assert gradient[:, :-1].all()
    assert not gradient[:, -1].any()


def test_a_curvature_that_rounding_made_indefinite_still_gives_a_step_uphill():
    curvature = np.array([[1, 1 + 1e-7, 0], [1 + 1e-7, 1, 0], [0, 0, 4]])
    best = best_within(np.ones(3), np.array([0, 0, -2.0]), curvature, np.full(3, 9.0))
    assert best == pytest.approx([1, 1, 0.5], abs=1e-4)


def test_profile_intervals_are_walds_far_from_bounds_and_use_the_bounds_near_them():
    covariance, z, far = np.array([[1, -0.99], [-0.99, 1]]), norm.ppf(0.975), np.full(2, 1e6)
    low, high = Quadratic(np.full(2, 50.0), np.zeros(2), np.linalg.inv(covariance), far).profile_intervals()
    assert [*low, *high] == pytest.approx([50 - z, 50 - z, 50 + z, 50 + z], abs=1e-3)
    low, high = Quadratic(np.full(2, 0.2), np.zeros(2), np.linalg.inv(covariance), far).profile_intervals()
    assert low.tolist() == [0, 0]
    assert 0.4 < high[0] < 0.7  # the sum is known, and the other rate cannot be negative
    # No event in an exposure of 100: ℓ = −100 × rate.
    low, high = Quadratic(np.zeros(1), np.array([-100.0]), np.array([[1e-9]]), far[:1]).profile_intervals()
    assert [*low, *high] == pytest.approx([0, z**2 / 200], rel=1e-3)
