"""Two ways to turn reported times into the model's steps.

The exact clock takes the times as whole steps. The loose clock trusts neither their unit nor their accuracy:
it stretches them to the width of a standard outbreak, whose law is blurred to match.
"""

import math
from typing import NamedTuple

import numpy as np

from estimators.jit import kernel
from estimators.source.arrival.explanations import Explanation
from estimators.source.arrival.setting import Pace, Setting
from estimators.source.arrival.widths import matching_beta, width_of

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

TELLING_REPORTS = 7
"""Fewer times may share a divisor by chance."""
_SAME_TIME, _WHOLE = 1e-6, 0.01
"""Times are equal within this share of the outbreak, and whole within this share of a step."""
_MOST_UNITS_A_GAP = 4
"""The shortest gap between two reports is taken to be at most so many steps."""
_HORIZON_DURATIONS, _HORIZON_STEPS = 3, 6
"""Stifling can make an outbreak some times as long as SI, and a short one needs a few steps besides."""

EXACT_ODDS = 2.0
"""The log-odds, beforehand, that times which can be read as whole steps are that."""


class Clock(NamedTuple):
    """A model of one outbreak's times, in which one step lasts `unit`."""

    pace: Pace
    blur: int
    unit: float
    lead: int
    """How many steps before the first report a start is looked for."""
    given: bool = False
    """Whether β and the step are the user's."""

    @property
    def odds(self) -> float:
        return 0.0 if self.blur else EXACT_ODDS

    @property
    def steps(self) -> int:
        """About how many steps of messages it takes."""
        return self.lead + self.pace.duration

    @property
    def horizon(self) -> int:
        """Steps after the first report, past which an observer counts as silent."""
        return _horizon(self.pace)


def clocks_for(setting: Setting, seen: Explanation, beta: float) -> list[Clock]:
    """The clocks that these times allow, the exact one first. None does if the network is too long."""
    clocks = (_exact_clock(setting, seen, beta), _loose_clock(setting, seen))
    limit = min(MAX_STEPS, _MAX_EDGE_STEPS / max(setting.network.edges, 1))
    return [clock for clock in clocks if clock and clock.steps <= limit]


@kernel
def lattice_unit(rising: np.ndarray) -> float:
    """The longest unit of which all times are whole multiples, if it is near the shortest gap; or else 0."""
    shortest = math.inf
    for gap in rising[1:] - rising[:-1]:
        shortest = min(shortest, gap) if gap > _SAME_TIME * rising[-1] else shortest
    if shortest == math.inf:
        return 1.0
    for parts in range(1, _MOST_UNITS_A_GAP + 1 if len(rising) > 2 else 0):  # any two are one unit apart
        if _are_whole(rising, shortest / parts):
            return shortest / parts
    return 0.0


@kernel
def _are_whole(times: np.ndarray, unit: float) -> bool:
    return not (np.abs(times / unit - np.rint(times / unit)) > _WHOLE).any()


def beta_by_width(setting: Setting, seen: Explanation, unit: float) -> float:
    """The β whose outbreaks are as wide as this one, in steps of `unit`. A pile alone has no width."""
    pile, reports = seen.pile, len(seen.rising)
    width = width_of(seen.rising[None], pile, reports)
    if pile and not width:
        return LOOSE_BETA
    return matching_beta(lambda beta: width_of(setting.pace(beta).times, pile, reports), width / unit, BETAS)


def _horizon(pace: Pace) -> int:
    return _HORIZON_DURATIONS * pace.duration + _HORIZON_STEPS


def _lead(pace: Pace, seen: Explanation) -> int:
    """A pile of reports takes longer to gather than one."""
    return pace.lead + (round(pace.means[seen.pile - 1] - pace.means[0]) if seen.pile else 0)


def _exact_clock(setting: Setting, seen: Explanation, beta: float) -> Clock | None:
    """By the given β and step if the times allow them, or else by the times' own unit and width."""
    reports = len(seen.rising)
    late = seen.rising[reports - reports // 10 - 1]
    pace, unit = setting.pace(min(beta, _FASTEST)) if beta >= SLOWEST else None, 1.0
    is_given = (
        pace is not None and _are_whole(seen.rising, unit) and not 0 < late < 0.5 and late <= _horizon(pace)
    )
    if pace is None or not is_given:
        if not (unit := lattice_unit(seen.rising)):
            return None
        matching = beta_by_width(setting, seen, unit)
        pace = setting.pace(min(BETAS, key=lambda choice: abs(math.log(choice / matching))))
        if late / unit > _horizon(pace):
            return None
    return Clock(pace, 0, unit, _lead(pace, seen), is_given)


def _loose_clock(setting: Setting, seen: Explanation) -> Clock | None:
    if not (width := width_of(seen.rising[None], seen.pile, len(seen.rising))):
        return None
    pace, reports = setting.pace(LOOSE_BETA), len(seen.rising)
    variance = width_of(pace.times, seen.pile, reports) ** 2 + BLUR / 4 * (1 - seen.pile / (reports + 1))
    return Clock(pace, BLUR, width / math.sqrt(variance), _lead(pace, seen) + BLUR)
