"""Times and dates as numbers, and the grid t_0 < … < t_n that suits them."""

import datetime
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from estimators.errors import InputError, check_number, check_positive

MAX_INTERVALS = 20_000
DEFAULT_INTERVALS = 50

# A time this near a grid time, in steps, is on it: 0.3 is not past three steps of 0.1.
_SLACK = 1e-6
_DAY = pd.Timedelta(days=1)


@dataclass(frozen=True)
class Clock:
    """Numbers stay as they are. Dates become days since `origin`, and durations become days."""

    origin: pd.Timestamp | None = None

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Clock":
        """The clock whose origin is the table's first date, if it has dates."""
        columns = [_as_dates(column) for _, column in table.items() if column.notna().any()]
        firsts = [column.min() for column in columns if column.dtype.kind == "M"]
        if firsts and (len(firsts) < len(columns) or len({first.tz is None for first in firsts}) > 1):
            raise InputError(
                "the time columns are of different kinds; give all as numbers, or all as dates, "
                "with a time zone on all or none"
            )
        return cls(min(firsts) if firsts else None)

    def numbers(self, column: pd.Series, name: str) -> np.ndarray:
        """A column of times as floats, NaN where it has none."""
        column = _as_dates(column)
        if column.isna().all():
            return np.full(len(column), np.nan)
        if (column.dtype.kind == "M") != (self.origin is not None):
            raise InputError(
                f"{name} is of another kind than the fitted times; give dates or numbers as before"
            )
        if column.dtype.kind in "Mm":
            column = (column if self.origin is None else column - self.origin) / _DAY
        numbers = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
        if len(wrong := column[column.notna().to_numpy() & ~np.isfinite(numbers)]):
            raise InputError(
                f"{name} holds {str(wrong.iloc[0])!r}; give numbers or dates, and none for never"
            )
        return numbers

    def moment(self, name: str, value: Any) -> float:
        """One time, given in the same way as the data's."""
        if self.origin is None:
            return check_number(name, value)
        if not isinstance(value, str | datetime.date | np.datetime64) or pd.isna(
            date := pd.to_datetime(value, errors="coerce", format="ISO8601")
        ):
            raise InputError(f"{name} is {value!r}, but the times are dates; give one such as 2017-08-11")
        if date.tz is not None and self.origin.tz is None:
            raise InputError(f"{name} is {value!r}, but the times have no zone; leave its zone out")
        return float(((date.tz_localize(self.origin.tz) if date.tz is None else date) - self.origin) / _DAY)

    def duration(self, name: str, value: Any) -> float:
        """A length of time: a number in the data's unit (days for dates), or a timedelta."""
        if isinstance(value, datetime.timedelta | np.timedelta64):
            value = pd.Timedelta(value) / _DAY
        return check_positive(name, value)

    def shown(self, times: Any) -> Any:
        """Times as the user gave them: numbers or dates."""
        return times if self.origin is None else (self.origin + pd.to_timedelta(times, "D")).round("ms")


def time_grid(
    times: np.ndarray, name: str, clock: Clock, *, start: Any = None, step: Any = None, end: Any = None
) -> np.ndarray:
    """The times at which one cascade is looked at: t_0 alone if it has only seeds and no given end.

    Only the last interval may be shorter than the step.
    """
    distinct = np.unique(times[~np.isnan(times)])
    if not len(distinct):
        raise InputError(f"{name!r} has no events; give a column with first-reaction times, or leave it out")
    first = distinct[0] if start is None else clock.moment("start", start)
    last = distinct[-1] if end is None else clock.moment("end", end)
    later = distinct[(distinct > first) & (distinct <= last)]
    if last <= first:
        if end is None and first >= distinct[-1]:
            return np.array([first])
        raise InputError(
            f"{name!r} starts at {clock.shown(first)}, but its end is {clock.shown(last)}; give a later end"
        )
    if step is None and not len(later):
        width = last - first
    elif step is None:
        moments = np.concatenate([[first], later])
        gaps = np.diff(moments)
        # Rounds such as months or years are evenly spaced but for the calendar.
        if 1 < len(gaps) <= DEFAULT_INTERVALS and 1 + _SLACK < gaps.max() / gaps.min() < 1.12:
            return np.append(moments, last) if last > moments[-1] else moments
        width = _default_step(gaps, last - first, times[(times > first) & (times <= last)])
    else:
        width = clock.duration("step", step)
    intervals = (last - first) / width - _SLACK
    if intervals > MAX_INTERVALS:
        raise InputError(
            f"step is {width:g}, which cuts {name!r} into over {MAX_INTERVALS:,} intervals; "
            f"give a step of {(last - first) / MAX_INTERVALS * 1.01:.3g} or more"
        )
    return np.append(first + width * np.arange(max(1, math.ceil(intervals))), last)


def interval_of(times: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """The k with t_(k−1) < t ≤ t_k: 0 for a seed, and n + 1 for a time that is later or missing."""
    return np.searchsorted(grid + _SLACK * (grid[1] - grid[0]), times).astype(np.int32)


def _default_step(gaps: np.ndarray, span: float, events: np.ndarray) -> float:
    """1/50 of the span, or down to 1/250 if a burst needs it; at least a usual gap; in whole resolutions."""
    burst = float(np.ptp(np.quantile(events, [0.25, 0.75])))
    wanted = min(max(burst / 10, span / (5 * DEFAULT_INTERVALS)), span / DEFAULT_INTERVALS)
    wanted = max(wanted, min(float(np.median(gaps)), span / 4))
    for parts in range(1, 8):
        resolution = gaps.min() / parts
        multiples = gaps / resolution
        # A resolution far below the step does not matter, and rounding errors would hide it.
        if wanted / resolution < 1000.5 and np.abs(multiples - multiples.round()).max() < 1e-3:
            resolution = gaps.sum() / multiples.round().sum()
            return float(resolution * math.ceil(wanted / resolution - 1e-3))
    return wanted


def _as_dates(column: pd.Series) -> pd.Series:
    """Python's date objects as pandas dates. Any other column stays as it is."""
    is_dates = column.dtype == object and pd.api.types.infer_dtype(column) in ("date", "datetime")
    return pd.to_datetime(column) if is_dates else column
