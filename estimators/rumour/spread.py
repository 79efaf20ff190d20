"""One run of the rumour model (Paluch et al., section 2), on the contacts that can still matter.

Every random number is a hash of the run's key, a contact or a node, and its age. So runs with one key but
other rates meet the same luck on every edge, which pairs them, and the order of contacts does not matter.
"""

import math
from typing import Any

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.graph.bits import EMPTY, HALF, ONE
from estimators.jit import borrowing, kernel
from estimators.rumour.contacts import (
    Contacts,
    Nodes,
    Rates,
    add_contacts,
    clear_ended,
    degree_of,
    infect,
    rate_at,
    try_contacts,
    uptake,
)
from estimators.rumour.draws import GOLDEN, happens, mixed, uniform_from, wait

# After this many steps without an infection the run leaps to its next event, so a tiny β cannot stall it.
QUIET_STEPS = 32


@kernel
def spread(adjacency: Adjacency, source: int, seed: int, rates: Rates) -> tuple[np.ndarray, np.ndarray]:
    """One run. Returns each node's arrival time (NaN for never) and who infected it (-1 for nobody).

    Of several neighbours that succeed in one step, a uniformly chosen one counts as the infector.
    """
    size, slots = len(adjacency.offsets) - 1, len(adjacency.neighbours)
    times, claims, flags = np.full(size, math.nan), np.zeros(size, np.uint64), np.full((2, size), 1, np.uint8)
    nodes = Nodes(
        times, flags[0], flags[1], np.zeros(size, np.int32), np.empty(size), np.empty(size, np.uint32), claims
    )
    room = (slots // 128 + 1) * 64  # an edge is a contact once at most
    words = np.empty(4 * room, np.uint64)
    contacts = Contacts(words[:room], words[room : 2 * room], np.zeros(room, np.uint8), words[2 * room :])
    _run(adjacency, source, seed, rates, nodes, contacts, np.empty((2, size + 1), np.uint32))
    infectors = claims.view(np.int64)
    for node in range(size):
        infectors[node] = np.int64(np.uint32(infectors[node])) - 1
    return times, infectors


@borrowing
def _run(
    adjacency: Adjacency,
    source: int,
    seed: int,
    rates: Rates,
    nodes: Nodes,
    contacts: Contacts,
    lists: np.ndarray,
) -> None:
    neighbours, fresh, tellers = adjacency.neighbours, lists[0], lists[1]
    tell_key, stop_key = mixed(np.uint64(seed) + GOLDEN), mixed(np.uint64(seed) + GOLDEN + GOLDEN)
    stifles, stops = False, False
    for node in range(len(nodes.stays)):
        nodes.stays[node] = 1 - rate_at(rates.gamma, node)
        stifles |= rate_at(rates.alpha, node) > 0
        stops |= (rate_at(rates.alpha, node) > 0) | (rate_at(rates.gamma, node) > 0)
    fresh[0], infected, count, telling = source, ONE, EMPTY, EMPTY
    now, rounds, quiet = 0.0, 0, 0
    changed = EMPTY  # slots of the nodes that changed state, which bounds the contacts that have ended

    while True:
        for node in fresh[:infected]:
            nodes.times[node], nodes.susceptible[node], nodes.born[node] = now, 0, rounds
            changed += degree_of(adjacency, node)
        if changed >= count or quiet >= QUIET_STEPS:
            count, changed = clear_ended(neighbours, nodes, contacts, count), EMPTY
            telling = _list_tellers(contacts.pairs[:count], tellers) if stops else EMPTY
        if infected:
            count = add_contacts(
                adjacency, fresh[:infected], tell_key, rates, stifles, nodes, contacts, count
            )
            for node in fresh[: infected if stops else EMPTY]:
                tellers[telling], telling = node, telling + ONE

        steps = 1.0
        if quiet >= QUIET_STEPS:
            steps = _steps_to_next_event(
                neighbours, stop_key, rates, rounds, nodes, contacts, count, tellers[:telling]
            )
        if count == EMPTY or steps == math.inf:
            return
        try_contacts(neighbours, rates, steps, nodes, contacts, count)
        infected = infect(neighbours, nodes, contacts, count, fresh)
        changed += _stop(adjacency, stop_key, rounds, steps, nodes, tellers[:telling])
        now, rounds, quiet = now + steps, rounds + 1, 0 if infected else quiet + 1


@borrowing
def _stop(
    adjacency: Adjacency, key: Any, rounds: int, steps: float, nodes: Nodes, tellers: np.ndarray
) -> Any:
    """Stifle or forget, and return the number of slots of those that did."""
    count = EMPTY
    for node in tellers:
        uniform, chance = _stop_draw(key, node, rounds - nodes.born[node]), 1 - nodes.stays[node]
        stopped = nodes.spreading[node] & happens(uniform, chance, steps)
        nodes.spreading[node] -= stopped
        count += np.uint64(stopped) * degree_of(adjacency, node)
    return count


@borrowing
def _stop_draw(key: Any, node: Any, age: int) -> float:
    return uniform_from(key + (np.uint64(age) << HALF | node) * GOLDEN)


@borrowing
def _list_tellers(pairs: np.ndarray, tellers: np.ndarray) -> Any:
    listed, previous = EMPTY, ~EMPTY
    for pair in pairs:
        tellers[listed] = pair >> HALF
        listed, previous = listed + np.uint64(pair >> HALF != previous), pair >> HALF
    return listed


@borrowing
def _steps_to_next_event(
    neighbours: np.ndarray,
    key: Any,
    rates: Rates,
    rounds: int,
    nodes: Nodes,
    contacts: Contacts,
    count: Any,
    tellers: np.ndarray,
) -> float:
    steps = math.inf
    for entry in range(count):
        chance = uptake(rates, contacts.pairs[entry], neighbours, nodes.told)
        steps = min(steps, wait(uniform_from(contacts.states[entry]), chance))
    for node in tellers:
        steps = min(steps, wait(_stop_draw(key, node, rounds - nodes.born[node]), 1 - nodes.stays[node]))
    return steps
