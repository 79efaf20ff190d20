import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from estimators import as_network, single
from estimators.source.arrival.beliefs import Trial, propagate
from estimators.source.arrival.hazards import add_lanes, log_likelihoods, timeline_of
from estimators.source.arrival.messages import Edges, arrival_laws
from estimators.source.arrival.powers import POWERS, under_powers
from estimators.source.arrival.regression import Correlation
from estimators.source.arrival.setting import Setting
from estimators.source.arrival.tables import next_hazards
from estimators.source.arrival.widths import width_of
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


@settings(max_examples=25)
@given(st.integers(2, 50), st.integers(1, 5), st.sampled_from([0, 4]), st.booleans(), seeds)
def test_the_running_sums_equal_the_printed_likelihood(observers, starts, blur, vague, seed):
    rng = np.random.default_rng(seed)
    steps = np.append(0.0, rng.choice([0, 1, 2, 2, 4, 5, 6, np.nan, -np.inf], observers - 1))
    earliest = steps - rng.choice([0, 0, 1, 3, np.inf] if vague else [0], observers)
    reached = np.cumsum(rng.dirichlet(np.ones(14), (observers, 2)), axis=2).astype(np.float32)
    timeline = timeline_of(earliest, steps, 99, np.count_nonzero(steps >= 0))
    sums, reporting = np.zeros((2, starts, 2), np.float32), np.float32([0.05, 0.02])
    for block in np.split(np.arange(observers), [observers // 2]):
        hazards, totals = np.empty((12, len(block), 2), np.uint16), np.zeros((12, 2), np.float32)
        earlier, means = (
            np.zeros((len(block), 2 + blur, 2), np.float32),
            np.zeros((len(block), 2), np.float32),
        )
        for step in range(12):
            next_hazards(
                reached[block, :, step].copy(), *reporting, earlier, hazards[step], totals[step], means
            )
        np.testing.assert_allclose(means, (1 - reached[block, :, :12]).sum(axis=2), rtol=1e-5)
        add_lanes((int(block[0]), hazards, totals, means), timeline[:], 1e-4, (-1, 0), 0, sums)
    for node, found in enumerate(log_likelihoods(sums, timeline.total, 0.0)[0]):
        chances = [naive.chances_of(law, blur, *reporting) for law in reached[:, node].astype(float)]
        assert found == pytest.approx(naive.log_likelihood(chances, earliest, steps, starts, 1e-4), abs=0.01)


@settings(max_examples=20)
@given(st.integers(2, 5), st.booleans(), st.sampled_from([1, 0.6]), seeds)
def test_on_a_tree_belief_propagation_gives_the_exact_likelihood_and_laws(nodes, directed, open_share, seed):
    rng, graph = np.random.default_rng(seed), nx.random_labeled_tree(nodes, seed=seed).to_directed()
    if directed:
        graph.remove_edges_from([edge for edge in graph.edges if edge[0] < edge[1] and rng.random() < 0.4])
    for tail, head in graph.edges:
        graph.edges[tail, head]["weight"] = 1 + (tail + head + directed * tail) % 3
    network, evidence = as_network(graph, weights=True), rng.random((nodes, 5)).astype(np.float32) ** 3 + 0.01
    links = Setting(network, np.arange(nodes), network.weights).links(0.4, open_share)
    for tail, head, beta in zip(
        np.repeat(range(nodes), np.diff(links.offsets)), links.neighbours, links.beta, strict=True
    ):
        assert graph.has_edge(tail, head) == (beta > 0)
        if beta:
            graph.edges[tail, head]["beta"] = float(beta)
    sources, starts = rng.integers(nodes, size=16), rng.integers(3, size=16)
    found = propagate(links, np.arange(nodes), Trial(sources, starts, np.arange(nodes), evidence), sweeps=20)
    for lane in (0, 15):
        total, laws = naive.likelihood_by_enumeration(
            graph, sources[lane], starts[lane], evidence, open_share
        )
        np.testing.assert_allclose(found.logs[:, lane], np.log(total), atol=2e-3)
        np.testing.assert_allclose(found.times[..., lane], laws, atol=2e-3)


def test_single_precision_functions_match_numpys():
    values = np.geomspace(1e-37, 1e37, 999, dtype=np.float32)
    np.testing.assert_allclose([single.log(value) for value in values], np.log(values), rtol=3e-7, atol=3e-7)
    values = np.linspace(-60, 0, 999, dtype=np.float32)
    np.testing.assert_allclose([single.exp(value) for value in values], np.exp(values), rtol=1e-5)


def test_each_power_gives_a_node_and_those_above_it_their_normalized_shares():
    scores = np.append(np.random.default_rng(0).normal(0, 3, 50), -np.inf)
    weights = np.exp(POWERS[:, None] * scores[:-1])
    weights /= weights.sum(axis=1, keepdims=True)
    own, above = under_powers(scores, scores[7])
    np.testing.assert_allclose(own, weights[:, 7], rtol=1e-4, atol=1e-20)
    np.testing.assert_allclose(above, weights[:, scores[:-1] > scores[7]].sum(axis=1), rtol=1e-4)


@given(st.integers(1, 30), st.integers(0, 30), seeds)
def test_a_width_is_the_deviation_of_the_early_reports_with_the_pile_moved_up(reports, pile, seed):
    rising = np.sort(np.random.default_rng(seed).random((3, 30)))
    early = rising[:, : reports - reports // 10]
    moved = np.maximum(early, early[:, [min(max(pile, 1), early.shape[1]) - 1]])
    assert width_of(rising, pile, reports) == pytest.approx(np.sqrt(moved.var(axis=1).mean()), abs=1e-7)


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
