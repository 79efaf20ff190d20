"""Two ways to turn reported times into the model's steps.

The exact clock takes the times as whole steps. The loose clock trusts neither their unit nor their accuracy:
it stretches them to the width of a standard outbreak, whose law is blurred to match.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from estimators.source.arrival.setting import Pace, Setting

BETAS = (0.2, 0.3, 0.45, 0.65, 0.9)
"""The exact clock's choices when β is not given. The scores change little from one to the next."""
LOOSE_BETA = 0.45
"""The standard outbreak's, in the middle of those."""
BLUR = 4
"""The loose clock adds the heads of this many coin tosses to every time."""

SLOWEST, _FASTEST = 0.1, 0.95
"""A lower β is as good as continuous time, and a higher one leaves no room for a late report."""
MAX_STEPS, _MAX_EDGE_STEPS = 150, 3 * 10**8
"""Limits on the cost of one clock. Past either, the line in the distances is the whole score."""

_SAME_TIME, _WHOLE = 1e-6, 0.01
"""Times are equal within this share of the outbreak, and whole within this share of a step."""
_MOST_UNITS_A_GAP = 4
"""The shortest gap between two reports is taken to be at most so many steps."""
_WIDTH_FLOOR = 0.1
"""In steps. It is added to both widths of a ratio, since at β = 1 a width may be 0."""
_HORIZON_DURATIONS, _HORIZON_STEPS = 3, 6
"""Stifling can make an outbreak some times as long as SI, and a short one needs a few steps besides."""

# The exact clock's prior log-odds against the loose one. They are empirical: docs/arrival.md has the cases.
_ODDS_IF_GIVEN = 2.0
"""The times are whole steps of the user's own."""
_ODDS_PER_BETA, _EVEN_BETA, _CLEAR_BETA = 8, 0.28, 0.5
"""For an estimated β they are linear in it up to the third, and 0 at the second."""
_ODDS_PER_SILENCE, _WIDENING_PER_SILENCE = 20, 2
"""For the share of observers that are silent, a sign of stifling: odds, and the log-width that it excuses."""
_ODDS_PER_WIDENING = -15
"""For the log-width beyond the model's that is left."""


class Clock(NamedTuple):
    """A model of one outbreak's times, in which one step lasts `unit`."""

    pace: Pace
    blur: int
    unit: float
    odds: float = 0.0
    """The log-odds for this clock against the loose one, before their likelihoods are compared."""
    given: bool = False
    """Whether β and the step are the user's."""

    @property
    def lead(self) -> int:
        return self.pace.lead + self.blur

    @property
    def steps(self) -> int:
        """About how many steps of messages it takes."""
        return self.lead + self.pace.duration

    @property
    def horizon(self) -> int:
        """Steps after the first report, past which an observer counts as silent."""
        return _HORIZON_DURATIONS * self.pace.duration + _HORIZON_STEPS


def clocks_for(setting: Setting, times: np.ndarray, beta: float) -> list[Clock]:
    """The clocks that these times allow, the exact one first. None does if the network is too long."""
    early = early_reports(times)
    clocks = (_exact_clock(setting, times, early, beta), _loose_clock(setting, early))
    limit = min(MAX_STEPS, _MAX_EDGE_STEPS / setting.network.edges)
    return [clock for clock in clocks if clock and clock.steps <= limit]


def early_reports(times: np.ndarray) -> np.ndarray:
    """The reports in order, less the last tenth, whose long tail would swamp a width."""
    reports = np.sort(times[~np.isnan(times)])
    return reports[: len(reports) - len(reports) // 10]


def lattice_unit(times: np.ndarray) -> float | None:
    """The longest unit of which all times are whole multiples, if it is near the shortest gap."""
    reports = times[~np.isnan(times)]
    distinct = np.unique(reports)
    if len(reports) == len(distinct) == 2:  # any two are one unit apart
        return None
    gaps = np.diff(distinct)
    gaps = gaps[gaps > _SAME_TIME * distinct[-1]]
    if not len(gaps):
        return 1.0
    return next(
        (unit for unit in gaps.min() / np.arange(1, _MOST_UNITS_A_GAP + 1) if _are_whole(distinct / unit)),
        None,
    )


def _are_whole(steps: np.ndarray) -> bool:
    return not (np.abs(steps - np.rint(steps)) > _WHOLE).any()


def _exact_clock(setting: Setting, times: np.ndarray, early: np.ndarray, beta: float) -> Clock | None:
    """By the given β and step if the times allow them, or else by the times' own unit and width."""
    if beta >= SLOWEST and _are_whole(times) and not 0 < early[-1] < 0.5:
        clock = Clock(setting.pace(min(beta, _FASTEST)), 0, 1.0, odds=_ODDS_IF_GIVEN, given=True)
        if early[-1] <= clock.horizon:
            return _doubted(clock, times, early)
    if (unit := lattice_unit(times)) is None:
        return None
    matching = _matching_beta(setting.pace, early / unit, BETAS)
    pace = setting.pace(min(BETAS, key=lambda choice: abs(math.log(choice / matching))))
    # Noise and other laws of delay widen an outbreak, and so pass for a low β.
    clock = Clock(pace, 0, unit, odds=_ODDS_PER_BETA * (min(pace.beta, _CLEAR_BETA) - _EVEN_BETA))
    return _doubted(clock, times, early) if early[-1] / unit <= clock.horizon else None


def _doubted(clock: Clock, times: np.ndarray, early: np.ndarray) -> Clock:
    """An outbreak wider than its model is noisy, unless silent observers show that stifling slowed it."""
    silent = float(np.isnan(times).mean())
    excess = (
        _log_ratio(float(early.std()) / clock.unit, clock.pace.width(len(early)))
        - _WIDENING_PER_SILENCE * silent
    )
    return clock._replace(odds=clock.odds + _ODDS_PER_SILENCE * silent + _ODDS_PER_WIDENING * max(excess, 0))


def _log_ratio(width: float, other: float) -> float:
    return math.log((width + _WIDTH_FLOOR) / (other + _WIDTH_FLOOR))


def _matching_beta(pace: Callable[[float], Pace], early: np.ndarray, betas: tuple[float, ...]) -> float:
    """Walk along `betas` until the simulated width passes the observed one, and interpolate."""

    def excess(index: int) -> float:
        return _log_ratio(pace(betas[index]).width(len(early)), float(early.std()))

    index = betas.index(LOOSE_BETA)
    direction = 1 if excess(index) > 0 else -1
    while 0 <= index + direction < len(betas) and excess(index):
        here, there = excess(index), excess(index + direction)
        if here * there < 0:
            return betas[index] * (betas[index + direction] / betas[index]) ** (here / (here - there))
        index += direction
    return betas[index]


def _loose_clock(setting: Setting, early: np.ndarray) -> Clock | None:
    if not early.std():
        return None
    pace = setting.pace(LOOSE_BETA)
    return Clock(pace, BLUR, float(early.std()) / math.sqrt(pace.width(len(early)) ** 2 + BLUR / 4))


def estimate_beta(setting: Setting, times: np.ndarray, source: int) -> float:
    """The β at which SI outbreaks from `source` are as wide as this one. Below 0.05, width goes as 1/β."""
    early, betas = early_reports(times), (0.05, SLOWEST, *BETAS, 1.0)
    pace = functools.partial(setting.pace, source=source)
    beta = _matching_beta(pace, early, betas)
    return beta * min(pace(beta).width(len(early)) / early.std(), 1.0) if beta == betas[0] else beta
