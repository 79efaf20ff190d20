"""Connected components."""

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.graph.bits import ONE
from estimators.jit import kernel


@kernel
def component_numbers(adjacency: Adjacency) -> np.ndarray:
    """Each node's component, counted in the order of their first nodes.

    Union–find with path halving, in which a node's parent is never above it. Unlike a search, it reads the
    edges in the order in which they are stored.
    """
    offsets, neighbours = adjacency
    parent = np.empty(len(offsets) - 1, np.uint32)
    for node in range(np.uint64(len(parent))):
        root = parent[node] = np.uint32(node)
        for slot in range(offsets[node], offsets[node + ONE]):
            other = parent[min(neighbours[np.uint64(slot)], np.uint32(node))]  # a later node has its own turn
            while parent[other] != other:
                parent[other] = parent[parent[other]]
                other = parent[other]
            parent[max(root, other)] = min(root, other)
            root = min(root, other)
        parent[node] = root
    numbers, count = np.empty(len(parent), np.int64), 0
    for node in range(len(parent)):
        numbers[node] = count if parent[node] == node else numbers[parent[node]]
        count += parent[node] == node
    return numbers
