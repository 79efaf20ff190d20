"""An epidemic on a static network, as shortest paths over delays that are drawn only where they can matter.

Nodes are visited in rounds: all whose time so far is within a horizon, and again if that time improves. A
round is a few flat passes over its slots, with no heap and few branches, so that drawing runs in vectors.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.graph.bits import EMPTY, HALF, ONE, RUN, store_run
from estimators.jit import borrowing, kernel
from estimators.process.claims import claim_of, settle
from estimators.process.draws import keys_of
from estimators.process.epidemic.quantiles import Laws, Quantiles, draw_all, draw_listed, draw_periods
from estimators.process.passage import LATEST, QUEUED, VISITED, Periods, first_passage, start_labels

_LISTED = np.uint64(RUN)
"""Slots are listed so many at a time, so that few nodes have a loop whose end is mispredicted."""
_BLOCK = 1024
"""A pass takes about so many slots, which stay in the nearest cache."""
_ROUND_COST = 128
"""In slots, besides its look at the queue. Rounds give way to `first_passage` once they have cost more."""
_REPEAT_COST = 8
"""Of a slot that is visited again, in nodes that a round looks at. The horizon balances the two."""
_NARROWING, _WIDENING = 0.8, 1.2
"""Of the horizon, after each round. These four were tuned on BA and a lattice, and change no result."""


class Delays(NamedTuple):
    """What decides each slot's delay."""

    law: Quantiles
    key: Any
    weights: np.ndarray


class Search(NamedTuple):
    """The first six have one entry a node."""

    times: np.ndarray
    claims: np.ndarray
    marks: np.ndarray
    queued: np.ndarray
    onsets: np.ndarray
    visiting: np.ndarray
    pairs: np.ndarray
    """(node, slot) for each slot of a pass."""
    values: np.ndarray


@kernel
def spread_static(
    offsets: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    sources: np.ndarray,
    seed: int,
    until: float,
    laws: Laws,
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's arrival time and infector. `weights` divide the delays, unless there are none."""
    adjacency, delay, key = Adjacency(offsets, neighbours), Quantiles(*laws[0]), keys_of(seed)[0]
    nodes, room = len(offsets) - 1, _BLOCK + len(offsets) + 2 * RUN
    # The allocator keeps one large block for the next run, where it would hand several back to the system.
    scratch = np.empty(4 * nodes + 1 + 2 * room + len(neighbours))
    periods, onsets = draw_periods(laws, seed, scratch[: 2 * nodes]), scratch[2 * nodes : 3 * nodes]
    lists, rest = scratch[3 * nodes : 4 * nodes + 1].view(np.uint32), scratch[4 * nodes + 1 :]
    labels = start_labels(nodes, sources, until, lists[: nodes + 1])
    search = Search(
        labels.times,
        labels.claims,
        labels.marks,
        labels.queue,
        onsets,
        lists[nodes + 1 :],
        rest[:room].view(np.uint64),
        rest[room : 2 * room],
    )
    if _in_rounds(adjacency, Delays(delay, key, weights), periods, search, np.uint64(len(sources))):
        return labels.times, settle(labels.times, labels.claims, min(until, LATEST))
    delays = draw_all(delay, key, rest[2 * room :])
    for slot in range(len(weights)):
        delays[slot] /= weights[slot]
    return first_passage(adjacency, sources, until, key, delays, periods)


@borrowing
def _in_rounds(adjacency: Adjacency, delays: Delays, periods: Periods, search: Search, queued: Any) -> bool:
    """Whether it finished."""
    offsets = adjacency.offsets
    times, _, marks, waiting, onsets, visiting, pairs, _ = search
    earliest, width, credit = 0.0, 0.0, np.int64(len(adjacency.neighbours))
    while queued:
        credit -= _ROUND_COST + np.int64(queued) // _REPEAT_COST
        if credit < 0:
            return False
        horizon, looked_at, visits, queued = earliest + width, queued, EMPTY, EMPTY
        for entry in range(looked_at):
            node = visiting[visits] = waiting[queued] = waiting[entry]
            is_due = times[node] <= horizon
            visits, queued = visits + np.uint64(is_due), queued + np.uint64(not is_due)

        listed, repeated = EMPTY, EMPTY
        for entry in range(visits):
            node = visiting[entry]
            degree = np.uint64(offsets[node + ONE]) - np.uint64(offsets[node])
            repeated += degree * np.uint64(marks[node] >> 1)
            marks[node], onsets[node] = VISITED, times[node] + periods.latent[node]
            pair, end = np.uint64(node) << HALF | offsets[node], listed + degree
            while True:
                store_run(pairs, listed, pair)
                pair, listed = pair + _LISTED, listed + _LISTED
                if listed >= end:
                    break
            listed = end
            if listed >= _BLOCK or entry + ONE == visits:
                queued = _transmit(adjacency, delays, periods, search, listed, queued)
                credit, listed = credit + np.int64(listed), EMPTY
        earliest = math.inf
        for entry in range(queued):
            earliest = min(earliest, times[waiting[entry]])
        is_too_wide = np.int64(repeated) * _REPEAT_COST > np.int64(looked_at)
        width = min(width * (_NARROWING if is_too_wide else _WIDENING), earliest) if width else earliest
    return True


@borrowing
def _transmit(
    adjacency: Adjacency, delays: Delays, periods: Periods, search: Search, listed: Any, queued: Any
) -> Any:
    """Try the listed slots. Returns the queue's new length."""
    neighbours, (law, key, weights) = adjacency.neighbours, delays
    times, claims, marks, waiting, onsets, _, pairs, values = search
    open_ones = EMPTY
    for entry in range(listed):
        pair = pairs[open_ones] = pairs[entry]
        open_ones += np.uint64(times[neighbours[np.uint32(pair)]] > times[pair >> HALF])

    draw_listed(law, key, pairs, values, open_ones)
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

    for entry in range(timely):
        node, slot, time = pairs[entry] >> HALF, np.uint64(np.uint32(pairs[entry])), values[entry]
        other, claim = neighbours[slot], slot << HALF | node + ONE  # its random half is needed only in a tie
        if time < times[other]:
            times[other], claims[other], waiting[queued] = time, claim, other
            queued += np.uint64(~marks[other] & QUEUED)
            marks[other] |= QUEUED
        elif time == times[other] and time > times[node]:
            held = claims[other]
            is_higher = claim_of(key, slot, node) > claim_of(key, held >> HALF, np.uint32(held - ONE))
            claims[other] = claim if is_higher else held
    return queued
