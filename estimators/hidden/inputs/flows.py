"""Who was infected when: first-reaction times, logs and snapshots, all as intervals on a grid of times."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from estimators.errors import InputError
from estimators.hidden.inputs.time_grid import MAX_INTERVALS, Clock, interval_of, time_grid

MAX_CASCADES = 1000
MAX_RECORDS = 200_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Cascade:
    """One spread, seen at `times` t_0 < … < t_n.

    Person `people[i]` was last seen uninfected at `times[before[i]]` (−1 if never), and first seen infected
    at `times[after[i]]` (n + 1 if never). `seen[i, k]` says who was looked at when; None means everyone.
    """

    name: str
    times: np.ndarray
    people: np.ndarray
    before: np.ndarray
    after: np.ndarray
    seen: np.ndarray | None = None

    @property
    def intervals(self) -> int:
        return len(self.times) - 1

    @property
    def seeds(self) -> int:
        return int(np.count_nonzero(self.after == 0))

    @property
    def events(self) -> int:
        """How many were first seen infected after t_0."""
        return int(np.count_nonzero((self.after > 0) & (self.after <= self.intervals)))

    def statuses(self) -> np.ndarray:
        """People × times: 1 if infected, 0 if not, and −1 if not seen."""
        statuses = (self.after[:, None] <= np.arange(len(self.times))).astype(np.int8)
        if self.seen is not None:
            statuses[~self.seen] = -1
        return statuses

    def infected_share(self, weights: np.ndarray) -> np.ndarray:
        """Times × columns: the mean status of those seen, for each column of the people's `weights`."""
        size = len(self.times)
        if self.seen is None:
            counts = np.column_stack([np.bincount(self.after, column, size + 1) for column in weights.T])
            infected, seen = counts.cumsum(axis=0)[:size], counts.sum(axis=0)
        else:
            infected, seen = (self.statuses() == 1).T @ weights, self.seen.T @ weights
        with np.errstate(invalid="ignore"):
            return infected / seen


@dataclass(frozen=True, eq=False, kw_only=True)
class Flows:
    """Cascades over one table of people. `notes` say what was done to the data on the way in."""

    people: int
    cascades: tuple[Cascade, ...]
    clock: Clock
    notes: tuple[str, ...] = ()

    @classmethod
    def from_times(cls, times: Any, *, start: Any = None, step: Any = None, end: Any = None) -> "Flows":
        """From first-reaction times or dates: one row a person, one column a cascade, missing for never.

        A cascade starts at its earliest time and ends at its last, unless `start` and `end` say otherwise.
        """
        table = as_table(times, "times", "cascade")
        check_size(*table.shape)
        clock = Clock.of(table)
        everyone, cascades, notes, unspread = np.arange(len(table)), [], [], []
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
        try:
            values = np.asarray(statuses, np.float64)
        except (TypeError, ValueError):
            raise InputError("the statuses hold text; give 0, 1, or NaN for a person not seen") from None
        moments = pd.Series(times)
        if values.ndim not in (2, 3) or values.shape[-1] != len(moments):
            raise InputError(
                f"the statuses have shape {values.shape} for {len(moments)} times; "
                "give one row a person and one column a time"
            )
        values = values.reshape(-1, *values.shape[-2:])
        cascade, person, moment = np.indices(values.shape).reshape(3, -1)
        return cls.from_observations(
            values.shape[1], person, moments.iloc[moment], values.ravel(), cascade=cascade
        )

    @classmethod
    def from_observations(
        cls, people: int, person: ArrayLike, time: ArrayLike, status: ArrayLike, *, cascade: Any = None
    ) -> "Flows":
        """From sightings: row `person[i]` had `status[i]` at `time[i]`. A NaN status is no sighting.

        A cascade's population is those who were seen in it at least once.
        """
        moments = pd.Series(time)
        clock = Clock.of(moments.to_frame())
        times, rows = clock.numbers(moments, "the time column"), np.asarray(person)
        statuses = np.asarray(status, np.float64)
        sighted = ~np.isnan(statuses)
        if len(wrong := statuses[sighted & (statuses != 0) & (statuses != 1)]):
            raise InputError(f"a status is {wrong[0]:g}; give 0, 1, or nothing for a person not seen")
        if np.isnan(times[sighted]).any():
            raise InputError("a status has no time; give every status the time of its snapshot")
        if not sighted.any():
            raise InputError("no status is given; give 0 or 1 for each person who was seen")
        labels = pd.Series(np.zeros(len(rows), int) if cascade is None else cascade)
        check_size(people, labels.nunique())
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
        return any(cascade.seen is None or cascade.seen.sum(axis=1).max() > 1 for cascade in self.cascades)

    @property
    def span(self) -> float:
        """The mean length of a cascade. Fits count time in spans, so the data's unit cannot matter."""
        return math.fsum(cascade.times[-1] - cascade.times[0] for cascade in self.cascades) / len(
            self.cascades
        )

    def widths(self, cascade: Cascade) -> np.ndarray:
        """A cascade's intervals in spans, rounded so that a change of unit leaves the same bits."""
        return (np.diff(cascade.times) / self.span).astype(np.float32).astype(np.float64)


def as_table(values: Any, name: str, stem: str) -> pd.DataFrame:
    """A table as it is, or an array's columns under the names stem0, stem1 and so on."""
    if hasattr(values, "to_pandas"):
        values = values.to_pandas()
    try:
        table = pd.DataFrame(values)
    except (TypeError, ValueError):
        raise InputError(f"{name} is not a table; give one row a person and one column a {stem}") from None
    if table.empty:
        raise InputError(f"{name} is empty; give one row a person and one column a {stem}")
    names = [f"{stem}{name}" if isinstance(table.columns, pd.RangeIndex) else str(name) for name in table]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"{name} has the column {twice!r} twice; give each {stem} once")
    return table.set_axis(names, axis=1).reset_index(drop=True).infer_objects()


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
    seen = np.zeros((len(people), len(grid)), bool)
    seen[person, moment] = True
    cascade = Cascade(
        name=name, times=grid, people=people, before=before, after=after, seen=None if seen.all() else seen
    )
    return cascade, len(np.unique(person[~infected & ~healthy]))


def check_size(people: int, cascades: int) -> None:
    """Refuse data past the limits, before a table of that size is made."""
    if cascades > MAX_CASCADES or people * cascades > MAX_RECORDS:
        raise InputError(
            f"there are {people:,} people and {cascades:,} cascades; at most {MAX_CASCADES:,} cascades, and "
            f"{MAX_RECORDS:,} people × cascades, are allowed; fit the largest cascades"
        )
