"""Score a candidate by how well some distance from it to the observers predicts their times."""

import math
from collections.abc import Callable

import numpy as np

from estimators.jit import kernel
from estimators.source.baselines.lengths import ShortestPaths, delays_of, strengths_of
from estimators.source.observations import Observations, Scores

_ALIKE = 1e-20
"""Distances whose variance is under this share of their squared mean differ by rounding alone."""


def pearson_weighted(observations: Observations) -> Scores:
    """`pearson` on shortest paths in which an edge of weight w has the length 1/w."""
    paths = ShortestPaths(observations.network, delays_of(strengths_of(observations)))
    return correlation(observations, paths.to)


def correlation(observations: Observations, distances_to: Callable[[int], np.ndarray]) -> Scores:
    """Pearson's coefficient. It is -inf where times or distances are all equal, or a distance is NaN.

    One observer's distances are held at a time, so memory does not grow with their number.
    """
    times = observations.times
    of_times = np.zeros((len(times), 3))
    of_nodes = np.zeros((len(times), 3, observations.network.nodes))
    for column in np.flatnonzero(~np.isnan(times).all(axis=0)):
        distances = distances_to(observations.observers[column])
        _add_report(distances, times[:, column].copy(), of_times, of_nodes)
    (count, _, spread), (mean, squares, cross) = of_times.T[:, :, None], of_nodes.transpose(1, 0, 2)
    is_defined = (squares > _ALIKE * count * mean**2) & (spread > 0)
    scores = np.full(mean.shape, -np.inf)
    return Scores(np.divide(cross, np.sqrt(squares * spread), out=scores, where=is_defined))


@kernel
def _add_report(distances: np.ndarray, times: np.ndarray, of_times: np.ndarray, of_nodes: np.ndarray) -> None:
    """Welford's update for each outbreak.

    `of_times` holds the count, the mean and the sum of squared deviations of the times. `of_nodes` holds the
    mean and that sum of each node's distances, and the sum of the two deviations' products.
    """
    for outbreak, time in enumerate(times):
        if math.isnan(time):
            continue
        count, before = of_times[outbreak, 0] + 1, time - of_times[outbreak, 1]
        of_times[outbreak, 0] = count
        of_times[outbreak, 1] += before / count
        after = time - of_times[outbreak, 1]
        of_times[outbreak, 2] += before * after
        mean, squares, cross = of_nodes[outbreak, 0], of_nodes[outbreak, 1], of_nodes[outbreak, 2]
        for node, distance in enumerate(distances):
            deviation = distance - mean[node]
            mean[node] += deviation / count
            squares[node] += deviation * (distance - mean[node])
            cross[node] += deviation * after
