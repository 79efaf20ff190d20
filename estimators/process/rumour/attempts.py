"""The contacts between an infected node and a susceptible neighbour, and the attempts to tell along them."""

from typing import Any, NamedTuple

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.graph.bits import EMPTY, HALF, ONE, lowest_bit
from estimators.jit import borrowing
from estimators.process.claims import claim_of
from estimators.process.draws import recycled, uniform_of, within
from estimators.process.rumour.rates import Rates, rate_at

_EIGHT, _WORD = np.uint64(8), np.uint64(64)
_BYTES_TO_BITS = np.uint64(0x0102040810204080)  # times eight bytes of 0 or 1, it has them as its top byte


class Nodes(NamedTuple):
    """One entry a node."""

    times: np.ndarray
    susceptible: np.ndarray
    spreading: np.ndarray
    told: np.ndarray
    """Neighbours that are infected or recovered; counted only under coupling."""
    stays: np.ndarray
    """(1 − γ)(1 − α)^k, the chance of not stopping in a step."""
    uniforms: np.ndarray
    """Of a spreading node's wait to stop."""
    claims: np.ndarray
    """The highest claim of the contacts that succeeded."""


class Attempts(NamedTuple):
    """One entry a contact."""

    pairs: np.ndarray
    """(teller, slot), with each teller's together. Those that have ended are cleared out now and then."""
    uniforms: np.ndarray
    """Of the wait to succeed."""
    succeeded: np.ndarray
    """A byte a contact, padded to whole words of 64."""
    jumps: np.ndarray
    """Scratch for `add_contacts`."""


@borrowing
def degree_of(adjacency: Adjacency, node: Any) -> Any:
    return np.uint64(adjacency.offsets[node + ONE] - adjacency.offsets[node])


@borrowing
def uptake(rates: Rates, pair: Any, neighbours: np.ndarray, told: np.ndarray) -> float:
    beta = rate_at(rates.beta, np.uint32(pair))
    return beta * (1 + rates.coupling * (told[neighbours[np.uint32(pair)]] - 1)) if rates.coupling else beta


@borrowing
def add_contacts(
    adjacency: Adjacency,
    fresh: np.ndarray,
    key: Any,
    rates: Rates,
    stifles: bool,
    nodes: Nodes,
    contacts: Attempts,
    count: Any,
) -> Any:
    """List the contacts of newly infected nodes, and tell their neighbours of them.

    One loop runs over all of their slots, jumping from node to node, since the end of a loop over one node's
    would be mispredicted each time.
    """
    offsets, neighbours = adjacency
    pairs, jumps = contacts.pairs, contacts.jumps
    slots = EMPTY
    for node in fresh:
        slots += degree_of(adjacency, node)
    for position in range(slots):
        jumps[position] = ONE
    position, pair = EMPTY, EMPTY
    for node in fresh:
        first, degree = node << HALF | offsets[node], degree_of(adjacency, node)
        jumps[position] = first - pair
        position, pair = position + degree, first + degree - ONE if degree else pair

    pair, old = EMPTY, count
    for position in range(slots):
        pair += jumps[position]
        listener = neighbours[np.uint32(pair)]
        pairs[count] = pair
        count += nodes.susceptible[listener]
        if stifles:
            nodes.stays[listener] *= 1 - rate_at(rates.alpha, listener)
        if rates.coupling:
            nodes.told[listener] += 1
    for entry in range(old, count):
        contacts.uniforms[entry] = uniform_of(key, np.uint32(pairs[entry]))
    return count


@borrowing
def try_contacts(
    neighbours: np.ndarray, rates: Rates, steps: float, nodes: Nodes, contacts: Attempts, count: Any
) -> None:
    """Mark the contacts that succeed within `steps`. The usual case runs in vector registers."""
    pairs, uniforms, succeeded, _ = contacts
    if steps == 1 and not rates.coupling:
        for entry in range(count):
            chance = rate_at(rates.beta, np.uint32(pairs[entry]))
            succeeded[entry], uniforms[entry] = uniforms[entry] < chance, recycled(uniforms[entry], chance)
        return
    rate, chance = 0.0, 0.0
    for entry in range(count):
        own = uptake(rates, pairs[entry], neighbours, nodes.told)
        if own != rate:
            rate, chance = own, within(steps, own)
        succeeded[entry], uniforms[entry] = uniforms[entry] < chance, recycled(uniforms[entry], chance)


@borrowing
def infect(
    neighbours: np.ndarray, key: Any, nodes: Nodes, contacts: Attempts, count: Any, fresh: np.ndarray
) -> Any:
    """List in `fresh` the nodes that a successful contact reaches. They change state after the step."""
    octets, claims = contacts.succeeded.view(np.uint64), nodes.claims
    infected = EMPTY
    for word in range((count + _WORD - ONE) // _WORD):
        start, bits = word * _WORD, EMPTY
        for octet in range(_EIGHT):
            bits |= octets[_EIGHT * word + octet] * _BYTES_TO_BITS >> np.uint64(56) << _EIGHT * octet
        if count - start < _WORD:
            bits &= (ONE << count - start) - ONE
        while bits:
            entry = start + lowest_bit(bits)
            bits &= bits - ONE
            teller, slot = contacts.pairs[entry] >> HALF, np.uint32(contacts.pairs[entry])
            listener = neighbours[slot]
            live = np.uint64(nodes.susceptible[listener] & nodes.spreading[teller])
            claim = claim_of(key, slot, teller) & EMPTY - live
            fresh[infected] = listener
            infected += live & np.uint64(claims[listener] == EMPTY)
            claims[listener] = max(claims[listener], claim)
    return infected


@borrowing
def clear_ended(neighbours: np.ndarray, nodes: Nodes, contacts: Attempts, count: Any) -> Any:
    kept = EMPTY
    for entry in range(count):
        pair = contacts.pairs[entry]
        contacts.pairs[kept], contacts.uniforms[kept] = pair, contacts.uniforms[entry]
        kept += np.uint64(nodes.susceptible[neighbours[np.uint32(pair)]] & nodes.spreading[pair >> HALF])
    return kept
