"""Shortest routes from every node to a set of observers.

A route's next step goes to the first neighbour, in the adjacency's order, that is one hop nearer. To tell
which are nearer it is enough to know distances modulo 3, so all routes take two bits a node and observer.
They are unfolded into signposts only at the nodes that are visited. Along a directed edge the distance may
grow by any amount, so there each slot keeps the observers that it leads to: one bit a slot and observer.
"""

from typing import Any, NamedTuple

import numpy as np

from estimators.errors import InputError
from estimators.graph.adjacency import Adjacency
from estimators.graph.bits import EMPTY, HALF, ONE, WORD, set_bytes
from estimators.graph.network import Network
from estimators.graph.waves import advance, start_wave
from estimators.jit import borrowing, inlined, kernel
from estimators.memory import check_memory

MAX_SIGNPOST_WORDS = 2**26  # 512 MB; past it the signposts are thrown away and made again as needed

_WORD, _HEADER_WORDS, _ARM_WORDS = np.uint64(WORD), np.uint64(8), np.uint64(3)
_NO_ARROWS = np.empty((0, 0), np.uint64)
_LARGEST_SIGNPOST = 8 + 3 * (WORD + 1)


class Routes(NamedTuple):
    """Observers are taken in groups of 64, and observer k is bit k % 64 of group k // 64.

    A place is a node with a group in its lowest `group_bits` bits, and each has a signpost. Its
    first 64 bytes give each observer's arm, counted in words
    from the signpost's start. An arm is three words: the observers that lie that way; those of them that
    lie beyond the arm's end; and the end's place, with the arm's length in the upper half.
    """

    adjacency: Adjacency
    observer_at: np.ndarray
    """(nodes,): which observer a node is, or the number of observers."""
    residues: np.ndarray
    """(groups, nodes, 2): the observers whose distance is 1, and 2, modulo 3."""
    arrows: np.ndarray
    """(groups, slots) on a directed network: the observers whose route takes a slot. Otherwise it is empty.
    With it, `residues` holds the observers that a node has a path to, and nothing."""
    chain_ends: np.ndarray
    """(slots,): where a slot leads once nodes of degree 2 are passed, with the hops in the upper half."""
    group_bits: np.uint64
    signpost_at: np.ndarray
    """Where a place's signpost starts in `signposts`, or 0 if it is not made yet."""
    signposts: np.ndarray
    """Its first word counts the words in use."""


def find_routes(network: Network, observers: np.ndarray, *, everywhere: bool = False) -> Routes:
    """Routes to distinct observers in a connected network. `everywhere`: all nodes will be visited."""
    adjacency, nodes, slots = network.adjacency, network.nodes, len(network.adjacency.neighbours)
    _check_size(nodes, slots * network.directed, len(observers))
    observer_at = np.full(nodes, len(observers), np.uint32)
    observer_at[observers] = np.arange(len(observers))
    if network.directed:
        residues, arrows = _arrows(network.backward, adjacency, observers)
        chain_ends = ONE << HALF | adjacency.neighbours
    else:
        residues, arrows = _distances_modulo_3(adjacency, observers), _NO_ARROWS
        chain_ends = _chain_ends(adjacency, observer_at < len(observers))
    all_signposts = len(residues) * (int(_HEADER_WORDS) * nodes + int(_ARM_WORDS) * slots)
    signposts = np.empty(1 + min(all_signposts, MAX_SIGNPOST_WORDS) + _LARGEST_SIGNPOST, np.uint64)
    signposts[0] = 1
    group_bits = (len(residues) - 1).bit_length()
    signpost_at = np.zeros(nodes << group_bits, np.uint32)
    routes = Routes(
        adjacency, observer_at, residues, arrows, chain_ends, np.uint64(group_bits), signpost_at, signposts
    )
    if everywhere and all_signposts <= MAX_SIGNPOST_WORDS:
        _make_all_signposts(routes)
    return routes


