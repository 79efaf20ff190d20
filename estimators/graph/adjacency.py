"""Compressed adjacency arrays, the only form of a network that kernels see."""

from typing import NamedTuple

import numpy as np

from estimators.jit import kernel


class Adjacency(NamedTuple):
    """Node v's neighbours are `neighbours[offsets[v]:offsets[v + 1]]`.

    They are listed by falling degree and then by rising index, the order in which routes prefer them. A
    position in `neighbours` is called a slot. An undirected edge has two, and a directed one has one, at its
    tail. Both arrays are uint32, which spares Numba's checks for negative indices, and read-only, as they are
    when they arrive through Ray.
    """

    offsets: np.ndarray
    neighbours: np.ndarray


def simple_adjacency(
    nodes: int, tails: np.ndarray, heads: np.ndarray, *, directed: bool
) -> tuple[Adjacency, np.ndarray]:
    """The simple graph on an edge list, and for each slot the first row that gave it."""
    tails, heads = np.require(tails, np.uint32, ["C", "W"]), np.require(heads, np.uint32, ["C", "W"])
    offsets, neighbours, rows = _sorted_slots(nodes, tails, heads, directed)
    offsets.flags.writeable = neighbours.flags.writeable = False
    return Adjacency(offsets, neighbours), rows


def induced_adjacency(adjacency: Adjacency, inside: np.ndarray) -> tuple[Adjacency, np.ndarray]:
    """The graph on the nodes that are marked, numbered anew, and the old place of each of its slots."""
    offsets, neighbours, slots = _slots_inside(adjacency, inside)
    offsets.flags.writeable = neighbours.flags.writeable = False
    return Adjacency(offsets, neighbours), slots


@kernel
def _slots_inside(adjacency: Adjacency, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    members, number = np.flatnonzero(inside), np.empty(len(inside), np.uint32)
    most, kept = 1, 0
    for member, node in enumerate(members):
        number[node] = member
        most += int(adjacency.offsets[node + 1] - adjacency.offsets[node])
    offsets, slots = np.zeros(len(members) + 1, np.uint32), np.empty(most, np.uint32)
    for member, node in enumerate(members):
        for slot in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
            slots[kept] = slot
            kept += inside[adjacency.neighbours[slot]]
        offsets[member + 1] = kept
    neighbours = np.empty(kept, np.uint32)
    for slot in range(kept):
        neighbours[slot] = number[adjacency.neighbours[slots[slot]]]
    return offsets, neighbours, slots[:kept]


@kernel
def _sorted_slots(
    nodes: int, tails: np.ndarray, heads: np.ndarray, directed: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Two counting sorts, by head and then by tail, so the time is linear."""
    starts = np.zeros(nodes + 1, np.uint32)
    for row in range(len(tails)):
        if tails[row] != heads[row]:
            starts[tails[row] + 1] += not directed
            starts[heads[row] + 1] += 1
    for node in range(nodes):
        starts[node + 1] += starts[node]

    ends = starts.copy()
    listed = np.empty((starts[nodes], 2), np.uint32)
    for row in range(len(tails)):
        if tails[row] != heads[row]:
            for node, other in ((heads[row], tails[row]), (tails[row], heads[row])):
                listed[ends[node], 0] = other
                listed[ends[node], 1] = row
                ends[node] += 1
                if directed:
                    break

    arriving, offsets = np.zeros(nodes + 1, np.uint32), np.zeros(nodes + 1, np.uint32)
    last_seen_from = np.full(nodes, -1, np.int32)
    kept = 0
    for node in range(nodes):
        for slot in range(starts[node], starts[node + 1]):
            other = listed[slot, 0]
            listed[kept, 0] = other
            listed[kept, 1] = listed[slot, 1]
            kept += last_seen_from[other] != node
            last_seen_from[other] = node
        arriving[node + 1] = kept
    if directed:
        for slot in range(kept):
            offsets[listed[slot, 0] + 1] += 1
        for node in range(nodes):
            offsets[node + 1] += offsets[node]
    else:
        offsets = arriving

    ends = offsets.copy()
    neighbours = np.empty(kept, np.uint32)
    rows = np.empty(kept, np.uint32)
    for node in _by_falling_degree(offsets):
        for slot in range(arriving[node], arriving[node + 1]):
            other = listed[slot, 0]
            neighbours[ends[other]] = node
            rows[ends[other]] = listed[slot, 1]
            ends[other] += 1
    return offsets, neighbours, rows


@kernel
def _by_falling_degree(offsets: np.ndarray) -> np.ndarray:
    nodes = len(offsets) - 1
    starts = np.zeros(nodes + 2, np.uint32)
    for node in range(nodes):
        starts[nodes + 1 - np.int64(offsets[node + 1] - offsets[node])] += 1
    for key in range(nodes):
        starts[key + 1] += starts[key]
    order = np.empty(nodes, np.uint32)
    for node in range(nodes):
        falling = nodes - np.int64(offsets[node + 1] - offsets[node])
        order[starts[falling]] = node
        starts[falling] += 1
    return order
