"""Columns of times, be they numbers or dates, on one numeric axis."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from estimators.errors import check_choice
from estimators.time_axis import TimeAxis
from raysim.files import dates
from raysim.files.cells import matches
from raysim.files.columns import Column, spells_number

logger = logging.getLogger(__name__)

_COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(([01]\d|2[0-3])([0-5]\d){0,2})?(\.0)?$"
_EXCEL_ZERO, _LIKELY_SERIALS = pd.Timestamp("1899-12-30"), (32_874, 51_136)  # 1990 to 2040


@dataclass(frozen=True, eq=False, kw_only=True)
class Times(TimeAxis):
    """`values[row, column]`, with NaN for never, and their axis. Dates that name zones are in UTC."""

    values: np.ndarray
    date_order: str | None = None

    def read_moment(self, given: str | float, name: str) -> float:
        """An option's time, such as the end of observation, spelled as the file spells its times."""
        column = Column(name, pa.array([str(given).strip()], pa.large_string()), np.zeros(1, int), "")
        if self.origin is None and not column.missing[0]:
            return float(column.numbers("give a number, as in the time column")[0])
        if self.origin is None or column.missing[0] or not holds_dates([column]):
            raise column.error(
                0, f"; give a {'number' if self.origin is None else 'date'}, as the table does"
            )
        instants, zoned, _ = dates.read_dates([column], self.date_order)
        return self.moment(name, pd.Timestamp(instants[0, 0], tz="UTC" if zoned else None))


def read_times(columns: Sequence[Column], *, date_order: str | None = None) -> Times:
    """Read columns that all hold numbers, or all dates. `date_order` settles dates such as 01/02/2020."""
    if date_order is not None:
        check_choice("date order", date_order, (*dates.DATE_ORDERS, "excel"))
    for column in columns:
        if (worded := column.missing & ~column.empty).any():
            first = column.error(int(worded.argmax()), "")
            logger.info("%s, which is read as empty, meaning never (%d such cells).", first, worded.sum())
    if holds_dates(columns):
        instants, zoned, order = dates.read_dates(columns, None if date_order == "excel" else date_order)
    else:
        values = np.column_stack([column.numbers(dates.MEND) for column in columns])
        given = values[~np.isnan(values)]
        if date_order != "excel" or not len(given):
            if len(given) and _LIKELY_SERIALS[0] < given.min() <= given.max() < _LIKELY_SERIALS[1]:
                logger.info(
                    "%s is read as numbers; if they are a spreadsheet's days, --date-order excel makes them "
                    "dates, from %s on.",
                    *(columns[0].name, (_EXCEL_ZERO + pd.Timedelta(days=given.min())).date()),
                )
            return Times(values=values)
        for column, days in zip(columns, values.T, strict=True):
            column.refuse((days < 61) | (days > 100_000), ", which is no day from March 1900 to 2173")
        instants = _EXCEL_ZERO.to_datetime64() + np.rint(values * 86_400).astype("timedelta64[s]")
        zoned, order = False, None
    axis = TimeAxis(pd.Timestamp(np.nanmin(instants), tz="UTC" if zoned else None))
    return Times(axis.origin, values=axis.days(instants), date_order=order)


def holds_dates(columns: Sequence[Column]) -> bool:
    """Whether most of the top cells are dates. The others are then the ones to be named as bad."""
    top = pa.concat_arrays([column.cells.take(np.flatnonzero(~column.missing)[:1000]) for column in columns])
    if 2 * spells_number(top).sum() < len(top):
        return bool(matches(top, r"\d[ ./-]+\w+[ ./-]+\d|\d{4}").any())
    # As numbers, 20200131 and 20200201 would be seventy days apart.
    return bool(2 * matches(top, _COMPACT_DATE).sum() > len(top))
