from collections import Counter

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from estimators import InputError, as_network
from estimators.process.draws import hazard, recycled
from estimators.process.rumour.rates import Rates
from estimators.process.rumour.spread import as_shortest_paths, spread
from estimators.process.rumour.steps import step_by_step
from raysim import simulate
from tests.graphs import any_graphs, seeds
from tests.naive import rumour as naive
from tests.naive.locators import preferred

FIRST = np.array([0])
chances = st.sampled_from([0.0, 0.0, 0.1, 0.5, 1.0])


def neighbours_of(graph):
    return {node: preferred(graph, node) for node in sorted(graph)}


def assert_same_run(found, expected):
    (times, infectors), (expected_times, expected_infectors, _) = found, expected
    np.testing.assert_array_equal(times, [expected_times.get(node, np.nan) for node in range(len(times))])
    assert infectors.tolist() == [expected_infectors.get(node, -1) for node in range(len(times))]


@settings(max_examples=300)
@given(
    any_graphs(40), seeds, st.sampled_from([0, 0.35, 0.6, 1]), chances, chances, st.sampled_from([0, 0, 0.7])
)
def test_a_run_equals_the_literal_one_on_the_same_numbers(graph, seed, beta, alpha, gamma, coupling):
    sources = [1, 3, 0][: 1 + seed % 3]
    run = simulate(graph, beta=beta, alpha=alpha, gamma=gamma, coupling=coupling, source=sources, seed=seed)
    expected = naive.spread(neighbours_of(graph), sources, seed, beta, alpha, gamma, coupling, at_least=15)
    assert_same_run((run.arrival_times, run.infectors), expected)
    stops = {node: step for node, step in enumerate(run.recovery_times) if step <= 15}
    assert stops == {node: step for node, step in expected[2].items() if step <= 15}


@given(any_graphs(30), seeds)
def test_so_does_a_run_with_a_rate_for_each_edge_and_node(graph, seed):
    rng, neighbours = np.random.default_rng(seed), neighbours_of(graph)
    beta = {(u, v): rng.choice([0, 0.4, 0.7, 1]) for u in neighbours for v in neighbours[u]}
    alpha, gamma = ({node: rng.choice([0, 0.3]) for node in neighbours} for _ in range(2))
    rates = Rates(*(np.array(list(rate.values())) for rate in (beta, alpha, gamma)), 0.5)
    expected = naive.spread(neighbours, [0], seed, beta, alpha, gamma, 0.5)
    assert_same_run(spread(as_network(graph).adjacency, FIRST, seed, rates), expected)


@given(
    any_graphs(8), seeds, st.sampled_from([0, 0.001]), st.sampled_from([0, 0.002]), st.sampled_from([0, 2])
)
def test_so_does_a_run_that_leaps_over_quiet_steps(graph, seed, alpha, gamma, coupling):
    rates = Rates(0.005, float(alpha), float(gamma), float(coupling))
    *found, finished = step_by_step(as_network(graph).adjacency, FIRST, seed, rates, np.inf, False)
    assert finished
    assert_same_run(found, naive.spread(neighbours_of(graph), [0], seed, *rates))


@settings(max_examples=200)
@given(any_graphs(40), seeds, st.sampled_from([0, 0.1, 0.6, 1]), chances, st.booleans())
def test_so_do_shortest_paths_over_the_delays(graph, seed, beta, gamma, varying):
    rng, neighbours = np.random.default_rng(seed), neighbours_of(graph)
    rates = Rates(float(beta), 0.0, gamma, 0.0)
    if varying:
        beta = {(u, v): rng.choice([0, 0.1, 0.7, 1]) for u in neighbours for v in neighbours[u]}
        gamma = {node: rng.choice([0, 0.3, 1]) for node in neighbours}
        rates = Rates(np.array([*beta.values()]), np.zeros(len(gamma)), np.array([*gamma.values()]), 0.0)
    expected = naive.spread(neighbours, [0], seed, beta, 0.0, gamma)
    assert_same_run(as_shortest_paths(as_network(graph).adjacency, FIRST, seed, rates, np.inf), expected)


