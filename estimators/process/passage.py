"""An outbreak as shortest paths, when all delays are known beforehand. It is quick on long, thin networks."""

import math
from typing import Any, NamedTuple

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.graph.bits import EMPTY, ONE
from estimators.jit import borrowing, kernel
from estimators.process.claims import claim_of, settle

LATEST = 1e307
"""The end time of an outbreak that has none. Unlike inf, it is sooner than an infinite delay."""
QUEUED, VISITED = 1, 2


class Periods(NamedTuple):
    """One entry a node."""

    latent: np.ndarray
    infectious: np.ndarray
    """A transmission takes place if its delay is no longer than this."""


@borrowing
def just_after(until: float) -> float:
    """The time that stands for never while a search runs."""
    return np.nextafter(min(until, LATEST), math.inf)


class Labels(NamedTuple):
    """One entry a node, while a search runs."""

    times: np.ndarray
    claims: np.ndarray
    marks: np.ndarray
    queue: np.ndarray


@kernel
def start_labels(nodes: int, sources: np.ndarray, until: float, queue: np.ndarray) -> Labels:
    """With the sources at time 0, and at the front of `queue`."""
    times = np.full(nodes, just_after(until))
    for entry, source in enumerate(sources):
        times[source], queue[entry] = 0, source
    return Labels(times, np.zeros(nodes, np.uint64), np.zeros(nodes, np.uint8), queue)


@kernel
def first_passage(
    adjacency: Adjacency, sources: np.ndarray, until: float, key: Any, delays: np.ndarray, periods: Periods
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's arrival time (NaN for never) and infector (-1 for none). `delays` has one entry a slot."""
    size = len(adjacency.offsets) - 1
    times, claims, marks, queue = start_labels(size, sources, until, np.empty(size + 1, np.uint32))
    _correct_labels(adjacency, key, delays, periods, times, claims, queue, np.uint64(len(sources)), marks)
    return times, settle(times, claims, min(until, LATEST))


@borrowing
def _correct_labels(
    adjacency: Adjacency,
    key: Any,
    delays: np.ndarray,
    periods: Periods,
    times: np.ndarray,
    claims: np.ndarray,
    queue: np.ndarray,
    tail: Any,
    marks: np.ndarray,
) -> None:
    """Correct the times under a moving threshold, from the first `tail` nodes of the circular `queue`.

    Each pass visits the queued nodes up to a horizon, and a node whose time improves is queued again. The
    horizon widens while few visits are repeats, so no heap is needed, and along a path none is ever met.
    """
    offsets, neighbours = adjacency
    head, horizon, width = EMPTY, 0.0, 1.0
    while head != tail:
        end, earliest, work, repeated = tail, math.inf, EMPTY, EMPTY
        while head != end:
            node, head = queue[head], _wrapped(head + ONE, queue)
            now, life = times[node], periods.infectious[node]
            if now > horizon:
                queue[tail] = node
                tail, earliest = _wrapped(tail + ONE, queue), min(earliest, now)
                continue
            slot, last = np.uint64(offsets[node]), np.uint64(offsets[node + ONE])
            work, repeated = work + (last - slot), repeated + (last - slot) * np.uint64(marks[node] >> 1)
            marks[node], onset = VISITED, now + periods.latent[node]
            while slot < last:  # a `for` would be unrolled, which slows the many short ones
                other, time = neighbours[slot], onset + delays[slot]
                # With no delay, two nodes that tie could each claim the other.
                if (time <= times[other]) & (delays[slot] <= life) & (now < times[other]):
                    sooner = time < times[other]
                    claims[other] = max(claim_of(key, slot, node), claims[other] * np.uint64(not sooner))
                    times[other], queue[tail], earliest = time, other, min(earliest, time)
                    tail = _wrapped(tail + np.uint64(~marks[other] & QUEUED & sooner), queue)
                    marks[other] |= QUEUED & sooner
                slot += ONE
        width = min(width, earliest) / 2 if repeated * np.uint64(8) > work else min(1.5 * width, LATEST)
        horizon = earliest + width


@borrowing
def _wrapped(position: Any, queue: np.ndarray) -> Any:
    return position if position < np.uint64(len(queue)) else EMPTY
