"""Where and when an outbreak begins, and when it ends."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from estimators.errors import InputError, check_integer, check_number
from estimators.graph.contacts import Contacts
from estimators.graph.network import Network
from estimators.process.draws import any_moment
from estimators.process.interface import Run
from estimators.seeds.cache import SharedDraws


class Conditions(NamedTuple):
    """As `simulate` takes them."""

    source: Any = None
    sources: Any = None
    start: Any = None
    until: Any = None

    def run_on(self, network: Network, draws: SharedDraws, first_drawn: int) -> Run:
        """`first_drawn` is the source if none is named. More are added to it in one order, for any number."""
        if self.source is not None:
            sources = self._named(network)
        elif self.sources is None or self._count(network) == 1:
            sources = np.array([first_drawn])
        else:
            order = draws.once("sources", lambda: draws.streams.rng("sources").permutation(network.nodes))
            sources = np.append(first_drawn, order[order != first_drawn][: self._count(network) - 1])
        if not isinstance(network, Contacts):
            return Run(network, sources, 0.0, self._static_end(network), draws)
        start, until = self._timed_bounds(network)
        if start is None:
            start = network.first + any_moment(draws.seed) * (min(network.last, until) - network.first)
        return Run(network, sources, start, until, draws)

    def check_model(self, model: Any) -> None:
        """Raise for what no network of a model allows."""
        if not model.timed:
            self._static_end(model)

    def _count(self, network: Network) -> int:
        if isinstance(self.sources, Iterable):
            raise InputError("sources is how many to draw at random; to name them, give source=[...]")
        return check_integer("sources", self.sources, 1, network.nodes)

    def _named(self, network: Network) -> np.ndarray:
        if self.sources is not None:
            raise InputError("source names the sources, and sources is how many to draw; keep one")
        is_one = isinstance(self.source, str | bytes) or not isinstance(self.source, Iterable)
        if is_one or network.has(self.source):  # a label may be a tuple
            return np.array([network.position(self.source, role="source")])
        sources = np.unique(network.positions(self.source, role="source"))
        if not len(sources):
            raise InputError("source is empty; give at least one node")
        return sources

    def _static_end(self, network: Any) -> float:
        if self.start is not None:
            raise InputError(f"{network} is static, so an outbreak on it starts at 0; leave start out")
        return (
            math.inf if self.until is None or self.until == math.inf else check_number("until", self.until, 0)
        )

    def _timed_bounds(self, contacts: Contacts) -> tuple[float | None, float]:
        if self.start is None and self.until is None:
            return None, math.inf
        axis, shown = contacts.axis, contacts.axis.describe_moment
        start = None if self.start is None else axis.moment("start", self.start)
        until = math.inf if self.until is None or self.until == math.inf else axis.moment("until", self.until)
        if start is not None and start > contacts.last:
            raise InputError(
                f"start is {shown(start)}, after the last contact ends at {shown(contacts.last)}; "
                "give an earlier one"
            )
        if until < (earliest := contacts.first if start is None else start):
            raise InputError(
                f"until is {shown(until)}, before the start at {shown(earliest)}; "
                "give a later time, on the clock of the contacts"
            )
        return start, until
