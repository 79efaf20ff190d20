"""Breadth-first search from up to 64 nodes at once, one bit each."""

from typing import Any, NamedTuple

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.graph.bits import EMPTY, ONE
from estimators.jit import borrowing, kernel

_WIDE = 8  # a level is wide if it holds over an eighth of the nodes


class Wave(NamedTuple):
    """One level of the search: `bits[i]` are the origins that reach `nodes[i]` at exactly this distance."""

    nodes: np.ndarray
    bits: np.ndarray
    seen: np.ndarray
    incoming: np.ndarray
    touched: np.ndarray


@kernel
def start_wave(nodes: int, origins: np.ndarray) -> Wave:
    """The level at distance 0, of `len(origins)` entries. Origins are distinct, and bit i is `origins[i]`."""
    wave = Wave(
        np.empty(nodes, np.uint32),
        np.empty(nodes, np.uint64),
        np.zeros(nodes, np.uint64),
        np.zeros(nodes, np.uint64),
        np.empty(nodes + 1, np.uint32),
    )
    for bit in range(len(origins)):
        wave.nodes[bit] = origins[bit]
        wave.bits[bit] = wave.seen[origins[bit]] = ONE << np.uint64(bit)
    return wave


@kernel
def advance(adjacency: Adjacency, opposite: Adjacency, wave: Wave, size: int) -> Any:
    """Replace a level of `size` entries by the next and return its size, at the cost of its edges.

    The search follows `adjacency`. `opposite` has the same edges turned round.
    """
    is_wide = _WIDE * size > len(wave.seen)
    return _pull(opposite, wave, size) if is_wide else _push(adjacency, wave, size)


@borrowing
def _pull(adjacency: Adjacency, wave: Wave, size: int) -> Any:
    """Each node asks its neighbours. That walks memory in order, and lists the level in order too."""
    offsets, neighbours = adjacency
    nodes, bits, seen, incoming, _ = wave
    moving, kept = EMPTY, EMPTY
    for entry in range(size):
        incoming[nodes[entry]] = bits[entry]
        moving |= bits[entry]
    for node in range(np.uint64(len(seen))):
        if moving & ~seen[node]:
            heard = EMPTY
            for slot in range(offsets[node], offsets[node + ONE]):
                heard |= incoming[neighbours[np.uint64(slot)]]
            nodes[kept], bits[kept] = node, heard & ~seen[node]
            seen[node] |= heard
            kept += np.uint64(bits[kept] != EMPTY)
    for node in range(np.uint64(len(seen))):
        incoming[node] = EMPTY
    return np.int64(kept)


@borrowing
def _push(adjacency: Adjacency, wave: Wave, size: int) -> Any:
    offsets, neighbours = adjacency
    nodes, bits, seen, incoming, touched = wave
    count = EMPTY
    for entry in range(size):
        node, passed = nodes[entry], bits[entry]
        for slot in range(offsets[node], offsets[node + ONE]):
            other = neighbours[np.uint64(slot)]
            earlier = incoming[other]
            incoming[other] = earlier | passed
            touched[count] = other
            count += np.uint64(earlier == EMPTY)
    kept = EMPTY
    for entry in range(count):
        node = touched[entry]
        new = incoming[node] & ~seen[node]
        incoming[node] = EMPTY
        seen[node] |= new
        nodes[kept], bits[kept] = node, new
        kept += np.uint64(new != EMPTY)
    return np.int64(kept)
