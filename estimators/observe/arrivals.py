"""When each observer was reached."""

import math
import re
from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from estimators.errors import InputError
from estimators.graph.network import Network
from estimators.observe.record import Record, in_range, is_missing, times_of
from estimators.observe.snapshot import state_of
from estimators.time_axis import NUMBERS, TimeAxis

_NAME = "an arrival time"
_PLAIN = {float, int, type(None), np.float64, np.int64}
_RANGE = re.compile(r"\s*(?:[<＜][=＝]?|≤|(.*?)\s*(?:\.{2,3}|…))\s*(?!\.)(.*?)\s*", re.DOTALL)


class Arrivals(Record, Mapping[Hashable, float]):
    """Each observer's label and time. NaN means that it was watched, and never reached.

    `by_label` is a dict or a Series of numbers or dates. Dates become days since the earliest. A time that
    is known only to lie in an interval is a pair, a `pandas.Interval` or text such as "3..6". One that means
    "by then" is a pair that begins with None, or text such as "<2020-01-22". The ends always count as
    inside. As a mapping it gives the last end, and `earliest` has the first.

    >>> import datetime
    >>> dict(Arrivals({"ann": datetime.date(2020, 1, 31), "bob": datetime.date(2020, 2, 2), "cy": None}))
    {'ann': 0.0, 'bob': 2.0, 'cy': nan}
    >>> Arrivals({"ann": "<2", "bob": (3, 6), "cy": 4}).earliest
    array([-inf,   3.,   4.])
    """

    earliest: np.ndarray | None = None
    """For each observer, the first time at which it may have been reached. None if all times are exact."""

    def __init__(self, by_label: Any, times: TimeAxis = NUMBERS) -> None:
        if type(by_label) is dict or isinstance(by_label, Mapping):
            values = list(by_label.values())
        elif not hasattr(by_label, "keys") or hasattr(by_label, "columns"):
            raise InputError(
                f"arrivals is a {type(by_label).__name__}; give a dict or a Series from node to time"
            )
        elif len(twice := by_label.index[by_label.index.duplicated()]):
            raise InputError(f"observer {twice.tolist()[0]!r} is listed twice; keep its first time")
        else:
            values = list(by_label)
        self._labels, self.times = list(by_label.keys()), times
        if _PLAIN.issuperset(map(type, values)):
            self._numbers = in_range(np.array(values, np.float64), _NAME)
        else:
            self._read(values)

    def _read(self, values: list[Any]) -> None:
        for label, value in zip(self._labels, values, strict=True):
            if isinstance(value, str) and value.isalpha() and state_of(value):
                raise InputError(f"node {label!r} has the state {value!r} for a time; give Snapshot(states)")
        firsts, lasts = zip(*map(_ends, values), strict=True)
        self.times, numbers = times_of([*firsts, *lasts], self.times, _NAME)
        earliest, self._numbers = numbers.reshape(2, -1)
        is_open = np.isnan(self._numbers) & ~np.isnan(earliest)
        for row in np.flatnonzero(is_open | (earliest > self._numbers)):
            mend = "give its end too, or None if it was not reached" if is_open[row] else "swap its ends"
            raise InputError(f"the time of observer {self._labels[row]!r} is {values[row]!r:.60}; {mend}")
        earliest[np.isnan(earliest) & ~np.isnan(self._numbers)] = -np.inf
        if (earliest < self._numbers).any():
            self.earliest = earliest

    def __getitem__(self, label: Hashable) -> float:
        return self.by_label[label]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._labels)

    def __len__(self) -> int:
        return len(self._labels)

    @cached_property
    def by_label(self) -> dict[Hashable, float]:
        return dict(zip(self._labels, self._numbers.tolist(), strict=True))

    @property
    def reached(self) -> int:
        return len(self._labels) - int(np.count_nonzero(np.isnan(self._numbers)))

    @property
    def reference(self) -> float:
        """The first report's time."""
        return float(np.fmin.reduce(self._numbers)) if self._labels else math.nan

    def on(self, network: Network) -> tuple[np.ndarray, np.ndarray]:
        """The observers' indices, rising, and their times."""
        observers = network.positions(self._labels, role="observer")
        order = observers.argsort()
        return observers[order], self._numbers[order]

    def earliest_on(self, network: Network) -> np.ndarray | None:
        """`earliest` in the order of `on`."""
        return None if self.earliest is None else self.earliest[network.positions(self._labels).argsort()]


def spelled_ends(text: str) -> tuple[str, str]:
    """The two ends of "3..6". The first is empty for "<6", "<=6" and "..6", and both are alike for "6"."""
    parts = _RANGE.fullmatch(text)
    return (parts[1] or "", parts[2]) if parts and (parts[1] or parts[2]) else (text, text)


def _ends(value: Any) -> tuple[Any, Any]:
    if isinstance(value, str):
        return spelled_ends(value)
    ends = (value.left, value.right) if hasattr(value, "closed") else value
    if not isinstance(ends, tuple | list) or len(ends) != 2:
        return value, value
    first, last = ends
    return None if is_missing(first) or (isinstance(first, float) and first == -math.inf) else first, last
