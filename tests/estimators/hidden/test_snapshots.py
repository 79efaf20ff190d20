"""The paper's steps against their naive twins, and their gradient against differences."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators import Flows
from estimators.hidden.dynamics.given import edge_matrix
from estimators.hidden.euler import advance, schedule
from estimators.hidden.optimize.constraints import Constraints
from estimators.hidden.settings import Settings
from estimators.hidden.snapshots.block_rates import SnapshotBlocks
from estimators.hidden.study import Study
from raysim.spreading.hidden_examples import distance_decay
from tests.estimators.hidden.cases import SEEDS, TIMES, few, snapshots
from tests.naive import hidden as naive


def euler(edges, shares, start, width, dt, solver="exact", seed=0):
    plan = schedule(np.array([width]), dt, shares, solver, np.random.default_rng(seed))
    return advance(plan, edges, np.zeros(len(edges)), start[None])[0][0]


def test_small_steps_follow_the_logistic_curve():
    stepped = euler(np.array([[0.7]]), np.ones(1), np.array([0.02]), 6.0, 1e-4)
    assert stepped == pytest.approx(1 / (1 + 49 * np.exp(-0.7 * 6)), rel=1e-3)


@given(SEEDS, st.sampled_from(["exact", "fast"]), st.sampled_from([0.5, 1e6]))
def test_euler_steps_equal_their_twin_and_stay_in_range_at_any_rate(seed, solver, scale):
    rng = np.random.default_rng(seed)
    edges, outside, initial = scale * rng.random((5, 5)), rng.random(5) / 10, rng.random((2, 5))
    shares = rng.dirichlet(np.ones(5))
    plan = schedule(np.array([0.4, 1.0]), 0.3, shares, solver, rng)
    finals = advance(plan, edges, outside, initial)[0]
    for state, final, dt, moves in zip(initial, finals, (0.2, 0.25), ([1, 3], [0, 2, 4, 5]), strict=True):
        for move in moves:
            partners = plan.partners[move] if solver == "fast" else None
            state = naive.euler_step(state, edges, outside, shares, dt, partners)
        assert final == pytest.approx(state)
    assert 0 <= finals.min() <= finals.max() <= 1


def test_the_fast_solver_is_exact_in_the_mean_for_one_step_and_converges_as_dt_shrinks():
    rng = np.random.default_rng(4)
    problem = edge_matrix(distance_decay, rng.random((30, 2))), rng.dirichlet(np.ones(30)), rng.random(30) / 2
    mean = np.mean([euler(*problem, 0.5, 0.5, "fast", seed) for seed in range(3000)], axis=0)
    assert mean == pytest.approx(euler(*problem, 0.5, 0.5), abs=0.004)
    errors = [np.std(euler(*problem, 2.0, dt, "fast") - euler(*problem, 2.0, dt)) for dt in (0.1, 1e-3, 1e-5)]
    assert errors[0] > 5 * errors[1] > 25 * errors[2]
    assert errors[2] < 5e-4


def paper_model(rng, statuses, times, **settings):
    given = Settings(likelihood="snapshots", anchors=5, blocks=(2,), **settings)
    features = pd.DataFrame(rng.random((len(statuses), 2)), columns=["x", "y"])
    return SnapshotBlocks(Study.of(features, (), Flows.from_snapshots(statuses, times), given))


def test_the_fast_solver_takes_more_steps_by_default():
    rng = np.random.default_rng(0)
    plans = [
        paper_model(rng, snapshots(rng)[0][0], np.arange(4), solver=name).likelihood.plan
        for name in ("exact", "fast")
    ]
    assert [len(plan.starts) - 1 for plan in plans] == [10, 50]


def check_against_twin(rng, statuses, times):
    model, weights = paper_model(rng, statuses, times, dt=1), rng.integers(1, 3, len(statuses))
    rates, study = rng.random((5, 6)), model.study
    shares = np.bincount(study.anchor_of) / len(statuses)
    for likelihood, repeats in (
        (model.likelihood, 1 + 0 * weights),
        (model.likelihood.resampled(weights), weights),
    ):
        expected = naive.snapshot_log_likelihood(
            study.points,
            statuses,
            repeats,
            np.diff(times),
            study.anchors,
            shares,
            rates[:, :-1],
            rates[:, -1],
        )
        assert likelihood(rates, np.eye(5))[0] == pytest.approx(expected, rel=1e-4)


@few
@given(SEEDS)
def test_the_papers_likelihood_equals_its_twin(seed):
    rng = np.random.default_rng(seed)
    check_against_twin(rng, snapshots(rng)[0][0], TIMES)


def test_it_does_so_with_more_people_and_times_than_one_panel_holds():
    rng, times = np.random.default_rng(0), np.linspace(0, 1, 52)
    check_against_twin(rng, 1.0 * (rng.uniform(-0.4, 1.5, (260, 1)) <= times), times)


@few
@given(SEEDS, st.sampled_from(["exact", "fast"]))
def test_the_papers_likelihood_has_the_gradient_of_finite_differences(seed, solver):
    rng = np.random.default_rng(seed)
    model = paper_model(rng, snapshots(rng)[0][0], TIMES, solver=solver, dt=0.1)
    likelihood = model.likelihood.resampled(rng.integers(0, 3, 40))

    def objective(flat):
        return model.objective(likelihood, Constraints(penalty="l2", strength=0.3), 2, flat)

    point = rng.uniform(0.1, 1, 6 + 10)
    assert objective(point)[1] == pytest.approx(
        naive.differences(lambda flat: objective(flat)[0], point), abs=1e-5
    )
