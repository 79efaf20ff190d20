"""One spread: between which two times of its grid each person was infected."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from estimators.hidden.inputs.tally import tally

_TURNBULL_ROUNDS = 500


@dataclass(frozen=True, eq=False, kw_only=True)
class Cascade:
    """Seen at `times` t_0 < … < t_n. Its n + 2 *outcomes* are a seed, interval 1, …, n, and never.

    Person `people[i]` was last seen uninfected at `times[before[i]]` (−1 if never), and first seen infected
    at `times[after[i]]` (n + 1 if never). A column (k, i) of `seen` says that they were looked at at
    `times[k]`. Its columns are sorted, and it is None if everyone was looked at every time.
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

    @property
    def tracked(self) -> bool:
        """Whether anybody was seen more than once."""
        return self.seen is None or self.seen.shape[1] > len(self.people)

    def first_seen(self) -> np.ndarray:
        """For each person, the index of the first time at which they were looked at."""
        first = np.full(len(self.people), 0 if self.seen is None else self.intervals, np.int32)
        if self.seen is not None:
            np.minimum.at(first, self.seen[1], self.seen[0])
        return first

    def rows_of(self, table: np.ndarray) -> np.ndarray:
        """This cascade's people's rows of a table of everybody."""
        return table if len(table) == len(self.people) else table[self.people]

    def runs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which run of outcomes each person's sightings leave open, and each run's first and last outcome."""
        size = self.intervals + 2
        run_of, runs = pd.factorize((self.before + 1) * size + self.after, sort=True)
        return run_of, runs // size, runs % size

    def outcome_counts(self, groups: np.ndarray) -> np.ndarray:
        """Outcomes × groups: how many had each, where `groups[i]` is the part of person i in each group.

        Where sightings leave outcomes open, this is Turnbull's (1976) estimate. The share among those seen
        would be far too low if people are not looked at again once they are infected.
        """
        size = self.intervals + 2
        if self.seen is None:
            return tally(self.after, size, groups)
        run_of, first, last = self.runs()
        in_run = tally(run_of, len(first), groups)
        sizes = in_run.sum(axis=0)
        counts = np.tile(sizes / size, (size, 1))
        for _ in range(_TURNBULL_ROUNDS):
            by_then = counts.cumsum(axis=0)
            within = np.maximum(by_then[last] - by_then[first] + counts[first], 1e-12 * sizes + 1e-300)
            pull = tally(first, size + 1, in_run / within) - tally(last + 1, size + 1, in_run / within)
            counts, earlier = counts * np.maximum(pull.cumsum(axis=0)[:-1], 0), counts
            if (np.abs(counts - earlier).sum(axis=0) <= 1e-4 * sizes).all():
                break
        return counts

    def infected_share(self, groups: np.ndarray | None = None) -> np.ndarray:
        """Times × groups, or × 1 for everyone. It is NaN for a group with nobody in this cascade."""
        by_then = self.outcome_counts(np.ones((len(self.people), 1)) if groups is None else groups).cumsum(0)
        with np.errstate(invalid="ignore"):
            return by_then[:-1] / by_then[-1]
