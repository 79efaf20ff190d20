import itertools
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from estimators import Snapshot, as_network, locate
from estimators.source.methods import METHODS
from tests.graphs import any_graphs, seeds
from tests.naive import baselines as naive


def suited(graph, method, rng, weighted):
    """The graph as the method takes it, and as a `Network`."""
    takes = METHODS[method].takes
    graph = graph.copy() if "direction" in takes else graph.to_undirected()
    if weighted := weighted and "weights" in takes:
        nx.set_edge_attributes(graph, {edge: rng.lognormal() for edge in graph.edges}, "weight")
    return graph, as_network(graph, weights=weighted)


@pytest.mark.parametrize("method", naive.OF_TIMES)
@settings(max_examples=40)
@given(graph=any_graphs(connected=True), seed=seeds, weighted=st.booleans())
def test_scores_of_arrival_times_are_those_of_the_definition(method, graph, seed, weighted):
    rng = np.random.default_rng(seed)
    graph, network = suited(graph, method, rng, weighted)
    silent, *observers = rng.permutation(len(graph))[: rng.integers(3, 9)].tolist()
    times = {observer: int(rng.integers(6)) for observer in observers}
    if len(times) > 1:
        found = locate(network, times | {silent: None}, method=method)
        assert found.scores == pytest.approx(naive.OF_TIMES[method](graph, times), abs=1e-7)


@pytest.mark.parametrize("method", naive.OF_STATES)
@settings(max_examples=60)
@given(graph=any_graphs(largest=90), seed=seeds, weighted=st.booleans(), unseen=st.sampled_from([0, 0.2]))
def test_scores_of_a_snapshot_are_those_of_the_definition(method, graph, seed, weighted, unseen):
    rng = np.random.default_rng(seed)
    graph, network = suited(graph, method, rng, weighted)
    states = {node: "IS"[int(rng.random() < 0.2)] for node in graph if rng.random() >= unseen} | {0: "I"}
    found = locate(network, Snapshot(states), method=method)
    assert found.scores == pytest.approx(naive.OF_STATES[method](graph, states), abs=1e-7)


def test_rumour_centrality_counts_the_orders_of_infection_on_a_tree():
    tree = nx.random_labeled_tree(7, seed=1)
    orders = [
        order
        for order in itertools.permutations(tree)
        if all(set(tree[node]) & set(order[:place]) for place, node in enumerate(order) if place)
    ]
    found = locate(tree, Snapshot(dict.fromkeys(tree, True)), method="rumour-centrality")
    assert np.exp(found.scores) == pytest.approx(np.bincount([order[0] for order in orders]))


@pytest.mark.parametrize("method", ["jordan", "rumour-centrality", "netsleuth"])
def test_the_two_middles_of_a_long_stretch_tie(method):
    states = {node: 100 <= node < 1100 for node in range(1500)}
    assert locate(nx.path_graph(1500), Snapshot(states), method=method).best == [599, 600]


def test_jordan_breaks_ties_by_the_sum_of_distances():
    broom = nx.Graph([(0, 1), (1, 2), (2, 3), (2, 4)])
    assert locate(broom, Snapshot(dict.fromkeys(broom, "I")), method="jordan").best == [2]


def test_a_node_that_may_have_been_reached_since_or_missed_does_not_block_a_path():
    path, states = nx.path_graph(5), dict(enumerate("IISII"))
    assert locate(path, Snapshot(states), method="jordan").best == [0, 1, 3, 4]
    assert locate(path, Snapshot(states, false_negatives=0.1), method="jordan").best == [2]
    assert locate(path, Snapshot(states, time={0: 5, 1: 5, 2: 1, 3: 5, 4: 5}), method="jordan").best == [2]


def test_netsleuth_finds_a_seed_in_each_of_two_patches():
    states = {node: 3 <= node <= 9 or 20 <= node <= 24 for node in range(30)}
    found = locate(nx.path_graph(30), Snapshot(states), method="netsleuth", sources=2)
    assert found.table(2)["node"].tolist() == [6, 22]


def test_walks_are_summed_where_their_terms_would_underflow():
    times = {node: abs(node - 700) for node in (0, 300, 1200, 1999)}
    found = locate(nx.path_graph(2000), times, method="effective-distance-walk")
    assert abs(found.best[0] - 700) <= 1
    assert found.scores.min() > -math.inf
