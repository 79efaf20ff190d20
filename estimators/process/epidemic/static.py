"""An epidemic on a static network, as shortest paths over delays that are drawn only where they can matter.

Nodes are visited in rounds: all whose time so far is within a horizon, and again if that time improves. A
round is a few flat passes over its slots, with no heap and few branches, so that drawing runs in vectors.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.graph.bits import EMPTY, HALF, ONE
from estimators.jit import borrowing, kernel
from estimators.process.claims import claim_of, settle
from estimators.process.draws import keys_of, uniform_of
from estimators.process.epidemic.quantiles import Quantiles, draw_all, invert
from estimators.process.passage import LATEST, QUEUED, VISITED, Periods, first_passage, just_after

_LISTED = np.uint64(16)
"""Slots are listed so many at a time, so that few nodes have a loop whose end is mispredicted."""
_DRAWN = np.uint64(16)
"""Delays are drawn in whole vectors."""
_BLOCK = 1024
"""A pass takes about so many slots, which stay in the nearest cache."""
_ROUND_COST = 128
"""In slots. Rounds are given up for `first_passage` once they have cost more than it would."""
_REPEAT_COST = 8
"""Of a slot that is visited again, in nodes that a round looks at. The horizon balances the two."""


class Search(NamedTuple):
    """The first six have one entry a node."""

    times: np.ndarray
    onsets: np.ndarray
    claims: np.ndarray
    marks: np.ndarray
    queued: np.ndarray
    visiting: np.ndarray
    pairs: np.ndarray
    """(node, slot) for each slot of a pass."""
    values: np.ndarray


@kernel
def spread_static(
    adjacency: Adjacency,
    weights: np.ndarray,
    sources: np.ndarray,
    seed: int,
    until: float,
    delay: Quantiles,
    latent: Quantiles,
    infectious: Quantiles,
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's arrival time and infector. `weights` divide the delays, unless there are none."""
    nodes, (key, recovery_key, latency_key) = len(adjacency.offsets) - 1, keys_of(seed)
    periods = Periods(draw_all(latent, latency_key, nodes), draw_all(infectious, recovery_key, nodes))
    room, lists = _BLOCK + nodes + 64, np.empty((2, nodes + 1), np.uint32)
    search = Search(
        np.full(nodes, just_after(until)),
        np.empty(nodes),
        np.zeros(nodes, np.uint64),
        np.zeros(nodes, np.uint8),
        lists[0],
        lists[1],
        np.empty(room, np.uint64),
        np.empty(room),
    )
    for entry, source in enumerate(sources):
        search.times[source], search.queued[entry] = 0, source
    if _in_rounds(adjacency, weights, key, delay, periods, search, np.uint64(len(sources))):
        return search.times, settle(search.times, search.claims, min(until, LATEST))
    delays = draw_all(delay, key, len(adjacency.neighbours))
    for slot in range(len(weights)):
        delays[slot] /= weights[slot]
    return first_passage(adjacency, sources, until, key, delays, periods)


@borrowing
def _in_rounds(
    adjacency: Adjacency,
    weights: np.ndarray,
    key: Any,
    delay: Quantiles,
    periods: Periods,
    search: Search,
    queued: Any,
) -> bool:
    """Whether it finished."""
    offsets = adjacency.offsets
    times, onsets, _, marks, waiting, visiting, pairs, _ = search
    earliest, width, credit = 0.0, 0.0, np.int64(len(adjacency.neighbours))
    while queued:
        credit -= _ROUND_COST
        if credit < 0:
            return False
        horizon, looked_at, visits, queued, earliest = earliest + width, queued, EMPTY, EMPTY, math.inf
        for entry in range(looked_at):
            node = visiting[visits] = waiting[queued] = waiting[entry]
            is_due = times[node] <= horizon
            visits, queued = visits + np.uint64(is_due), queued + np.uint64(not is_due)
            earliest = min(earliest, math.inf if is_due else times[node])

        listed, repeated = EMPTY, EMPTY
        for entry in range(visits):
            node = visiting[entry]
            degree = np.uint64(offsets[node + ONE]) - np.uint64(offsets[node])
            repeated += degree * np.uint64(marks[node] >> 1)
            marks[node], onsets[node] = VISITED, times[node] + periods.latent[node]
            pair, end = np.uint64(node) << HALF | offsets[node], listed + degree
            while True:
                for step in range(_LISTED):
                    pairs[listed + step] = pair + step
                pair, listed = pair + _LISTED, listed + _LISTED
                if listed >= end:
                    break
            listed = end
            if listed >= _BLOCK or entry + ONE == visits:
                queued, soonest = _transmit(adjacency, weights, key, delay, periods, search, listed, queued)
                earliest, credit, listed = min(earliest, soonest), credit + np.int64(listed), EMPTY
        is_too_wide = np.int64(repeated) * _REPEAT_COST > np.int64(looked_at)
        width = min(width * (0.7 if is_too_wide else 1.3), earliest) if width else earliest
    return True


@borrowing
def _transmit(
    adjacency: Adjacency,
    weights: np.ndarray,
    key: Any,
    delay: Quantiles,
    periods: Periods,
    search: Search,
    listed: Any,
    queued: Any,
) -> tuple[Any, float]:
    """Try the listed slots. Returns the queue's new length, and the soonest time that was improved."""
    neighbours = adjacency.neighbours
    times, onsets, claims, marks, waiting, _, pairs, values = search
    open_ones = EMPTY
    for entry in range(listed):
        pair = pairs[open_ones] = pairs[entry]
        open_ones += np.uint64(times[neighbours[np.uint32(pair)]] > times[pair >> HALF])

    padded = (open_ones + _DRAWN - ONE) // _DRAWN * _DRAWN
    for entry in range(padded):
        values[entry] = uniform_of(key, np.uint32(pairs[entry]))
    invert(delay, values, padded)
    for entry in range(open_ones if len(weights) else EMPTY):
        values[entry] /= weights[np.uint32(pairs[entry])]

    timely = EMPTY
    for entry in range(open_ones):
        pair, wait = pairs[entry], values[entry]
        time = onsets[pair >> HALF] + wait
        pairs[timely], values[timely] = pair, time
        timely += np.uint64(
            (wait <= periods.infectious[pair >> HALF]) & (time <= times[neighbours[np.uint32(pair)]])
        )

    soonest = math.inf
    for entry in range(timely):
        slot, time = np.uint32(pairs[entry]), values[entry]
        other, claim = neighbours[slot], claim_of(key, slot, pairs[entry] >> HALF)
        if time < times[other]:
            times[other], claims[other], waiting[queued], soonest = time, claim, other, min(soonest, time)
            queued += np.uint64(~marks[other] & QUEUED)
            marks[other] |= QUEUED
        elif time == times[other] and time > times[pairs[entry] >> HALF]:
            claims[other] = max(claims[other], claim)
    return queued, soonest
