"""The aggregates that a summary can hold, each with a 95% interval that suits it."""

import dataclasses
import math
from bisect import bisect_left
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from estimators.errors import check_probability
from raysim.analysis.tally import Histogram, Moments

TAIL = 0.025


class Interval(NamedTuple):
    """One entry a point. `missing` counts the rows that had no value."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    missing: np.ndarray


Tallies = dict[tuple[type, str], Any]
"""By kind of tally and column."""


@dataclass(frozen=True)
class Mean:
    """Student's interval, cut at the column's bounds; Wilson's for a column of 0s and 1s with no bounds."""

    column: str
    _: KW_ONLY
    name: str = ""
    lowest: float | None = None
    highest: float | None = None

    def needs(self) -> list[tuple[type, str]]:
        return [(Moments, self.column)]

    def estimate(self, tallies: Tallies) -> Interval:
        moments = tallies[Moments, self.column]
        mean = moments.mean()
        low, high = student_interval(mean, moments.variance(), moments.count)
        if self.lowest is None and self.highest is None:
            low, high = np.where(moments.binary, wilson_interval(mean, moments.count), (low, high))
        else:
            low, high = np.clip((low, high), self.lowest, self.highest)
        return Interval(mean, low, high, moments.missing)


@dataclass(frozen=True)
class Proportion:
    """The mean of successes, with Wilson's interval. It errs on the wide side for shares between 0 and 1."""

    column: str
    _: KW_ONLY
    name: str = ""

    def needs(self) -> list[tuple[type, str]]:
        return [(Moments, self.column)]

    def estimate(self, tallies: Tallies) -> Interval:
        moments = tallies[Moments, self.column]
        mean = moments.mean()
        return Interval(mean, *wilson_interval(mean, moments.count), moments.missing)


@dataclass(frozen=True)
class Quantile:
    """An observed value, between two order statistics that hold for any distribution.

    Too few rows leave an end of the interval open. It is then `lowest`, or the largest value of the column
    named by `ceiling`, or else infinite.
    """

    column: str
    level: float
    _: KW_ONLY
    name: str = ""
    lowest: float | None = None
    ceiling: str | None = None

    def __post_init__(self) -> None:
        level = check_probability("a quantile's level", self.level)
        vars(self).update(level=level, name=self.name or f"{self.column}_q{100 * level:g}")

    def needs(self) -> list[tuple[type, str]]:
        return [(Histogram, self.column), *([(Moments, self.ceiling)] if self.ceiling else [])]

    def rank(self, count: int) -> int:
        """Which order statistic the quantile is, from 1."""
        return max(1, math.ceil(round(self.level * count, 6)))

    def estimate(self, tallies: Tallies) -> Interval:
        histogram = tallies[Histogram, self.column]
        counts, positions = np.unique(histogram.count, return_inverse=True)
        ranks = [
            (self.rank(count), self._binomial(TAIL, count), self._binomial(1 - TAIL, count) + 1)
            for count in counts.tolist()
        ]
        value, low, high = histogram.order_statistics(np.array(ranks)[positions].T)
        if self.ceiling:
            high = np.minimum(high, tallies[Moments, self.ceiling].largest)
        return Interval(value, low.clip(self.lowest, np.inf), high, histogram.missing)

    def _binomial(self, share: float, count: int) -> int:
        """A quantile of the number of rows that fall below the true quantile."""
        return bisect_left(range(count), share, key=lambda below: special.bdtr(below, count, self.level))


Measure = Mean | Proportion | Quantile
_KINDS = {kind.__name__: kind for kind in (Mean, Proportion, Quantile)}


def name_in_summary(measure: Measure) -> str:
    return measure.name or measure.column


def to_json(measure: Measure) -> dict[str, Any]:
    return {"kind": type(measure).__name__, **dataclasses.asdict(measure)}


def from_json(stored: dict[str, Any]) -> Measure:
    return _KINDS[stored["kind"]](**{key: value for key, value in stored.items() if key != "kind"})


def student_interval(mean: Any, variance: Any, count: Any) -> tuple[np.ndarray, np.ndarray]:
    with np.errstate(all="ignore"):
        margin = special.stdtrit(count - 1, 1 - TAIL) * np.sqrt(variance / count)
        return mean - margin, mean + margin


def wilson_interval(share: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    with np.errstate(all="ignore"):
        pull = special.ndtri(1 - TAIL) ** 2 / count
        centre = (share + pull / 2) / (1 + pull)
        margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
        return np.clip(centre - margin, 0, share), np.clip(centre + margin, share, 1)
