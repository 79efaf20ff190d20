"""Observers at the most central nodes."""

import numpy as np

from estimators.graph.network import Network

MAX_EDGE_VISITS = 10**9
"""A search from every node visits nodes × edges. Past this, only some nodes are searched from."""


def affordable_searches(network: Network) -> int:
    """From how many nodes to search: all, unless the network is large."""
    return min(network.nodes, max(100, MAX_EDGE_VISITS // max(network.edges, 1)))


def by_degree(network: Network, count: int, shuffled: np.ndarray) -> np.ndarray:
    """The nodes that the most neighbours can infect."""
    return _highest(network.in_degrees, count, shuffled)


def by_betweenness(network: Network, count: int, shuffled: np.ndarray) -> np.ndarray:
    """The nodes that most shortest paths pass through; in a large network, paths from a sample of nodes."""
    searches = affordable_searches(network)
    sources = shuffled[:searches].tolist() if searches < network.nodes else None
    betweenness = np.array(network.to_igraph().betweenness(sources=sources))
    return _highest(np.round(betweenness / max(betweenness.max(), 1), 10), count, shuffled)


def _highest(values: np.ndarray, count: int, shuffled: np.ndarray) -> np.ndarray:
    return shuffled[np.argsort(-values[shuffled], kind="stable")[:count]]
