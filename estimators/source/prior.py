"""What is believed of the source beforehand: a list of candidates, or a weight a node."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from estimators.errors import InputError, check_number
from estimators.graph.network import Network
from estimators.plugins import described, returned_numbers


def prior_of(network: Network, prior: Any, candidates: Any) -> np.ndarray | None:
    """(nodes,): chances that add up to 1, and are 0 outside the candidates. None if neither is given."""
    if prior is None and candidates is None:
        return None
    allowed = np.full(network.nodes, candidates is None)
    if candidates is not None:
        if isinstance(candidates, str | bytes) or not isinstance(candidates, Iterable):
            raise InputError(f"candidates is {candidates!r:.40}; give a list of nodes")
        allowed[network.positions(candidates, role="candidate")] = True
        if not allowed.any():
            raise InputError("candidates is empty; give at least one node, or leave it out")
    weights = np.where(allowed, 1.0 if prior is None else _weights(network, prior), 0)
    for node in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0))):
        label = network.labels[[node]].tolist()[0]
        if np.isnan(weights[node]):
            raise InputError(f"the prior has no weight for node {label!r}; give it one, or 0 to rule it out")
        check_number(f"the prior of node {label!r}", weights[node], 0)
    if not weights.any():
        raise InputError("the prior is 0 for every candidate; give some node a weight above 0")
    weights /= weights.max()
    return weights / weights.sum()


def is_graded(prior: np.ndarray) -> bool:
    """Whether it says more than which nodes are candidates."""
    return prior[prior > 0].min() < prior.max()


def _weights(network: Network, prior: Any) -> np.ndarray:
    if not hasattr(prior, "items") or hasattr(prior, "columns"):
        if (weights := returned_numbers(prior, network.nodes)) is None:
            raise InputError(
                f"the prior is {described(prior)}; give a dict from node to weight, "
                f"or {network.nodes:,} weights in the order of network.labels"
            )
        return weights
    weights = np.full(network.nodes, np.nan)
    weights[network.positions(prior.keys(), role="the prior's node")] = [
        np.nan if weight is None else check_number(f"the prior of node {label!r}", weight, 0)
        for label, weight in prior.items()
    ]
    return weights
