"""Graphs for property tests."""

import random

import networkx as nx
from hypothesis import strategies as st

seeds = st.integers(0, 2**32 - 1)


def _subdivided(nodes, seed):
    """Long chains of degree 2 between a few junctions, some of them closing on themselves."""
    graph = nx.gnm_random_graph(max(2, nodes // 5), nodes // 3, seed)
    for position, (tail, head) in enumerate([*graph.edges, (0, 0)]):
        graph.remove_edges_from([(tail, head)])
        nx.add_path(graph, [tail, *((position, step) for step in range(2 + (seed + position) % 3)), head])
    return graph


FAMILIES = {
    "sparse": lambda nodes, seed: nx.gnm_random_graph(nodes, nodes, seed),
    "dense": lambda nodes, seed: nx.gnm_random_graph(nodes, 3 * nodes, seed),
    "hubs": lambda nodes, seed: nx.barabasi_albert_graph(nodes, 2, seed),
    "tree": lambda nodes, seed: nx.random_labeled_tree(nodes, seed=seed),
    "lattice": lambda nodes, seed: nx.grid_2d_graph(2 + seed % 4, max(2, nodes // 4), periodic=seed % 3 == 0),
    "ring": lambda nodes, _seed: nx.cycle_graph(nodes),
    "chains": _subdivided,
}


@st.composite
def graphs(draw, largest=24, connected=False):
    """A NetworkX graph on the nodes 0, 1, 2, ..."""
    graph = FAMILIES[draw(st.sampled_from(list(FAMILIES)))](draw(st.integers(4, largest)), draw(seeds))
    if connected:
        graph = graph.subgraph(max(nx.connected_components(graph), key=len))
    return nx.convert_node_labels_to_integers(graph)


@st.composite
def digraphs(draw, largest=24, connected=False):
    """The same with directions. A drawn share of the edges runs both ways."""
    graph, rng = draw(graphs(largest, connected)), random.Random(draw(seeds))
    directed, mutual = nx.empty_graph(graph, nx.DiGraph), draw(st.sampled_from([0, 0.5, 0.85]))
    for edge in graph.edges:
        both = [edge, edge[::-1]]
        directed.add_edges_from(both if rng.random() < mutual else [rng.choice(both)])
    return directed


def any_graphs(largest=24, connected=False):
    return graphs(largest, connected) | digraphs(largest, connected)
