"""The density, its changes and its tables, each against a plain version."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from estimators.graph.contacts import Contacts
from estimators.graph.convert import as_network
from estimators.process.epidemic.laws import check_law
from estimators.process.epidemic.model import Epidemic
from estimators.process.rumour.model import Rumour
from estimators.source.posterior.draws import monte_carlo_error, scale_reduction
from estimators.source.posterior.problem import Problem
from estimators.source.posterior.running import Runner
from estimators.source.posterior.sampler.chain import IMPORTS
from estimators.source.posterior.sampler.course import course_at
from estimators.source.posterior.sampler.curves import height_and_slope, inverse
from estimators.source.posterior.sampler.density import commit, gain, import_hazard, log_density
from estimators.source.posterior.sampler.proposals import first_transmission, log_proposal
from estimators.source.posterior.starts import burnt_in
from estimators.source.posterior.tables import contact_curves, hazard_curve
from tests.estimators.source.posterior.cases import snapshots
from tests.graphs import any_graphs, seeds
from tests.naive import posterior as naive

PROCESSES = [
    Epidemic(1.2, 0.4),
    Epidemic(delay=stats.gamma(2), latent=stats.expon(scale=0.3), infectious=stats.lognorm(0.5, scale=2)),
    Rumour(0.4, alpha=0.2, gamma=0.1),
    Rumour(0.3, alpha=0.1, coupling=0.7),
]
AGE = 3


def any_chain(graph, process, seed, letters="IIRS?"):
    """A chain that has run a little on random results, which need imports and false ones."""
    rng, network = np.random.default_rng(seed), as_network(graph)
    seen = ["I", *rng.choice(list(letters), network.nodes - 1)]
    runner = Runner.of(Problem.of(snapshots(network, seen, process, AGE), 0))
    return runner, burnt_in(runner, 8, rng), rng


@settings(max_examples=30)
@given(any_graphs(12), seeds)
def test_the_density_is_that_of_the_whole_network(graph, seed):
    runner, chain, _ = any_chain(graph, PROCESSES[0], seed)
    network, movable = runner.problem.network, chain.nodes[: len(runner.members)]
    times, stops = np.full((2, network.nodes), np.inf)
    times[runner.members], stops[runner.members] = movable["time"], movable["recovery"]
    sources, outside = runner.members[movable["is_source"]], import_hazard(chain.model)
    expected = naive.log_density(network.to_scipy().toarray(), sources, times, stops, 0, 1.2, outside)
    assert log_density(chain) == pytest.approx(
        expected + movable["weight"].sum() - chain.model["parameters"][IMPORTS]
    )


@settings(max_examples=60)
@given(any_graphs(12), st.sampled_from(PROCESSES), seeds)
def test_a_nodes_gain_is_the_change_of_the_whole_density(graph, process, seed):
    runner, chain, rng = any_chain(graph, process, seed)
    chain.model["start"] -= 1  # so that a source can be reached too
    for index in rng.integers(len(runner.members), size=10):
        node, time = chain.nodes[index], rng.choice([-(AGE + 1) * rng.random(), np.inf], p=[0.8, 0.2])
        new, before = course_at(chain, node, time, rng.random(), rng.random(), False), log_density(chain)
        change, pressure = gain(chain, node, new)
        if change > -np.inf:
            commit(chain, node, new, pressure)
            pressures = chain.nodes["pressure"].copy()
            assert log_density(chain) - before == pytest.approx(change, abs=1e-5)
            is_kept = np.isfinite(chain.nodes["time"]) & (not chain.model["coupling"])
            assert chain.nodes["pressure"][is_kept] == pytest.approx(pressures[is_kept], abs=1e-9)


@pytest.mark.parametrize("process", PROCESSES[:3])
def test_proposals_have_the_density_that_is_claimed(process):
    _, chain, _ = any_chain(nx.complete_graph(5), process, 1, "IR")
    node = chain.nodes[np.argmax(chain.nodes["time"][:5])]
    times, grid = (
        np.array([first_transmission(chain, node, 0.4) for _ in range(4000)]),
        np.linspace(-AGE, 0, 601),
    )
    masses = [np.exp(log_proposal(chain, node, 0.4, time)) * AGE / 600 for time in grid[1:] - AGE / 1200]
    assert np.cumsum(masses) == pytest.approx((times <= grid[1:, None]).mean(axis=1), abs=0.03)
    assert np.exp(log_proposal(chain, node, 0.4, np.inf)) == pytest.approx(np.isinf(times).mean(), abs=0.03)


@pytest.mark.parametrize("law", [stats.gamma(0.7), stats.lognorm(1), stats.uniform(1, 2), stats.pareto(1.5)])
def test_a_laws_curve_is_its_cumulative_hazard(law):
    curve = hazard_curve(check_law("latent", law))
    for time in law.ppf([1e-4, 0.01, 0.3, 0.9, 0.9999]):
        height, slope = height_and_slope(curve, 0, len(curve), time)
        assert (height, slope) == pytest.approx((-law.logsf(time), law.pdf(time) / law.sf(time)), rel=0.05)
        assert inverse(curve, 0, len(curve), height) == pytest.approx(time)


@settings(max_examples=20)
@given(seeds)
def test_a_pairs_curve_is_its_time_in_contact(seed):
    rng = np.random.default_rng(seed)
    starts, (ones, others) = rng.uniform(0, 10, 25), rng.integers(4, size=(2, 25))
    contacts = Contacts.from_columns(starts, ones, others, end=starts + rng.random(25)).shuffled(seed)
    (knots, first, last), (begin, end) = contact_curves(contacts, 2, 8), np.sort(rng.uniform(2, 8, 2))
    for slot, edge in enumerate(contacts.edge_of_slot):
        rows = slice(*contacts.offsets[edge : edge + 2])
        expected = naive.time_in_contact(
            zip(contacts.starts[rows], contacts.ends[rows], strict=True), begin, end
        )
        heights = [
            height_and_slope(knots, first[slot], last[slot], time)[0]
            for time in (begin, end)
            if first[slot] < last[slot]
        ]
        assert (np.ptp(heights) if heights else 0) == pytest.approx(expected, abs=1e-9)


def test_the_monte_carlo_error_is_that_of_the_mean():
    rng, truth = np.random.default_rng(0), np.full(400, 1 / 400)
    estimates = rng.multinomial(20_000, truth, size=4) / 20_000
    assert monte_carlo_error(estimates) == pytest.approx(
        np.abs(estimates.mean(axis=0) - truth).sum() / 2, rel=0.15
    )


def test_chains_that_differ_or_drift_have_a_large_scale_reduction():
    series = np.random.default_rng(0).normal(size=(4, 200))
    assert scale_reduction(series) < 1.02
    assert (
        scale_reduction(series + np.arange(4)[:, None])
        > 1.1
        < scale_reduction(series + np.linspace(0, 3, 200))
    )
