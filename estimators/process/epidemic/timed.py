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
from estimators.graph.exposure import Exposure, first_above
from estimators.jit import borrowing, kernel
from estimators.process.claims import claim_of, settle
from estimators.process.draws import keys_of, uniform_of
from estimators.process.epidemic.quantiles import Quantiles, draw_all, invert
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
    visits = Visits(times, np.empty(nodes), claims, np.empty(nodes + 8, np.uint32), np.empty(nodes + 8))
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
    offsets, neighbours = adjacency
    times, slot_ends, claims, slots, needed = visits
    bounds = exposure.bounds
    while size:
        node, size = pop(queue, size)
        onset = times[node] + periods.latent[node]
        ready, recovery = max(onset, slot_ends[node]) if slotted else onset, onset + periods.infectious[node]
        count = EMPTY
        for slot in range(np.uint64(offsets[node]), np.uint64(offsets[node + ONE])):
            slots[count], latest = slot, min(recovery, times[neighbours[slot]])
            count += np.uint64((bounds[1, slot] > ready) & (max(bounds[0, slot], ready) <= latest))
        padded = (count + _DRAWN - ONE) // _DRAWN * _DRAWN
        for entry in range(padded):
            needed[entry] = uniform_of(key, slots[entry])
        invert(delay, needed, padded)
        enough = EMPTY
        for entry in range(count):
            slot, wait = slots[entry], needed[entry]
            slots[enough], needed[enough] = slot, wait
            enough += np.uint64(wait <= bounds[2, slot])

        for entry in range(enough):
            slot = slots[entry]
            other, (time, slot_end) = neighbours[slot], _moment(exposure, slot, ready, needed[entry])
            if time <= min(recovery, times[other]) and times[node] < times[other]:
                claims[other] = max(
                    claim_of(key, slot, node), claims[other] * np.uint64(time == times[other])
                )
                if time < times[other]:
                    times[other], slot_ends[other] = time, slot_end
                    size = lower(queue, size, other, time)
                else:
                    slot_ends[other] = min(slot_ends[other], slot_end)


@borrowing
def _moment(exposure: Exposure, slot: Any, ready: float, needed: float) -> tuple[float, float]:
    """When a pair has had `needed` time in contact since `ready`, or inf; and the end of that spell."""
    starts, ends, totals, depths, spells, _ = exposure
    last = np.uint64(spells[slot, 1])
    spell = first_above(ends, np.uint64(spells[slot, 0]), last, ready)
    begin = max(starts[spell], ready)
    beyond = needed - depths[spell] * (ends[spell] - begin)
    if beyond <= 0:
        return min(begin + needed / depths[spell], ends[spell]), ends[spell]
    total = totals[spell] + beyond
    if total > totals[last] or spell == last:
        return math.inf, math.inf
    spell = first_above(totals, spell + ONE, last, np.nextafter(total, 0.0))
    return min(starts[spell] + (total - totals[spell - ONE]) / depths[spell], ends[spell]), ends[spell]
