"""Laws and timed contacts as the curves that the sampler reads."""

import functools
import math

import numpy as np

from estimators.graph.contacts import Contacts
from estimators.graph.exposure import COUNT, DEPTH, END, FIRST, SLOT, START
from estimators.process.epidemic.laws import Law
from estimators.process.varying import quantile_of

NO_CURVE = np.empty((0, 2))
_LOG_ODDS = np.sinh(np.linspace(-4.0, 4.0, 1025)) * (25 / math.sinh(4.0))
"""Of a law's knots. They are under 0.2% of its mass apart, and reach to 1e-11 at both ends."""
_NEVER = 1e4
"""A cumulative hazard that nothing survives."""


@functools.lru_cache(maxsize=64)
def hazard_curve(law: Law | float | None) -> np.ndarray:
    """(knots, 2): times, and the law's cumulative hazard."""
    if law is None:
        return NO_CURVE
    if not isinstance(law, Law):
        # Just short of it, so that a node whose period ends at the very time of a test has passed on.
        return np.array([[law * (1 - 1e-12), 0], [law * (1 - 1e-12), _NEVER]])
    levels = np.logaddexp(0, _LOG_ODDS)
    lowest, highest = map(float, law.distribution.support())
    times = np.maximum.accumulate(np.append(lowest, quantile_of(law.distribution)(-np.expm1(-levels))))
    # Past the last quantile the hazard stays as it is, unless the law ends.
    end = min(
        highest, times[-1] + (_NEVER - levels[-1]) * (times[-1] - times[-9]) / (levels[-1] - levels[-9])
    )
    return np.column_stack([np.append(times, end), np.concatenate([[0], levels, [_NEVER]])])


def contact_curves(contacts: Contacts, start: float, end: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The knots of every pair's time in contact from about `start` on, and each slot's first and last row."""
    spells, _, links, _ = contacts.exposure
    is_kept = (spells[:, END] > start) & (spells[:, START] < end)
    kept, before = spells[is_kept], np.append(0, np.cumsum(is_kept))
    first, last = np.empty((2, len(links)), np.int64)
    first[links[:, SLOT]], last[links[:, SLOT]] = (
        before[links[:, FIRST]],
        before[links[:, FIRST] + links[:, COUNT]],
    )
    totals = np.append(0, np.cumsum(kept[:, DEPTH] * (kept[:, END] - kept[:, START])))
    opening = np.zeros(len(kept) + 1, np.int64)
    opening[first] = first
    base = totals[np.maximum.accumulate(opening[:-1])]
    knots = np.column_stack([kept[:, START], totals[:-1] - base, kept[:, END], totals[1:] - base])
    return knots.reshape(-1, 2), 2 * first, 2 * last


def slot_ends(contacts: Contacts, start: float, end: float) -> np.ndarray:
    """As a curve of which only the times count. Empty unless the record is in slots."""
    ends = np.unique(contacts.ends[(contacts.ends > start) & (contacts.starts < end)])
    return np.column_stack([ends, ends]) if contacts.slotted else NO_CURVE
