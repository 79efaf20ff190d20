"""Greedy k-median: make the mean distance to the nearest observer small.

Searches run from the observers against the direction. A node with no path to one counts as one hop farther
than any node with a path to any candidate.
"""

import heapq

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.graph.bits import WORD
from estimators.graph.distances import distances_from
from estimators.graph.network import Network
from estimators.jit import kernel
from estimators.placement.centrality import affordable_searches, by_degree


def by_median(network: Network, count: int, shuffled: np.ndarray) -> np.ndarray:
    """Each observer shortens the nodes' summed distance to their nearest observer the most.

    In a large network the candidates are the nodes of highest degree, and as many drawn uniformly.
    """
    candidates, affordable = shuffled, max(affordable_searches(network), 2 * count)
    if affordable < network.nodes:
        shortlist = np.union1d(by_degree(network, affordable // 2, shuffled), shuffled[: affordable // 2])
        candidates = shuffled[np.isin(shuffled, shortlist)]
    return _shorten(network.backward, network.adjacency, count, candidates) if count else shuffled[:0]


@kernel
def _nearer(adjacency: Adjacency, node: int, hops: np.ndarray, found: np.ndarray) -> int:
    """Lower `hops` wherever `node` is nearer, list those nodes in `found`, and return how many there are.

    No other node leads to one of them, so the search stops there.
    """
    offsets, neighbours = adjacency
    hops[node], found[0] = 0, node
    visited, size = 0, 1
    while visited < size:
        current = found[visited]
        visited += 1
        further = hops[current] + 1
        for slot in range(offsets[current], offsets[current + 1]):
            other = neighbours[slot]
            if further < hops[other]:
                hops[other], found[size] = further, other
                size += 1
    return size


@kernel
def _shorten(adjacency: Adjacency, opposite: Adjacency, count: int, candidates: np.ndarray) -> np.ndarray:
    """A candidate's gain can only fall, so only the top of the queue is ever measured again."""
    nodes = len(adjacency.offsets) - 1
    totals, reached, far = np.empty(len(candidates), np.int64), np.empty(len(candidates), np.int64), 0
    for start in range(0, len(candidates), WORD):
        table = distances_from(adjacency, opposite, candidates[start : start + WORD])
        far = max(far, table.max() + 1)
        for row in range(len(table)):
            reached[start + row] = np.count_nonzero(table[row] >= 0)
            totals[start + row] = table[row].sum() + nodes - reached[start + row]
    nearest, hops = np.full(nodes, far, np.int32), np.full(nodes, far, np.int32)
    found, chosen = np.empty(nodes, np.uint32), np.empty(count, np.int64)
    queue = [(totals[turn] - far * reached[turn], turn) for turn in range(len(candidates))]
    heapq.heapify(queue)
    placed = 0
    while placed < count:
        turn = heapq.heappop(queue)[1]
        size, change = _nearer(adjacency, candidates[turn], hops, found), 0
        for entry in range(size):
            change += hops[found[entry]] - nearest[found[entry]]
        is_best = len(queue) == 0 or (change, turn) < queue[0]
        for entry in range(size):
            node = found[entry]
            nearest[node] = hops[node] = hops[node] if is_best else nearest[node]
        if is_best:
            chosen[placed] = candidates[turn]
            placed += 1
        else:
            heapq.heappush(queue, (change, turn))
    return chosen


@kernel
def reach(backward: Adjacency, observers: np.ndarray) -> np.ndarray:
    """(3, observers), as each is added: the coverage, the reach and the mean distance of `Placement`."""
    nodes = len(backward.offsets) - 1
    nearest, hops = np.full(nodes, nodes, np.int32), np.full(nodes, nodes, np.int32)
    found, rows = np.empty(nodes, np.uint32), np.empty((3, len(observers)))
    covered, watched, total = 0, 0, 0
    for placed in range(len(observers)):
        for entry in range(_nearer(backward, observers[placed], hops, found)):
            node = found[entry]
            covered += hops[node] <= 1 and nearest[node] >= min(2, nodes)
            watched += nearest[node] == nodes
            total += hops[node] - nearest[node] % nodes
            nearest[node] = hops[node]
        rows[0, placed], rows[1, placed], rows[2, placed] = covered / nodes, watched / nodes, total / watched
    return rows
