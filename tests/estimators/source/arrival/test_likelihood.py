import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from estimators import as_network
from estimators.source.arrival.hazards import Hazards, add_step, log_likelihoods, timeline_of
from estimators.source.arrival.messages import Edges, arrival_laws
from estimators.source.arrival.regression import Correlation
from estimators.source.arrival.setting import Setting
from tests.graphs import any_graphs, seeds
from tests.naive import arrival as naive


def laws(graph, rng, origins, lanes, steps):
    """(steps, lanes, nodes), after giving every edge a β of its own."""
    beta = rng.uniform(0.05, 0.6, graph.number_of_edges()).astype(np.float32)
    nx.set_edge_attributes(graph, dict(zip(graph.edges, beta.tolist(), strict=True)), "beta")
    pairs = list(graph.to_undirected().edges)
    both_ways = [
        [graph.get_edge_data(*way, {"beta": 0})["beta"] for way in (pair, pair[::-1])] for pair in pairs
    ]
    edges = Edges(*np.array(pairs, np.uint32).T.copy(), np.array(both_ways, np.float32))
    passing = arrival_laws(len(graph), edges, np.array(origins), np.array(lanes))
    return np.array([law.copy() for law in itertools.islice(passing, steps)])


@settings(max_examples=15)
@given(st.integers(2, 80), seeds)
def test_on_a_tree_the_law_is_exact_even_where_it_is_tiny(nodes, seed):
    tree = nx.random_labeled_tree(nodes, seed=seed)
    found = laws(tree, np.random.default_rng(seed), [0], [0], 9)[:, 0]
    exact = np.array([naive.law_on_a_tree(tree, 0, node, 9) for node in range(nodes)]).T
    np.testing.assert_allclose(found, exact, rtol=2e-3, atol=1e-12)


@settings(max_examples=40)
@given(any_graphs(connected=True), seeds)
def test_with_loops_and_shared_lanes_messages_match_the_literal_products(graph, seed):
    found = laws(graph, np.random.default_rng(seed), [0, 1, len(graph) - 1], [0, 1, 0], 8)
    for lane, origins in enumerate([{0, len(graph) - 1}, {1}]):
        np.testing.assert_allclose(found[:, lane], naive.passed_law(graph, origins, 8), atol=2e-4)


@settings(max_examples=20)
@given(st.integers(2, 50), st.integers(1, 5), st.sampled_from([0, 4]), seeds)
def test_the_running_sums_equal_the_printed_likelihood(observers, starts, blur, seed):
    rng = np.random.default_rng(seed)
    steps = np.append(0.0, rng.choice([0, 1, 2, 2, 4, 5, 6, np.nan], observers - 1))
    reached = np.cumsum(rng.dirichlet(np.ones(14), (observers, 2)), axis=2).astype(np.float32)
    timeline, hazards = timeline_of(steps, horizon=99), Hazards(observers, 2, blur)
    sums = np.zeros((2, starts, 2), np.float32)
    for step in range(12):
        hazards.advance(reached[..., step].copy())
        for block in (slice(0, 7), slice(7, None)):
            add_step(
                step, hazards.logs[block], hazards.rates[block], timeline.steps[block], timeline.weights, sums
            )
    expected = [naive.log_likelihood(reached[:, node].astype(float), steps, starts, blur) for node in (0, 1)]
    np.testing.assert_allclose(log_likelihoods(sums, timeline.total)[0], expected, atol=2e-3)


def test_a_correlation_summed_in_blocks_is_numpys():
    rng = np.random.default_rng(0)
    distances, times = rng.random((9, 4)).astype(np.float32), np.append(rng.random(8), np.nan)
    distances[:, 3] = 2
    line = Correlation(4, times)
    for block in (slice(0, 5), slice(5, 9)):
        line.add(block, distances[block])
    expected = [np.corrcoef(distances[:8, node], times[:8])[0, 1] for node in range(3)]
    np.testing.assert_allclose(line.values(), [*expected, -np.inf])


@pytest.mark.parametrize("directed", [False, True])
def test_edges_get_back_the_chances_that_their_weights_stand_for(directed):
    graph = nx.gnm_random_graph(30, 90, 0, directed)
    nx.set_edge_attributes(graph, {edge: (2 * edge[0] + edge[1]) % 7 for edge in graph.edges}, "weight")
    network = as_network(graph, weights=True)
    chances = 1 - 0.9 ** network.weights[network.edge_list()[2]]
    found = Setting(network, np.arange(3), network.weights).edges(chances.mean())
    matrix = np.zeros((30, 30))
    matrix[found.tails, found.heads], matrix[found.heads, found.tails] = found.beta.T
    np.testing.assert_allclose(matrix, 1 - 0.9 ** nx.to_numpy_array(graph), rtol=0.01)
