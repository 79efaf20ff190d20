"""Locate the source of one outbreak."""

import logging
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from estimators.errors import InputError, check_integer, check_probability
from estimators.graph.convert import as_network
from estimators.graph.network import Network
from estimators.plugins import function_name
from estimators.source.arrival.calibration import FEWEST_TRIALS
from estimators.source.arrival.score import setting_of
from estimators.source.edge_rates import WEIGHTS, check_weights, contacts_of, mean_beta
from estimators.source.location import Evidence, Location
from estimators.source.methods import (
    DEFAULT_METHOD,
    check_nearest_observers,
    default_nearest_observers,
    find_method,
)
from estimators.source.observations import Observations, Scores, since_first_report
from estimators.source.ranking import ranks
from estimators.source.reports import Reports, reports_of

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)

MAX_SIMULATIONS = 100_000


def locate(
    network: Any,
    arrivals: "Mapping[Any, Any] | pd.Series",
    *,
    method: str | Callable[..., Any] = DEFAULT_METHOD,
    beta: float | str | None = None,
    gamma: float | None = None,
    step: Any = 1.0,
    nearest_observers: int | None = None,
    weighted: bool | None = None,
    simulations: int | None = None,
) -> Location:
    """Score every node as the source of one outbreak.

    `network` is anything that `as_network` takes; convert it once if you locate often. `arrivals` maps each
    observer's label to the time or date at which it heard the rumour, or to None or NaN if it never did.
    `beta` is the chance of passing the rumour along an edge in one step, whose length in those times is
    `step` (with dates, in days or as a timedelta). `gamma`, the chance of forgetting in a step, makes the
    sets of `arrival` truer if you know it.
    `method` is a name, or your own function `(network, observers, times)` that returns a score a node.

    If `weighted`, an edge of weight w passes the rumour with chance 1 − (1 − β)^w; for `arrival` that is the
    default on a `Network` that was given weights. With `beta="weights"` the weights are the chances. Other
    methods are told the mean chance. `simulations` outbreaks calibrate `arrival`: 100 or more, or 0 for none.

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
    as_chances = isinstance(beta, str) and beta == WEIGHTS
    mean = np.nan if beta is None or as_chances else check_probability("beta", beta)
    gamma = None if gamma is None else check_probability("gamma", gamma)
    nearest_observers = check_nearest_observers(nearest_observers)
    if simulations is not None:
        fewest = 0 if simulations == 0 else FEWEST_TRIALS
        simulations = check_integer("simulations", simulations, fewest, MAX_SIMULATIONS)
    if as_chances or (weighted is None and locator.fits is None):
        weighted = as_chances
    network = _with_weights(network, weighted, as_chances)
    reports = reports_of(network, arrivals)
    step = reports.step(step)

    evidence = None
    if reason := _why_unlocatable(network, reports):
        scores = Scores(np.full((1, network.nodes), -np.inf))
    else:
        component, members, observers, times = _reached_component(network, reports)
        observations = Observations(
            network=component,
            observers=observers,
            times=since_first_report(times[None]) / step,
            beta=np.array([mean_beta(component, mean, as_chances=as_chances)]),
            nearest_observers=np.array([nearest_observers or default_nearest_observers(network.nodes)]),
            contacts=contacts_of(component, as_chances=as_chances),
        )
        scores = locator.score(observations)
        if component is not network:
            scores = _on_all_nodes(scores, members, network.nodes)
        evidence = locator.fits and Evidence(
            setting=observations.once(setting_of),
            members=members,
            times=observations.times[0],
            beta=float(observations.beta[0]) if locator.may_use_beta else np.nan,
            as_chances=as_chances,
            gamma=gamma if locator.may_use_beta else None,
            fit=observations.once(locator.fits)[0],
            simulations=simulations,
            step=step,
            moment=reports.moment,
        )
        reason = "beta is 0" if locator.needs_beta and mean == 0 else "the score is undefined for these times"
    values = scores.values[0]
    if values[values.argmax()] == -np.inf:
        logger.warning("All nodes tie: %s.", reason)
    return Location(
        method=method,
        labels=network.labels,
        scores=values,
        ranks=ranks(scores),
        has_probabilities=locator.fits is not None,
        evidence=evidence,
    )


def _why_unlocatable(network: Network, reports: Reports) -> str | None:
    silent = np.isnan(reports.times)
    if (count := len(silent) - np.count_nonzero(silent)) < 2:
        return f"it takes two reports, and there {'is one' if count else 'are none'}"
    if not network.is_connected and np.ptp(network.components[reports.observers[~silent]]):
        return "no node is connected to all the observers that reported"
    return None


def _reached_component(network: Network, reports: Reports) -> tuple[Network, Any, np.ndarray, np.ndarray]:
    """The outbreak's component, the index of its nodes in the network, and its own observers and times."""
    observers, times, _ = reports
    if network.is_connected:
        return network, slice(None), observers, times
    number = network.components[observers[np.nanargmin(times)]]
    members, inside = np.flatnonzero(network.components == number), network.components[observers] == number
    return network.component(number), members, np.searchsorted(members, observers[inside]), times[inside]


def _on_all_nodes(scores: Scores, members: np.ndarray, nodes: int) -> Scores:
    values, tiebreak = np.full((1, nodes), -np.inf), np.zeros((1, nodes))
    values[:, members] = scores.values
    if scores.tiebreak is not None:
        tiebreak[:, members] = scores.tiebreak
    return Scores(values, tiebreak)


def _with_weights(graph: Any, weighted: bool | None, as_chances: bool) -> Network:
    """The network, with weights just if they are to be used."""
    network = as_network(graph, weights=bool(weighted))
    if network.weights is None:
        if weighted:
            raise InputError(f"{network.name} has no weights; read it with weights, or give beta as a number")
        return network
    if weighted is False:
        return network.unweighted
    check_weights(network.name, network.weights, as_chances=as_chances, instead="a number as beta")
    return network