def _check_size(nodes: int, arrows: int, observers: int) -> None:
    groups, job = -(-observers // WORD), f"routing {nodes:,} nodes to {observers:,} observers"
    mend = "use fewer observers, or pearson, which keeps no routes"
    check_memory((24 * nodes + 8 * arrows) * groups, job, mend)
    if nodes << (groups - 1).bit_length() >= 2**32:
        raise InputError(f"{job} is past the limit of about 10¹¹ pairs; {mend}")


@kernel
def _distances_modulo_3(adjacency: Adjacency, observers: np.ndarray) -> np.ndarray:
    nodes = len(adjacency.offsets) - 1
    residues = np.zeros(((len(observers) + WORD - 1) // WORD, nodes, 2), np.uint64)
    for group in range(len(residues)):
        origins = observers[group * WORD : (group + 1) * WORD]
        wave = start_wave(nodes, origins)
        size, distance = len(origins), 0
        while size:
            size, distance = advance(adjacency, adjacency, wave, size), distance + 1
            if distance % 3:
                for entry in range(size):
                    residues[group, wave.nodes[entry], distance % 3 - 1] |= wave.bits[entry]
    return residues


@kernel
def _arrows(backward: Adjacency, forward: Adjacency, observers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """When the search from an observer first reaches a node, any neighbour that it has reached is nearer."""
    offsets, neighbours = forward
    nodes, groups = len(offsets) - 1, (len(observers) + WORD - 1) // WORD
    reached, arrows = np.zeros((groups, nodes, 2), np.uint64), np.zeros((groups, len(neighbours)), np.uint64)
    for group in range(groups):
        origins = observers[group * WORD : (group + 1) * WORD]
        wave, size = start_wave(nodes, origins), len(origins)
        while size:
            for entry in range(size):
                reached[group, wave.nodes[entry], 0] |= wave.bits[entry]
            size = advance(backward, forward, wave, size)
            for entry in range(size):
                node, unrouted = wave.nodes[entry], wave.bits[entry]
                for slot in range(offsets[node], offsets[node + 1]):
                    nearer = unrouted & reached[group, neighbours[slot], 0]
                    arrows[group, slot] |= nearer
                    unrouted ^= nearer
    return reached, arrows


@kernel
def _chain_ends(adjacency: Adjacency, watched: np.ndarray) -> np.ndarray:
    """A route has no choice at an unwatched node of degree 2, so a chain of them is one long edge."""
    offsets, neighbours = adjacency
    ends = np.empty(len(neighbours), np.uint64)
    for start in range(len(watched)):
        if offsets[start + 1] - offsets[start] == 2 and not watched[start]:
            continue
        for slot in range(offsets[start], offsets[start + 1]):
            previous, node, hops = np.int64(start), np.int64(neighbours[slot]), 1
            while offsets[node + 1] - offsets[node] == 2 and not watched[node]:
                forward = neighbours[offsets[node]] == previous
                ends[offsets[node] + 1 - forward] = hops << 32 | start
                previous, node, hops = node, np.int64(neighbours[offsets[node] + forward]), hops + 1
            ends[slot] = hops << 32 | node
    return ends


@inlined
def own_bit(routes: Routes, group: Any, node: Any) -> Any:
    """The node as a set of the group's observers: empty unless it is one of them."""
    observer = routes.observer_at[node]
    return np.uint64(observer // _WORD == group) << (observer % _WORD)


@inlined
def routed_from(routes: Routes, group: Any, node: Any) -> Any:
    """The group's observers to which a node has a route of one hop or more."""
    reachable = routes.residues[group, node, 0] if len(routes.arrows) else ~EMPTY
    return reachable & ~own_bit(routes, group, node)


@borrowing
def make_signpost(routes: Routes, place: Any) -> Any:
    """Unfold one node's routes to one group of observers, and return where the signpost starts."""
    offsets, neighbours = routes.adjacency
    node = place >> routes.group_bits
    group = place - (node << routes.group_bits)
    residues, signposts = routes.residues[group], routes.signposts
    if signposts[0] + _LARGEST_SIGNPOST > len(signposts):
        routes.signpost_at.fill(0)
        signposts[0] = 1
    start = signposts[0]
    arm = start + _HEADER_WORDS
    at_1, at_2 = residues[node, 0], residues[node, 1]
    at_0, unrouted = ~(at_1 | at_2), ~EMPTY
    for position in range(offsets[node], offsets[node + ONE]):
        slot = np.uint64(position)
        if len(routes.arrows):
            nearer = routes.arrows[group, slot]
        else:
            next_1, next_2 = residues[neighbours[slot], 0], residues[neighbours[slot], 1]
            nearer = unrouted & ((at_1 & ~(next_1 | next_2)) | (at_2 & next_1) | (at_0 & next_2))
        unrouted ^= nearer
        end = routes.chain_ends[slot]
        signposts[arm] = nearer
        signposts[arm + ONE] = nearer & ~own_bit(routes, group, np.uint32(end))
        signposts[arm + ONE + ONE] = end - np.uint32(end) | np.uint32(end) << routes.group_bits | group
        set_bytes(signposts, start, nearer, arm - start)
        arm += _ARM_WORDS * np.uint64(nearer != EMPTY)
    signposts[0] = arm
    routes.signpost_at[place] = start
    return start


@borrowing
def _make_all_signposts(routes: Routes) -> None:
    for node in range(np.uint64(len(routes.observer_at))):
        for group in range(np.uint64(len(routes.residues))):
            make_signpost(routes, node << routes.group_bits | group)
