"""What a locator is given, and what it returns."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from estimators.graph.distances import count_reachable
from estimators.graph.network import Network
from estimators.observe.snapshot import Tests
from estimators.process.interface import Knowledge, Process
from estimators.process.recipes import Recipe

Work = TypeVar("Work")

FEWEST_SIMULATIONS, MAX_SIMULATIONS = 100, 100_000
"""That a user may ask for, besides none."""


class Options(NamedTuple):
    """What a user may set of a locator. None is its default."""

    nearest_observers: int | None = None
    simulations: int | None = None
    sources: int | None = None
    """How many sources there are, if that is known."""


@dataclass(frozen=True, kw_only=True)
class Observed:
    """Several outbreaks on one network. An outbreak's scores never depend on which others are with it."""

    network: Network
    """Connected, unless the locator takes reports in several components."""
    knowledge: Sequence[Knowledge] = ()
    """What is known of each outbreak's delays."""
    processes: Sequence[Process | Recipe | None] = ()
    """Each outbreak's process. The rates that a `Recipe` lacks are unknown, and with None all is unknown."""
    weights: np.ndarray | None = None
    """(slots,), if the outbreaks used them. `as_chances` says how: see `estimators.graph.weights`."""
    as_chances: bool = False
    prior: np.ndarray | None = None
    """(nodes,): numbers in proportion to each node's chance of being a source beforehand. None if equal."""
    options: Sequence[Options] = ()
    """The locator's own settings, for each outbreak."""
    fresh_rng: Callable[[], np.random.Generator] = field(default=functools.partial(np.random.default_rng, 0))
    """For a locator that draws. Each call gives a generator at the start of the same stream."""
    _done: dict[Callable[..., Any], Any] = field(default_factory=dict, init=False, repr=False)

    def known(self, name: str) -> np.ndarray:
        """(outbreaks,): one number of their `Knowledge`."""
        return np.array([getattr(knowledge, name) for knowledge in self.knowledge], np.float64)

    def once(self, work: Callable[[Self], Work]) -> Work:
        """`work(self)`, computed for the first locator that asks and kept for the others."""
        if work not in self._done:
            self._done[work] = work(self)
        return self._done[work]


@dataclass(frozen=True, kw_only=True)
class Snapshots(Observed):
    """The states in which nodes were found."""

    tests: Sequence[Tests]
    """Of each outbreak."""


@dataclass(frozen=True, kw_only=True)
class Observations(Observed):
    """Arrival times at the same observers.

    Locators score the outbreaks side by side, since routes and trees are the same for all. Each has as many
    reports as its locator needs.
    """

    observers: np.ndarray
    """Distinct node indices, rising."""
    times: np.ndarray
    """(outbreaks, observers), in steps since the outbreak's first report; NaN where an observer is silent."""
    earliest: np.ndarray | None = None
    """Like `times`, if some reports are intervals: the arrival lies from this to its time, both included.
    It is -inf for a report that means "by then", and equals the time for an exact one."""
    first_reports: np.ndarray | None = None
    """(outbreaks,), on timed contacts only: the first report's time on the clock of the record."""

    @property
    def nearest_observers(self) -> np.ndarray:
        """(outbreaks,): GMLA's K0."""
        default = default_nearest_observers(self.network.nodes)
        return np.array([options.nearest_observers or default for options in self.options])

    @property
    def unreachable(self) -> np.ndarray | None:
        """(outbreaks, nodes): to how many of the reports a node has no path. None without direction."""
        return self.once(_unreachable) if self.network.directed else None

    def of_candidates(self, scores: "Scores") -> "Scores":
        """The same, but no score for a node that cannot reach some observer that reported."""
        if (unreachable := self.unreachable) is None:
            return scores
        tiebreak = None if scores.tiebreak is None else np.where(unreachable, 0.0, scores.tiebreak)
        return Scores(np.where(unreachable, -np.inf, scores.values), tiebreak)


class Scores(NamedTuple):
    """`values` is (outbreaks, nodes). Higher is likelier, and -inf ranks last.

    `tiebreak` has the same shape, and orders the nodes whose values are equal. It is 0 beside -inf.
    """

    values: np.ndarray
    tiebreak: np.ndarray | None = None


def default_nearest_observers(nodes: int) -> int:
    """K0 = round(√n)."""
    return max(2, round(nodes**0.5))


def _unreachable(observations: Observations) -> np.ndarray:
    reported = ~np.isnan(observations.times)
    reachable = count_reachable(observations.network, observations.observers, reported)
    return np.subtract(reported.sum(axis=1, dtype=np.int32)[:, None], reachable, out=reachable)


def since_first_report(times: np.ndarray) -> np.ndarray:
    """Times with each outbreak's earliest at 0, so that no locator can learn the start from them."""
    return times - np.fmin.reduce(times, axis=-1, keepdims=True)
