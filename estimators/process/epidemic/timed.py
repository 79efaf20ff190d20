"""An epidemic on timed contacts, by Dijkstra's search.

An earlier infection also ends earlier, and may miss a contact, so nodes must transmit in order of time. But a
node's moments of transmission depend on its own time alone. So they are found for several of the next nodes
at once, and found again for one whose time then improves.
"""

from typing import Any, NamedTuple

import numpy as np

from estimators.graph.bits import EMPTY, HALF, ONE
from estimators.graph.exposure import END, HEAD, SLOT, Exposure
from estimators.jit import borrowing, kernel
from estimators.process.claims import claim_of, settle
from estimators.process.draws import keys_of
from estimators.process.epidemic.moments import Candidates, Windows, add_links, empty_candidates, find_moments
from estimators.process.epidemic.quantiles import Laws, Quantiles, draw_periods
from estimators.process.epidemic.queue import Queue, empty_queue, lower, pop
from estimators.process.passage import LATEST, Periods, just_after

_AHEAD = np.uint64(7)
"""Moments are found for so many entries at the top of the heap."""


class Plans(NamedTuple):
    """Each node's transmissions, in the places of its first slots."""

    stops: np.ndarray
    """(nodes,): one more than the place after the last, or 0 if they are not yet found for its time."""
    links: np.ndarray
    moments: np.ndarray
    spell_ends: np.ndarray


class Cases(NamedTuple):
    """One entry a node."""

    claims: np.ndarray
    spell_ends: np.ndarray
    """Of the spell in which it was infected."""


@kernel
def spread_timed(
    offsets: np.ndarray,
    arrays: tuple[np.ndarray, ...],
    slotted: bool,
    sources: np.ndarray,
    seed: int,
    start: float,
    until: float,
    laws: Laws,
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's arrival time and infector. `offsets` are the adjacency's, and `arrays` an `Exposure`'s."""
    exposure, delay, key = Exposure(*arrays), Quantiles(*laws[0]), keys_of(seed)[0]
    nodes, slots = len(offsets) - 1, len(exposure.links)
    periods = draw_periods(laws, seed, np.empty(2 * nodes))
    times, by_node, by_slot = np.full(nodes, just_after(until)), np.empty((3, nodes)), np.empty((2, slots))
    windows, cases = Windows(times, by_node[0], by_node[1]), Cases(np.zeros(nodes, np.uint64), by_node[2])
    plans = Plans(np.zeros(nodes, np.uint32), np.empty(slots, np.uint32), by_slot[0], by_slot[1])
    queue, size, candidates = (
        empty_queue(nodes),
        EMPTY,
        empty_candidates(min(slots, int(_AHEAD) * nodes)),
    )
    for source in sources:
        times[source] = cases.spell_ends[source] = start
        size = lower(queue, size, source, start)
    _search(offsets, exposure, slotted, key, delay, periods, windows, cases, plans, candidates, queue, size)
    return times, settle(times, cases.claims, min(until, LATEST))


@borrowing
def _search(
    offsets: np.ndarray,
    exposure: Exposure,
    slotted: bool,
    key: Any,
    delay: Quantiles,
    periods: Periods,
    windows: Windows,
    cases: Cases,
    plans: Plans,
    candidates: Candidates,
    queue: Queue,
    size: Any,
) -> None:
    while size:
        count = EMPTY
        for entry in range(ONE, min(size, _AHEAD) + ONE):
            node = np.uint64(queue.nodes[entry])
            if not plans.stops[node]:
                onset = windows.times[node] + periods.latent[node]
                windows.ready[node] = max(onset, cases.spell_ends[node]) if slotted else onset
                windows.recovery[node], plans.stops[node] = (
                    onset + periods.infectious[node],
                    offsets[node] + ONE,
                )
                count = add_links(offsets, exposure, windows, node, candidates, count)
        for entry in range(find_moments(exposure, key, delay, windows, candidates, count)):
            node = candidates.pairs[entry] >> HALF
            place = np.uint64(plans.stops[node]) - ONE
            plans.links[place], plans.moments[place] = (
                np.uint32(candidates.pairs[entry]),
                candidates.values[entry],
            )
            plans.spell_ends[place] = exposure.spells[candidates.spells[entry], END]
            plans.stops[node] += 1
        while size and plans.stops[queue.nodes[ONE]]:
            node, size = pop(queue, size)
            size = _transmit(offsets, exposure, key, node, windows.times, cases, plans, queue, size)


@borrowing
def _transmit(
    offsets: np.ndarray,
    exposure: Exposure,
    key: Any,
    node: Any,
    times: np.ndarray,
    cases: Cases,
    plans: Plans,
    queue: Queue,
    size: Any,
) -> Any:
    """Carry out a node's plan. Returns the queue's new size."""
    claims, spell_ends = cases
    for place in range(np.uint64(offsets[node]), np.uint64(plans.stops[node]) - ONE):
        link, time, spell_end = plans.links[place], plans.moments[place], plans.spell_ends[place]
        other, claim = exposure.links[link, HEAD], claim_of(key, exposure.links[link, SLOT], node)
        if time < times[other]:
            times[other], spell_ends[other], claims[other], plans.stops[other] = time, spell_end, claim, 0
            size = lower(queue, size, other, time)
        elif time == times[other] and time > times[node]:
            spell_ends[other], claims[other] = min(spell_ends[other], spell_end), max(claims[other], claim)
            plans.stops[other] = 0
    return size
