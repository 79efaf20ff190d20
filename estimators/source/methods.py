"""The locators, by name."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from estimators.errors import InputError, check_choice, check_integer
from estimators.plugins import check_own_name, function_name
from estimators.process.interface import Process
from estimators.process.rumour.model import Rumour
from estimators.source.answer import Posterior
from estimators.source.arrival.posterior import ArrivalPosterior
from estimators.source.arrival.score import arrival, arrival_blind
from estimators.source.gmla import gmla
from estimators.source.lptv import lptv, lptv_linear
from estimators.source.observations import Observations, Scores
from estimators.source.own import OwnLocator
from estimators.source.pearson import pearson


@dataclass(frozen=True)
class Method:
    """A locator: how it scores, and what it needs and accepts."""

    score: Callable[[Observations], Scores]
    posterior: Callable[[Observations, int], Posterior] | None = None
    """Of one outbreak, if it gives probabilities. Such a locator reads the edges' weights too."""
    needs_delays: bool = False
    """Whether it must be told the mean and the variance of the delay along an edge."""
    needs_beta: bool = False
    may_use_beta: bool = False
    uses_nearest_observers: bool = False
    takes_contacts: bool = False
    fewest_reports: int = 2
    """With fewer, all nodes tie. It takes two to compare times."""
    version: int = 1
    """Raise it with any change that alters a score, so that old and new rows are never mixed."""

    def check_network(self, name: str, network: Any) -> None:
        """Raise unless it can take this `Network`, or those of this model."""
        if network.timed and not self.takes_contacts:
            able = " or ".join(name for name, method in METHODS.items() if method.takes_contacts)
            raise InputError(
                f"the method {name} needs a static network, and {network} has timed contacts; "
                f"use {able}, or the network that the contacts' aggregated() gives"
            )

    def check_process(self, name: str, process: Process | None) -> None:
        """Raise unless this process, or None if none is known, tells it what it needs."""
        if process is None and (self.needs_delays or self.needs_beta):
            raise InputError(
                f"the method {name} needs beta, the chance of passing the rumour along an edge in one step; "
                f"give it, or use {DEFAULT_METHOD}, which needs none"
            )
        if process is not None and self.needs_delays and not process.has_delays:
            raise InputError(
                f"the method {name} needs delays with a finite mean and variance, which {process} does not "
                "have; use pearson"
            )
        if process is not None and self.needs_beta and not isinstance(process, Rumour):
            raise InputError(
                f"the method {name} needs beta, which {process} does not have; give beta a default"
            )


METHODS = {
    "lptv": Method(lptv, needs_delays=True),
    "lptv-linear": Method(lptv_linear, needs_delays=True),
    "gmla": Method(gmla, needs_delays=True, uses_nearest_observers=True),
    "pearson": Method(pearson, takes_contacts=True),
    "arrival": Method(arrival, ArrivalPosterior, may_use_beta=True),
    "arrival-blind": Method(arrival_blind, functools.partial(ArrivalPosterior, blind=True)),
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
        takes_contacts=True,
    )


def method_name(method: Any) -> str:
    return method if isinstance(method, str) else function_name(method)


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
