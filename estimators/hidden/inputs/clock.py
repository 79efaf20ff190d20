"""Times and dates as numbers, and back."""

import datetime
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from estimators.errors import InputError, check_number, check_positive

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
                f"{name} holds {str(wrong.iloc[0])!r}; "
                "give numbers or dates (pandas.to_datetime makes them from text), "
                "and none for never"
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
        if isinstance(value, str) and self.origin is not None:
            raise InputError(f"{name} is {value!r}; give a number of days, or a timedelta")
        return check_positive(name, value)

    def shown(self, times: Any) -> Any:
        """Times as the user gave them: numbers or dates."""
        return times if self.origin is None else (self.origin + pd.to_timedelta(times, "D")).round("ms")


def _as_dates(column: pd.Series) -> pd.Series:
    """Python's date objects as pandas dates. Any other column stays as it is."""
    is_dates = column.dtype == object and pd.api.types.infer_dtype(column) in ("date", "datetime")
    return pd.to_datetime(column) if is_dates else column
