"""The rumour model's kernel (Paluch et al., section 2), run on the contacts that can still matter.

A contact is an infected node with one susceptible neighbour. Every random number is a hash of the run's key,
the contact and its age. So runs with one key but other rates meet the same luck on every edge, which pairs
them, and no result depends on the order in which contacts are visited.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from estimators.graph.adjacency import Adjacency
from estimators.graph.bits import EMPTY, ONE
from estimators.jit import inlined, kernel

# After this many steps without an infection the run leaps to its next event, so a tiny β cannot stall it.
QUIET_STEPS = 32

_HALF = np.uint64(32)
_OLDER = ONE << _HALF
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Rates(NamedTuple):
    """Either all floats, or `beta` with one entry a slot and `alpha` and `gamma` with one a node."""

    beta: Any
    alpha: Any
    gamma: Any
    coupling: float


def _at(rate: Any, index: Any) -> float:
    return rate[index] if isinstance(rate, np.ndarray) else rate


@overload(_at, strict=False)
def _compiled_at(rate: Any, index: Any) -> Any:
    if isinstance(rate, types.Array):
        return lambda rate, index: rate[index]
    return lambda rate, index: rate


@kernel
def _draw(key: np.uint64, counter: np.uint64) -> np.uint64:
    """Output number `counter` of SplitMix64 (Steele, Lea and Flood, 2014) from the state `key`."""
    bits = key + counter * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def _uniform(bits: np.uint64) -> float:
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@kernel
def _wait(uniform: float, chance: float) -> float:
    """The geometric number of steps to an event. It is 1 just when `uniform < chance`."""
    if chance <= 0:
        return math.inf
    return 1.0 if uniform < chance else max(2.0, np.floor(math.log1p(-uniform) / math.log1p(-chance)) + 1)


@kernel
def _happens(uniform: float, chance: float, steps: float) -> bool:
    return uniform < chance if steps == 1 else _wait(uniform, chance) <= steps


@inlined
def _uptake(rates: Rates, counter: np.uint64, told: np.ndarray, listener: np.uint32) -> float:
    beta = _at(rates.beta, np.uint32(counter))
    return beta * (1 + rates.coupling * (told[listener] - 1)) if rates.coupling else beta


@kernel
def _stop_draw(key: np.uint64, counter: np.uint64, teller: np.uint64) -> float:
    """One number a node and a step, so all of a node's contacts end together."""
    return _uniform(_draw(key, counter >> _HALF << _HALF | teller))


@kernel
def spread(adjacency: Adjacency, source: int, seed: int, rates: Rates) -> tuple[np.ndarray, np.ndarray]:
    """One run. Returns each node's arrival time (NaN for never) and who infected it (-1 for nobody).

    Of several neighbours that succeed in one step, a uniformly chosen one counts as the infector.
    """
    offsets, neighbours = adjacency
    nodes = len(offsets) - 1
    tell_key, stop_key = _draw(np.uint64(seed), ONE), _draw(np.uint64(seed), ONE + ONE)
    times, susceptible = np.full(nodes, math.nan), np.ones(nodes, np.uint8)
    told = np.zeros(nodes, np.int32)  # neighbours that are infected or recovered
    stays = np.empty(nodes)  # (1 − γ)(1 − α)^told
    stifles, forgets = False, False
    for node in range(nodes):
        stays[node] = 1 - _at(rates.gamma, node)
        stifles |= _at(rates.alpha, node) > 0
        forgets |= _at(rates.gamma, node) > 0

    # A contact is two words, (age, slot) and (teller, listener); a success is (luck, teller) and listener.
    contacts = np.empty((len(neighbours) // 2 + 1, 2), np.uint64)
    successes = np.empty_like(contacts)
    claims, fresh = np.zeros(nodes, np.uint64), np.empty(nodes + 1, np.uint32)
    times[source], susceptible[source], fresh[0] = 0, 0, source
    now, count, fresh_count, quiet = 0.0, EMPTY, ONE, 0

    while True:
        for entry in range(fresh_count):
            teller = np.uint64(fresh[entry])
            for position in range(offsets[teller], offsets[teller + ONE]):
                slot = np.uint64(position)
                listener = neighbours[slot]
                contacts[count, 0], contacts[count, 1] = slot, teller << _HALF | listener
                count += susceptible[listener]
                if stifles:
                    stays[listener] *= 1 - _at(rates.alpha, listener)
                if rates.coupling:
                    told[listener] += 1

        steps = 1.0
        if quiet >= QUIET_STEPS:
            steps = math.inf
            for entry in range(count):
                counter, pair = contacts[entry, 0], contacts[entry, 1]
                uptake = _uptake(rates, counter, told, np.uint32(pair))
                stopping = _wait(_stop_draw(stop_key, counter, pair >> _HALF), 1 - stays[pair >> _HALF])
                steps = min(steps, stopping, _wait(_uniform(_draw(tell_key, counter)), uptake))
        if count == EMPTY or steps == math.inf:
            break
        now += steps

        kept, succeeded = EMPTY, EMPTY
        for entry in range(count):
            counter, pair = contacts[entry, 0], contacts[entry, 1]
            teller, listener = pair >> _HALF, np.uint32(pair)
            luck = _draw(tell_key, counter)
            succeeds = _happens(_uniform(luck), _uptake(rates, counter, told, listener), steps)
            ends = succeeds
            if stifles or forgets:
                ends |= _happens(_stop_draw(stop_key, counter, teller), 1 - stays[teller], steps)
            live = np.uint64(susceptible[listener])
            successes[succeeded, 0], successes[succeeded, 1] = luck << _HALF | teller + ONE, listener
            succeeded += live & np.uint64(succeeds)
            contacts[kept, 0], contacts[kept, 1] = counter + _OLDER, pair
            kept += live & np.uint64(not ends)

        count, fresh_count = kept, EMPTY
        for entry in range(succeeded):
            listener = np.uint32(successes[entry, 1])
            fresh[fresh_count] = listener
            fresh_count += susceptible[listener]
            times[listener], susceptible[listener] = now, 0
            claims[listener] = max(claims[listener], successes[entry, 0])
        quiet = 0 if fresh_count else quiet + 1

    infectors = np.empty(nodes, np.int64)
    for node in range(nodes):
        infectors[node] = np.int64(np.uint32(claims[node])) - 1
    return times, infectors
