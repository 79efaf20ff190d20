import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from estimators import InputError, Threshold, as_network, simulate
from tests.graphs import any_graphs, seeds
from tests.naive import epidemic as naive
from tests.naive.locators import preferred


@settings(max_examples=150)
@given(any_graphs(30), seeds, st.booleans(), st.sampled_from([None, 0, 0.2, 0.5]))
def test_a_cascade_equals_the_literal_one(graph, seed, weighted, share):
    rng = np.random.default_rng(seed)
    for edge in graph.edges:
        graph.edges[edge]["weight"] = int(rng.integers(4)) if weighted else 1
    graph.add_edge(0, 1, weight=1)
    each = {node: rng.integers(7) / 10 if share is None else share for node in graph}
    outbreak = simulate(
        graph, Threshold(each if share is None else share, weighted=weighted), sources=2, seed=seed
    )
    neighbours = {node: preferred(graph, node) for node in sorted(graph)}
    cases = naive.cascade(
        neighbours, outbreak.sources, seed, each, nx.get_edge_attributes(graph.to_directed(), "weight")
    )
    expected = np.array([cases.get(node, (np.nan, -1)) for node in neighbours]).T
    np.testing.assert_array_equal([outbreak.arrival_times, outbreak.infectors], expected)


def test_three_of_ten_meet_a_threshold_of_three_tenths():
    star = nx.DiGraph((leaf, 10, {"weight": 0.1}) for leaf in range(10))
    for weighted in (False, True):
        process = Threshold(0.3, weighted=weighted)
        assert [simulate(star, process, source=range(count)).reached for count in (2, 3)] == [2, 4]


def test_with_uniform_thresholds_a_node_adopts_with_the_chance_of_its_share():
    star, process = as_network(nx.DiGraph((leaf, 5) for leaf in range(5))), Threshold(stats.uniform(0, 1))
    adopted = sum(simulate(star, process, source=[0, 1], seed=seed).reached - 2 for seed in range(1500))
    assert stats.binomtest(adopted, 1500, 0.4).pvalue > 1e-3


def test_thresholds_may_be_listed_in_the_networks_order():
    assert simulate(nx.path_graph(4), Threshold([0, 0.5, 0.6, 0]), source=0).reached == 2
    with pytest.raises(InputError, match="3 values for 4 nodes"):
        simulate(nx.path_graph(4), Threshold([0, 0.5, 0.6]))
