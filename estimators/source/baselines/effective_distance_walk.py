"""Iannelli, Koher, Brockmann, Hövel and Sokolov (Phys. Rev. E, 2017): effective distance over all walks."""

import math

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.jit import kernel
from estimators.source.baselines.correlation import correlation
from estimators.source.baselines.effective_distance import effective_lengths
from estimators.source.baselines.lengths import ShortestPaths
from estimators.source.observations import Observations, Scores

_SETTLED = 1e-14
"""The relative change at which the sums stop. It is well under the difference at which scores tie."""


def effective_distance_walk(observations: Observations) -> Scores:
    """The correlation of the times with −ln E[exp(−δn)], where a random walk takes n hops to the observer.

    δ is 1, as in `effective_distance`, whose shortest path is the largest term of that mean.
    """
    network, lengths = observations.network, effective_lengths(observations)
    paths = ShortestPaths(network, lengths)

    def distances_to(observer: int) -> np.ndarray:
        shortest = paths.to(observer)
        nearest_first = shortest.argsort()[: np.count_nonzero(~np.isnan(shortest))]
        return shortest - np.log(_sums_over_walks(network.adjacency, lengths, shortest, nearest_first))

    return correlation(observations, distances_to)


@kernel
def _sums_over_walks(
    adjacency: Adjacency, lengths: np.ndarray, shortest: np.ndarray, nearest_first: np.ndarray
) -> np.ndarray:
    """Σ exp(−length) over the walks from each node that end on first reaching the target, by Gauss–Seidel.

    Each sum is in units of its shortest path's term, so that it does not underflow far from the target.
    """
    offsets, neighbours = adjacency
    factors, sums = np.zeros(len(lengths)), np.ones(len(shortest))
    for node in nearest_first:
        for slot in range(offsets[node], offsets[node + 1]):
            if not math.isnan(shortest[neighbours[slot]]):
                factors[slot] = math.exp(shortest[node] - shortest[neighbours[slot]] - lengths[slot])
    is_settled = False
    while not is_settled:
        is_settled = True
        for node in nearest_first[1:]:
            total = 0.0
            for slot in range(offsets[node], offsets[node + 1]):
                total += factors[slot] * sums[neighbours[slot]]
            is_settled &= not total - sums[node] > _SETTLED * total
            sums[node] = total
    return sums
