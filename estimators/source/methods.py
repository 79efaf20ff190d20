"""The locators by name, which of them is the default, and what each refuses."""

import functools
import pkgutil
from collections.abc import Callable, Collection
from typing import Any

from estimators.errors import InputError, check_choice, check_integer
from estimators.plugins import check_own_name, function_name
from estimators.process.interface import Process
from estimators.process.rumour.model import Rumour
from estimators.source.gmla import gmla
from estimators.source.lptv import lptv, lptv_linear
from estimators.source.method import Feature, Method, taking
from estimators.source.own import OwnArrivalLocator, OwnSnapshotLocator
from estimators.source.pearson import pearson


def _late(path: str, **settings: Any) -> Callable[..., Any]:
    """A function of this package that is imported when it is called, since loading kernels takes time."""
    return functools.partial(_call, f"{__package__}.{path}", **settings)


def _call(path: str, *arguments: Any, **settings: Any) -> Any:
    return _resolved(path)(*arguments, **settings)


_resolved = functools.cache(pkgutil.resolve_name)

_TIMES = taking("arrivals", "direction", "weights")
_REPORTS = _TIMES | taking("prior", "intervals", "components")
_STATES = taking("snapshot", "components")

METHODS = {
    "lptv": Method(lptv, _TIMES, needs_delays=True, weights_only_if_asked=True),
    "lptv-linear": Method(lptv_linear, _TIMES, needs_delays=True, weights_only_if_asked=True),
    "gmla": Method(gmla, _TIMES, needs_delays=True, weights_only_if_asked=True, uses_nearest_observers=True),
    "pearson": Method(pearson, taking("arrivals", "direction", "contacts"), with_weights="pearson-weighted"),
    "pearson-weighted": Method(_late("baselines.correlation:pearson_weighted"), _TIMES),
    "earliest": Method(
        _late("baselines.earliest:earliest"),
        taking("arrivals", "direction", "contacts", "components"),
        fewest_reports=1,
    ),
    "effective-distance": Method(_late("baselines.effective_distance:effective_distance"), _TIMES),
    "effective-distance-walk": Method(
        _late("baselines.effective_distance_walk:effective_distance_walk"), _TIMES
    ),
    "arrival": Method(
        _late("arrival.score:arrival"),
        _REPORTS,
        _late("arrival.posterior:ArrivalPosterior"),
        may_use_process=True,
        version=2,
    ),
    "arrival-blind": Method(
        _late("arrival.score:arrival_blind"),
        _REPORTS,
        _late("arrival.posterior:ArrivalPosterior", blind=True),
        version=2,
    ),
    "arrival-refined": Method(
        _late("arrival.refined:arrival_refined"),
        _REPORTS,
        _late("arrival.posterior:ArrivalPosterior", refined=True),
        may_use_process=True,
    ),
    "jordan": Method(
        _late("baselines.jordan:jordan"), _STATES | taking("direction", "weights"), fewest_reports=1
    ),
    "rumour-centrality": Method(
        _late("baselines.rumour_centrality:rumour_centrality"),
        _STATES | taking("direction"),
        fewest_reports=1,
    ),
    "netsleuth": Method(
        _late("baselines.netsleuth:netsleuth"), _STATES | taking("weights", "sources"), fewest_reports=1
    ),
    "lpsi": Method(_late("baselines.lpsi:lpsi"), _STATES | taking("weights"), fewest_reports=1),
    "posterior": Method(
        _late("posterior.locator:posterior"),
        _REPORTS | taking("snapshot", "contacts", "sources"),
        _late("posterior.locator:SampledPosterior"),
        may_use_process=True,
        fewest_reports=1,
        most_reached=3000,
    ),
}
_DEFAULTS = ("arrival-refined", "posterior", "jordan", "pearson")
"""In the order of preference."""

_REFUSALS: dict[Feature, tuple[str, str]] = {
    "arrivals": ("needs a snapshot, and was given arrival times", ""),
    "snapshot": ("needs arrival times, and was given a snapshot", ""),
    "contacts": (
        "needs a static network, and {} has timed contacts",
        "the network that the contacts' aggregated() gives",
    ),
    "direction": ("needs an undirected network, and {} is directed", "directed=False (--undirected)"),
    "weights": ("cannot use the weights of {}", "weighted=False (no --weighted)"),
    "prior": ("gives no probabilities, so it cannot weigh a prior", "a list of candidates"),
    "sources": ("cannot be told that there are several sources", "no number of sources"),
}


def default_method(features: Collection[Feature], reached: float) -> str:
    """The best method that takes such a case, and is quick enough if about so many nodes were reached."""
    able = [name for name in _DEFAULTS if METHODS[name].takes.issuperset(features)] or _DEFAULTS
    return next((name for name in able if reached <= METHODS[name].most_reached), able[0])


def find_method(name: Any, *, is_snapshot: bool = False) -> Method:
    """The locator of this name, or a user's function as one for this kind of observation."""
    if not callable(name):
        return METHODS[check_choice("method", name, METHODS)]
    own = OwnSnapshotLocator(name) if is_snapshot else OwnArrivalLocator(name)
    return Method(
        own,
        taking("contacts", "direction", "weights") | (_STATES if is_snapshot else _TIMES),
        needs_beta=own.extras.get("beta", False),
        may_use_process="beta" in own.extras,
        uses_nearest_observers="nearest_observers" in own.extras,
        weights_only_if_asked=True,
        fewest_reports=1 if is_snapshot else 2,
    )


def check_features(name: str, method: Method, features: Collection[Feature], network: Any) -> None:
    """Raise unless the method takes a case with these features. The error names those that do."""
    for feature in features:
        if feature not in method.takes:
            problem, mend = _REFUSALS[feature]
            *others, last = (other for other, each in METHODS.items() if each.takes.issuperset(features))
            able = f"{', '.join(others)} or {last}" if others else last
            raise InputError(
                f"the method {name} {problem.format(network)}; use {able}{', or give ' * bool(mend)}{mend}"
            )


def check_process(name: str, method: Method, process: Process | None, beta: str = "beta") -> None:
    """Raise unless this process, or None if its rates are unknown, tells the method what it needs."""
    if process is None and (method.needs_delays or method.needs_beta):
        raise InputError(
            f"the method {name} needs {beta}, the chance of passing the rumour along an edge in one "
            "step, or another process's rates; give them, or use the default method, which needs none"
        )
    if process is not None and method.needs_delays and not process.has_delays:
        raise InputError(
            f"the method {name} needs delays with a finite mean and variance, which {process} does not "
            "have; use pearson"
        )
    if process is not None and method.needs_beta and not isinstance(process, Rumour):
        raise InputError(f"the method {name} needs beta, which {process} does not have; give beta a default")


def method_name(method: Any) -> str:
    return method if isinstance(method, str) else function_name(method)


def check_method(_name: str, value: Any, *, is_snapshot: bool = False) -> Any:
    """A locator as a sweep's parameter."""
    check_own_name("locator", value, METHODS)
    find_method(value, is_snapshot=is_snapshot)
    return value


def declared_version(method: Any) -> dict[str, str]:
    """Nothing for a user's function, which is known by its code."""
    return {} if callable(method) else {f"the locator {method}": f"version {METHODS[method].version}"}


def check_nearest_observers(value: Any) -> int | None:
    """GMLA's K0, or None for the default. It compares times, so it takes two."""
    return None if value is None else check_integer("nearest_observers", value, 2, 10**9)
