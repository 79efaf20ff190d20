"""How long each pair has been in contact, as a function of time, and its inverse."""

import math
from typing import Any, NamedTuple

import numpy as np

from estimators.graph.bits import ONE
from estimators.jit import borrowing, kernel


class Exposure(NamedTuple):
    """An edge's contacts as disjoint spells, in order of time. The first four have one entry a spell."""

    starts: np.ndarray
    ends: np.ndarray
    totals: np.ndarray
    """The edge's time in contact up to the spell's end."""
    depths: np.ndarray
    """How many of its contacts overlap in the spell: 1, except after a shuffle."""
    spells: np.ndarray
    """(slots, 2): the first and the last spell of a slot's edge."""
    bounds: np.ndarray
    """(3, slots): when the edge's first contact starts, when its last ends, and its whole time in contact."""


def exposure_of(
    offsets: np.ndarray, starts: np.ndarray, ends: np.ndarray, edge_of_slot: np.ndarray
) -> Exposure:
    """From the arrays of `Contacts`."""
    offsets, starts, ends, totals, depths = _spells(offsets, starts, ends)
    first, last = offsets[edge_of_slot], offsets[edge_of_slot + 1] - 1
    spells, bounds = np.column_stack([first, last]), np.array([starts[first], ends[last], totals[last]])
    return Exposure(starts, ends, totals, depths, spells.astype(np.uint32), bounds)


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
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Sweep over each edge's starts and ends. A spell lies between two of them while a contact is open."""
    times, depths = np.empty((3, 2 * len(starts))), np.empty(2 * len(starts), np.uint32)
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
                times[0, count], times[1, count], times[2, count] = now, later, total
                depths[count], count = opened - closed, count + 1
            now, opened, closed = later, opened + opens, closed + (not opens)
        spell_offsets[edge + 1] = count
    return spell_offsets, times[0, :count], times[1, :count], times[2, :count], depths[:count]


@borrowing
def first_above(values: np.ndarray, first: Any, last: Any, limit: float) -> Any:
    """The first index from `first` to `last` whose value exceeds `limit`, or `last`. The values rise."""
    size = last - first + ONE
    while size > ONE:
        half = size >> ONE
        first, size = first + half * np.uint64(values[first + half - ONE] <= limit), size - half
    return first
