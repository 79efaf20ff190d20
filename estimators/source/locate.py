"""Locate the source of one outbreak."""

import logging
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from estimators.errors import InputError, check_integer, check_probability
from estimators.graph.convert import as_network
from estimators.graph.network import Network
from estimators.graph.weights import WEIGHTS, edge_weights
from estimators.observe.arrivals import Arrivals
from estimators.process.interface import Knowledge, Process
from estimators.process.recipes import process_of
from estimators.process.simulate import network_for
from estimators.seeds.cache import SharedDraws
from estimators.source.arrival.calibration import FEWEST_TRIALS
from estimators.source.location import Evidence, Location
from estimators.source.methods import (
    DEFAULT_METHOD,
    Method,
    check_nearest_observers,
    find_method,
    method_name,
)
from estimators.source.observations import (
    Observations,
    Options,
    Scores,
    default_nearest_observers,
    since_first_report,
)
from estimators.source.ranking import ranks

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)

MAX_SIMULATIONS = 100_000
_NO_CANDIDATE = "no node has a path to all the observers that reported"


def locate(
    network: Any,
    arrivals: "Mapping[Any, Any] | pd.Series",
    *,
    method: str | Callable[..., Any] = DEFAULT_METHOD,
    process: Any = None,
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
    For anything but a `Rumour`, give the `process` in their place. Its rates are per `step` too.
    `method` is a name, or your own function `(network, observers, times)` that returns a score a node.

    If `weighted`, an edge of weight w passes the rumour with chance 1 − (1 − β)^w; for `arrival` that is the
    default on a `Network` that was given weights. With `beta="weights"` the weights are the chances. Other
    methods are told the mean chance. `simulations` outbreaks calibrate `arrival`: 100 or more, or 0 for none.

    >>> import igraph
    >>> locate(igraph.Graph.Ring(9, circular=False), {0: 13, 5: 12, 8: 15}).best
    [3]
    """
    locator, name = find_method(method), method_name(method)
    options = Options(check_nearest_observers(nearest_observers), _checked_simulations(simulations))
    if is_by_rates := process is None:
        gamma = None if gamma is None else check_probability("gamma", gamma)
        network, process = _from_rates(network, locator, beta, weighted)
    elif beta is None and gamma is None and weighted is None:
        process = process_of(process, {})
        network = network_for(process, network)
    else:
        raise InputError("the process has its own rates and weights; leave out beta, gamma and weighted")
    locator.check_network(name, network)
    locator.check_process(name, process)
    arrivals = arrivals if isinstance(arrivals, Arrivals) else Arrivals(arrivals)
    (observers, times), step = arrivals.on(network), arrivals.step(step)

    evidence = None
    if reason := _why_unlocatable(network, locator, observers[~np.isnan(times)]):
        scores = Scores(np.full((1, network.nodes), -np.inf))
    else:
        component, members, observers, times = _reached_component(network, observers, times)
        knowledge = Knowledge() if process is None else process.knowledge(component, SharedDraws(0))
        observations = Observations(
            network=component,
            observers=observers,
            times=since_first_report(times[None]) / step,
            knowledge=[knowledge._replace(gamma=gamma) if is_by_rates else knowledge],
            weights=component.weights if process is None else process.weights_on(component),
            as_chances=process is not None and process.weights_are_chances,
            options=[
                Options(
                    options.nearest_observers or default_nearest_observers(network.nodes), options.simulations
                )
            ],
        )
        scores, reason = locator.score(observations), _why_unscored(locator, observations)
        if component is not network:
            scores = _on_all_nodes(scores, members, network.nodes)
        if locator.posterior:
            posterior = locator.posterior(observations, 0)
            evidence = Evidence(posterior=posterior, members=members, step=step, moment=arrivals.moment)
    values = scores.values[0]
    if values[values.argmax()] == -np.inf:
        logger.warning("All nodes tie: %s.", reason)
    elif reason == _NO_CANDIDATE:
        logger.warning("%s, so an edge is missing or points the wrong way.", reason.capitalize())
    return Location(
        method=name,
        labels=network.labels,
        scores=values,
        ranks=ranks(scores),
        has_probabilities=locator.posterior is not None,
        evidence=evidence,
    )


def _checked_simulations(count: int | None) -> int | None:
    fewest = 0 if count == 0 else FEWEST_TRIALS
    return None if count is None else check_integer("simulations", count, fewest, MAX_SIMULATIONS)


def _from_rates(
    graph: Any, locator: Method, beta: Any, weighted: bool | None
) -> tuple[Network, Process | None]:
    """The network, with weights just if they are to be used, and the rumour of this β, if one is given."""
    as_chances = isinstance(beta, str) and beta == WEIGHTS
    beta = beta if beta is None or as_chances else check_probability("beta", beta)
    if as_chances or (weighted is None and locator.posterior is None):
        weighted = as_chances
    network = as_network(graph, weights=bool(weighted))
    if weighted or (weighted is None and network.weights is not None):
        edge_weights(network, as_chances=as_chances)
    else:
        network = network.unweighted
    counts_contacts = network.weights is not None and not as_chances
    return network, None if beta is None else process_of(None, {"beta": beta, "weighted": counts_contacts})


def _why_unlocatable(network: Network, locator: Method, reported: np.ndarray) -> str | None:
    if len(reported) < locator.fewest_reports:
        count = {0: "are none", 1: "is one"}.get(len(reported), f"are {len(reported)}")
        needed = {2: "two"}.get(locator.fewest_reports, locator.fewest_reports)
        return f"it takes {needed} reports, and there {count}"
    if not network.is_connected and np.ptp(network.components[reported]):
        return "no node is connected to all the observers that reported"
    return None


def _why_unscored(locator: Method, observations: Observations) -> str:
    """The reason to give if no node has a score."""
    if observations.unreachable is not None and observations.unreachable.all():
        return _NO_CANDIDATE
    if locator.needs_delays and observations.knowledge[0].mean_delay == np.inf:
        return "beta is 0" if observations.knowledge[0].beta == 0 else "the process never transmits"
    return "the score is undefined for these times"


def _reached_component(
    network: Network, observers: np.ndarray, times: np.ndarray
) -> tuple[Network, Any, np.ndarray, np.ndarray]:
    """The outbreak's component, the index of its nodes in the network, and its own observers and times."""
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
