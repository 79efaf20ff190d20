"""How long each pair has been in contact, as a function of time, and its inverse."""

import math
from typing import Any, NamedTuple

import numpy as np

from estimators.jit import borrowing, kernel


START, END, TOTAL, DEPTH = range(4)


class Exposure(NamedTuple):
    """An edge's contacts as disjoint spells, in order of time."""

    spells: np.ndarray
    """(spells, 4): the start, the end, the edge's total time in contact up to that end, and how many of its
    contacts overlap in the spell. That depth is 1, except after a shuffle."""
    ends: np.ndarray
    """The ends again, close together for searching."""
    ranges: np.ndarray
    """(slots, 2): the first spell of a slot's edge, and their number."""
    bounds: np.ndarray
    """(3, slots): the start, the end and the total of all of those."""


def exposure_of(offsets: np.ndarray, starts: np.ndarray, ends: np.ndarray, edge_of_slot: np.ndarray) -> Exposure:
    """From the arrays of `Contacts`."""
    offsets, spells = _spells(offsets, starts, ends)
    first, last = offsets[edge_of_slot], offsets[edge_of_slot + 1] - 1
    bounds = np.array([spells[first, START], spells[last, END], spells[last, TOTAL]])
    ranges = np.column_stack([first, last + 1 - first]).astype(np.uint32)
    return Exposure(spells, spells[:, END].copy(), ranges, bounds)


@kernel
def without_overlaps(
    offsets: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut from each contact, in place, the time that its edge's earlier ones cover. Drop those left empty."""
    kept, kept_offsets = 0, np.zeros_like(offsets)
    for edge in range(len(offsets) - 1):
        covered = latest_start = -math.inf
        for row in range(offsets[edge], offsets[edge + 1]):
            start, end = starts[row], ends[row]
            if end > covered and start == latest_start:  # the longer stands for both, in either order
                ends[kept - 1] = covered = end
            elif end > covered:
                starts[kept], ends[kept] = max(start, covered), end
                latest_start, covered, kept = start, end, kept + 1
        kept_offsets[edge + 1] = kept
    return kept_offsets, starts[:kept], ends[:kept]


@kernel
def _spells(
    offsets: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sweep over each edge's starts and ends. A spell lies between two of them while a contact is open."""
    spells = np.empty((2 * len(starts), 4))  # memory that is never written is never taken
    ends, spell_offsets, count = ends.copy(), np.zeros_like(offsets), 0
    for edge in range(len(offsets) - 1):
        opened, stop = offsets[edge], offsets[edge + 1]
        for row in range(opened + 1, stop):  # an insertion sort, since ends are in order but for overlaps
            while row > opened and ends[row] < ends[row - 1]:
                ends[row], ends[row - 1], row = ends[row - 1], ends[row], row - 1
        closed, now, total = opened, starts[opened], 0.0
        while closed < stop:
            opens = opened < stop and starts[opened] < ends[closed]
            later = starts[opened] if opens else ends[closed]
            if opened > closed and later > now:
                total += (opened - closed) * (later - now)
                spells[count, START], spells[count, END] = now, later
                spells[count, TOTAL], spells[count, DEPTH] = total, opened - closed
                count += 1
            now, opened, closed = later, opened + opens, closed + (not opens)
        spell_offsets[edge + 1] = count
    return spell_offsets, spells[:count]


