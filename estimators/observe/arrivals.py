"""When each observer was reached."""

from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from estimators.errors import InputError
from estimators.graph.network import Network
from estimators.time_axis import DATES, DURATIONS, NUMBERS, TimeAxis

_MEND = "give all numbers or all dates, and None for never"
_LARGEST = 1e100


class Arrivals(Mapping[Hashable, float]):
    """Each observer's label and time. NaN means that it was watched, and never reached.

    `by_label` is a dict or a Series of numbers or dates. Dates become days since the earliest. `times` is
    the axis that tells the unit, and turns a step such as "6h" into it.

    >>> import datetime
    >>> dict(Arrivals({"ann": datetime.date(2020, 1, 31), "bob": datetime.date(2020, 2, 2), "cy": None}))
    {'ann': 0.0, 'bob': 2.0, 'cy': nan}
    """

    def __init__(self, by_label: Any, times: TimeAxis = NUMBERS) -> None:
        if not hasattr(by_label, "keys") or hasattr(by_label, "columns"):
            raise InputError(
                f"arrivals is a {type(by_label).__name__}; give a dict or a Series from node to time"
            )
        is_mapping = isinstance(by_label, Mapping)
        self._labels, self.times = list(by_label.keys()), times
        values = list(by_label.values() if is_mapping else by_label)
        if not is_mapping and len(twice := by_label.index[by_label.index.duplicated()]):
            raise InputError(f"observer {twice.tolist()[0]!r} is listed twice; keep its first time")
        if any(issubclass(kind, DATES) for kind in set(map(type, values))):
            import pandas as pd

            column = pd.Series(values, dtype=object)
            self.times = TimeAxis.of(column.to_frame())
            self._numbers = self.times.numbers(column, "an arrival time")
        else:
            self._numbers = _numbers(values if is_mapping else by_label)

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
    def origin(self) -> Any:
        """The earliest date, from which the times count days; None if they are plain numbers."""
        return self.times.origin

    @property
    def reached(self) -> int:
        return len(self) - int(np.count_nonzero(np.isnan(self._numbers)))

    def on(self, network: Network) -> tuple[np.ndarray, np.ndarray]:
        """The observers' indices, rising, and their times."""
        observers = network.positions(self._labels, role="observer")
        order = observers.argsort()
        return observers[order], self._numbers[order]

    def step(self, given: Any) -> float:
        """A step's length in the unit of the times. With dates it may be a timedelta, or "6h" and so on."""
        if type(given) is float and given == 1:
            return given
        if isinstance(given, DURATIONS) and self.origin is None and self.reached:
            raise InputError(f"step is {given}, but the times are plain numbers; give it in their unit")
        step = self.times.duration(given, "step")
        if step < 1 and _largest(self._numbers) > _LARGEST * step:
            raise InputError(f"step is {given}, so a time is over 1e100 steps; give a longer one")
        return step

    def moment(self, since_first_report: float) -> Any:
        """A time as the user gave them: a number, or a `pandas.Timestamp`."""
        return self.times.shown(float(np.nanmin(self._numbers) + since_first_report))


def _numbers(values: Any) -> np.ndarray:
    try:
        given = np.array(values) if isinstance(values, list) else values.to_numpy(na_value=np.nan)
        # Dates and durations would turn into counts of a unit that the user never chose.
        if given.ndim != 1 or given.dtype.kind in "mM":
            raise TypeError
        times = given.astype(np.float64)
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
