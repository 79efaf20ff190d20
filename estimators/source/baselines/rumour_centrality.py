"""Shah and Zaman (IEEE Trans. Inf. Theory, 2011): count the orders in which a rumour could have spread."""

import math

import numpy as np

from estimators.graph.adjacency import Adjacency, induced_adjacency
from estimators.jit import kernel
from estimators.observe.snapshot import Tests
from estimators.source.baselines.each_snapshot import each_snapshot
from estimators.source.observations import Scores, Snapshots


def rumour_centrality(snapshots: Snapshots) -> Scores:
    """ln R = ln N! − Σ ln Tᵤ, over the subtrees' sizes in the breadth-first tree of the N reached nodes.

    If those nodes fall apart, only the roots of the largest trees get a score.
    """
    network = snapshots.network

    def score(tests: Tests) -> tuple[np.ndarray, ...]:
        heard = tests.heard(network.nodes)
        sizes, orders = _log_orders(induced_adjacency(network.adjacency, heard)[0])
        best = sizes == sizes.max()
        return np.flatnonzero(heard)[best], orders[best]

    return each_snapshot(snapshots, score)


@kernel
def _log_orders(adjacency: Adjacency) -> tuple[np.ndarray, np.ndarray]:
    """For each root, the size of its tree and ln R."""
    offsets, neighbours = adjacency
    nodes = len(offsets) - 1
    sizes, orders, logarithms = np.empty(nodes, np.int64), np.empty(nodes), np.log(np.arange(nodes + 1.0))
    queue, parents = np.empty(nodes + 1, np.uint32), np.empty(nodes + 1, np.uint32)
    found_from, below = np.full(nodes, -1, np.int32), np.empty(nodes, np.uint32)
    for root in range(nodes):
        queue[0], parents[0], found_from[root] = root, 0, root
        visited, count = 0, 1
        while visited < count < nodes:
            for slot in range(offsets[queue[visited]], offsets[queue[visited] + 1]):
                other = neighbours[slot]
                queue[count], parents[count] = other, visited
                count += found_from[other] != root
                found_from[other] = root
            visited += 1
        below[:count], total = 1, math.lgamma(count)  # N!/N, the root's own subtree
        for entry in range(count - 1, 0, -1):
            total -= logarithms[below[entry]]
            below[parents[entry]] += below[entry]
        sizes[root], orders[root] = count, total
    return sizes, orders
