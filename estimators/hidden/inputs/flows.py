"""Who was infected when: first-reaction times, logs and snapshots, all as intervals on a grid of times."""

import functools
import statistics
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from estimators.errors import InputError, check_integer
from estimators.hidden.inputs.cascade import Cascade
from estimators.hidden.inputs.tables import as_table
from estimators.hidden.inputs.time_grid import MAX_INTERVALS, interval_of, time_grid
from estimators.memory import check_memory
from estimators.time_axis import TimeAxis

MAX_CASCADES = 1000
MAX_RECORDS = 200_000_000

_SIGHTING = 130  # bytes, while snapshots are sorted into cascades


@dataclass(frozen=True, eq=False, kw_only=True)
class Flows:
    """Cascades over one table of people. `notes` say what was done to the data on the way in."""

    people: int
    cascades: tuple[Cascade, ...]
    clock: TimeAxis
    notes: tuple[str, ...] = ()

    @classmethod
    def from_times(cls, times: Any, *, start: Any = None, step: Any = None, end: Any = None) -> "Flows":
        """From first-reaction times or dates: one row a person, one column a cascade, missing for never.

        A cascade starts at its earliest time and ends at its last, unless `start` and `end` say otherwise.
        """
        table = as_table(times, "times", "cascade")
        check_size(*table.shape, bytes_each=8)
        clock = TimeAxis.of(table)
        everyone, cascades, notes, unspread = np.arange(len(table), dtype=np.int32), [], [], []
        for name, column in table.items():
            values = clock.numbers(column, f"time column {name!r}")
            grid = time_grid(values, str(name), clock, start=start, step=step, end=end)
            if len(grid) == 1:
                unspread.append(name)
                continue
            after = interval_of(values, grid)
            cascades.append(
                Cascade(name=str(name), times=grid, people=everyone, before=after - 1, after=after)
            )
            if late := np.count_nonzero((after == len(grid)) & ~np.isnan(values)):
                notes.append(f"In {name!r}, {late:,} reactions after the end count as not yet seen.")
        if not cascades:
            raise InputError(f"{unspread[0]!r} has no events after its start; give times that differ")
        if unspread:
            notes.append(
                f"{len(unspread):,} cascades, such as {unspread[0]!r}, have no events after their start, and "
                "are left out. Give the end of observation to count them as cascades that did not spread."
            )
        return cls(people=len(table), cascades=tuple(cascades), clock=clock, notes=tuple(notes))

    @classmethod
    def from_snapshots(cls, statuses: Any, times: ArrayLike) -> "Flows":
        """From 0/1 statuses, NaN where unseen: people × times, or cascades × people × times."""
        values, moments = _statuses(statuses), pd.Series(times)
        if values.ndim not in (2, 3) or values.shape[-1] != len(moments):
            raise InputError(
                f"the statuses have shape {values.shape} for {len(moments)} times; "
                "give one row a person and one column a time"
            )
        values = values.reshape(-1, *values.shape[-2:])
        check_memory(_SIGHTING * np.isfinite(values).sum(), "these snapshots", "give fewer people or times")
        cascade, person, moment = np.nonzero(~np.isnan(values))
        return cls.from_observations(
            values.shape[1], person, moments.iloc[moment], values[cascade, person, moment], cascade=cascade
        )

    @classmethod
    def from_observations(
        cls, people: int, person: ArrayLike, time: ArrayLike, status: ArrayLike, *, cascade: Any = None
    ) -> "Flows":
        """From sightings: row `person[i]` had `status[i]` at `time[i]`. A NaN status is no sighting.

        A cascade's population is those who were seen in it at least once.
        """
        moments = pd.Series(time)
        clock = TimeAxis.of(moments.to_frame())
        times, rows, statuses = (
            clock.numbers(moments, "the time column"),
            np.asarray(person),
            _statuses(status),
        )
        labels = pd.Series(np.zeros(len(times), int) if cascade is None else cascade)
        if not times.shape == rows.shape == statuses.shape == labels.shape:
            raise InputError("person, time, status and cascade differ in length; give one of each a sighting")
        sighted = ~np.isnan(statuses)
        if not sighted.any():
            raise InputError("no status is given; give 0 or 1 for each person who was seen")
        if rows.dtype.kind not in "iu" or not 0 <= rows.min() <= rows.max() < check_integer(
            "people", people, 1
        ):
            raise InputError(
                f"person must hold rows of the features; give whole numbers from 0 to {people - 1}"
            )
        for what, lacking in (("time", np.isnan(times)), ("cascade", labels.isna().to_numpy())):
            if lacking[sighted].any():
                raise InputError(f"a status has no {what}; give every status the {what} of its snapshot")
        check_size(people, labels.nunique(), bytes_each=0)
        cascades, notes = [], []
        for name, group in pd.Series(np.flatnonzero(sighted)).groupby(labels[sighted].to_numpy(), sort=False):
            at = group.to_numpy()
            built, relapsed = _sighted_cascade(str(name), rows[at], times[at], statuses[at] == 1)
            cascades.append(built)
            if relapsed:
                notes.append(
                    f"In {built.name!r}, {relapsed:,} people have a 0 at or after their first 1. "
                    "Nobody recovers in this model, so they count as infected from that 1."
                )
        if unseen := people - len(np.unique(rows[sighted])):
            notes.append(f"{unseen:,} people were never seen; their block rests on their features alone.")
        return cls(people=people, cascades=tuple(cascades), clock=clock, notes=tuple(notes))

    @property
    def tracked(self) -> bool:
        """Whether anybody was seen more than once in a cascade."""
        return any(cascade.tracked for cascade in self.cascades)

    @functools.cached_property
    def span(self) -> float:
        """The mean length of a cascade. Fits count time in spans, so the data's unit cannot matter."""
        return statistics.fmean(cascade.times[-1] - cascade.times[0] for cascade in self.cascades)

    def in_spans(self, value: float, power: int) -> float:
        """A setting whose unit is time to this power, in spans. It is rounded as the intervals are."""
        return float(np.float32(min(value / self.span**power, 1e30)))

    def all_widths(self) -> np.ndarray:
        return np.concatenate([self.widths(cascade) for cascade in self.cascades])

    def widths(self, cascade: Cascade) -> np.ndarray:
        """A cascade's intervals in spans, rounded so that a change of unit leaves the same bits."""
        return (np.diff(cascade.times) / self.span).astype(np.float32).astype(np.float64)


