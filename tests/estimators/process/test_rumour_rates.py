import random

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from estimators import InputError, as_network
from estimators.process.rumour.heterogeneity import beta_levels
from estimators.process.rumour.model import Rumour
from estimators.seeds.cache import SharedDraws
from raysim import ErdosRenyi, simulate
from tests.naive import rumour as naive

NETWORK = ErdosRenyi(300, 6).draw(1)


def rates(beta, alpha=0.0, gamma=0.0, heterogeneity=(0, 0, 0), network=NETWORK, key=1):
    levels = {
        f"{name}_heterogeneity": level
        for name, level in zip(("beta", "alpha", "gamma"), heterogeneity, strict=True)
    }
    return Rumour(beta, alpha, gamma, **levels).rates(network, SharedDraws(key))


def by_edge(network, slots):
    tails = np.repeat(np.arange(network.nodes), network.degrees).tolist()
    return dict(zip(zip(tails, network.adjacency.neighbours.tolist(), strict=True), slots, strict=True))


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.sampled_from([0, 0.7]), st.booleans())
def test_weights_and_rates_by_node_run_as_the_twin_does(seed, coupling, weighted):
    rng, graph = np.random.default_rng(seed), nx.gnm_random_graph(12, 24, seed)
    chances = {}
    for u, v in graph.edges:
        weight = graph[u][v]["weight"] = rng.uniform(0.1, 3 if weighted else 1)
        chances[u, v] = chances[v, u] = 1 - 0.7**weight if weighted else weight
    alpha, gamma = ({node: rng.random() / 3 for node in rng.permutation(12).tolist()} for _ in range(2))
    settings = {"alpha": alpha, "gamma": gamma, "coupling": coupling, "source": 0, "seed": seed}
    outbreak = simulate(graph, beta=0.3 if weighted else "weights", weighted=weighted, **settings)
    order = {node: sorted(graph[node], key=lambda other: (-graph.degree[other], other)) for node in range(12)}
    times, *_ = naive.spread(order, [0], seed, chances, alpha, gamma, coupling)
    assert {node: time for node, time in outbreak.arrivals().items() if time >= 0} == times


def test_a_function_gives_rates_in_the_order_of_the_edge_list_and_both_directions_share_them():
    def by_ends(rng, network):
        tails, heads, _ = network.edge_list()
        return (tails * 300 + heads) / 300**2

    for (u, v), beta in by_edge(NETWORK, rates(by_ends).beta).items():
        assert beta == (min(u, v) * 300 + max(u, v)) / 300**2


@pytest.mark.parametrize("mean", [0.01, 0.3, 0.5, 0.99])
@pytest.mark.parametrize("heterogeneity", [1e-8, 1e-4, 0.3, 0.99, 1])
def test_heterogeneity_keeps_the_mean_and_sets_the_variance(mean, heterogeneity):
    levels = beta_levels(mean, heterogeneity)
    assert levels.mean() == pytest.approx(mean, rel=1e-9)
    assert levels.var() == pytest.approx(heterogeneity * mean * (1 - mean), rel=0.02)


def test_an_edge_has_one_quantile_under_every_distribution():
    flat = rates(stats.uniform(0, 1)).beta
    assert stats.kstest(np.unique(flat), "uniform").pvalue > 0.01
    assert np.allclose(rates(stats.Uniform(a=0.2, b=0.6)).beta, 0.2 + 0.4 * flat)
    # A mean of 0.3 and a heterogeneity of 0.2 make the distribution Beta(1.2, 2.8).
    assert np.abs(stats.beta(1.2, 2.8).cdf(rates(0.3, heterogeneity=(0.2, 0, 0)).beta) - flat).max() < 1e-3
    assert not np.allclose(rates(stats.uniform(0, 1), key=2).beta, flat)


def test_each_rate_has_draws_of_its_own():
    together = rates(0.3, 0.3, 0.3, (0.5, 0.5, 0.5))
    assert np.array_equal(together.alpha, rates(0.9, 0.3, heterogeneity=(0, 0.5, 0)).alpha)
    assert abs(np.corrcoef(together.alpha, together.gamma)[0, 1]) < 0.2


def test_rates_that_are_equal_everywhere_give_the_papers_run():
    plain = simulate(NETWORK, beta=0.4, alpha=0.3, gamma=0.1, seed=5)
    spelled_out = simulate(
        NETWORK,
        beta=lambda rng, network: np.full(network.edges, 0.4),
        alpha=dict.fromkeys(range(300), 0.3),
        gamma=0.1,
        seed=5,
    )
    assert plain.size > 0.5
    assert np.array_equal(plain.arrival_times, spelled_out.arrival_times, equal_nan=True)


def test_full_heterogeneity_is_bond_percolation():
    edges = by_edge(NETWORK, rates(0.3, heterogeneity=(1, 0, 0), key=4).beta)
    kept = nx.Graph(edge for edge, beta in edges.items() if beta)
    source = max(kept, key=kept.degree)
    outbreak = simulate(NETWORK, beta=0.3, beta_heterogeneity=1, source=source, seed=4)
    reached = {node for node, time in outbreak.arrivals().items() if time >= 0}
    assert reached == nx.node_connected_component(kept, source)


def test_a_function_that_uses_the_global_generator_is_seeded_and_leaves_it_alone():
    def drawn(rng, network):
        return [random.random() for _ in range(network.edges)]

    before = random.getstate()
    first, second = (simulate(NETWORK, beta=drawn, seed=1).arrival_times for _ in range(2))
    assert np.array_equal(first, second, equal_nan=True)
    assert random.getstate() == before


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"beta": [0.1, 0.2]}, "give a number from 0 to 1, a SciPy"),
        ({"beta": stats.norm(0.5, 0.1)}, r"norm\(0.5, 0.1\), which runs from -inf"),
        ({"beta": stats.beta}, "give one distribution"),
        ({"beta": stats.beta(2, 5), "beta_heterogeneity": 0.1}, r"beta\(2, 5\), which varies already"),
        ({"beta": "weights"}, "weight 2; give weights from 0 to 1"),
        ({"beta": "weights", "weighted": True}, "keep one"),
        ({"beta": lambda rng, network: 0.5}, "returned 0.5; .* each of the 2 edges"),
        ({"gamma": lambda rng, network: [0, np.nan, 1]}, "returned nan; .* each of the 3 nodes"),
        ({"gamma": lambda rng: 0}, r"must take \(rng, network\)"),
        ({"alpha": {0: 0.1, 1: 0.1}}, "no value for node 2"),
        ({"alpha": dict.fromkeys(range(4), 0.1)}, "node 3 is not in the network"),
        ({"alpha": {0: 2}}, "alpha of node 0 is 2"),
        ({"coupling": -1.0}, "coupling is -1"),
        ({"alpha_heterogeneity": 1.5}, "alpha_heterogeneity is 1.5"),
        ({"weighted": "yes"}, "True or False"),
    ],
)
def test_bad_rates_are_named(settings, message):
    graph = nx.Graph([(0, 1, {"weight": 2}), (1, 2, {"weight": 0.5})])
    with pytest.raises(InputError, match=message):
        simulate(graph, **{"beta": 0.5} | settings)


def test_weights_are_not_made_up():
    with pytest.raises(InputError, match="has no weights"):
        simulate(as_network(nx.path_graph(3)), beta=0.5, weighted=True)
