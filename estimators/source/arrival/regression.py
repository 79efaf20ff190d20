"""The part of the score that needs no law: how well the times follow a line in each candidate's distances."""

import math

import numpy as np

from estimators.jit import kernel
from estimators.source.arrival.setting import Setting
from estimators.source.observations import Observations
from estimators.source.pearson import pearson

WEIGHT = 0.6
MOST_REPORTS = 200
"""Reports are not independent, and no number of them counts for more than this."""
_FEWEST_CONTACTS = 1e-12
_SLOPE_DOUBT = 0.3


def line_score(correlations: np.ndarray, reports: int, misfit: float) -> np.ndarray:
    """−(K/2) ln(1 − r²), the log-likelihood of the best line, with r's sign and a weight.

    An undefined r scores 0. No line is believed to leave less than `misfit` of the variance unexplained.
    """
    r = np.where(np.isfinite(correlations), correlations, 0)
    freedom = max(reports - 2, 0.1) / (1 + reports / MOST_REPORTS)
    return -WEIGHT * freedom / 2 * np.sign(r) * np.log1p((misfit - 1) * np.minimum(r * r, 1))


def slope_score(setting: Setting, observers: np.ndarray, times: np.ndarray, beta: float) -> np.ndarray:
    """How near each node's line is in slope to an outbreak simulated at β, by a law with heavy tails."""
    distances = mean_delays(setting, observers)
    simulated = setting.simulate(int(observers[0]), 0, beta)
    reached = ~np.isnan(simulated)
    outward = mean_delays(setting, observers[:1], outward=True)[0, setting.observers[reached]]
    with np.errstate(divide="ignore", invalid="ignore"):
        expected = simulated[reached].sum() / outward.sum()
        excess = np.log(times.std() / (expected * distances.std(axis=0)))
    return -2 * np.log1p((np.nan_to_num(excess).clip(-5, 5) / _SLOPE_DOUBT) ** 2)


def hop_correlations(setting: Setting, times: np.ndarray) -> np.ndarray:
    """(outbreaks, nodes): the `pearson` score, within the component that has most observers."""
    network, observers = setting.network, setting.observers
    if network.is_connected:
        return pearson(Observations(network=network, observers=observers, times=times)).values
    main = network.components == np.bincount(network.components[observers]).argmax()
    seen = Observations(network=network, observers=observers, times=np.where(main[observers], times, np.nan))
    return np.where(main, pearson(seen).values, -np.inf)


def flow_correlations(setting: Setting, times: np.ndarray) -> np.ndarray:
    """Of one outbreak's times with each node's effective distances."""
    line = Correlation(setting.network.nodes, times)
    line.add(slice(None), setting.effective_distances)
    return line.values()


class Correlation:
    """Pearson's r between one outbreak's times and each node's distances, which come a block at a time."""

    def __init__(self, nodes: int, times: np.ndarray) -> None:
        self._centred = times - np.nanmean(times)
        self._sums = np.zeros((3, nodes))

    def add(self, observers: slice, distances: np.ndarray) -> None:
        _add_distances(distances, self._centred[observers], self._sums)

    def values(self) -> np.ndarray:
        total, cross, squares = self._sums
        variation = squares - total**2 / np.count_nonzero(~np.isnan(self._centred))
        scale = np.where(variation > 1e-9 * squares, variation, 0) * np.nansum(self._centred**2)
        return np.divide(cross, np.sqrt(scale), out=np.full(len(scale), -np.inf), where=scale > 0)


@kernel
def _add_distances(distances: np.ndarray, centred: np.ndarray, sums: np.ndarray) -> None:
    for observer in range(len(centred)):
        time = centred[observer]
        if not math.isnan(time):
            for node in range(distances.shape[1]):
                distance = np.float64(distances[observer, node])
                sums[0, node] += distance
                sums[1, node] += distance * time
                sums[2, node] += distance * distance


def mean_delays(setting: Setting, ends: np.ndarray, *, outward: bool = False) -> np.ndarray:
    """(ends, nodes): the length of each node's shortest path to an end, or if `outward` from it; 0 if none.

    An edge is as long as its contacts are few.
    """
    from scipy.sparse.csgraph import dijkstra

    lengths = None if setting.contacts is None else 1 / np.maximum(setting.contacts, _FEWEST_CONTACTS)
    matrix = setting.network.to_scipy(lengths)
    matrix = matrix.T.tocsr() if setting.network.directed and not outward else matrix
    return np.nan_to_num(dijkstra(matrix, indices=ends), copy=False, posinf=0)
