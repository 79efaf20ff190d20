"""A fitted edge function."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from estimators.hidden.inputs.smoothing import smoother
from estimators.hidden.networks.hidden_network import HiddenNetwork, ceiling, paired
from estimators.hidden.optimize.intervals import Z95


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EdgeNetwork(HiddenNetwork):
    """E(x, y) is the smooth of free `weights` at all pairs of a few `points`.

    Its groups are the people nearest to each point, and its `matrix` is E between the points.
    covariance, replicate_weights: the sources of its intervals; the latter scaled to the table's error.
    strength, max_rate: the penalty's, and the bound on the links, in the data's unit of time.
    """

    group = "point"

    points: np.ndarray
    bandwidth: float
    weights: np.ndarray
    covariance: np.ndarray
    replicate_weights: np.ndarray
    strength: float
    max_rate: float

    def edge(self, x: Any, y: Any) -> np.ndarray:
        to, source = paired(self._basis(x), self._basis(y))
        return np.einsum("ip,ip->i", to @ self.weights[:, :-1], source)

    def on_pairs(self, points: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rates, low, high = smoothed(
            self._basis(points), self.weights, self.covariance, self.replicate_weights, self.max_rate
        )
        return rates[:, :-1], low[:, :-1], high[:, :-1]

    def _basis(self, features: Any) -> np.ndarray:
        return smoother(self._scaled(features), self.points, self.bandwidth)


def rates_between(basis: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """n × (n + 1): E between the n rows of `basis`, then their outside rates. `weights` may be a stack."""
    return basis @ weights @ _senders(basis).T


def smoothed(
    basis: np.ndarray, weights: np.ndarray, covariance: np.ndarray, replicates: np.ndarray, max_rate: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`rates_between`, and 95% intervals from the larger of the likelihood's and the bootstrap's variance."""
    senders, rates = _senders(basis), rates_between(basis, weights)
    by_receiver = np.einsum(
        "ia,abcd,ic->ibd", basis, covariance.reshape(2 * weights.shape), basis, optimize=True
    )
    variance = np.array([((senders @ among) * senders).sum(axis=1) for among in by_receiver])
    scatter = sum(rates_between(basis, deviation) ** 2 for deviation in replicates - replicates.mean(axis=0))
    margin = Z95 * np.sqrt(np.maximum(variance, scatter / (len(replicates) - 1)))
    rates, low, high = np.clip([rates, rates - margin, rates + margin], 0, ceiling(len(basis), max_rate))
    return rates, low, high


def _senders(basis: np.ndarray) -> np.ndarray:
    """The basis, with the outside as one more sender."""
    senders = np.pad(basis, (0, 1))
    senders[-1, -1] = 1
    return senders
