"""The grid t_0 < … < t_n that suits a cascade's times."""

import math
from typing import Any

import numpy as np

from estimators.errors import InputError
from estimators.time_axis import TimeAxis

MAX_INTERVALS = 20_000
DEFAULT_INTERVALS = 50

# A time this near a grid time, in steps, is on it: 0.3 is not past three steps of 0.1.
_SLACK = 1e-6


def time_grid(
    times: np.ndarray, name: str, clock: TimeAxis, *, start: Any = None, step: Any = None, end: Any = None
) -> np.ndarray:
    """The times at which one cascade is looked at: t_0 alone if it has only seeds and no given end.

    Only the last interval may be shorter than the step.
    """
    distinct = np.unique(times[~np.isnan(times)])
    if not len(distinct):
        raise InputError(f"{name!r} has no events; give a column with first-reaction times, or leave it out")
    first = distinct[0] if start is None else clock.moment("start", start)
    last = distinct[-1] if end is None else clock.moment("end", end)
    later = distinct[(distinct > first) & (distinct <= last)]
    if last <= first:
        if end is None and first >= distinct[-1]:
            return np.array([first])
        raise InputError(
            f"{name!r} starts at {clock.shown(first)}, but its end is {clock.shown(last)}; give a later end"
        )
    if step is None and not len(later):
        width = last - first
    elif step is None:
        moments = np.concatenate([[first], later])
        gaps = np.diff(moments)
        # Rounds such as months or years are evenly spaced but for the calendar.
        if 1 < len(gaps) <= DEFAULT_INTERVALS and 1 + _SLACK < gaps.max() / gaps.min() < 1.12:
            return np.append(moments, last) if last > moments[-1] else moments
        width = _default_step(gaps, last - first, times[(times > first) & (times <= last)])
    else:
        width = clock.duration(step, "step")
    intervals = (last - first) / width - _SLACK
    if intervals > MAX_INTERVALS:
        raise InputError(
            f"step is {width:g}, which cuts {name!r} into over {MAX_INTERVALS:,} intervals; "
            f"give a step of {(last - first) / MAX_INTERVALS * 1.01:.3g} or more"
        )
    return np.append(first + width * np.arange(max(1, math.ceil(intervals))), last)


def interval_of(times: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """The k with t_(k−1) < t ≤ t_k: 0 for a seed, and n + 1 for a time that is later or missing."""
    return np.searchsorted(grid + _SLACK * (grid[1] - grid[0]), times).astype(np.int32)


def _default_step(gaps: np.ndarray, span: float, events: np.ndarray) -> float:
    """1/50 of the span, or down to 1/250 if a burst needs it; at least a usual gap; in whole resolutions."""
    burst = float(np.ptp(np.quantile(events, [0.25, 0.75])))
    wanted = min(max(burst / 10, span / (5 * DEFAULT_INTERVALS)), span / DEFAULT_INTERVALS)
    wanted = max(wanted, min(float(np.median(gaps)), span / 4))
    for parts in range(1, 8):
        resolution = gaps.min() / parts
        multiples = gaps / resolution
        # A resolution far below the step does not matter, and rounding errors would hide it.
        if wanted / resolution < 1000.5 and np.abs(multiples - multiples.round()).max() < 1e-3:
            resolution = gaps.sum() / multiples.round().sum()
            return float(resolution * math.ceil(wanted / resolution - 1e-3))
    return wanted
