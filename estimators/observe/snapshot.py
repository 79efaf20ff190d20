"""The states in which nodes were found."""

import copy
import math
import numbers
import unicodedata
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from estimators.errors import InputError, check_probability
from estimators.graph.contacts import Contacts
from estimators.graph.network import Network
from estimators.observe.record import Record, is_missing, times_of
from estimators.time_axis import DURATIONS, NUMBERS, TimeAxis

if TYPE_CHECKING:
    import pandas as pd

UNSEEN, SUSCEPTIBLE, EXPOSED, INFECTIOUS, RECOVERED = 0, 1, 2, 4, 8
HEARD = EXPOSED | INFECTIOUS | RECOVERED

_WORDS = {
    UNSEEN: ("", "?", "-", "unknown", "unseen", "untested"),
    SUSCEPTIBLE: ("S", "susceptible", "ignorant", "healthy", "uninfected", "no", "n", "false", "0", "0.0"),
    EXPOSED: ("E", "exposed", "latent"),
    INFECTIOUS: ("I", "infectious", "spreader"),
    RECOVERED: ("R", "recovered", "removed", "stifler"),
    EXPOSED | INFECTIOUS: ("infected",),
    HEARD: ("heard", "reached", "yes", "y", "true", "1", "1.0"),
}
_STATES = {word.casefold(): state for state, words in _WORDS.items() for word in words}
STATE_NAMES = {state: words[0] for state, words in _WORDS.items()}
STATE_MEND = "give S, E, I or R, or yes or no for whether it was ever reached, or nothing if it was not seen"


class Tests(NamedTuple):
    """One snapshot as locators take it. A node may have been tested several times, or never."""

    nodes: np.ndarray
    """The node index of each test."""
    states: np.ndarray
    """uint8: the states that each result allows, as a sum of the constants above."""
    times: np.ndarray
    """In steps since the latest test, so 0 or less."""
    age: float = math.nan
    """Steps from the start of the outbreak to the latest test. NaN if it is unknown."""
    moment: float = math.nan
    """On timed contacts, the latest test's time on the clock of the record."""
    false_positives: float = 0.0
    """The chance that a node which was never reached is reported as reached."""
    false_negatives: float = 0.0
    """The chance that a node which was reached is reported as susceptible."""

    def heard(self, nodes: int) -> np.ndarray:
        """(nodes,): whether some test found each node reached."""
        found = np.zeros(nodes, bool)
        found[self.nodes[self.states & SUSCEPTIBLE == 0]] = True
        return found

    def latest(self, column: str, nodes: int, unseen: float) -> np.ndarray:
        """(nodes,): the "states" or the "times" of each node's latest test."""
        rising, values = self.times.argsort(kind="stable"), np.full(nodes, unseen)
        values[self.nodes[rising]] = getattr(self, column)[rising]
        return values

    def spared(self, nodes: int) -> np.ndarray:
        """(nodes,): whether each node is certain not to have been reached by the latest test."""
        found = np.zeros(nodes, bool)
        found[self.nodes[(self.states == SUSCEPTIBLE) & (self.times == 0)]] = not self.false_negatives
        return found & ~self.heard(nodes)


