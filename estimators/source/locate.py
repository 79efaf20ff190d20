"""Locate the source of one outbreak."""

import logging
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from estimators.errors import InputError, check_integer
from estimators.graph.contacts import Contacts
from estimators.graph.network import Network
from estimators.observe.arrivals import Arrivals
from estimators.observe.snapshot import Snapshot
from estimators.source.assumption import assume
from estimators.source.case import Case
from estimators.source.location import Evidence, Location
from estimators.source.method import Method
from estimators.source.methods import (
    check_features,
    check_nearest_observers,
    check_process,
    default_method,
    find_method,
    method_name,
)
from estimators.source.observations import (
    FEWEST_SIMULATIONS,
    MAX_SIMULATIONS,
    Observations,
    Observed,
    Options,
    Snapshots,
    default_nearest_observers,
)
from estimators.source.prior import prior_of
from estimators.source.ranking import ranks
from estimators.source.scoring import Scored, score, unscored

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)

_NO_CANDIDATE = "no node has a path to all the observers that reported"


def locate(
    network: Any,
    arrivals: "Mapping[Any, Any] | pd.Series | Snapshot",
    *,
    method: str | Callable[..., Any] | None = None,
    process: Any = None,
    prior: Any = None,
    candidates: Iterable[Hashable] | None = None,
    sources: int | None = None,
    step: Any = 1.0,
    nearest_observers: int | None = None,
    simulations: int | None = None,
    **settings: Any,
) -> Location:
    """Score every node as the source of one outbreak, and return the `Location`.

    network: anything that `as_network` takes, or timed `Contacts`. Convert it once if you locate often.
    arrivals: a `Snapshot`; or each observer's label and the time or date at which it was reached, with None
        or NaN for never. See `Arrivals` for times that are intervals.
    method: a name, or your own function. By default it is the best that suits the observation and the
        network, and the result's `method` says which.
    process: how it spread. A process such as `Epidemic(1, 0.5)` or a function is known in full. Of a class
        or its name, the rates that `settings` do not give are unknown. Without a process the settings tell
        which is meant, so `beta=0.3` is a `Rumour` whose γ is unknown.
    prior: a weight a node, in proportion to its chance beforehand: a dict or a Series by label.
    candidates: the only nodes that can be a source.
    sources: how many there are, if that is known.
    step: the length of time to which the rates refer; with dates, in days or as a timedelta.
    nearest_observers: how many reports `gmla` uses.
    simulations: how many outbreaks calibrate `arrival`, or the sweeps of each of `posterior`'s chains: 100
        or more, or 0 for no calibration.
    settings: the process's, by name. `weighted` says whether to use the edges' weights. By default they are
        used on a `Network` that was given weights, and a method that cannot use them refuses. `lptv`, `gmla`
        and your own function get them only if asked.

    >>> import igraph
    >>> locate(igraph.Graph.Ring(9, circular=False), {0: 13, 5: 12, 8: 15}).best
    [3]
    >>> locate(igraph.Graph.Ring(5), Snapshot(dict(enumerate("SIRIS"))), method="jordan").best
    [2]
    """
    is_snapshot = isinstance(arrivals, Snapshot)
    named = None if method is None else find_method(method, is_snapshot=is_snapshot)
    if settings:
        settings = {name: value for name, value in settings.items() if value is not None}
    is_asked = process is not None or "weighted" in settings or isinstance(settings.get("beta"), str)
    if named and named.weights_only_if_asked and not is_asked:
        settings["weighted"] = False
        if named.needs_delays and isinstance(network, Network) and network.weights is not None:
            logger.warning(
                "%s takes all edges as alike, and leaves the weights out; the default method uses them.",
                method,
            )
    network, assumption = assume(network, process, settings)
    record = arrivals if isinstance(arrivals, Snapshot) or type(arrivals) is Arrivals else Arrivals(arrivals)
    if isinstance(record, Snapshot):
        record = _completed(record, network)
    case = Case(network, record, record.step(step), prior_of(network, prior, candidates), assumption)
    options = Options(
        check_nearest_observers(nearest_observers) or default_nearest_observers(network.nodes),
        None if simulations is None else _checked_simulations(simulations),
        None if sources is None else check_integer("sources", sources, 1, case.candidates),
    )
    name, locator = _chosen(method, named, case, options)
    observed, reports = case.observed(locator, options), record.reached
    scored = (
        score(locator, observed) if reports >= locator.fewest_reports else unscored(network.nodes, case.prior)
    )
    values = scored.scores.values[0]
    if values[values.argmax()] == -np.inf:
        logger.warning("All nodes tie: %s.", _why_unscored(locator, scored, observed, reports))
    elif network.directed and _has_no_candidate(scored.seen):
        logger.warning("%s, so an edge is missing or points the wrong way.", _NO_CANDIDATE.capitalize())
    posterior = scored.posterior(locator, 0)
    return Location(
        method=name,
        scores=values,
        ranks=ranks(scored.scores),
        case=case,
        has_probabilities=locator.posterior is not None,
        evidence=None if posterior is None else Evidence(posterior, scored.members),
    )


