"""A run as shortest paths, which it is without stifling and coupling: all delays are then known beforehand.

Its cost does not depend on the number of steps.
"""

import math
from typing import Any

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.graph.bits import EMPTY, ONE
from estimators.jit import borrowing, kernel
from estimators.rumour.draws import uniform_of, wait
from estimators.rumour.run import Rates, as_infectors, claim_of, keys_of, rate_at

_NEVER = 1e308  # unlike inf, it is sooner than an infinite delay
_QUEUED, _VISITED = 1, 2


@kernel
def first_passage(
    adjacency: Adjacency, source: int, seed: int, rates: Rates
) -> tuple[np.ndarray, np.ndarray]:
    """`spread`, for rates whose α and coupling are 0."""
    size, (tell_key, stop_key) = len(adjacency.offsets) - 1, keys_of(seed)
    delays, lives = np.empty(len(adjacency.neighbours)), np.empty(size)
    _draw_waits(tell_key, rates.beta, delays)
    _draw_waits(stop_key, rates.gamma, lives)
    times, claims = np.full(size, _NEVER), np.zeros(size, np.uint64)
    queue, marks = np.empty(size + 1, np.uint32), np.zeros(size, np.uint8)
    times[source], queue[0] = 0, source
    _correct_labels(adjacency, tell_key, delays, lives, times, claims, queue, marks)
    for node in range(size):
        times[node] = times[node] if times[node] < _NEVER else math.nan
    return times, as_infectors(claims)


@borrowing
def _draw_waits(key: Any, rate: Any, waits: np.ndarray) -> None:
    for index in range(np.uint64(len(waits))):
        waits[index] = wait(uniform_of(key, index), rate_at(rate, index))


@borrowing
def _correct_labels(
    adjacency: Adjacency,
    tell_key: Any,
    delays: np.ndarray,
    lives: np.ndarray,
    times: np.ndarray,
    claims: np.ndarray,
    queue: np.ndarray,
    marks: np.ndarray,
) -> None:
    """Correct the times under a moving threshold, from the one node in the circular `queue`.

    Each pass visits the queued nodes up to a horizon, and a node whose time improves is queued again. The
    horizon widens while few visits are repeats, so no heap is needed, and along a path none is ever met.
    """
    offsets, neighbours = adjacency
    head, tail, horizon, width = EMPTY, ONE, 0.0, 1.0
    while head != tail:
        end, earliest, work, repeated = tail, math.inf, EMPTY, EMPTY
        while head != end:
            node, head = queue[head], _wrapped(head + ONE, queue)
            now, life = times[node], lives[node]
            if now > horizon:
                queue[tail] = node
                tail, earliest = _wrapped(tail + ONE, queue), min(earliest, now)
                continue
            slot, last = np.uint64(offsets[node]), np.uint64(offsets[node + ONE])
            work, repeated = work + (last - slot), repeated + (last - slot) * np.uint64(marks[node] >> 1)
            marks[node] = _VISITED
            while slot < last:  # a `for` would be unrolled, which slows the many short ones
                other, time = neighbours[slot], now + delays[slot]
                if (time <= times[other]) & (delays[slot] <= life):
                    sooner = time < times[other]
                    claims[other] = max(claim_of(tell_key, slot, node), claims[other] * np.uint64(not sooner))
                    times[other], queue[tail], earliest = time, other, min(earliest, time)
                    tail = _wrapped(tail + np.uint64(~marks[other] & _QUEUED & sooner), queue)
                    marks[other] |= _QUEUED & sooner
                slot += ONE
        width = min(width, earliest) / 2 if repeated * np.uint64(8) > work else min(1.5 * width, _NEVER)
        horizon = earliest + width


@borrowing
def _wrapped(position: Any, queue: np.ndarray) -> Any:
    return position if position < np.uint64(len(queue)) else EMPTY
