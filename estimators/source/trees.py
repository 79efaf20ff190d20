"""A candidate's tree: the union of its routes to the observers."""

from typing import NamedTuple

import numpy as np

from estimators.graph.bits import EMPTY, ONE, WORD, lowest_bit
from estimators.jit import kernel
from estimators.source.routes import Routes, make_signpost

_HALF = np.uint64(32)
_TWO, _EIGHT = np.uint64(2), np.uint64(8)


class Tree(NamedTuple):
    """Vertex 0 is the candidate, and a parent comes before its children. Reused for every candidate."""

    node: np.ndarray
    parent: np.ndarray
    length: np.ndarray
    """Hops from a vertex to its parent."""
    vertex_at: np.ndarray
    """(nodes,): scratch, all 0 between uses."""
    parties: np.ndarray
    """A ring of parties of observers that still have a way to go: who they are, and where."""


def empty_tree(nodes: int, observers: int) -> Tree:
    """Room for any candidate's tree."""
    node, parent, length = np.empty((3, nodes + 1), np.uint32)
    ring = np.empty((1 << (observers + 1).bit_length(), 3), np.uint64)
    return Tree(node, parent, length, np.zeros(nodes, np.uint32), ring)


@kernel
def grow_tree(routes: Routes, targets: np.ndarray, candidate: int, tree: Tree) -> int:
    """Fill `tree` with the routes to `targets` (a word a group of observers); return its number of vertices.

    Observers travel as parties that split where their routes part, so a shared edge is walked once a
    group. The loop has no branch that depends on the tree's shape: the processor could not predict it.
    """
    signpost_at, signposts = routes.signpost_at, routes.signposts
    arms = signposts.view(np.uint8)
    node, parent, length, vertex_at, parties = tree
    wrap = np.uint64(len(parties) - 1)
    node[0] = candidate
    own = np.int64(routes.observer_at[candidate])
    head, tail, size = EMPTY, EMPTY, ONE
    for first in range(len(targets)):
        party = targets[first] & ~(np.uint64(own // WORD == first) << np.uint64(own % WORD))
        parties[tail, 0], parties[tail, 1], parties[tail, 2] = party, first, candidate
        tail += np.uint64(party != EMPTY)

    while head != tail:
        party, group, where = parties[head, 0], parties[head, 1], parties[head, 2]
        head = (head + ONE) & wrap
        signpost = np.uint64(signpost_at[group, np.uint32(where)])
        if signpost == EMPTY:
            signpost = np.uint64(make_signpost(routes, np.int64(group), np.int64(np.uint32(where))))
        arm = signpost + arms[_EIGHT * signpost + lowest_bit(party)]
        staying, onward, end = party & ~signposts[arm], party & signposts[arm + ONE], signposts[arm + _TWO]
        parties[tail, 0], parties[tail, 1], parties[tail, 2] = staying, group, where
        tail = (tail + np.uint64(staying != EMPTY)) & wrap

        reached = np.uint32(end)
        known = np.uint64(vertex_at[reached])
        is_new = np.uint64(known == EMPTY)
        vertex = known + is_new * size
        vertex_at[reached] = vertex
        node[size], parent[size], length[size] = reached, where >> _HALF, end >> _HALF
        size += is_new
        parties[tail, 0], parties[tail, 1], parties[tail, 2] = onward, group, vertex << _HALF | reached
        tail = (tail + np.uint64(onward != EMPTY)) & wrap

    for used in range(size):
        vertex_at[node[used]] = 0
    return np.int64(size)


@kernel
def as_targets(chosen: np.ndarray) -> np.ndarray:
    """A boolean an observer, packed into a word a group."""
    targets = np.zeros((len(chosen) + WORD - 1) // WORD, np.uint64)
    for observer in range(len(chosen)):
        targets[observer // WORD] |= np.uint64(chosen[observer]) << np.uint64(observer % WORD)
    return targets
