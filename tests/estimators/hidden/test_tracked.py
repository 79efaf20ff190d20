"""The tracked likelihoods against their naive twins, and their derivatives against differences."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators.hidden.optimize.estimate import Estimate
from estimators.hidden.tracked import mixture
from estimators.hidden.tracked.exposures import observed_exposures, predicted_exposures
from estimators.hidden.tracked.function_likelihood import TrackedEdges
from estimators.hidden.tracked.histories import distinct_histories, outcome_layout
from estimators.hidden.tracked.information import posterior_moments
from tests.estimators.hidden.cases import SEEDS, TIMES, few, snapshots
from tests.naive import hidden as naive


@few
@given(SEEDS)
def test_the_tracked_edge_likelihood_equals_its_twin_and_has_its_derivatives(seed):
    rng = np.random.default_rng(seed)
    (statuses,), flows = snapshots(rng)
    basis, rates, weights = rng.dirichlet(np.ones(3), 40), rng.uniform(0.1, 2, (3, 4)), rng.integers(0, 3, 40)
    likelihood = TrackedEdges(basis, flows, rates).restricted(weights)
    likelihood.floor = 0
    exposures = np.diff(likelihood.cumulative, axis=0)

    def twin(rates):
        return naive.edge_log_likelihood(
            basis.repeat(weights, 0), statuses.repeat(weights, 0), exposures, rates
        )

    value, gradient = likelihood(rates)
    assert value == pytest.approx(twin(rates))
    assert gradient.ravel() == pytest.approx(naive.differences(twin, rates), abs=1e-5)
    by_differences = naive.differences(lambda rates: likelihood(rates)[1].ravel(), rates)
    assert -likelihood.with_curvature(rates)[2] == pytest.approx(by_differences, abs=1e-5)


@few
@given(SEEDS, st.sampled_from([(1, 3), (3, 11), (400, 3), (12, 8)]))
def test_the_mixture_equals_its_twin_and_never_underflows(seed, sizes):
    rng, (cascades, blocks) = np.random.default_rng(seed), sizes
    _, flows = snapshots(rng, cascades)
    anchor_of, memberships = rng.integers(4, size=40), rng.dirichlet(np.ones(blocks), 4)
    chances = rng.dirichlet(np.full(5, 30), (cascades, blocks)).transpose(0, 2, 1)
    histories, history_of = distinct_histories(flows, anchor_of, 4)
    estimate = Estimate(
        rates=np.ones((blocks, blocks + 1)),
        memberships=memberships,
        outcomes=np.concatenate(chances / 10),
        outside=False,
    )
    value, counts, _, _, posteriors = mixture.expect(histories, estimate, posteriors=True)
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
