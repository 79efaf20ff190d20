"""Zhu and Ying (IEEE/ACM Trans. Netw., 2016): the source is the Jordan centre of the nodes found reached."""

import numpy as np

from estimators.graph.adjacency import Adjacency, induced_adjacency
from estimators.graph.bits import WORD, count_bits
from estimators.graph.waves import advance, start_wave
from estimators.jit import kernel
from estimators.observe.snapshot import Tests
from estimators.source.baselines.each_snapshot import each_snapshot
from estimators.source.baselines.lengths import ShortestPaths, delays_of, strengths_of
from estimators.source.observations import Scores, Snapshots


def jordan(snapshots: Snapshots) -> Scores:
    """Minus the largest distance to a reached node. Ties go to the smaller sum of those distances.

    Paths avoid the nodes that are certain to have been spared. Only the nodes with paths to the most reached
    ones get a score. An edge of weight w has the length 1/w.
    """
    network = snapshots.network

    def score(tests: Tests) -> tuple[np.ndarray, ...]:
        inside = ~tests.spared(network.nodes)
        targets = np.flatnonzero(tests.heard(network.nodes)[inside])
        if snapshots.weights is None:
            forward = induced_adjacency(network.adjacency, inside)[0]
            backward = induced_adjacency(network.backward, inside)[0] if network.directed else forward
            counts, farthest, totals = _hops_to(backward, forward, targets)
        else:
            paths = ShortestPaths(network, delays_of(strengths_of(snapshots)), inside)
            counts, farthest, totals = _lengths_to(paths, targets)
        best = counts == counts.max()
        return np.flatnonzero(inside)[best], 0 - farthest[best], 0 - totals[best]

    return each_snapshot(snapshots, score)


@kernel
def _hops_to(backward: Adjacency, forward: Adjacency, targets: np.ndarray) -> np.ndarray:
    """(3, nodes): the number of targets that each node has a path to, and their largest and total hops."""
    found = np.zeros((3, len(forward.offsets) - 1))
    for start in range(0, len(targets), WORD):
        group = targets[start : start + WORD]
        wave = start_wave(found.shape[1], group)
        size, distance = len(group), 0
        while size:
            for entry in range(size):
                node, count = wave.nodes[entry], np.int64(count_bits(wave.bits[entry]))
                found[0, node] += count
                found[1, node] = max(found[1, node], distance)
                found[2, node] += count * distance
            size, distance = advance(backward, forward, wave, size), distance + 1
    return found


def _lengths_to(paths: ShortestPaths, targets: np.ndarray) -> np.ndarray:
    """As `_hops_to`."""
    found = np.zeros((3, paths.nodes))
    for distances in map(paths.to, targets):
        found[0] += ~np.isnan(distances)
        np.fmax(found[1], distances, out=found[1])
        found[2] += np.fmax(distances, 0)
    return found
