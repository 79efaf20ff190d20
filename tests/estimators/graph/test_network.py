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
from tests.graphs import any_graphs, digraphs, graphs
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
def test_every_library_gives_the_same_network(graph):
    forms = [graph, nx.MultiDiGraph(graph), igraph.Graph(len(graph), list(graph.edges))]
    forms += [nx.to_scipy_sparse_array(graph), sparse.coo_matrix(np.triu(nx.to_numpy_array(graph)))]
    assert len({as_network(form).fingerprint for form in [*forms, nx.to_numpy_array(graph)]}) == 1


@given(any_graphs())
def test_the_largest_component_and_hops_match_networkx(graph):
    network = as_network(graph)
    largest = max(nx.connected_components(graph.to_undirected()), key=lambda nodes: (len(nodes), -min(nodes)))
    component = network.largest_component()
    assert component.fingerprint == as_network(graph.subgraph(largest)).fingerprint
    hops = nx.multi_source_dijkstra_path_length(graph.to_undirected(), {min(largest), max(largest)})
    origins = np.unique([0, len(largest) - 1])
    assert hops_from(component, origins).tolist() == [hops[node] for node in sorted(largest)]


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


@given(digraphs())
def test_a_directed_graph_keeps_its_direction_unless_that_is_dropped_or_reversed(graph):
    nx.set_edge_attributes(graph, {(u, v): 1 + (3 * u + v) % 5 for u, v in graph.edges}, "weight")
    network, matrix = as_network(graph, weights=True), nx.to_numpy_array(graph, sorted(graph))
    assert neighbour_lists(network) == [preferred(graph, node) for node in sorted(graph)]
    assert network.in_degrees.tolist() == [graph.in_degree[node] for node in sorted(graph)]
    for form in (graph, matrix, sparse.csr_array(matrix), igraph.Graph.Weighted_Adjacency(matrix)):
        for options, expected in [
            ({"directed": True}, matrix),
            ({"reverse": True}, matrix.T),
            ({"directed": False}, np.maximum(matrix, matrix.T)),
        ]:
            found = as_network(form, weights=True, **options)
            assert np.array_equal(found.to_scipy(found.weights).toarray(), expected)
            assert found.directed == (expected != expected.T).any()


def test_an_asymmetric_matrix_is_directed_unless_it_is_triangular():
    upper = np.triu(np.ones((3, 3)))
    assert [as_network(matrix).directed for matrix in (upper, upper.T, np.roll(np.eye(3), 1, 1))] == [
        False,
        False,
        True,
    ]
    with pytest.raises(InputError, match="cannot be reversed"):
        as_network(upper, directed=False, reverse=True)


@given(any_graphs())
def test_each_slot_knows_its_edge(graph):
    network = as_network(graph)
    tails, heads, _ = (ends[network.edge_of_slot].tolist() for ends in network.edge_list())
    slots = zip(network.tails.tolist(), network.adjacency.neighbours.tolist(), strict=True)
    assert [ends if network.directed else tuple(sorted(ends)) for ends in slots] == list(
        zip(tails, heads, strict=True)
    )


@given(graphs(30), st.data())
def test_components_are_numbered_by_their_first_nodes(graph, data):
    graph.remove_edges_from(data.draw(st.sets(st.sampled_from(list(graph.edges)))))
    expected = sorted(map(sorted, nx.connected_components(graph)))
    found = as_network(graph).components
    assert [np.flatnonzero(found == number).tolist() for number in range(found.max() + 1)] == expected