@pytest.mark.parametrize(
    ("graph", "beta", "gives_up"),
    [
        (igraph.Graph.Lattice([40, 40]), 0.5, False),
        (igraph.Graph.Lattice([40, 40]), 1e-6, True),
        (igraph.Graph.Ring(3000), 0.5, True),
        (igraph.Graph.De_Bruijn(4, 8).as_undirected(), 0.3, False),  # so large that steps list nodes in order
    ],
)
def test_both_ways_give_one_run_and_steps_are_given_up_where_they_bring_little(graph, beta, gives_up):
    run = as_network(graph).adjacency, np.array([5]), 1, Rates(beta, 0.0, beta / 5000, 0.0), np.inf
    np.testing.assert_array_equal(step_by_step(*run, False)[:2], as_shortest_paths(*run))
    assert step_by_step(*run, True)[2] != gives_up


@given(st.floats(0, 1, exclude_max=True, allow_subnormal=False), st.booleans())
def test_the_hazard_is_the_logarithm(chance, fused):
    assert hazard(chance, fused) == pytest.approx(-np.log1p(-chance), rel=1e-14, abs=1e-300)


@given(st.floats(0, 1, exclude_max=True), st.floats(0, 1))
def test_a_recycled_number_stays_below_one(uniform, chance):
    assert 0 <= recycled(uniform, chance) < 1


@pytest.mark.parametrize(
    "rates",
    [
        Rates(0.3, 0.0, 0.5, 0.0),
        Rates(0.4, 0.6, 0.0, 0.0),
        Rates(0.5, 0.3, 0.2, 0.0),
        Rates(0.5, 0.0, 1.0, 0.0),
        Rates(0.3, 0.2, 0.3, 1.5),
        Rates(0.01, 0.01, 0.005, 0.0),  # steps and leaps alternate
        Rates(2e-7, 1e-7, 1e-7, 1.0),  # leaps alone
        Rates(2e-7, 0.0, 1e-7, 0.0),  # shortest paths
    ],
)
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_who_is_reached_follows_the_exact_law(rates, kind):
    graph, runs = kind([(0, 1), (0, 2), (1, 2), (2, 1), (1, 3), (2, 3), (3, 4), (3, 0)]), 20_000
    law, adjacency = naive.exact_law(neighbours_of(graph), 0, *rates), as_network(graph).adjacency
    reached = np.array([spread(adjacency, FIRST, seed, rates)[0] for seed in range(runs)]) >= 0
    seen = Counter((reached @ 2 ** np.arange(5)).tolist())
    counts = [seen[sum(2**node for node in nodes)] for nodes in law]
    assert stats.chisquare(counts, runs * np.array(list(law.values()))).pvalue > 1e-3


@pytest.mark.parametrize("beta", [0.5, 0.02, 1e-9])
def test_delays_along_a_path_of_70000_nodes_are_geometric(beta):
    run = simulate(igraph.Graph.Ring(70_000, circular=False), beta=beta, source=0, seed=1)
    delays = np.diff(run.arrival_times)
    assert delays.mean() == pytest.approx(1 / beta, rel=0.015)
    assert delays.var() == pytest.approx((1 - beta) / beta**2, rel=0.04)
    assert run.size == 1


def test_simultaneous_infectors_are_equally_likely():
    diamond = as_network(nx.Graph([(0, 1), (0, 2), (1, 3), (2, 3)]))
    firsts = sum(simulate(diamond, beta=1, source=0, seed=seed).infectors[3] == 1 for seed in range(4000))
    assert stats.binomtest(firsts, 4000).pvalue > 1e-3


def test_a_run_speaks_in_the_networks_labels():
    run = simulate(nx.Graph([("b", "a"), ("a", "c"), ("x", "y"), ("b", "b")]), beta=1, source="b")
    assert (run.source, run.size, run.arrivals(["c"])) == ("b", 0.6, {"c": 2})
    assert run.table()["infected_by"].tolist() == ["b", None, "a", None, None]


def test_a_seed_repeats_a_run_and_its_source():
    graph = as_network(nx.barabasi_albert_graph(100, 2, 0))
    first, again, other = (simulate(graph, beta=0.3, seed=seed).arrival_times for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"beta": -0.1}, "beta is -0.1"),
        ({"beta": float("nan")}, "beta is nan"),
        ({"beta": 0.5, "gamma": "1"}, "gamma is '1'"),
        ({"beta": 0.5, "source": 7}, "source 7 is not in the network"),
        ({"beta": 0.5, "seed": -1}, "seed is -1"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(InputError, match=message):
        simulate(nx.path_graph(3), **options)


def test_by_default_every_node_is_as_likely_to_be_the_source():
    path = as_network(nx.path_graph(7))
    sources = Counter(simulate(path, beta=0, seed=seed).source for seed in range(2100))
    assert stats.chisquare([sources[node] for node in range(7)]).pvalue > 1e-3
