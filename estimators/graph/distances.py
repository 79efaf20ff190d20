"""Distances, and who can reach whom."""

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.graph.bits import ONE, WORD, as_words, count_bits, lowest_bit
from estimators.graph.network import Network
from estimators.graph.waves import advance, start_wave
from estimators.jit import kernel


def distances_to(network: Network, targets: np.ndarray) -> np.ndarray:
    """(targets, nodes): the hops from each node to each of some distinct ones, or -1 where it has no path."""
    return distances_from(network.backward, network.adjacency, targets)


def hops_from(network: Network, origins: np.ndarray) -> np.ndarray:
    """The hops between each node of a connected network and the nearest of `origins`, direction aside."""
    hops = np.full(network.nodes, network.nodes, np.int32)
    for start in range(0, len(origins), WORD):
        table = distances_from(network.both_ways, network.both_ways, origins[start : start + WORD])
        np.minimum(hops, table.min(axis=0), out=hops)
    return hops


def count_reachable(network: Network, targets: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """(sets, nodes): to how many of each set a node has a path. `chosen` is (sets, targets), of booleans."""
    return _count_reachable(network.backward, network.adjacency, targets, np.ascontiguousarray(chosen))


@kernel
def distances_from(adjacency: Adjacency, opposite: Adjacency, origins: np.ndarray) -> np.ndarray:
    """(origins, nodes): the hops along `adjacency` from each of some distinct nodes, or -1."""
    nodes = len(adjacency.offsets) - 1
    hops = np.full((len(origins), nodes), -1, np.int32)
    for start in range(0, len(origins), WORD):
        group = origins[start : start + WORD]
        wave = start_wave(nodes, group)
        size, distance = len(group), 0
        while size:
            for entry in range(size):
                bits = wave.bits[entry]
                while bits:
                    hops[start + np.int64(lowest_bit(bits)), wave.nodes[entry]] = distance
                    bits &= bits - ONE
            size, distance = advance(adjacency, opposite, wave, size), distance + 1
    return hops


@kernel
def _count_reachable(
    backward: Adjacency, forward: Adjacency, targets: np.ndarray, chosen: np.ndarray
) -> np.ndarray:
    counts = np.zeros((len(chosen), len(forward.offsets) - 1), np.int32)
    for start in range(0, len(targets), WORD):
        group = targets[start : start + WORD]
        wave, size = start_wave(counts.shape[1], group), len(group)
        while size:
            size = advance(backward, forward, wave, size)
        for row in range(len(chosen)):
            members = as_words(chosen[row, start : start + WORD])[0]
            for node in range(counts.shape[1]):
                counts[row, node] += count_bits(wave.seen[node] & members)
    return counts
