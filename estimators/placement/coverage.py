"""Greedy coverage: an observer covers itself and the neighbours that can infect it."""

import heapq

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.graph.network import Network
from estimators.jit import kernel


def by_coverage(network: Network, count: int, shuffled: np.ndarray) -> np.ndarray:
    """Each observer covers the most nodes that are still uncovered.

    Once all are covered, the aim is to cover all twice, and so on.
    """
    return _cover(network.backward, count, shuffled)


@kernel
def _lacking(adjacency: Adjacency, node: int, covered: np.ndarray, aim: int) -> int:
    """How many of a node and its neighbours are covered fewer than `aim` times."""
    offsets, neighbours = adjacency
    lacking = int(covered[node] < aim)
    for slot in range(offsets[node], offsets[node + 1]):
        lacking += covered[neighbours[slot]] < aim
    return lacking


@kernel
def _cover(adjacency: Adjacency, count: int, shuffled: np.ndarray) -> np.ndarray:
    """Under one aim a node's gain can only fall, so only the top of the queue is ever counted again."""
    offsets, neighbours = adjacency
    nodes = len(shuffled)
    covered, free, chosen = np.zeros(nodes, np.int64), np.ones(nodes, np.bool_), np.empty(count, np.int64)
    placed, aim = 0, 0
    while placed < count:
        aim += 1
        queue = [(-_lacking(adjacency, shuffled[turn], covered, aim), turn) for turn in np.flatnonzero(free)]
        heapq.heapify(queue)
        while placed < count and queue[0][0] < 0:
            bound, turn = heapq.heappop(queue)
            node = shuffled[turn]
            gain = _lacking(adjacency, node, covered, aim)
            if gain < -bound:
                heapq.heappush(queue, (-gain, turn))
                continue
            chosen[placed], free[turn] = node, False
            placed += 1
            covered[node] += 1
            for slot in range(offsets[node], offsets[node + 1]):
                covered[neighbours[slot]] += 1
    return chosen
