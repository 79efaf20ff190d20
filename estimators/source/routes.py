"""Shortest routes from every node to a set of observers.

A route's next step goes to the first neighbour, in the adjacency's order, that is one hop nearer. To tell
which are nearer it is enough to know distances modulo 3, so all routes take two bits a node and observer.
They are unfolded into signposts only at the nodes that are visited.
"""

from typing import NamedTuple

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.graph.bits import EMPTY, ONE, WORD, lowest_bit
from estimators.graph.waves import advance, start_wave
from estimators.jit import kernel

MAX_SIGNPOST_WORDS = 2**26  # 512 MB; past it the signposts are thrown away and made again as needed

HEADER_WORDS = 8
ARM_WORDS = 3


class Routes(NamedTuple):
    """Observers are taken in groups of 64, and observer k is bit k % 64 of group k // 64.

    A signpost serves one node and one group. Its first 64 bytes give each observer's arm, counted in words
    from the signpost's start. An arm is three words: the observers that lie that way; those of them that
    lie beyond the arm's end; and the end's node, with the arm's length in the upper half.
    """

    adjacency: Adjacency
    observer_at: np.ndarray
    """(nodes,): which observer a node is, or the number of observers."""
    residues: np.ndarray
    """(groups, nodes, 2): the observers whose distance is 1, and 2, modulo 3."""
    chain_ends: np.ndarray
    """(slots,): where a slot leads once nodes of degree 2 are passed, with the hops in the upper half."""
    signpost_at: np.ndarray
    """(groups, nodes): where a signpost starts in `signposts`, or 0 if it is not made yet."""
    signposts: np.ndarray
    """Its first word counts the words in use."""


def find_routes(adjacency: Adjacency, observers: np.ndarray) -> Routes:
    """Routes to distinct observers in a connected network."""
    nodes, slots = len(adjacency.offsets) - 1, len(adjacency.neighbours)
    observer_at = np.full(nodes, len(observers), np.uint32)
    observer_at[observers] = np.arange(len(observers))
    residues = _distances_modulo_3(adjacency, observers)
    all_signposts = len(residues) * (HEADER_WORDS * nodes + ARM_WORDS * slots)
    signposts = np.empty(
        min(all_signposts, MAX_SIGNPOST_WORDS) + 1 + HEADER_WORDS + ARM_WORDS * WORD, np.uint64
    )
    signposts[0] = 1
    chain_ends = _chain_ends(adjacency, observer_at < len(observers))
    return Routes(
        adjacency, observer_at, residues, chain_ends, np.zeros(residues.shape[:2], np.uint32), signposts
    )


@kernel
def _distances_modulo_3(adjacency: Adjacency, observers: np.ndarray) -> np.ndarray:
    nodes = len(adjacency.offsets) - 1
    residues = np.zeros(((len(observers) + WORD - 1) // WORD, nodes, 2), np.uint64)
    for group in range(len(residues)):
        origins = observers[group * WORD : (group + 1) * WORD]
        wave = start_wave(nodes, origins)
        size, distance = len(origins), 0
        while size:
            size, distance = advance(adjacency, wave, size), distance + 1
            if distance % 3:
                for entry in range(size):
                    residues[group, wave.nodes[entry], distance % 3 - 1] |= wave.bits[entry]
    return residues


@kernel
def _chain_ends(adjacency: Adjacency, watched: np.ndarray) -> np.ndarray:
    """A route has no choice at an unwatched node of degree 2, so a chain of them is one long edge."""
    offsets, neighbours = adjacency
    ends = np.empty(len(neighbours), np.uint64)
    for start in range(len(watched)):
        if offsets[start + 1] - offsets[start] == 2 and not watched[start]:
            continue
        for slot in range(offsets[start], offsets[start + 1]):
            previous, node, hops = start, np.int64(neighbours[slot]), 1
            while offsets[node + 1] - offsets[node] == 2 and not watched[node]:
                forward = neighbours[offsets[node]] == previous
                ends[offsets[node] + 1 - forward] = hops << 32 | start
                previous, node, hops = node, np.int64(neighbours[offsets[node] + forward]), hops + 1
            ends[slot] = hops << 32 | node
    return ends


@kernel
def make_signpost(routes: Routes, group: int, node: int) -> int:
    """Unfold one node's routes to one group of observers, and return where the signpost starts."""
    offsets, neighbours = routes.adjacency
    residues, signposts = routes.residues, routes.signposts
    if signposts[0] + HEADER_WORDS + ARM_WORDS * WORD > len(signposts):
        routes.signpost_at.fill(0)
        signposts[0] = 1
    start = np.int64(signposts[0])
    arms = signposts.view(np.uint8)
    arm = HEADER_WORDS
    at_1, at_2 = residues[group, node, 0], residues[group, node, 1]
    at_0, unrouted = ~(at_1 | at_2), ~EMPTY
    for slot in range(offsets[node], offsets[node + 1]):
        next_1, next_2 = residues[group, neighbours[slot], 0], residues[group, neighbours[slot], 1]
        nearer = unrouted & ((at_1 & ~(next_1 | next_2)) | (at_2 & next_1) | (at_0 & next_2))
        if nearer == EMPTY:
            continue
        unrouted ^= nearer
        end = routes.chain_ends[slot]
        observer = np.int64(routes.observer_at[np.uint32(end)])
        arrived = np.uint64(observer // WORD == group) << np.uint64(observer % WORD)
        signposts[start + arm] = nearer
        signposts[start + arm + 1] = nearer & ~arrived
        signposts[start + arm + 2] = end
        while nearer:
            arms[np.uint64(8 * start) + lowest_bit(nearer)] = arm
            nearer &= nearer - ONE
        arm += ARM_WORDS
    signposts[0] = start + arm
    routes.signpost_at[group, node] = start
    return start
