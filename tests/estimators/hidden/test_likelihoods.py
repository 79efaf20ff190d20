"""Each likelihood against its naive twin, and each gradient against finite differences."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from estimators import Flows
from estimators.hidden.inputs.anchors import nearest_anchor, smoother
from estimators.hidden.optimize.constraints import Constraints, best_within
from estimators.hidden.optimize.estimate import Estimate
from estimators.hidden.optimize.intervals import Quadratic
from estimators.hidden.settings import Settings
from estimators.hidden.snapshots.blocks import SnapshotBlocks
from estimators.hidden.study import Study
from estimators.hidden.tracked import mixture
from estimators.hidden.tracked.edge_function import EdgeLikelihood
from estimators.hidden.tracked.em import expect
from estimators.hidden.tracked.exposures import observed_exposures, predicted_exposures
from estimators.hidden.tracked.histories import distinct_histories, outcome_layout
from estimators.hidden.tracked.information import posterior_moments
from tests.naive import hidden as naive

SEEDS = st.integers(0, 2**32)
TIMES = np.array([0, 0.25, 0.5, 1.0])
few = settings(max_examples=8)


def snapshots(rng, cascades=1, people=40):
    """Statuses with a third missing, and everybody seen at least once."""
    statuses = 1.0 * (rng.uniform(-0.4, 1.5, (cascades, people, 1)) <= TIMES)
    kept = rng.integers(4, size=(cascades, people, 1)) == np.arange(4)
    statuses[~kept & (rng.random(statuses.shape) < 0.4)] = np.nan
    return statuses, Flows.from_snapshots(statuses, TIMES)


def paper_model(rng, solver):
    statuses, flows = snapshots(rng)
    given = Settings(likelihood="snapshots", anchors=5, solver=solver, dt=0.5)
    return statuses[0], SnapshotBlocks(
        Study.of(pd.DataFrame(rng.random((40, 2)), columns=["x", "y"]), (), flows, given), [2]
    )


@given(SEEDS)
def test_nearest_anchors_and_smoothing_weights_equal_their_twins(seed):
    rng = np.random.default_rng(seed)
    points, anchors = rng.normal(size=(20, 3)), rng.normal(size=(rng.integers(1, 12), 3))
    assert nearest_anchor(points, anchors).tolist() == naive.nearest(points, anchors)
    assert smoother(points, anchors, 0.7) == pytest.approx(naive.smooth_weights(points, anchors, 0.7))


@few
@given(SEEDS)
def test_the_papers_likelihood_equals_its_twin(seed):
    rng = np.random.default_rng(seed)
    statuses, model = paper_model(rng, "exact")
    rates, study = rng.random((5, 6)), model.study
    shares = np.bincount(study.anchor_of) / 40
    expected = naive.snapshot_log_likelihood(
        study.points, statuses, np.diff(TIMES), study.anchors, shares, rates[:, :-1], rates[:, -1], 1
    )
    assert model.likelihood(rates, np.eye(5))[0] == pytest.approx(expected, rel=1e-4)


@few
@given(SEEDS, st.sampled_from(["exact", "fast"]))
def test_the_papers_likelihood_has_the_gradient_of_finite_differences(seed, solver):
    rng = np.random.default_rng(seed)
    _, model = paper_model(rng, solver)
    likelihood = model.likelihood.resampled(rng.integers(0, 3, 40))
    likelihood.plan = likelihood.plan._replace(
        starts=3 * np.arange(4),
        dt=likelihood.plan.dt / 3,
        partners=likelihood.plan.partners.repeat(3, axis=0),
    )

    def objective(flat):
        return model.objective(likelihood, Constraints(penalty="l2", strength=0.3), 2, flat)

    point = rng.uniform(0.1, 1, 6 + 10)
    assert objective(point)[1] == pytest.approx(
        naive.differences(lambda flat: objective(flat)[0], point), abs=1e-5
    )


@few
@given(SEEDS)
def test_the_tracked_edge_likelihood_equals_its_twin_and_has_its_gradient(seed):
    rng = np.random.default_rng(seed)
    (statuses,), flows = snapshots(rng)
    basis, rates, weights = rng.dirichlet(np.ones(3), 40), rng.uniform(0.1, 2, (3, 4)), rng.integers(0, 3, 40)
    likelihood = EdgeLikelihood(basis, flows, rates).restricted(weights)
    likelihood.floor = 0
    exposures = np.diff(likelihood.cumulative, axis=0)

    def twin(rates):
        return naive.edge_log_likelihood(
            basis.repeat(weights, 0), statuses.repeat(weights, 0), exposures, rates
        )

    value, gradient = likelihood(rates)
    assert value == pytest.approx(twin(rates))
    assert gradient.ravel() == pytest.approx(naive.differences(twin, rates), abs=1e-5)


@few
@given(SEEDS, st.sampled_from([1, 3, 400]))
def test_the_mixture_equals_its_twin_and_never_underflows(seed, cascades):
    rng = np.random.default_rng(seed)
    _, flows = snapshots(rng, cascades)
    anchor_of, memberships = rng.integers(4, size=40), rng.dirichlet(np.ones(3), 4)
    chances = rng.dirichlet(np.full(5, 30), (cascades, 3)).transpose(0, 2, 1)
    histories, history_of = distinct_histories(flows, anchor_of, 4)
    estimate = Estimate(
        rates=np.ones((3, 4)),
        memberships=memberships,
        outcomes=np.concatenate(chances / 10),
        outside=False,
        log_likelihood=0,
        converged=False,
    )
    posteriors = np.empty((len(histories.cells), 3))
    value, counts = expect(histories, estimate, posteriors)
    ends = ([getattr(cascade, end) for cascade in flows.cascades] for end in ("before", "after"))
    joint = naive.joint_chances(memberships[anchor_of], chances, *ends)
    assert value == pytest.approx(np.log(joint.sum(axis=1)).sum() - 40 * cascades * np.log(10))
    assert posteriors[history_of] == pytest.approx(joint / joint.sum(axis=1, keepdims=True))
    assert counts[:4] == pytest.approx(np.eye(4)[anchor_of].T @ posteriors[history_of])
    assert counts[4:9].sum(axis=0) == pytest.approx(counts[:4].sum(axis=0))


@few
@given(SEEDS)
def test_the_rates_likelihood_and_its_derivatives_equal_their_twins(seed):
    rng = np.random.default_rng(seed)
    layout = outcome_layout(snapshots(rng)[1])
    counts, rates, seeded = 10 * rng.random((5, 2)), rng.uniform(0.1, 2, (2, 3)), rng.random(2)
    exposures = observed_exposures(layout, counts)
    chances = naive.outcome_chances(exposures[1:-1], rates, seeded)
    assert mixture.outcome_chances(layout, exposures, rates, seeded[None], 0.0) == pytest.approx(chances)

    def ours(rates):
        return mixture.rate_likelihood(layout, counts, exposures, rates, 0.0)

    value, gradient, curvature = ours(rates)
    assert value == pytest.approx(np.sum(counts[1:] * np.log(chances[1:] / (1 - seeded))))
    assert gradient == pytest.approx(naive.differences(lambda rates: ours(rates)[0], rates), abs=1e-5)
    assert -curvature == pytest.approx(naive.differences(lambda rates: ours(rates)[1], rates), abs=1e-5)


@few
@given(SEEDS)
def test_predicted_exposures_equal_their_twin(seed):
    rng = np.random.default_rng(seed)
    layout, counts, rates = outcome_layout(snapshots(rng)[1]), 10 * rng.random((5, 2)), rng.random((2, 3))
    expected = naive.predicted_exposures(counts, np.diff(TIMES), rates)
    assert predicted_exposures(layout, counts, rates)[1:-1] == pytest.approx(expected, rel=2e-4)


def test_observed_exposures_are_exact_for_a_parabola_on_an_uneven_grid():
    layout = outcome_layout(snapshots(np.random.default_rng(0))[1])
    counts = np.diff(0.1 + 0.3 * TIMES + 0.4 * TIMES**2, prepend=0, append=1)[:, None]
    integrals = np.diff(0.1 * TIMES + 0.15 * TIMES**2 + 0.4 / 3 * TIMES**3)
    assert observed_exposures(layout, counts)[1:-1] == pytest.approx(
        np.column_stack([integrals, np.diff(TIMES)])
    )


@few
@given(SEEDS, st.booleans())
def test_posterior_moments_equal_their_twin(seed, centred):
    rng = np.random.default_rng(seed)
    cells, weights = rng.integers(6, size=(10, 3)).astype(np.uint32), rng.random(10)
    posteriors, table = rng.dirichlet(np.ones(2), 10), rng.normal(size=(6, 2, 4))
    posterior_moments(cells, weights, posteriors, table, centred, product := np.zeros_like(table))
    expected = naive.indicator_moments(cells, weights, posteriors, 6)[centred] @ table.reshape(12, 4)
    assert product.reshape(12, 4) == pytest.approx(expected, abs=1e-5)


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
