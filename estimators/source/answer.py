"""What a locator offers if it gives probabilities as well as scores."""

from typing import NamedTuple, Protocol

import numpy as np


class Check(NamedTuple):
    """One test of an answer against the data."""

    name: str
    """"fit", "influence", "second source" or "convergence"."""
    passed: bool
    message: str
    """What was found, in a plain sentence."""

    def __str__(self) -> str:
        return self.message


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


class History(NamedTuple):
    """What probably happened to each node up to the last observation. All are (nodes,)."""

    reached: np.ndarray
    """The chance that it was reached."""
    times: np.ndarray
    """The median time of that, if it was reached. NaN if it never was in any sample."""
    recovered: np.ndarray
    """The chance that it had recovered, or stopped telling."""
    recovery_times: np.ndarray


class Posterior(Protocol):
    """Of one outbreak. Times are in steps since its first report, or since a snapshot's latest test."""

    @property
    def probabilities(self) -> np.ndarray:
        """Each node's chance of being a source. They add up to the expected number of sources."""

    @property
    def source_counts(self) -> np.ndarray:
        """The chances that there were 1, 2, ... sources."""

    @property
    def is_calibrated(self) -> bool:
        """Whether its intervals rest on simulated outbreaks or on samples, and so can be shown."""

    @property
    def notices(self) -> list[str]:
        """What a user should know of how it was computed, a sentence each."""

    @property
    def checks(self) -> list[Check]:
        """Every check that was made, passed or not."""

    @property
    def suspects(self) -> np.ndarray:
        """The indices of the nodes whose reports are more likely wrong than right."""

    @property
    def history(self) -> History | None:
        """None if the method does not reconstruct the outbreak."""

    def rates(self, level: float) -> dict[str, Interval]:
        """The fitted rates per step, by the names of the process's settings."""

    def credible(self, level: float) -> np.ndarray:
        """Which nodes are in the smallest set of top nodes that holds a source at this level."""

    def start(self, share: float) -> float:
        """A quantile of the time at which the outbreak began."""
