"""Columns of times, be they numbers or dates, on one numeric axis; and steps and moments on that axis."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from estimators.errors import InputError, check_choice, check_positive
from raysim.files import dates
from raysim.files.cells import matches
from raysim.files.columns import Column, spells_number

logger = logging.getLogger(__name__)

_DAY = np.timedelta64(1, "D")
_SECONDS = {"week": 604_800, "day": 86_400, "hour": 3600, "minute": 60, "second": 1, "millisecond": 0.001}
_SHORT = {"w": "week", "d": "day", "h": "hour", "hr": "hour", "min": "minute", "s": "second", "sec": "second"}
_COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(([01]\d|2[0-3])([0-5]\d){0,2})?(\.0)?$"


@dataclass(frozen=True, eq=False)
class Times:
    """`values[row, column]`, with NaN for never.

    Numbers are as the file has them, and `origin` is None. Dates are in days since `origin`, the earliest of
    them, which is in UTC if they name zones.
    """

    values: np.ndarray
    origin: pd.Timestamp | None = None
    date_order: str | None = None

    @property
    def unit(self) -> str:
        """What a difference of 1 in `values` is, to follow "per"."""
        return "unit of the time column" if self.origin is None else "day"

    def step(self, given: str | float | None, name: str = "--step") -> float:
        """The length of a step in the unit of `values`: 1 by default. With dates it can be "6h" and so on."""
        if given is None:
            return 1.0
        length, unit = _length_and_unit(given, name)
        if unit and self.origin is None:
            raise InputError(f"{name} is {given!r}, but the times are plain numbers; give it in their unit")
        return length * _SECONDS[unit] / _SECONDS["day"] if unit else length

    def describe_step(self, step: float) -> str:
        """A step's length in words, such as "6 hours"."""
        if self.origin is None:
            return f"{step:g} in the unit of the time column"
        counts = {unit: round(step * _SECONDS["day"] / _SECONDS[unit], 9) for unit in list(_SECONDS)[1:5]}
        unit = next((unit for unit, count in counts.items() if count >= 1 and count % 1 == 0), "second")
        return f"{counts[unit]:g} {unit}{'' if counts[unit] == 1 else 's'}"

    def moment(self, given: str | float, name: str) -> float:
        """An option's time, such as the end of observation, on the axis of `values`."""
        column = Column(name, pa.array([str(given).strip()], pa.large_string()), np.zeros(1, int), "")
        if self.origin is None and not column.missing[0]:
            return float(column.numbers("give a number, as in the time column")[0])
        if self.origin is None or column.missing[0] or not _holds_dates([column]):
            raise column.error(
                0, f"; give a {'number' if self.origin is None else 'date'}, as the table does"
            )
        instants, zoned, _ = dates.read_dates([column], self.date_order)
        if zoned and self.origin.tz is None:
            raise column.error(0, ", but the table's times have no zone; leave it out")
        return float((instants[0, 0] - self.origin.to_datetime64()) / _DAY)

    def describe_moment(self, value: float) -> str:
        """A value as the user would write it."""
        if self.origin is None:
            return f"{value:.15g}"
        return str((self.origin + pd.Timedelta(days=value)).round("ms")).removesuffix(" 00:00:00")


def read_times(columns: Sequence[Column], *, date_order: str | None = None) -> Times:
    """Read columns that all hold numbers, or all dates. `date_order` settles dates such as 01/02/2020."""
    if date_order is not None:
        check_choice("date order", date_order, dates.DATE_ORDERS)
    for column in columns:
        if (worded := column.missing & ~column.empty).any():
            first = column.error(int(worded.argmax()), "")
            logger.info("%s, which is read as empty, meaning never (%d such cells).", first, worded.sum())
    if not _holds_dates(columns):
        return Times(np.column_stack([column.numbers(dates.MEND) for column in columns]))

    instants, zoned, order = dates.read_dates(columns, date_order)
    origin = np.nanmin(instants)
    return Times((instants - origin) / _DAY, pd.Timestamp(origin, tz="UTC" if zoned else None), order)


def _holds_dates(columns: Sequence[Column]) -> bool:
    """Whether most of the top cells are dates. The others are then the ones to be named as bad."""
    top = pa.concat_arrays([column.cells.take(np.flatnonzero(~column.missing)[:1000]) for column in columns])
    if 2 * spells_number(top).sum() < len(top):
        return bool(matches(top, r"\d[ ./-]+\w+[ ./-]+\d|\d{4}").any())
    # As numbers, 20200131 and 20200201 would be seventy days apart.
    return bool(2 * matches(top, _COMPACT_DATE).sum() > len(top))


def _length_and_unit(given: str | float, name: str) -> tuple[float, str | None]:
    if not isinstance(given, str):
        return check_positive(name, given), None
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
