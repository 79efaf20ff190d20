"""How long each pair has been in contact, as a function of time."""

import math
from typing import NamedTuple

import numpy as np

from estimators.graph.network import Network
from estimators.jit import kernel

START, END, TOTAL, DEPTH = range(4)
SLOT, HEAD, FIRST, COUNT = range(4)


class Exposure(NamedTuple):
    """An edge's contacts as disjoint spells, in order of time."""

    spells: np.ndarray
    """(spells, 4): the start, the end, the edge's total time in contact up to that end, and how many of its
    contacts overlap in the spell. That depth is 1, except after a shuffle."""
    ends: np.ndarray
    """The ends again, close together for searching."""
    links: np.ndarray
    """(slots, 4): the slot, its head, its edge's first spell, and their number. A node's links are in the
    places of its slots, but those whose last contact is latest come first."""
    bounds: np.ndarray
    """(slots, 3): for each link, the start, the end and the total of all of its spells."""


def exposure_of(network: Network, offsets: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> Exposure:
    """From the arrays of `Contacts`."""
    offsets, spells = _spells(offsets, starts, ends)
    slots = np.lexsort((-spells[offsets[1:] - 1, END][network.edge_of_slot], network.tails))
    edges = network.edge_of_slot[slots]
    links, bounds = np.empty((len(slots), 4), np.uint32), np.empty((len(slots), 3))
    links[:, SLOT], links[:, HEAD] = slots, network.adjacency.neighbours[slots]
    links[:, FIRST], links[:, COUNT] = offsets[edges], np.diff(offsets)[edges]
    bounds[:, START] = spells[links[:, FIRST], START]
    bounds[:, END:] = spells[offsets[edges + 1] - 1, END:DEPTH]
    return Exposure(spells, spells[:, END].copy(), links, bounds)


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
def _spells(offsets: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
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
