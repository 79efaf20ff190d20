"""An epidemic on timed contacts, by Dijkstra's search.

Each slot draws the time in contact that a transmission along it takes, and finds the moment by which the
pair has had that much since the node could first pass it on (compare Holme, PLoS ONE 16, e0246961, 2021).
An earlier infection also ends earlier, and may miss a contact, so nodes must be visited in order of time.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.graph.bits import EMPTY, ONE
from estimators.graph.exposure import DEPTH, END, START, TOTAL, Exposure
from estimators.jit import borrowing, kernel
from estimators.process.claims import claim_of, settle
from estimators.process.draws import keys_of, uniform_of
from estimators.process.epidemic.quantiles import Quantiles, draw_all, first_above, invert
from estimators.process.epidemic.queue import Queue, empty_queue, lower, pop
from estimators.process.passage import LATEST, Periods, just_after

_DRAWN = np.uint64(8)
"""Exposures are drawn in whole vectors."""


class Visits(NamedTuple):
    """The first three have one entry a node, and the others are scratch for one node's slots."""

    times: np.ndarray
    slot_ends: np.ndarray
    """The end of the spell in which the node was infected."""
    claims: np.ndarray
    slots: np.ndarray
    needed: np.ndarray
    """The time in contact that each one's transmission takes."""
    spells: np.ndarray
    counts: np.ndarray
    """Where the search for a spell stands: the first that it may be, and how many it may be."""


