"""A run taken step by step, on the contacts that can still matter."""

import math
from typing import Any

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.graph.bits import EMPTY, HALF, ONE
from estimators.jit import borrowing, kernel
from estimators.process.claims import settle
from estimators.process.draws import keys_of, recycled, uniform_of, wait, within
from estimators.process.rumour.attempts import (
    Attempts,
    Nodes,
    add_contacts,
    clear_ended,
    degree_of,
    infect,
    try_contacts,
    uptake,
)
from estimators.process.rumour.rates import Rates, rate_at

# After this many steps without an infection the run leaps to its next event, so a tiny β cannot stall it.
_QUIET_STEPS = 32
# In tries of one contact: what a step costs by itself, and what stepping saves on each slot that is reached.
_STEP_COST, _SLOT_SAVING = 256, 24
_FIRST_CREDIT = 32 * _STEP_COST
_CACHED_NODES = 2**15


@kernel
def step_by_step(
    arrays: tuple[np.ndarray, np.ndarray],
    sources: np.ndarray,
    seed: int,
    numbers: tuple[Any, ...],
    until: float,
    may_give_up: bool,
) -> tuple[np.ndarray, np.ndarray, bool]:
    """`spread`, and whether it finished. It gives up only where shortest paths apply and are quicker.

    The adjacency and the rates come as plain tuples, which Numba receives faster than named ones.
    """
    adjacency, rates = Adjacency(*arrays), Rates(*numbers)
    size, slots = len(adjacency.offsets) - 1, len(adjacency.neighbours)
    times, claims, flags = np.full(size, math.nan), np.zeros(size, np.uint64), np.full((2, size), 1, np.uint8)
    nodes = Nodes(times, flags[0], flags[1], np.zeros(size, np.int32), np.empty(size), np.empty(size), claims)
    room = (slots // 64 + 1) * 64
    words = np.empty(2 * room, np.uint64)
    contacts = Attempts(words[:room], np.empty(room), np.zeros(room, np.uint8), words[room:])
    lists = np.empty((2, size + 1), np.uint32)
    finished = _run(adjacency, sources, seed, rates, until, may_give_up, nodes, contacts, lists)
    return times, settle(times, claims, until), finished


@borrowing
def _run(
    adjacency: Adjacency,
    sources: np.ndarray,
    seed: int,
    rates: Rates,
    until: float,
    may_give_up: bool,
    nodes: Nodes,
    contacts: Attempts,
    lists: np.ndarray,
) -> bool:
    neighbours, fresh, tellers = adjacency.neighbours, lists[0], lists[1]
    tell_key, stop_key, _ = keys_of(seed)
    stifles, stops = False, False
    for node in range(len(nodes.stays)):
        nodes.stays[node] = 1 - rate_at(rates.gamma, node)
        stifles |= rate_at(rates.alpha, node) > 0
        stops |= (rate_at(rates.alpha, node) > 0) | (rate_at(rates.gamma, node) > 0)
    may_give_up &= not (stifles or rates.coupling)
    for entry, source in enumerate(sources):
        fresh[entry] = source
    infected, count, telling = np.uint64(len(sources)), EMPTY, EMPTY
    now, quiet, credit = 0.0, 0, np.int64(_FIRST_CREDIT)
    changed = EMPTY  # slots of the nodes that changed state, which bounds the contacts that have ended

    while credit > 0 or not may_give_up:
        reached = EMPTY
        for node in fresh[:infected]:
            nodes.times[node], nodes.susceptible[node] = now, 0
            reached += degree_of(adjacency, node)
        changed += reached
        if changed >= count or quiet >= _QUIET_STEPS:
            count, changed = clear_ended(neighbours, nodes, contacts, count), EMPTY
            telling = _list_tellers(contacts.pairs[:count], tellers) if stops else EMPTY
        if infected:
            count = add_contacts(
                adjacency, fresh[:infected], tell_key, rates, stifles, nodes, contacts, count
            )
            for node in fresh[: infected if stops else EMPTY]:
                tellers[telling], telling = node, telling + ONE
                nodes.uniforms[node] = uniform_of(stop_key, node)

        steps = 1.0
        if quiet >= _QUIET_STEPS:
            steps = _steps_to_next_event(neighbours, rates, nodes, contacts, count, tellers[:telling])
        if count == EMPTY or steps == math.inf or now + steps > until:
            return True
        try_contacts(neighbours, rates, steps, nodes, contacts, count)
        infected = infect(neighbours, tell_key, nodes, contacts, count, fresh)
        if len(nodes.times) > _CACHED_NODES and 128 * np.int64(infected) > len(nodes.times):
            _list_in_order(nodes, fresh)
        changed += _stop(adjacency, steps, nodes, tellers[:telling])
        now, quiet = now + steps, 0 if infected else quiet + 1
        credit += _SLOT_SAVING * np.int64(reached) - _STEP_COST - np.int64(count)
    return False


@borrowing
def _list_in_order(nodes: Nodes, fresh: np.ndarray) -> None:
    """List the nodes that were just reached again, rising, so that their contacts walk memory in order."""
    listed = EMPTY
    for node in range(np.uint64(len(nodes.claims))):
        fresh[listed] = node
        listed += np.uint64(nodes.susceptible[node] & (nodes.claims[node] != EMPTY))


@borrowing
def _stop(adjacency: Adjacency, steps: float, nodes: Nodes, tellers: np.ndarray) -> Any:
    """Stifle or forget, and return the number of slots of those that did."""
    count = EMPTY
    for node in tellers:
        uniform, chance = nodes.uniforms[node], within(steps, 1 - nodes.stays[node])
        stopped = nodes.spreading[node] & (uniform < chance)
        nodes.spreading[node] -= stopped
        nodes.uniforms[node] = recycled(uniform, chance)
        count += np.uint64(stopped) * degree_of(adjacency, node)
    return count


@borrowing
def _list_tellers(pairs: np.ndarray, tellers: np.ndarray) -> Any:
    listed, previous = EMPTY, ~EMPTY
    for pair in pairs:
        tellers[listed] = pair >> HALF
        listed, previous = listed + np.uint64(pair >> HALF != previous), pair >> HALF
    return listed


@borrowing
def _steps_to_next_event(
    neighbours: np.ndarray, rates: Rates, nodes: Nodes, contacts: Attempts, count: Any, tellers: np.ndarray
) -> float:
    steps = math.inf
    for entry in range(count):
        chance = uptake(rates, contacts.pairs[entry], neighbours, nodes.told)
        steps = _sooner(steps, contacts.uniforms[entry], chance)
    for node in tellers:
        steps = _sooner(steps, nodes.uniforms[node], 1 - nodes.stays[node])
    return steps


@borrowing
def _sooner(steps: float, uniform: float, chance: float) -> float:
    """The chance in so many steps is at most their number times that of one, which spares most logarithms."""
    return min(steps, wait(uniform, chance)) if uniform < steps * chance else steps
