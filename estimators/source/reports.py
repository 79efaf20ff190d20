"""A user's arrival times, numbers or dates, as the arrays that locators take."""

import datetime
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from estimators.errors import InputError, check_positive
from estimators.graph.network import Network

_MEND = "give all numbers or all dates, and None for never"
_DATES, _DURATIONS = (datetime.date, np.datetime64), (datetime.timedelta, np.timedelta64)
_LARGEST = 1e100


class Reports(NamedTuple):
    """`observers` are node indices, rising. Dates have become days since `origin`, which is else None."""

    observers: np.ndarray
    times: np.ndarray
    origin: Any

    def step(self, given: Any) -> float:
        """A step's length in the unit of `times`. With dates it may be a timedelta."""
        if not isinstance(given, _DURATIONS):
            if isinstance(given, str):
                raise InputError(f"step is {given!r:.40}; give a number, or with dates a datetime.timedelta")
            step = check_positive("step", given)
            if step < 1 and _largest(self.times) > _LARGEST * step:
                raise InputError(f"step is {given}, so a time is over 1e100 steps; give a longer one")
            return step
        if self.origin is None and not np.isnan(self.times).all():
            raise InputError(f"step is {given}, but the times are plain numbers; give it in their unit")
        import pandas as pd

        return check_positive("step in days", pd.Timedelta(given) / pd.Timedelta(days=1))

    def moment(self, since_first_report: float) -> Any:
        """A time as the user gave them: a number, or a `pandas.Timestamp`."""
        if self.origin is None:
            return float(np.nanmin(self.times) + since_first_report)
        return self.origin + datetime.timedelta(milliseconds=round(since_first_report * 86_400_000))


def reports_of(network: Network, arrivals: Any) -> Reports:
    """From a dict or a Series that maps each observer's label to its time."""
    if not hasattr(arrivals, "keys") or hasattr(arrivals, "columns"):
        raise InputError(
            f"arrivals is a {type(arrivals).__name__}; give a dict or a Series from node to time"
        )
    observers = network.positions(arrivals.keys(), role="observer")
    is_mapping = isinstance(arrivals, Mapping)
    values = list(arrivals.values() if is_mapping else arrivals)
    if any(issubclass(kind, _DATES) for kind in set(map(type, values))):
        times, origin = _days(values)
    else:  # a table of dates that was read from a file holds days, and knows since when
        times = _numbers(values if is_mapping else arrivals)
        origin = arrivals.origin if hasattr(type(arrivals), "origin") else None
    order = observers.argsort()
    observers, times = observers[order], times[order]
    if not is_mapping and len(twice := observers[1:][observers[1:] == observers[:-1]]):
        raise InputError(
            f"observer {network.labels[twice].tolist()[0]!r} is listed twice; keep its first time"
        )
    return Reports(observers, times, origin)


def _numbers(values: Any) -> np.ndarray:
    try:
        given = np.array(values) if isinstance(values, list) else values.to_numpy(na_value=np.nan)
        if given.dtype.kind in "mM":  # these would turn into counts of a unit that the user never chose
            raise TypeError
        times = given.astype(np.float64).reshape(len(values))
    except (TypeError, ValueError):
        raise InputError(
            f"an arrival time is not a number; {_MEND} (pandas.to_datetime reads text)"
        ) from None
    if _largest(times) > _LARGEST:
        times[times == np.inf] = np.nan
        if _largest(times) > _LARGEST:
            raise InputError("an arrival time is beyond ±1e100; give finite numbers, and None for never")
    return times


def _largest(times: np.ndarray) -> float:
    return np.fmax.reduce(np.abs(times), initial=0)


def _days(values: list[Any]) -> tuple[np.ndarray, Any]:
    import pandas as pd

    present = {index: value for index, value in enumerate(values) if pd.isna(value) is not True}
    for value in present.values():
        if not isinstance(value, _DATES):
            raise InputError(f"an arrival time is {value!r:.40}, though others are dates; {_MEND}")
    stamps = [pd.Timestamp(value) for value in present.values()]
    if len({stamp.tz is None for stamp in stamps}) > 1:
        raise InputError("some arrival times have a time zone and some have none; give each its zone")
    origin, days = min(stamps, default=None), np.full(len(values), np.nan)
    days[list(present)] = [(stamp - origin) / pd.Timedelta(days=1) for stamp in stamps]
    return days, origin