@kernel
def spread_timed(
    adjacency: Adjacency,
    exposure: Exposure,
    slotted: bool,
    sources: np.ndarray,
    seed: int,
    start: float,
    until: float,
    delay: Quantiles,
    latent: Quantiles,
    infectious: Quantiles,
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's arrival time and infector."""
    nodes, (key, recovery_key, latency_key) = len(adjacency.offsets) - 1, keys_of(seed)
    periods = Periods(draw_all(latent, latency_key, nodes), draw_all(infectious, recovery_key, nodes))
    times, claims, queue = np.full(nodes, just_after(until)), np.zeros(nodes, np.uint64), empty_queue(nodes)
    numbers, indices = np.empty((2, nodes + 8)), np.empty((3, nodes + 8), np.uint32)
    visits = Visits(times, numbers[0], claims, indices[0], numbers[1], indices[1], indices[2])
    size = EMPTY
    for source in sources:
        times[source] = visits.slot_ends[source] = start
        size = lower(queue, size, source, start)
    _search(adjacency, exposure, slotted, key, delay, periods, visits, queue, size)
    return times, settle(times, claims, min(until, LATEST))


@borrowing
def _search(
    adjacency: Adjacency,
    exposure: Exposure,
    slotted: bool,
    key: Any,
    delay: Quantiles,
    periods: Periods,
    visits: Visits,
    queue: Queue,
    size: Any,
) -> None:
    times, slot_ends, claims, slots, needed, spells, _ = visits
    while size:
        node, size = pop(queue, size)
        onset = times[node] + periods.latent[node]
        ready, recovery = max(onset, slot_ends[node]) if slotted else onset, onset + periods.infectious[node]
        count = _open_slots(adjacency, exposure.bounds, node, ready, recovery, visits)
        count = _draw_needs(exposure, key, delay, visits, count)
        _find_next_spells(exposure.ends, ready, visits, count)
        count = _find_moments(adjacency.neighbours, exposure, ready, recovery, visits, count)
        for entry in range(count):
            other, time = adjacency.neighbours[slots[entry]], needed[entry]
            claim, slot_end = claim_of(key, slots[entry], node), exposure.spells[spells[entry], END]
            if time < times[other]:
                times[other], slot_ends[other], claims[other] = time, slot_end, claim
                size = lower(queue, size, other, time)
            elif time > times[node]:
                slot_ends[other], claims[other] = min(slot_ends[other], slot_end), max(claims[other], claim)


@borrowing
def _open_slots(
    adjacency: Adjacency, bounds: np.ndarray, node: Any, ready: float, recovery: float, visits: Visits
) -> Any:
    """List the slots that may have a contact in time to matter, and return their number."""
    offsets, neighbours = adjacency
    count = EMPTY
    for slot in range(np.uint64(offsets[node]), np.uint64(offsets[node + ONE])):
        visits.slots[count] = slot
        count += np.uint64(visits.times[neighbours[slot]] >= ready) & np.uint64(bounds[END, slot] > ready)
    kept = EMPTY
    for entry in range(count):
        slot = visits.slots[kept] = visits.slots[entry]
        first = bounds[START, slot]
        kept += np.uint64((first <= recovery) & (first <= visits.times[neighbours[slot]]))
    return kept


@borrowing
def _draw_needs(exposure: Exposure, key: Any, delay: Quantiles, visits: Visits, count: Any) -> Any:
    """Keep the slots whose whole record is long enough for the time in contact that they draw."""
    _, _, _, slots, needed, spells, counts = visits
    padded = (count + _DRAWN - ONE) // _DRAWN * _DRAWN
    for entry in range(padded):
        needed[entry] = uniform_of(key, slots[entry])
    invert(delay, needed, padded)
    kept = EMPTY
    for entry in range(count):
        slot, need = slots[entry], needed[entry]
        slots[kept], needed[kept] = slot, need
        spells[kept], counts[kept] = exposure.ranges[slot, 0], exposure.ranges[slot, 1]
        kept += np.uint64(need <= exposure.bounds[TOTAL, slot])
    return kept


@borrowing
def _find_next_spells(ends: np.ndarray, ready: float, visits: Visits, count: Any) -> None:
    """Each slot's first spell that ends after `ready`. The binary searches go in step, to wait for memory once."""
    spells, counts = visits.spells, visits.counts
    left = np.uint64(count > EMPTY) << ONE
    while left > ONE:
        left = EMPTY
        for entry in range(count):
            first, size = np.uint64(spells[entry]), np.uint64(counts[entry])
            half = size >> ONE
            spells[entry] = first + (half & EMPTY - np.uint64(ends[first + half] <= ready))
            counts[entry] = size - half
            left |= size - half
    for entry in range(count):
        spells[entry] += np.uint32(ends[spells[entry]] <= ready)


@borrowing
def _find_moments(
    neighbours: np.ndarray, exposure: Exposure, ready: float, recovery: float, visits: Visits, count: Any
) -> Any:
    """Keep the transmissions that come in time. `needed` becomes their moments, and `spells` their spells."""
    times, _, _, slots, needed, spells, counts = visits
    table, _, ranges, bounds = exposure
    kept = EMPTY
    for entry in range(count):
        slot, spell = slots[entry], spells[entry]
        begin = table[spell, START] if table[spell, START] > ready else ready
        beyond = needed[entry] - table[spell, DEPTH] * (table[spell, END] - begin)
        # If the spells are equally long, as slots are, this many more are needed.
        further = np.ceil(beyond * ranges[slot, 1] / bounds[TOTAL, slot])
        total, last = table[spell, TOTAL] + beyond, ranges[slot, 0] + ranges[slot, 1] - np.uint32(1)
        slots[kept], spells[kept], needed[kept] = slot, spell, total
        counts[kept] = min(np.int64(spell) + max(np.int64(further), 0), np.int64(last))
        kept += np.uint64((total <= bounds[TOTAL, slot]) & (begin <= recovery) & (begin <= times[neighbours[slot]]))

    count, kept = kept, EMPTY
    for entry in range(count):
        slot, first, spell, total = slots[entry], np.uint64(spells[entry]), np.uint64(counts[entry]), needed[entry]
        is_later = spell > first
        if (table[spell, TOTAL] < total) | (is_later & (table[spell - np.uint64(is_later), TOTAL] >= total)):
            last = np.uint64(ranges[slot, 0] + ranges[slot, 1]) - ONE
            spell = first_above(table[:, TOTAL], first, last, np.nextafter(total, -math.inf))
        time = table[spell, END] - (table[spell, TOTAL] - total) / table[spell, DEPTH]
        time = max(time, table[spell, START], ready)
        slots[kept], spells[kept], needed[kept] = slot, spell, time
        kept += np.uint64((time <= recovery) & (time <= times[neighbours[slot]]))
    return kept
