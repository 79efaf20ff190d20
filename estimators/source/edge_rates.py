"""What a locator is told of a network whose edges have weights.

A weight w is a number of contacts, so that the edge passes the rumour with chance 1 − (1 − β)^w; or else,
`as_chances`, it is that chance itself.
"""

import numpy as np

from estimators.errors import InputError
from estimators.graph.network import Network

WEIGHTS = "weights"
"""As β, it says that the weights are the chances."""


def check_weights(name: str, weights: np.ndarray, *, as_chances: bool, instead: str) -> None:
    """Refuse a negative weight, or a chance above 1. `instead` is the caller's way to count contacts."""
    wrong = weights[(weights < 0) | (weights > (1 if as_chances else np.inf))]
    if len(wrong):
        mend = "of 0 or more" if wrong[0] < 0 else f"from 0 to 1, or {instead}"
        raise InputError(f"{name} has an edge of weight {wrong[0]:g}; give weights {mend}")
    if len(weights) and not weights.any():
        raise InputError(f"every edge of {name} has weight 0; check which column or attribute holds them")


def any_contact(beta: float | np.ndarray, contacts: np.ndarray) -> np.ndarray:
    """The chance that at least one of so many contacts passes the rumour."""
    return 1 - (1 - beta) ** contacts


def contacts_of(network: Network, *, as_chances: bool) -> np.ndarray | None:
    """`Observations.contacts`."""
    if network.weights is None or not as_chances:
        return network.weights
    return -np.log1p(-np.minimum(network.weights, 0.999))


def mean_beta(network: Network, beta: float, *, as_chances: bool) -> float:
    """`Observations.beta`, from the β of one contact."""
    if network.weights is None or (np.isnan(beta) and not as_chances):
        return beta
    return float(np.mean(network.weights if as_chances else any_contact(beta, network.weights)))
