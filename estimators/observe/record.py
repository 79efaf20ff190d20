"""What arrivals and snapshots share: the times of their rows, on the axis that the user gave them on."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from estimators.errors import InputError
from estimators.graph.contacts import Contacts
from estimators.time_axis import DATES, DURATIONS, TimeAxis

_MEND = "give all numbers or all dates, and None for never"
_LARGEST = 1e100
_PARTS_OF_A_DAY = (1, 24, 1440, 86_400, 86_400_000)
_MOST_DAYS = 100_000
"""From the origin. pandas has no longer durations, and a start that the data leave open may lie beyond."""
_DIGITS = 3
"""Of a time that is worked out, when the data's own are finer still."""


class Record:
    """`times` is the axis that tells the unit, and turns a step such as "6h" into it."""

    times: TimeAxis
    _numbers: np.ndarray

    @property
    def origin(self) -> Any:
        """The earliest date, from which the times count days; None if they are plain numbers."""
        return self.times.origin

    @property
    def reference(self) -> float:
        """The time from which locators count."""
        raise NotImplementedError

    @property
    def latest(self) -> float:
        return float(np.fmax.reduce(self._numbers, initial=-math.inf))

    def step(self, given: Any) -> float:
        """A step's length in the unit of the times. With dates it may be a timedelta, or "6h" and so on."""
        if type(given) is float and given == 1:
            return given
        if isinstance(given, DURATIONS) and self.origin is None and self._has_numbers:
            raise InputError(f"step is {given}, but the times are plain numbers; give it in their unit")
        step = self.times.duration(given, "step")
        if step < 1 and _largest(self._numbers) > _LARGEST * step:
            raise InputError(f"step is {given}, so a time is over 1e100 steps; give a longer one")
        return step

    def reference_on(self, contacts: Contacts) -> float:
        """`reference` on the clock of the record. Numbers are on it already."""
        if self.origin is None:
            return self.reference
        if contacts.axis.origin is None:
            raise InputError(f"the times are dates, and those of {contacts} are numbers; give both alike")
        return contacts.axis.moment("the earliest time", self.origin) + self.reference

    def moment(self, since_reference: Any, towards: Callable[[Any], Any] = np.round) -> Any:
        """Times as the user gave them: numbers, or dates that are no finer than the user's."""
        times = self.reference + since_reference
        return times if self.origin is None else self.times.shown(self._on_grid(times, self._grid, towards))

    def describe(self, since_reference: float, span: float, towards: Callable[[Any], Any] = np.round) -> str:
        """A time with no more digits than the data have, nor than an outbreak of this length warrants."""
        finest = 10.0 ** (math.floor(math.log10(span or 1)) + 1 - _DIGITS)
        if self.origin is None:
            grid = self._grid if self._grid > finest else finest
        else:
            grid = next((1 / parts for parts in _PARTS_OF_A_DAY if 1 / parts < 10 * finest), 0)
            grid = max(grid, self._grid)
        return self.times.describe_moment(self._on_grid(self.reference + since_reference, grid, towards))

    @property
    def _has_numbers(self) -> bool:
        return not np.isnan(self._numbers).all()

    @property
    def _since_midnight(self) -> float:
        """The origin's time of day."""
        return 0.0 if self.origin is None else -self.times.moment("origin", self.origin.normalize())

    @cached_property
    def _grid(self) -> float:
        """The coarsest day, hour, minute or second, or decimal place, on which all the times lie."""
        times = self._numbers[np.isfinite(self._numbers)] + self._since_midnight
        parts = _PARTS_OF_A_DAY if self.origin else [10**digits for digits in range(10)]
        for count in parts if self.origin or self._has_numbers else ():
            if np.allclose(times * count, np.round(times * count), rtol=1e-14, atol=1e-7):
                return 1 / count
        return 1 / parts[-1]

    def _on_grid(self, times: Any, grid: float, towards: Callable[[Any], Any]) -> Any:
        if self.origin is not None:
            times = np.clip(times, -_MOST_DAYS, max(_MOST_DAYS, self.latest))
        return towards(np.round((times + self._since_midnight) / grid, 6)) * grid - self._since_midnight + 0.0


def times_of(values: Sequence[Any], axis: TimeAxis, name: str) -> tuple[TimeAxis, np.ndarray]:
    """Numbers, dates or text that spells either, as floats with NaN for none. Dates bring their own axis."""
    kinds = set(map(type, values))
    if any(issubclass(kind, str) for kind in kinds):
        values = [_spelled(value, name) if isinstance(value, str) else value for value in values]
        kinds = set(map(type, values))
    if any(issubclass(kind, DATES) for kind in kinds):
        import pandas as pd

        column = pd.Series(values, dtype=object)
        axis = TimeAxis.of(column.to_frame())
        return axis, axis.numbers(column, name)
    try:
        given = np.array([None if is_missing(value) else value for value in values])
        # Durations would turn into counts of a unit that the user never chose.
        if given.ndim != 1 or given.dtype.kind in "mM":
            raise TypeError
        times = given.astype(np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} is not a number; {_MEND}") from None
    return axis, in_range(times, name)


def in_range(times: np.ndarray, name: str) -> np.ndarray:
    """The same array, with NaN for inf."""
    if np.count_nonzero(np.abs(times) > _LARGEST):
        times[times == np.inf] = np.nan
        if _largest(times) > _LARGEST:
            raise InputError(f"{name} is beyond ±1e100; give finite numbers, and None for never")
    return times


def is_missing(value: Any) -> bool:
    """None, NaN, or one of pandas' two marks for nothing."""
    is_float = isinstance(value, float | np.floating)
    return value != value if is_float else value is None or type(value).__name__ in ("NAType", "NaTType")


def _spelled(text: str, name: str) -> Any:
    try:
        return float(text) if text.strip() else None
    except ValueError:
        import pandas as pd

        date = pd.to_datetime(text.strip(), errors="coerce", format="ISO8601")
        if pd.isna(date) or not text.strip()[0].isdecimal():  # pandas reads "now" too
            raise InputError(
                f"{name} is {text!r:.40}, which is not a number, nor a date such as 2020-01-31; {_MEND}"
            ) from None
        return date


def _largest(times: np.ndarray) -> float:
    return np.fmax.reduce(np.abs(times), initial=0)
