import pickle

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from estimators import InputError, Network, as_network
from estimators.graph.distances import hops_from
from tests.graphs import graphs
from tests.naive.locators import preferred


def neighbour_lists(network):
    offsets, neighbours = network.adjacency
    return [part.tolist() for part in np.split(neighbours, offsets[1:-1])]


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7), st.integers(1, 9)), max_size=40))
def test_any_edge_list_becomes_the_simple_graph_in_route_order(edges):
    tails, heads, weights = np.array(edges, int).reshape(-1, 3).T
    network = Network.from_edges(range(8), tails, heads, weights=weights)
    graph = nx.empty_graph(8)
    graph.add_weighted_edges_from(
        sorted((edge for edge in edges if edge[0] != edge[1]), key=lambda edge: edge[2])
    )
    assert neighbour_lists(network) == [preferred(graph, node) for node in range(8)]
    assert network.weights.tolist() == [graph[u][v]["weight"] for u in range(8) for v in preferred(graph, u)]
    assert network.dropped.loops == sum(tails == heads)
    assert network.edges + network.dropped.loops + network.dropped.repeated_edges == len(edges)


@given(graphs())
@pytest.mark.filterwarnings("ignore:The graph is directed")
def test_every_library_gives_the_same_network(graph):
    forms = [graph, nx.MultiDiGraph(graph), igraph.Graph(len(graph), list(graph.edges))]
    forms += [nx.to_scipy_sparse_array(graph), sparse.coo_matrix(np.triu(nx.to_numpy_array(graph)))]
    assert len({as_network(form).fingerprint for form in [*forms, nx.to_numpy_array(graph)]}) == 1


@given(graphs())
def test_the_largest_component_and_hops_match_networkx(graph):
    network = as_network(graph)
    largest = max(nx.connected_components(graph), key=lambda nodes: (len(nodes), -min(nodes)))
    assert network.largest_component().fingerprint == as_network(graph.subgraph(largest)).fingerprint
    hops = nx.single_source_shortest_path_length(graph, 0)
    assert hops_from(network.adjacency, 0).tolist() == [hops.get(node, -1) for node in sorted(graph)]


@pytest.mark.parametrize(
    "ordered", [[-3, 2, 10], ["2", "007", "10"], ["10", "2", "b"], [(0, 1), (0, 2), (1, 0)], [2, 10, 2**70]]
)
def test_labels_come_back_unchanged_and_in_order(ordered):
    assert as_network(nx.path_graph(ordered[::-1])).labels.tolist() == ordered


def test_a_pickled_network_keeps_read_only_arrays():
    network = pickle.loads(pickle.dumps(as_network(nx.path_graph(3)), protocol=4))
    assert not any(array.flags.writeable for array in network.adjacency)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (np.ones((2, 3)), "square"),
        (np.array([[0, np.nan], [1, 0]]), "finite"),
        (nx.Graph(), "0 nodes"),
        ([(0, 1)], "not a network"),
        (igraph.Graph(2, vertex_attrs={"name": ["a", "a"]}), "both called 'a'"),
        (sparse.coo_array((10**12, 10**12)), "1,000,000,000,000 nodes"),
    ],
)
def test_what_is_no_network_is_refused(graph, message):
    with pytest.raises(InputError, match=message):
        as_network(graph)


def test_dropping_a_graphs_direction_is_pointed_out():
    with pytest.warns(UserWarning, match="directed"):
        assert as_network(nx.DiGraph([(0, 1), (1, 2)])).edges == 2


@given(graphs(30), st.data())
def test_components_are_numbered_by_their_first_nodes(graph, data):
    graph.remove_edges_from(data.draw(st.sets(st.sampled_from(list(graph.edges)))))
    expected = sorted(map(sorted, nx.connected_components(graph)))
    found = as_network(graph).components
    assert [np.flatnonzero(found == number).tolist() for number in range(found.max() + 1)] == expected
