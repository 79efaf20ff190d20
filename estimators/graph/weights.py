"""What the weights of edges mean to a process and to a locator.

A weight w is a number of contacts, so that the edge passes the rumour with chance 1 − (1 − β)^w; or else,
`as_chances`, it is that chance itself.
"""

from typing import Any

import numpy as np

from estimators.errors import InputError
from estimators.graph.network import Network

WEIGHTS = "weights"
"""As β, it says that the weights are the chances."""


def edge_weights(network: Any, *, as_chances: bool) -> np.ndarray:
    """The weights of a network. Refuses one that has none, a negative weight, or a chance above 1."""
    weights = network.weights
    if weights is None:
        mend = "read it with weights=True (--weighted), or give every edge of the graph a weight"
        is_static = isinstance(network, Network) and not network.timed
        raise InputError(
            f"{network} has no weights; {mend if is_static else 'leave them out of the process'}"
        )
    lowest, highest = weights.min(initial=1), weights.max(initial=0)
    if lowest < 0:
        raise InputError(f"{network} has an edge of weight {lowest:g}; give weights of 0 or more")
    if as_chances and highest > 1:
        raise InputError(
            f"{network} has an edge of weight {highest:g}; give weights from 0 to 1, "
            "or a number as beta with weighted=True"
        )
    if len(weights) and not highest:
        raise InputError(f"every edge of {network} has weight 0; check which column or attribute holds them")
    return weights


def any_contact(beta: float | np.ndarray, contacts: np.ndarray) -> np.ndarray:
    """The chance that at least one of so many contacts passes the rumour."""
    return 1 - (1 - beta) ** contacts


def contacts_of(weights: np.ndarray | None, *, as_chances: bool) -> np.ndarray | None:
    """Numbers to which the edges' hazards, −ln(1 − β), are in proportion."""
    return -np.log1p(-np.minimum(weights, 0.999)) if as_chances and weights is not None else weights
