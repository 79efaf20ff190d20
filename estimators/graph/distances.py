"""Tables of distances."""

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.graph.bits import ONE, WORD, lowest_bit
from estimators.graph.waves import advance, start_wave
from estimators.jit import kernel


@kernel
def distances_from(adjacency: Adjacency, origins: np.ndarray) -> np.ndarray:
    """(origins, nodes): the hops from each of some distinct nodes, or -1 where there is no path."""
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
            size, distance = advance(adjacency, wave, size), distance + 1
    return hops


def hops_from(adjacency: Adjacency, origin: int) -> np.ndarray:
    """`distances_from` one node."""
    return distances_from(adjacency, np.array([origin], np.int64))[0]
