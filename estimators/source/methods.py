"""The locators, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from estimators.errors import check_choice, check_integer
from estimators.plugins import check_own_name
from estimators.source.arrival.score import Fit, arrival, arrival_blind, blind_fits_of, fits_of
from estimators.source.gmla import gmla
from estimators.source.lptv import lptv, lptv_linear
from estimators.source.observations import Observations, Scores
from estimators.source.own import OwnLocator
from estimators.source.pearson import pearson


@dataclass(frozen=True)
class Method:
    """A locator, and what it reads besides the network and the times."""

    score: Callable[[Observations], Scores]
    needs_beta: bool = False
    uses_nearest_observers: bool = False
    may_use_beta: bool = False
    fits: Callable[[Observations], list[Fit]] | None = None
    """What its scores come from, if they can be calibrated. Such a locator reads per-edge rates too."""
    version: int = 1
    """Raise it with any change that alters a score, so that old and new rows are never mixed."""


METHODS = {
    "lptv": Method(lptv, needs_beta=True),
    "lptv-linear": Method(lptv_linear, needs_beta=True),
    "gmla": Method(gmla, needs_beta=True, uses_nearest_observers=True),
    "pearson": Method(pearson),
    "arrival": Method(arrival, may_use_beta=True, fits=fits_of),
    "arrival-blind": Method(arrival_blind, fits=blind_fits_of),
}
DEFAULT_METHOD = "arrival"


def find_method(name: Any) -> Method:
    """The locator of this name, or a user's function as one."""
    if not callable(name):
        return METHODS[check_choice("method", name, METHODS)]
    own = OwnLocator(name)
    return Method(
        own,
        needs_beta=own.extras.get("beta", False),
        uses_nearest_observers="nearest_observers" in own.extras,
    )


def check_method(_name: str, value: Any) -> Any:
    """A locator as a sweep's parameter."""
    check_own_name("locator", value, METHODS)
    find_method(value)
    return value


def declared_version(method: Any) -> dict[str, str]:
    """Nothing for a user's function, which is known by its code."""
    return {} if callable(method) else {f"the locator {method}": f"version {METHODS[method].version}"}


def check_nearest_observers(value: Any) -> int | None:
    """GMLA's K0, or None for the default. It compares times, so it takes two."""
    return None if value is None else check_integer("nearest_observers", value, 2, 10**9)


def default_nearest_observers(nodes: int) -> int:
    """K0 = round(√n)."""
    return max(2, round(nodes**0.5))
