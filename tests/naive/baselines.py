"""The classic locators, straight from their papers. Graphs are NetworkX's, on the nodes 0, 1, 2, ...

`times` maps the observers that reported to their times, and `states` maps nodes to "S" or "I".
"""

import math
from fractions import Fraction

import networkx as nx
import numpy as np


def earliest(graph, times):
    return [min(times.values()) - times.get(node, math.inf) for node in range(len(graph))]


def pearson_weighted(graph, times):
    return _correlations(_shortest(graph, lambda tail, head, weight: 1 / weight), times)


def effective_distance(graph, times):
    leaving = _matrix(graph).sum(axis=1)
    return _correlations(
        _shortest(graph, lambda tail, head, weight: 1 - math.log(weight / leaving[tail])), times
    )


def effective_distance_walk(graph, times):
    weights = _matrix(graph)
    steps = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300) / math.e
    distances = np.zeros_like(steps)
    for target in times:
        others = np.delete(np.arange(len(graph)), target)
        sums = np.linalg.solve(np.eye(len(others)) - steps[np.ix_(others, others)], steps[others, target])
        distances[others, target] = [
            -math.log(total) if nx.has_path(graph, node, target) else math.inf
            for node, total in zip(others, sums, strict=True)
        ]
    return _correlations(distances, times)


def jordan(graph, states):
    open_part = graph.subgraph(node for node in graph if states.get(node) != "S")
    found = {}
    for node in open_part:
        lengths = nx.shortest_path_length(
            open_part, node, weight=lambda _a, _b, edge: 1 / edge.get("weight", 1)
        )
        reached = [length for other, length in lengths.items() if states.get(other) == "I"]
        found[node] = len(reached), -max(reached, default=0)
    return _of_largest(graph, found)


def rumour_centrality(graph, states):
    """Neighbours are taken by falling degree, and then by number."""
    degree = graph.out_degree if graph.is_directed() else graph.degree
    infected, found = graph.subgraph(node for node in graph if states.get(node) == "I"), {}
    for root in infected:
        tree = nx.bfs_tree(
            infected, root, sort_neighbors=lambda nodes: sorted(nodes, key=lambda n: (-degree[n], n))
        )
        orders = Fraction(
            math.factorial(len(tree)), math.prod(len(nx.descendants(tree, top)) + 1 for top in tree)
        )
        found[root] = len(tree), math.log(orders)
    return _of_largest(graph, found)


def netsleuth(graph, states):
    """If the lowest eigenvalue is repeated, the eigenvector that is nearest to a constant one."""
    weights, infected = _matrix(graph), [node for node in range(len(graph)) if states.get(node) == "I"]
    values, vectors = np.linalg.eigh((np.diag(weights.sum(axis=1)) - weights)[np.ix_(infected, infected)])
    lowest, scores = vectors[:, values < values[0] + 1e-9], np.full(len(graph), -math.inf)
    scores[infected] = lowest @ lowest.sum(axis=0)
    return scores / scores.max()


def lpsi(graph, states):
    weights = _matrix(graph)
    scale = np.maximum(weights.sum(axis=1), 1e-300) ** -0.5
    given = np.array([{"I": 1, "S": -1, None: 0}[states.get(node)] for node in range(len(graph))])
    labels = 0.5 * np.linalg.solve(np.eye(len(graph)) - 0.5 * scale[:, None] * weights * scale, given)
    return np.where(given < 0, -math.inf, labels)


def _matrix(graph):
    return nx.to_numpy_array(graph, range(len(graph)))


def _shortest(graph, length):
    arcs = nx.empty_graph(len(graph), nx.DiGraph)
    arcs.add_weighted_edges_from(
        (a, b, length(a, b, w)) for a, b, w in graph.to_directed().edges(data="weight", default=1)
    )
    return nx.floyd_warshall_numpy(arcs, range(len(graph)))


def _correlations(distances, times):
    rows, values = distances[:, list(times)], list(times.values())
    return [
        np.corrcoef(row, values)[0, 1]
        if np.isfinite(row).all() and np.ptp(row) > 1e-9 and np.ptp(values)
        else -math.inf
        for row in rows
    ]


def _of_largest(graph, found):
    most = max(size for size, _ in found.values())
    return [found[node][1] if found.get(node, [-1])[0] == most else -math.inf for node in range(len(graph))]


OF_TIMES = {
    "earliest": earliest,
    "pearson-weighted": pearson_weighted,
    "effective-distance": effective_distance,
    "effective-distance-walk": effective_distance_walk,
}
OF_STATES = {"jordan": jordan, "rumour-centrality": rumour_centrality, "netsleuth": netsleuth, "lpsi": lpsi}
