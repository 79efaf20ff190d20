import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from estimators import InputError, as_network, place
from estimators.graph.distances import count_reachable, distances_to
from estimators.placement import centrality
from estimators.placement.methods import PLACEMENTS
from tests.naive import placement as naive


@st.composite
def cases(draw):
    nodes, seed = draw(st.integers(1, 14)), draw(st.integers(0, 10**6))
    graph = nx.compose(nx.random_labeled_tree(nodes, seed=seed), nx.gnm_random_graph(nodes, seed % 20, seed))
    if draw(st.booleans()):
        graph = nx.compose(nx.bfs_tree(graph, seed % nodes), nx.gnm_random_graph(nodes, seed % 9, seed, True))
    return graph, draw(st.integers(0, nodes)), np.random.default_rng(seed).permutation(nodes)


@settings(max_examples=60)
@given(cases())
def test_greedy_placements_choose_as_their_twins(case):
    graph, count, order = case
    for name, twin in (("coverage", naive.coverage), ("k-median", naive.median)):
        assert PLACEMENTS[name](as_network(graph), count, order).tolist() == twin(
            graph, count, order.tolist()
        )


@settings(max_examples=30)
@given(cases())
def test_centralities_choose_the_highest_and_settle_ties_by_the_order(case):
    graph, count, order = case
    for name, values in (
        ("degree", graph.to_directed().in_degree),
        ("betweenness", nx.betweenness_centrality(graph)),
    ):
        expected = sorted(order.tolist(), key=lambda node: -round(values[node], 9))[:count]
        assert PLACEMENTS[name](as_network(graph), count, order).tolist() == expected


@settings(max_examples=30)
@given(cases())
def test_the_table_has_what_the_observers_so_far_achieve(case):
    graph, count, _ = case
    table = place(graph, max(count, 1), method="random").table()
    for so_far, row in enumerate(table.itertuples(), 1):
        observers = table["node"][:so_far].tolist()
        assert row.mean_distance == np.mean(distances := naive.distances(graph, observers))
        assert row.coverage == sum(hops <= 1 for hops in distances) / len(graph)
        assert getattr(row, "reach", 1) == len(distances) / len(graph)
        assert row.degree == graph.to_directed().in_degree[row.node]


@pytest.mark.parametrize(("edges", "directed"), [(220, False), (400, True)])
def test_distances_agree_with_igraph_past_one_word_of_origins(edges, directed):
    network, origins = as_network(nx.gnm_random_graph(200, edges, 1, directed)), np.arange(0, 200, 2)
    expected = np.nan_to_num(np.array(network.to_igraph().distances(origins.tolist(), mode="in")), posinf=-1)
    assert np.array_equal(distances_to(network, origins), expected)
    chosen = np.random.default_rng(0).random((3, len(origins))) < 0.5
    assert np.array_equal(count_reachable(network, origins, chosen), chosen.astype(int) @ (expected >= 0))


@pytest.mark.parametrize("method", PLACEMENTS)
def test_a_larger_budget_adds_to_a_smaller_one(method):
    network = as_network(nx.karate_club_graph())
    small, large = (place(network, budget, method=method).observers for budget in (5, 34))
    assert small == large[:5]
    assert sorted(large) == list(range(34))


def test_ties_do_not_bunch_at_the_low_labels():
    assert np.ptp(place(nx.cycle_graph(1000), 20, method="degree").observers) > 500


def test_a_large_network_is_searched_from_a_sample_and_placed_nearly_as_well(monkeypatch):
    graph = nx.barabasi_albert_graph(600, 2, seed=1)
    exact = [place(graph, 10, method=method) for method in ("betweenness", "k-median")]
    monkeypatch.setattr(centrality, "MAX_EDGE_VISITS", 1)
    sampled = [place(graph, 10, method=method) for method in ("betweenness", "k-median")]
    assert exact[0].observers != sampled[0].observers
    assert len(set(exact[0].observers) & set(sampled[0].observers)) >= 8
    assert sampled[1].table()["mean_distance"].min() < 1.02 * exact[1].table()["mean_distance"].min()


def test_observers_are_labels_in_the_largest_component(caplog):
    graph = nx.Graph([("a", "b"), ("x", "y"), ("y", "z")])
    assert place(graph, 1).observers == ["y"]
    assert "3 of the 5 nodes" in caplog.text
    assert place(graph, 2, method=lambda rng, network, count: [2, 0]).observers == ["z", "x"]
    with pytest.raises(InputError, match="largest component has 3 nodes"):
        place(graph, 4)


@pytest.mark.parametrize(
    ("returned", "fault"),
    [
        ([1], "a list of length 1"),
        ([1, 1], "a node twice"),
        ([0, 5], "the index 5"),
        ([-1, 0], "the index -1"),
        (np.array([0.5, 1]), "an array of float64"),
        ([0, [1]], "a list"),
        (None, "None"),
    ],
)
def test_a_placements_bad_return_value_is_named(returned, fault):
    with pytest.raises(InputError, match=f"returned {fault}.*2 distinct node indices from 0 to 4"):
        place(nx.path_graph(5), 2, method=lambda rng, network, count: returned)
