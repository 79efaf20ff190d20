"""Locate the source of one outbreak."""

import logging
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from estimators.errors import InputError, check_integer, check_positive, check_probability
from estimators.graph.convert import as_network
from estimators.graph.network import Network
from estimators.plugins import function_name
from estimators.source.methods import (
    DEFAULT_METHOD,
    check_nearest_observers,
    default_nearest_observers,
    find_method,
)
from estimators.source.observations import Observations, Scores, since_first_report
from estimators.source.ranking import ranks

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Location:
    """Every node's score and rank, in the network's order. A node with no score has -inf, and ranks last."""

    method: str
    labels: np.ndarray
    scores: np.ndarray
    ranks: np.ndarray
    """The number of nodes that score at least as high, so two nodes that tie for the top both rank 2."""

    @property
    def best(self) -> list[Hashable]:
        """The labels of the nodes that tie for the top."""
        return self.labels[self.ranks == self.ranks.min()].tolist()

    def table(self, top: int | None = None) -> "pd.DataFrame":
        """The columns node, score and rank, best first and ties by label."""
        import pandas as pd

        order = np.argsort(self.ranks, kind="stable")[: None if top is None else check_integer("top", top, 1)]
        return pd.DataFrame(
            {"node": self.labels[order], "score": self.scores[order], "rank": self.ranks[order]}
        )


def locate(
    network: Any,
    arrivals: "Mapping[Any, float | None] | pd.Series",
    *,
    method: str | Callable[..., Any] = DEFAULT_METHOD,
    beta: float | None = None,
    step: float = 1.0,
    nearest_observers: int | None = None,
) -> Location:
    """Score every node as the source of one outbreak.

    `network` is anything that `as_network` takes; convert it once if you locate often. `arrivals` maps each
    observer's label to the time at which it heard the rumour, or to None or NaN if it never did. `beta` is
    the chance of passing the rumour along an edge in one step, whose length in those times is `step`.
    `method` is a name, or your own function `(network, observers, times)` that returns a score a node.

    >>> import igraph
    >>> locate(igraph.Graph.Ring(9, circular=False), {0: 13, 5: 12, 8: 15}).best
    [3]
    """
    locator = find_method(method)
    method = method if isinstance(method, str) else function_name(method)
    if locator.needs_beta and beta is None:
        raise InputError(
            f"the method {method} needs beta, the chance of passing the rumour along an edge in one step; "
            f"give it, or use {DEFAULT_METHOD}, which needs none"
        )
    beta = np.nan if beta is None else check_probability("beta", beta)
    step, nearest_observers = check_positive("step", step), check_nearest_observers(nearest_observers)
    network = as_network(network)
    observers, times = _observers_and_times(network, arrivals)

    scores, rank = np.full(network.nodes, -np.inf), np.full(network.nodes, network.nodes)
    reached = network.components[observers[~np.isnan(times)]]
    if len(reached) < 2:
        reason = f"it takes two reports, and there {'is one' if len(reached) else 'are none'}"
    elif (reached != reached[0]).any():
        reason = "no node is connected to all the observers that reported"
    else:
        reason = "beta is 0" if locator.needs_beta and beta == 0 else "the score is undefined for these times"
        component = network.component(reached[0])
        members = np.flatnonzero(network.components == reached[0])
        inside = network.components[observers] == reached[0]
        found: Scores = locator.score(
            Observations(
                network=component,
                observers=np.searchsorted(members, observers[inside]),
                times=since_first_report(times[None, inside]) / step,
                beta=np.array([beta]),
                nearest_observers=np.array([nearest_observers or default_nearest_observers(network.nodes)]),
            )
        )
        scores[members] = found.values[0]
        rank[members] = np.where(found.values[0] > -np.inf, ranks(found), network.nodes)
    if scores.max() == -np.inf:
        logger.warning("All nodes tie: %s.", reason)
    return Location(method=method, labels=network.labels, scores=scores, ranks=rank)


def _observers_and_times(network: Network, arrivals: Any) -> tuple[np.ndarray, np.ndarray]:
    if not hasattr(arrivals, "keys") or hasattr(arrivals, "columns"):
        raise InputError(
            f"arrivals is a {type(arrivals).__name__}; give a dict or a Series from node to time"
        )
    observers = network.positions(arrivals.keys(), role="observer")
    try:
        if isinstance(arrivals, Mapping):
            given = np.array(list(arrivals.values()))
        else:
            given = arrivals.to_numpy(na_value=np.nan)
        if given.dtype.kind in "mM":  # these would turn into counts of a unit that the user never chose
            raise TypeError
        times = given.astype(np.float64).reshape(len(observers))
    except (TypeError, ValueError):
        raise InputError("an arrival time is not a number; give numbers, and None for never") from None
    times[times == np.inf] = np.nan
    if (np.abs(times) > 1e100).any():
        raise InputError("an arrival time is beyond ±1e100; give finite numbers, and None for never")
    order = np.argsort(observers)
    observers, times = observers[order], times[order]
    twice = observers[1:][observers[1:] == observers[:-1]]
    if len(twice):
        raise InputError(
            f"observer {network.labels[twice].tolist()[0]!r} is listed twice; keep its first time"
        )
    return observers, times
