import igraph
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from estimators import locate
from raysim import read_network
from tests.raysim.files.writers import NUMBERED_WRITERS, WRITERS, pairs

AWKWARD = [
    "007",
    "7",
    "NA",
    "nan",
    "None",
    "9223372036854775809",
    "New York",
    "a,b",
    "a;b",
    "Zoë",
    "北京",
    "<&>",
]
AWKWARD += ["#tag", "O'Hare", "1.10", "1.1", "-3", "1e5", "source", "a|b", "%"]


@st.composite
def shuffled_graphs(draw):
    """A connected graph on 0 to n - 1, its nodes and edges in any order, with a loop and repeats."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    size = draw(st.integers(4, len(AWKWARD)))
    tree = [(node, rng.integers(node)) for node in range(1, size)]
    edges = rng.permuted(rng.permutation([*tree, *rng.integers(size, size=(size, 2))]), axis=1)
    return rng.permutation(size).tolist(), edges.tolist(), rng


@pytest.mark.parametrize("ending", WRITERS | NUMBERED_WRITERS)
@settings(max_examples=8)
@given(graph=shuffled_graphs())
def test_a_shuffled_file_of_any_format_gives_the_scores_of_its_graph(tmp_path, ending, graph):
    nodes, edges, rng = graph
    path = tmp_path / f"graph.{ending}"
    (WRITERS | NUMBERED_WRITERS)[ending](path, [node + 1 for node in nodes], (np.array(edges) + 1).tolist())
    original = igraph.Graph(sorted(map(sorted, edges)))
    original.vs["name"] = range(1, len(nodes) + 1)
    arrivals = {node + 1: int(rng.integers(8)) for node in nodes[:4]}

    read = read_network(path, directed=False)  # a matrix with each edge once, on either side, is directed
    for method in ("lptv", "lptv-linear", "gmla", "pearson", "effective-distance", "arrival"):
        settings = {"method": method, "beta": 0.5, "simulations": 0 if method == "arrival" else None}
        found, expected = (locate(network, arrivals, **settings) for network in (read, original))
        assert found.table().equals(expected.table())


@pytest.mark.parametrize("ending", WRITERS)
@settings(max_examples=10)
@given(graph=shuffled_graphs())
def test_labels_come_back_unchanged(tmp_path, ending, graph):
    nodes, edges, rng = graph
    labels = rng.permutation(AWKWARD).tolist()
    edges = [(labels[tail], labels[head]) for tail, head in edges]
    path = tmp_path / f"graph.{ending}"
    WRITERS[ending](path, [labels[node] for node in nodes], edges)

    network = read_network(path)
    assert sorted(network.labels) == sorted(labels[: len(nodes)])
    assert set(map(frozenset, pairs(network))) == {frozenset(edge) for edge in edges if edge[0] != edge[1]}
    assert network.edges + network.dropped.loops + network.dropped.repeated_edges == len(edges)


@settings(max_examples=40)
@given(graph=shuffled_graphs(), line=st.sampled_from(["{} {}", "{},{}", "{};{};0,5", "{}\t{}\t2.5"]))
def test_a_first_edge_of_text_labels_is_not_taken_for_a_header(tmp_path, graph, line):
    nodes, edges, _ = graph
    path = tmp_path / "graph.txt"
    path.write_text("\n".join(line.format(*(chr(ord("z") - end) for end in edge)) for edge in edges))
    network = read_network(path)
    assert network.nodes == len(nodes)
    assert network.edges + sum(network.dropped) == len(edges)
