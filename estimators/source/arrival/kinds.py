"""What an outbreak's reports tell of their law. It decides which outbreaks are simulated to calibrate on."""

import math
from typing import NamedTuple

import numpy as np

from estimators.process.interface import Knowledge, Process
from estimators.source.arrival.clocks import SLOWEST, TELLING_REPORTS, lattice_unit
from estimators.source.arrival.explanations import Explanation
from estimators.source.arrival.pooling import Fit
from estimators.source.arrival.setting import Setting
from estimators.source.arrival.widths import width_of

_LONGEST_INTERVAL = 8
"""In widths of the outbreak. A longer one is as good as "by then"."""


class Kind(NamedTuple):
    """Its numbers are coarse, so that many outbreaks of a sweep are of one kind and share simulations."""

    beta: float | None
    given: bool
    """Whether β is the user's, and not an estimate."""
    exact: bool
    """Whether the times are whole steps."""
    grain: float
    """0, or what the times are rounded to: in steps if they are exact, and else in widths of the outbreak."""
    few_reports: int
    """0, or about how many observers reported if most did not, as in an outbreak that is still running."""
    gamma: float | None
    """If the user knows it. The times cannot tell it from α, which differs only in sparing the source."""
    process: Process | None
    """If the user knows it, and it is not a rumour."""
    pile: int = 0
    """0, or about how many reports mean "by the first time"."""
    is_one_time: bool = False
    """Whether those are all the reports."""
    intervals: tuple[float, float] = (0.0, 0.0)
    """The share of the other reports that are intervals, and their usual length in widths of the outbreak."""
    lacks_edges: bool = False
    """Whether the reports prove that, by lying in several components."""


def kind_of(setting: Setting, knowledge: Knowledge, fit: Fit) -> Kind:
    beta, seen, reports = knowledge.beta, fit.seen, len(fit.seen.rising)
    unit, width = lattice_unit(seen.rising) * (reports >= TELLING_REPORTS), spread_of(seen)
    components = setting.network.components[setting.observers[~np.isnan(seen.times)]]
    rest = (
        _coarse(reports, 3) if 2 * reports < len(seen.times) else 0,
        knowledge.gamma,
        knowledge.process,
        _coarse(seen.pile, 2),
        seen.pile == reports,
        _intervals(seen, width),
        bool(np.ptp(components)),
    )
    if fit.clock and not fit.clock.blur:
        return Kind(
            fit.clock.pace.beta,
            fit.clock.given,
            True,
            round(unit) if fit.clock.given and unit > 1.5 else 0,
            *rest,
        )
    widths = 2 ** (round(2 * math.log2(unit / width)) / 2) if unit > width / 4 > 0 else 0
    return Kind(beta if beta >= SLOWEST else None, beta >= SLOWEST, False, widths, *rest)


def spread_of(seen: Explanation) -> float:
    """The width of the reports that are kept."""
    return width_of(seen.rising[None], 0, len(seen.rising))


def _coarse(count: int, base: int) -> int:
    return count and base ** round(math.log(count, base))


def _intervals(seen: Explanation, width: float) -> tuple[float, float]:
    later = seen.times > 0
    lengths = seen.times[later] - seen.earliest[later]
    if not (share := round(4 * np.count_nonzero(lengths) / max(len(lengths), 1)) / 4) or not width:
        return 0.0, 0.0
    length = min(float(np.median(lengths[lengths > 0])) / width, _LONGEST_INTERVAL)
    return share, math.inf if length == _LONGEST_INTERVAL else 2.0 ** round(math.log2(length))
