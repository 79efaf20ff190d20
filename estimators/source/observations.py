"""What a locator is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from estimators.graph.network import Network

Work = TypeVar("Work")


@dataclass(frozen=True, kw_only=True)
class Observations:
    """Several outbreaks on one connected network, watched by the same observers.

    Locators score them side by side, since routes and trees are the same for all. An outbreak's scores
    never depend on which others are with it. Each outbreak has two reports or more.
    """

    network: Network
    observers: np.ndarray
    """Distinct node indices, rising."""
    times: np.ndarray
    """(outbreaks, observers), in steps since the outbreak's first report; NaN where an observer is silent."""
    beta: np.ndarray
    """(outbreaks,), per step; NaN if it is not known."""
    nearest_observers: np.ndarray
    """(outbreaks,), GMLA's K0."""
    contacts: np.ndarray | None = None
    """(slots,), if edges differ. Each one's −ln(1 − β) is in proportion; `beta` is their mean."""
    fresh_rng: Callable[[], np.random.Generator] = field(default=lambda: np.random.default_rng(0))
    """For a locator that draws. Each call gives a generator at the start of the same stream."""
    _done: dict[Callable[..., Any], Any] = field(default_factory=dict, init=False, repr=False)

    def once(self, work: Callable[["Observations"], Work]) -> Work:
        """`work(self)`, computed for the first locator that asks and kept for the others."""
        if work not in self._done:
            self._done[work] = work(self)
        return self._done[work]


class Scores(NamedTuple):
    """`values` is (outbreaks, nodes). Higher is likelier, and -inf ranks last.

    `tiebreak` has the same shape, and orders the nodes whose values are equal. It is 0 beside -inf.
    """

    values: np.ndarray
    tiebreak: np.ndarray | None = None


def since_first_report(times: np.ndarray) -> np.ndarray:
    """Times with each outbreak's earliest at 0, so that no locator can learn the start from them."""
    return times - np.fmin.reduce(times, axis=-1, keepdims=True)
