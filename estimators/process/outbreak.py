"""What one run of any process did."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from estimators.errors import InputError
from estimators.graph.contacts import Contacts
from estimators.graph.network import Network
from estimators.time_axis import NUMBERS, TimeAxis

if TYPE_CHECKING:
    import pandas as pd

STATES = {"S": "susceptible", "E": "exposed", "I": "infectious", "R": "recovered"}
_NAMED_SOURCES = 3

Course = tuple[np.ndarray, np.ndarray]
"""When each node became infectious, and when it recovered, whatever the end time."""


@dataclass(eq=False, repr=False)
class Outbreak:
    """The arrays are in the network's order of nodes, with NaN for what had not happened by the end.

    Times count from 0, or on timed contacts are those of the record. If it has dates, the arrays hold days
    since `network.axis.origin`, and tables hold dates.
    """

    network: Network
    arrival_times: np.ndarray
    """When each node was infected."""
    infectors: np.ndarray
    """The index of the node that infected each one: -1 for a source, for nobody and for unknown."""
    source_indices: np.ndarray
    until: float = math.inf
    course: Callable[[], Course] | None = field(default=None, repr=False)
    """Called on first need. None if nodes are infectious at once and for ever."""
    in_steps: bool = False

    def __repr__(self) -> str:
        return (
            f"<Outbreak on {self.network.name!r}: {self.reached:,} of {self.network.nodes:,} nodes reached>"
        )

    @property
    def sources(self) -> list[Hashable]:
        return self.network.labels[self.source_indices].tolist()

    @property
    def source(self) -> Hashable:
        """The label of the only source."""
        if len(self.source_indices) > 1:
            raise InputError(f"the outbreak has {len(self.source_indices):,} sources; use its sources")
        return self.sources[0]

    @property
    def axis(self) -> TimeAxis:
        return self.network.axis if isinstance(self.network, Contacts) else NUMBERS

    @property
    def start(self) -> float:
        """When the sources were infected."""
        return float(self.arrival_times[self.source_indices[0]])

    @property
    def reached(self) -> int:
        """The number of nodes that were ever infected."""
        return len(self.arrival_times) - int(np.count_nonzero(np.isnan(self.arrival_times)))

    @property
    def size(self) -> float:
        """The share of the network's nodes that were ever infected."""
        return self.reached / len(self.arrival_times)

    @property
    def infectious_times(self) -> np.ndarray:
        """When each node became infectious."""
        return self._course[0]

    @property
    def recovery_times(self) -> np.ndarray:
        """When each node recovered, or stopped telling."""
        return self._course[1]

    @property
    def duration(self) -> float:
        """From the start to the last change of any node's state."""
        return float(max(times[-1] for times in self._changes if len(times))) - self.start

    @property
    def peak(self) -> float:
        """The largest share of the nodes that were infectious at once."""
        return self._peak[0] / self.network.nodes

    @property
    def peak_time(self) -> float:
        """When the peak was first reached."""
        return self._peak[1]

    @property
    def generations(self) -> np.ndarray:
        """Each node's depth in the tree of infections: 0 for a source, and -1 if it is not in the tree."""
        is_root = self.infectors < 0
        above, depths = (
            np.where(is_root, np.arange(len(is_root)), self.infectors),
            (~is_root).astype(np.int64),
        )
        while (further := depths[above]).any():  # each round doubles the distance to `above`
            above, depths = above[above], depths + further
        depths[is_root] = -1
        depths[self.source_indices] = 0
        return depths

    def describe(self, subject: str = "outbreak") -> str:
        """Where it began and how far it got, in a sentence."""
        *first, last = map(str, self.sources)
        if len(first) >= _NAMED_SOURCES:
            first, last = first[:_NAMED_SOURCES], f"{len(first) + 1 - _NAMED_SOURCES:,} more"
        where = f"nodes {', '.join(first)} and {last}" if first else f"node {last}"
        when = f" at {self.describe_time(self.start)}," if self.network.timed else ""
        return (
            f"The {subject} began at {where}{when} and had reached {self.reached:,} of "
            f"{self.network.nodes:,} nodes by {self.describe_time(float(np.nanmax(self.arrival_times)))}."
        )

    def describe_time(self, time: float) -> str:
        """As in "step 12", "time 3.142", or a date."""
        if self.axis.origin is not None:
            return str(self.axis.shown(time).round("s"))
        if isinstance(self.network, Contacts):  # to a millionth of the record
            return f"time {round(time, 6 - math.ceil(math.log10(self.network.span))):.15g}"
        return f"step {time:,.0f}" if self.in_steps else f"time {time:.4g}"

    def arrivals(self, observers: Any = None) -> dict[Hashable, float]:
        """The times at these labels (by default all), as `locate` takes them."""
        nodes = slice(None) if observers is None else self.network.positions(observers, role="observer")
        return dict(zip(self.network.labels[nodes].tolist(), self.arrival_times[nodes].tolist(), strict=True))

    def states(self, time: Any) -> dict[Hashable, str]:
        """Each label's state at a time: "S", "E" (infected, but not yet infectious), "I" or "R"."""
        moment = self._moment(time)
        passed = sum((times <= moment).astype(np.intp) for times in (self.arrival_times, *self._course))
        return dict(zip(self.network.labels.tolist(), np.array(list(STATES))[passed].tolist(), strict=True))

    def counts(self, times: np.ndarray) -> np.ndarray:
        """(4, times): how many nodes are in each of `STATES`."""
        passed = [np.searchsorted(changes, times, side="right") for changes in self._changes]
        return -np.diff(passed, axis=0, prepend=self.network.nodes, append=0)

    def curves(self, times: Any = None) -> "pd.DataFrame":
        """The columns time, S, E, I and R, which count nodes: at these times, or else after every change."""
        import pandas as pd

        if times is None:
            moments = np.unique(np.concatenate(self._changes))
        else:
            moments = np.array([self._moment(time) for time in np.atleast_1d(times)])
        counts = dict(zip(STATES, self.counts(moments), strict=True))
        return pd.DataFrame({"time": self.axis.shown(moments)} | counts)

    def table(self) -> "pd.DataFrame":
        """The columns node, time and infected_by, and when each node became infectious and recovered."""
        import pandas as pd

        labels, shown = self.network.labels, self.axis.shown
        return pd.DataFrame(
            {
                "node": labels,
                "time": shown(self.arrival_times),
                "infected_by": pd.Series(labels[self.infectors], dtype=object).where(
                    self.infectors >= 0, None
                ),
                "infectious": shown(self.infectious_times),
                "recovered": shown(self.recovery_times),
            }
        )

    def _moment(self, time: Any) -> float:
        if isinstance(time, float) and math.isinf(time) and time <= self.until:
            return time
        moment = (NUMBERS if isinstance(time, float) else self.axis).moment("the time", time)
        if moment > self.until:
            raise InputError(
                f"the time is {time}, and the outbreak ran until {self.axis.describe_moment(self.until)}; "
                "give an earlier time, or simulate with a later until"
            )
        return moment

    @cached_property
    def _course(self) -> Course:
        onsets, ends = (
            self.course() if self.course else (self.arrival_times, np.full(self.network.nodes, np.inf))
        )
        last = min(self.until, np.finfo(float).max)
        return np.where(onsets <= last, onsets, np.nan), np.where(ends <= last, ends, np.nan)

    @cached_property
    def _changes(self) -> list[np.ndarray]:
        """The times of the infections, the onsets and the recoveries, each in order."""
        return [np.sort(times[~np.isnan(times)]) for times in (self.arrival_times, *self._course)]

    @cached_property
    def _peak(self) -> tuple[int, float]:
        moments = np.append(self.start, self._changes[1])
        infectious = self.counts(moments)[2]
        return int(infectious.max()), float(moments[infectious.argmax()])