class Snapshot(Record):
    """The states in which nodes were found, as `locate` takes them.

    states: a dict or a Series from label to "S", "E", "I" or "R", in any case or as words. If all that is
        known is whether a node was ever reached, True or False, 1 or 0, "yes" or "no". A node that is absent
        or has None was not seen. A DataFrame with the columns node, state and perhaps time may test a node
        several times.
    age: from the start of the outbreak to the latest test, if that is known. With dates it is in days, and a
        timedelta or text such as "6h" is turned into days.
    time: when the states were seen, as a number or a date: one for all, or a dict or a Series by label.
        On timed contacts it is on their clock, and by default the end of the record.
    false_positives: the chance that a node which was never reached is reported as reached.
    false_negatives: the chance that a node which was reached is reported as susceptible.

    >>> Snapshot({"ann": "R", "bob": "infectious", "cy": "s", "di": None}, age=2)
    <Snapshot: 2 of 3 nodes seen were reached>
    """

    def __init__(
        self,
        states: Any,
        age: Any = None,
        *,
        time: Any = None,
        false_positives: float = 0.0,
        false_negatives: float = 0.0,
    ) -> None:
        labels, values, moments = _rows(states, time)
        codes = [_checked_state(label, value) for label, value in zip(labels, values, strict=True)]
        seen = np.flatnonzero(codes).tolist()
        self.labels, self.states = [labels[row] for row in seen], np.array(codes, np.uint8)[seen]
        self.has_times = moments is not None
        self.times, self._numbers = NUMBERS, np.full(len(seen), np.nan)
        if moments is not None:
            self.times, self._numbers = times_of([moments[row] for row in seen], NUMBERS, "a time of test")
            for row in np.flatnonzero(np.isnan(self._numbers)):
                raise InputError(f"node {self.labels[row]!r} has a state but no time; give every test one")
        self._given_age, self.age = age, self._duration(age)
        self.false_positives, self.false_negatives = check_false_results(false_positives, false_negatives)

    def __repr__(self) -> str:
        return f"<Snapshot: {self.reached:,} of {len(self):,} nodes seen were reached>"

    def __len__(self) -> int:
        """The number of nodes that were seen."""
        return len(set(self.labels))

    @property
    def reached(self) -> int:
        """The number of nodes that some test found reached."""
        return len({self.labels[row] for row in np.flatnonzero(self.states != SUSCEPTIBLE).tolist()})

    @property
    def reference(self) -> float:
        """The latest test's time. With no times given, the outbreak began at 0, or else it was seen at 0."""
        return self.latest if self._has_numbers else self.age or 0.0

    def table(self) -> "pd.DataFrame":
        """The columns node and state, and time if the tests have one."""
        import pandas as pd

        columns = {"node": self.labels, "state": [STATE_NAMES[state] for state in self.states.tolist()]}
        return pd.DataFrame(columns | ({"time": self.times.shown(self._numbers)} if self.has_times else {}))

    def at_end_of(self, contacts: Contacts) -> "Snapshot":
        """The same states, all seen as the record ends."""
        timed = copy.copy(self)
        timed.times, timed._numbers = contacts.axis, np.full(len(self.labels), contacts.last)
        timed.has_times = True
        timed.age = timed._duration(self._given_age)
        return timed

    def on(self, network: Network, step: float = 1.0) -> Tests:
        """In an order that does not depend on the one given."""
        nodes, times = network.positions(self.labels), np.nan_to_num(self._numbers - self.reference) / step
        order = np.lexsort((self.states, times, nodes))
        return Tests(
            nodes[order],
            self.states[order],
            times[order],
            math.nan if self.age is None else self.age / step,
            self.reference_on(network) if isinstance(network, Contacts) else math.nan,
            self.false_positives,
            self.false_negatives,
        )

    def _duration(self, age: Any) -> float | None:
        if isinstance(age, DURATIONS) and self.origin is None and self.has_times:
            raise InputError(f"age is {age}, but the times are plain numbers; give it in their unit")
        if isinstance(age, str) and not self.has_times:
            import pandas as pd

            return TimeAxis(pd.Timestamp(0)).duration(age, "age")  # as with any dates
        return None if age is None else self.times.duration(age, "age")


def state_of(value: Any) -> int | None:
    """The states that a result allows, as in `Tests`. None if it names none."""
    if is_missing(value):
        return UNSEEN
    if isinstance(value, str):
        return _STATES.get(unicodedata.normalize("NFKC", value).strip().casefold())
    is_flag = isinstance(value, numbers.Real | np.bool_) and value in (0, 1)
    return (HEARD if value else SUSCEPTIBLE) if is_flag else None


def check_false_results(positives: Any, negatives: Any) -> tuple[float, float]:
    chances = check_probability("false_positives", positives), check_probability("false_negatives", negatives)
    if sum(chances) >= 1:
        raise InputError(
            f"false_positives is {positives} and false_negatives is {negatives}, so a test tells nothing; "
            "give chances that add up to less than 1"
        )
    return chances


def _checked_state(label: Hashable, value: Any) -> int:
    state = state_of(value)
    if state is None:
        raise InputError(f"the state of node {label!r} is {value!r:.40}; {STATE_MEND}")
    return state


def _rows(states: Any, time: Any) -> tuple[list[Hashable], list[Any], list[Any] | None]:
    """The label, the state and the time of each test."""
    if hasattr(states, "columns"):
        if not {"node", "state"} <= set(states.columns):
            raise InputError(
                f"states has the columns {list(states.columns)!r:.80}; give node, state and perhaps time"
            )
        labels, values = states["node"].tolist(), states["state"].tolist()
        if "time" in states.columns:
            if time is not None:
                raise InputError("states has a time column, and time is given too; keep one")
            return labels, values, states["time"].tolist()
    elif hasattr(states, "items"):
        labels, values = list(states.keys()), [value for _, value in states.items()]
    else:
        raise InputError(f"states is a {type(states).__name__}; give a dict or a Series from node to state")
    if not hasattr(time, "items"):
        return labels, values, None if time is None else [time] * len(labels)
    return labels, values, list(map(dict(time.items()).get, labels))