def _checked_simulations(count: int) -> int:
    return check_integer("simulations", count, 0 if count == 0 else FEWEST_SIMULATIONS, MAX_SIMULATIONS)


def _completed(snapshot: Snapshot, network: Network) -> Snapshot:
    """With a time, on contacts. A user is told of what the snapshot leaves to a default."""
    if 0 < snapshot.reached == len(snapshot) < network.nodes:
        logger.warning(
            "The snapshot has no susceptible node, so the %s other nodes count as not seen; "
            "list those that were not reached as S.",
            f"{network.nodes - len(snapshot):,}",
        )
    if not isinstance(network, Contacts) or snapshot.has_times:
        return snapshot
    logger.warning(
        "The snapshot has no time, so it is taken to be from the end of the contacts, %s; "
        "if it is not, give time (--time).",
        network.axis.describe_moment(network.last),
    )
    return snapshot.at_end_of(network)


def _chosen(method: Any, locator: Method | None, case: Case, options: Options) -> tuple[str, Method]:
    """The method's name and the method, once it is known to take this case."""
    network, record, _, _, assumption = case
    features = case.features(options)
    is_weighted, is_snapshot = "weights" in features, "snapshot" in features
    if locator is None:
        method = default_method(features, network.nodes * record.reached / max(len(record), 1))
        locator = find_method(method)
    if is_weighted and locator.with_weights and not is_snapshot:
        method, locator = locator.with_weights, find_method(locator.with_weights)
    name = method_name(method)
    check_features(name, locator, features, network)
    if locator.uses_process:
        check_process(name, locator, assumption.process)
        if network.timed and case.step != 1:
            raise InputError("on timed contacts, rates are per unit of their clock; leave the step out")
    if is_weighted and locator.needs_delays:
        logger.warning("%s uses only the mean over the edges' weights; the default method uses each.", name)
    if isinstance(record, Arrivals) and record.earliest is not None and "intervals" not in locator.takes:
        logger.warning("%s needs exact times, so it takes the end of each interval for one.", name)
    return name, locator


def _has_no_candidate(seen: Observed | None) -> bool:
    return isinstance(seen, Observations) and seen.unreachable is not None and bool(seen.unreachable.all())


def _why_unscored(locator: Method, scored: Scored, observed: Observed, reports: int) -> str:
    """The reason to give if no node has a score."""
    if reports < locator.fewest_reports:
        if isinstance(observed, Snapshots):
            return "no node was found reached"
        needed = "two reports" if locator.fewest_reports == 2 else "a report"
        return f"it takes {needed}, and there {'is one' if reports else 'are none'}"
    if scored.seen is None:
        nodes = "node" if observed.prior is None else "candidate"
        return f"no {nodes} is connected to all the observers that reported"
    if _has_no_candidate(scored.seen):
        return _NO_CANDIDATE
    if locator.needs_delays and observed.knowledge[0].mean_delay == np.inf:
        return "beta is 0" if observed.knowledge[0].beta == 0 else "the process never transmits"
    if observed.prior is not None:
        return "no candidate got a score"
    return f"the score is undefined for these {'states' if isinstance(observed, Snapshots) else 'times'}"
