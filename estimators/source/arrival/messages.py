"""The law of the arrival time between every node and some observers, by dynamic message passing.

Lokhov, Mézard, Ohta and Zdeborová, Phys. Rev. E 90, 012801 (2014). It is exact on a tree. A path from a
candidate to an observer is one from the observer on the reversed edges, so one run on those serves every
candidate. Runs go side by side, in lanes.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from estimators.jit import inlined, kernel
from estimators.lanes import aligned
from estimators.prefetch import prefetch

_ZERO, _ONE = np.float32(0), np.float32(1)
_SURE = np.float32(0.9999)
"""A message stays below 1, so that it can be divided out again."""
_NEGLIGIBLE = np.float32(1e-20)
"""Smaller chances are dropped before they become denormal numbers, which are slow."""
_VECTOR, _AHEAD = 16, 8
"""Lanes fill whole cache lines, which are asked for some edges before they are needed."""


class Edges(NamedTuple):
    """Each pair of neighbours once."""

    tails: np.ndarray
    heads: np.ndarray
    beta: np.ndarray
    """(pairs, 2), float32: the chance of passing the rumour in one step from tail to head, and back."""


def arrival_laws(nodes: int, edges: Edges, origins: np.ndarray, lanes: np.ndarray) -> Iterator[np.ndarray]:
    """For step 0, 1, 2, ..., the chance that a rumour from each node has reached a lane, as (lanes, nodes).

    `origins[i]` is an observer of lane `lanes[i]`. A lane may have several. Each step
    overwrites the array of the last.
    """
    count = int(lanes.max()) + 1
    width = -(-count // _VECTOR) * _VECTOR
    messages = aligned((len(edges.tails), 2, width), np.float32, np.zeros)
    reached, before = aligned((2, nodes, width), np.float32, np.zeros)
    by_lane = np.empty((count, nodes), np.float32)
    reached[origins, lanes] = 1
    while True:
        _transpose(reached, by_lane)
        yield by_lane
        reached, before = before, reached
        reached.fill(0)
        reached[origins, lanes] = 1
        _pass_messages(edges, messages, before, reached)


@kernel
def _transpose(by_node: np.ndarray, by_lane: np.ndarray) -> None:
    """In tiles that stay in the cache, which NumPy's copy does not do."""
    for first in range(0, len(by_node), 64):
        tile = by_node[first : first + 64]
        for lane in range(len(by_lane)):
            row = by_lane[lane, first : first + 64]
            for node in range(len(tile)):
                row[node] = tile[node, lane]


@inlined
def _next_message(message: np.float32, reply: np.float32, teller: np.float32, beta: np.float32) -> np.float32:
    """G ← (1 − β) G + β C. C is the chance that the teller knows, other than from the listener's `reply`."""
    knows = (teller - reply) / (_ONE - reply)
    return min(message + beta * ((knows if knows > _NEGLIGIBLE else _ZERO) - message), _SURE)


@kernel
def _pass_messages(edges: Edges, messages: np.ndarray, before: np.ndarray, reached: np.ndarray) -> None:
    """One step. A message is the chance that the rumour has crossed an edge, to its tail and to its head.

    1 − Π(1 − G) is built up as F + G(1 − F), which keeps the digits of a small chance.
    """
    for edge in range(len(edges.tails)):
        soon = edges.heads[min(edge + _AHEAD, len(edges.tails) - 1)]
        for lane in range(0, messages.shape[2], _VECTOR):
            prefetch(before, soon, lane)
            prefetch(reached, soon, lane)
        tail, head, along, against = (
            edges.tails[edge],
            edges.heads[edge],
            edges.beta[edge, 0],
            edges.beta[edge, 1],
        )
        for lane in range(messages.shape[2]):
            inward, outward = messages[edge, 0, lane], messages[edge, 1, lane]
            messages[edge, 0, lane] = _next_message(inward, outward, before[head, lane], along)
            messages[edge, 1, lane] = _next_message(outward, inward, before[tail, lane], against)
        for lane in range(messages.shape[2]):
            reached[tail, lane] += messages[edge, 0, lane] * (_ONE - reached[tail, lane])
        for lane in range(messages.shape[2]):
            reached[head, lane] += messages[edge, 1, lane] * (_ONE - reached[head, lane])
