"""A candidate's tree: the union of its routes to the observers."""

from typing import Any, NamedTuple

import numpy as np

from estimators.graph.bits import EMPTY, HALF, ONE, lowest_bit
from estimators.jit import borrowing
from estimators.source.routes import Routes, make_signpost, routed_from

_TWO, _THREE, _FOUR, _EIGHT = (np.uint64(number) for number in (2, 3, 4, 8))


class Tree(NamedTuple):
    """Vertex 0 is the candidate, and a parent comes before its children. Reused for every candidate."""

    node: np.ndarray
    link: np.ndarray
    """A vertex's parent, with the hops to it in the upper half."""
    vertex_at: np.ndarray
    """(nodes,): scratch, all 0 between uses."""
    parties: np.ndarray
    """Scratch, two words for each party of observers on its way: who they are, and (place, vertex)."""
    moves: np.ndarray
    """Scratch, four words a party: who stays, who goes on beyond the arm's end, the end, and where from."""


def empty_tree(nodes: int, observers: int) -> Tree:
    """Room for any candidate's tree."""
    return Tree(
        np.empty(nodes + 1, np.uint32),
        np.empty(nodes + 1, np.uint64),
        np.zeros(nodes, np.uint32),
        np.empty(2 * (observers + 1), np.uint64),
        np.empty(4 * observers, np.uint64),
    )


@borrowing
def grow_tree(routes: Routes, targets: np.ndarray, candidate: Any, tree: Tree) -> Any:
    """Fill `tree` with the routes to `targets` (a word a group of observers); return its number of vertices.

    Observers travel as parties that split where their routes part, so a shared edge is walked once a group.
    In each round every party sends off those who go its first member's way. No branch depends on the tree's
    shape, and all look-ups come before all writes, so the processor can overlap the parties of a round.
    """
    signpost_at, signposts = routes.signpost_at, routes.signposts
    arms = signposts.view(np.uint8)
    node, link, vertex_at, parties, moves = tree
    node[0], size, used, group_bits = candidate, ONE, EMPTY, routes.group_bits
    for group in range(np.uint64(len(targets))):
        parties[used] = targets[group] & routed_from(routes, group, node[0])
        parties[used + ONE] = (node[0] << group_bits | group) << HALF
        used += _TWO * np.uint64(parties[used] != EMPTY)

    while used:
        moved = EMPTY
        for entry in range(used >> ONE):
            party, where = parties[_TWO * entry], parties[_TWO * entry + ONE]
            signpost = np.uint64(signpost_at[where >> HALF])
            if signpost == EMPTY:
                signpost = make_signpost(routes, where >> HALF)
            arm = signpost + arms[_EIGHT * signpost + lowest_bit(party)]
            moves[moved], moves[moved + ONE] = party & ~signposts[arm], party & signposts[arm + ONE]
            moves[moved + _TWO], moves[moved + _THREE] = signposts[arm + _TWO], where
            moved += _FOUR

        used = EMPTY
        for entry in range(moved >> _TWO):
            staying, onward = moves[_FOUR * entry], moves[_FOUR * entry + ONE]
            end, where = moves[_FOUR * entry + _TWO], moves[_FOUR * entry + _THREE]
            reached = np.uint32(end) >> group_bits
            known = np.uint64(vertex_at[reached])
            vertex = known if known else size
            vertex_at[reached], node[size] = vertex, reached
            link[size] = end >> HALF << HALF | np.uint32(where)
            size += np.uint64(known == EMPTY)
            parties[used], parties[used + ONE] = staying, where
            used += _TWO * np.uint64(staying != EMPTY)
            parties[used], parties[used + ONE] = onward, end << HALF | vertex
            used += _TWO * np.uint64(onward != EMPTY)

    for vertex in range(size):
        vertex_at[node[vertex]] = 0
    return size
