"""Times and dates as numbers, and back. pandas is loaded only where there are dates."""

import datetime
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from estimators.errors import InputError, check_number, check_positive

if TYPE_CHECKING:
    import pandas as pd

DATES, DURATIONS = (datetime.date, np.datetime64), (datetime.timedelta, np.timedelta64)
_DAY = np.timedelta64(1, "D")
_SECONDS = {"week": 604_800, "day": 86_400, "hour": 3600, "minute": 60, "second": 1, "millisecond": 0.001}
_SHORT = {"w": "week", "d": "day", "h": "hour", "hr": "hour", "min": "minute", "s": "second", "sec": "second"}


@dataclass(frozen=True)
class TimeAxis:
    """Numbers stay as they are. Dates become days since `origin`, and durations become days."""

    origin: "pd.Timestamp | None" = None

    @staticmethod
    def of(table: "pd.DataFrame") -> "TimeAxis":
        """The axis whose origin is the table's first date, if it has dates."""
        columns = [_as_dates(column) for _, column in table.items() if column.notna().any()]
        firsts = [column.min() for column in columns if column.dtype.kind == "M"]
        if firsts and (len(firsts) < len(columns) or len({first.tz is None for first in firsts}) > 1):
            raise InputError(
                "the time columns are of different kinds; give all as numbers, or all as dates, "
                "with a time zone on all or none"
            )
        return TimeAxis(min(firsts) if firsts else None)

    @property
    def unit(self) -> str:
        """What a difference of 1 is, to follow "per"."""
        return "unit of the time column" if self.origin is None else "day"

    def days(self, instants: np.ndarray) -> np.ndarray:
        """NumPy's dates, which are in UTC if the origin has a zone, as floats."""
        assert self.origin is not None
        return (instants - self.origin.to_datetime64()) / _DAY

    def numbers(self, column: "pd.Series", name: str) -> np.ndarray:
        """A column of times as floats, NaN where it has none."""
        import pandas as pd

        column = _as_dates(column)
        if column.isna().all():
            return np.full(len(column), np.nan)
        if (column.dtype.kind == "M") != (self.origin is not None):
            raise InputError(
                f"{name} is of another kind than the fitted times; give dates or numbers as before"
            )
        if column.dtype.kind in "Mm":
            values = column.to_numpy(column.dtype.base)  # dates with a zone turn into UTC
            return values / _DAY if self.origin is None else self.days(values)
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
        import pandas as pd

        if not isinstance(value, (str, *DATES)) or pd.isna(
            date := pd.to_datetime(value, errors="coerce", format="ISO8601")
        ):
            raise InputError(f"{name} is {value!r}, but the times are dates; give one such as 2017-08-11")
        if date.tz is not None and self.origin.tz is None:
            raise InputError(f"{name} is {value!r}, but the times have no zone; leave its zone out")
        date = date.tz_localize(self.origin.tz) if date.tz is None else date
        return float(self.days(date.to_datetime64()))

    def step(self, given: Any, name: str = "--step") -> float:
        """The `duration` of an option that is 1 by default."""
        return 1.0 if given is None else self.duration(given, name)

    def duration(self, given: Any, name: str) -> float:
        """A length of time: a number in the axis' unit, a timedelta, or text such as "6h"."""
        if isinstance(given, DURATIONS):
            import pandas as pd

            given = pd.Timedelta(given) / _DAY
        if not isinstance(given, str):
            return check_positive(name, given)
        length, unit = length_and_unit(given, name)
        if unit and self.origin is None:
            raise InputError(f"{name} is {given!r}, but the times are plain numbers; give it in their unit")
        return length * _SECONDS[unit] / _SECONDS["day"] if unit else length

    def shown(self, times: Any) -> Any:
        """Times as the user gave them: numbers or dates."""
        if self.origin is None:
            return times
        import pandas as pd

        return self.origin + pd.to_timedelta(times, "D").round("ms")

    def describe_moment(self, value: float) -> str:
        """A time as the user would write it."""
        return f"{value:.15g}" if self.origin is None else str(self.shown(value)).removesuffix(" 00:00:00")

    def describe_step(self, step: float) -> str:
        """A length of time in words, such as "6 hours"."""
        if self.origin is None:
            return f"{step:g} in the unit of the time column"
        counts = {unit: round(step * _SECONDS["day"] / _SECONDS[unit], 9) for unit in list(_SECONDS)[1:5]}
        unit = next((unit for unit, count in counts.items() if count >= 1 and count % 1 == 0), "second")
        return f"{counts[unit]:g} {unit}{'' if counts[unit] == 1 else 's'}"


NUMBERS = TimeAxis()


def length_and_unit(given: str, name: str) -> tuple[float, str | None]:
    """The two parts of text such as "30min". A bare number has no unit."""
    parts = re.fullmatch(r"([+-]?[\d.]+(?:e[+-]?\d+)?)? *([a-z]*)", given.strip().lower())
    try:
        if not parts or not parts[0]:
            raise ValueError(given)
        word = "millisecond" if parts[2] == "ms" else parts[2].removesuffix("s") or parts[2]
        length, unit = float(parts[1] or 1), _SHORT.get(word, word)
        if unit and unit not in _SECONDS:
            raise ValueError(given)
    except ValueError:
        raise InputError(
            f"{name} is {given!r}; give a number above 0 or, for dates, a length such as 30min, 6h, 1d or 2w"
        ) from None
    return check_positive(name, length), unit or None


def _as_dates(column: "pd.Series") -> "pd.Series":
    """Date objects as pandas dates, in the zone of the earliest. Any other column stays as it is."""
    import pandas as pd

    present = column.dropna() if column.dtype == object else column[:0]
    kinds = {issubclass(kind, DATES) for kind in set(map(type, present))}
    if True not in kinds:
        return column
    if False in kinds:
        other = next(value for value in present if not isinstance(value, DATES))
        raise InputError(
            f"a time is {other!r:.40}, though others are dates; "
            "give all numbers or all dates, and None for never"
        )
    zoned = {getattr(value, "tzinfo", None) is not None for value in present}
    if len(zoned) > 1:
        raise InputError("some times have a time zone and some have none; give each its zone")
    if True not in zoned:
        return pd.to_datetime(column)
    return pd.to_datetime(column, utc=True).dt.tz_convert(min(present).tzinfo)