def _statuses(given: Any) -> np.ndarray:
    try:
        statuses = np.asarray(given, np.float64)
    except (TypeError, ValueError):
        raise InputError("the statuses hold text; give 0, 1, or NaN for a person not seen") from None
    if len(wrong := statuses[~np.isnan(statuses) & (statuses != 0) & (statuses != 1)]):
        raise InputError(f"a status is {wrong[0]:g}; give 0, 1, or NaN for a person not seen")
    return statuses


def _sighted_cascade(
    name: str, rows: np.ndarray, times: np.ndarray, infected: np.ndarray
) -> tuple[Cascade, int]:
    """The cascade, and how many of its people were seen uninfected once infected."""
    people, person = np.unique(rows, return_inverse=True)
    grid, moment = np.unique(times, return_inverse=True)
    if not 2 <= len(grid) <= MAX_INTERVALS + 1:
        raise InputError(
            f"cascade {name!r} has snapshots at {len(grid):,} distinct times; give from 2 to "
            f"{MAX_INTERVALS + 1:,}, with one time for all who were seen in the same round"
        )
    after = np.full(len(people), len(grid), np.int32)
    np.minimum.at(after, person[infected], moment[infected])
    healthy = moment < after[person]
    before = np.full(len(people), -1, np.int32)
    np.maximum.at(before, person[healthy], moment[healthy])
    looks = np.sort(pd.unique(moment * len(people) + person))
    seen = (
        None if len(looks) == len(grid) * len(people) else np.array(np.divmod(looks, len(people)), np.int32)
    )
    cascade = Cascade(
        name=name, times=grid, people=people.astype(np.int32), before=before, after=after, seen=seen
    )
    return cascade, len(np.unique(person[~infected & ~healthy]))


def check_size(people: int, cascades: int, *, bytes_each: int) -> None:
    """Refuse data past the limits, before a table of that size is made."""
    if cascades > MAX_CASCADES or people * cascades > MAX_RECORDS:
        raise InputError(
            f"there are {people:,} people and {cascades:,} cascades; at most {MAX_CASCADES:,} cascades, and "
            f"{MAX_RECORDS:,} people × cascades, are allowed; fit the largest cascades"
        )
    job = f"a table of {people:,} people × {cascades:,} cascades"
    check_memory(bytes_each * people * cascades, job, "fit the largest cascades")
