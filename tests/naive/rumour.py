"""The rumour model, contact by contact, and its exact law on tiny graphs.

`neighbours` maps each node to the list of those that it can tell. A rate is a number, or a dict by node or by
edge.
"""

import functools
import itertools
import math
from collections import Counter

WORD = 2**64


def splitmix(key, counter):
    bits = (key + counter * 0x9E3779B97F4A7C15) % WORD
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % WORD
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % WORD
    return bits ^ bits >> 31


def rate(value, key):
    return value[key] if isinstance(value, dict) else value


def spread(neighbours, sources, seed, beta, alpha=0.0, gamma=0.0, coupling=0.0, at_least=0):
    """Every node in every step, reading the same numbers as the kernel. Returns times, infectors and stops.

    An event comes once the chance that it has not come yet is no more than its own uniform number allows.
    """
    slots = {edge: slot for slot, edge in enumerate((u, v) for u in neighbours for v in neighbours[u])}
    tell_key, stop_key = splitmix(seed, 1), splitmix(seed, 2)
    state, times, infectors = (
        dict.fromkeys(neighbours, "S") | dict.fromkeys(sources, "I"),
        dict.fromkeys(sources, 0),
        {},
    )
    now, stops, not_yet = 0, {}, dict.fromkeys([*slots, *neighbours], 1.0)
    while now < at_least or any(state[u] == "I" and state[v] == "S" and rate(beta, (u, v)) for u, v in slots):
        knowing = Counter(v for u, v in slots if state[u] != "S")
        after, claims = dict(state), {}
        for node in (node for node in neighbours if state[node] == "I"):
            for other in (other for other in neighbours[node] if state[other] == "S"):
                luck = splitmix(tell_key, slots[node, other])
                not_yet[node, other] *= 1 - rate(beta, (node, other)) * (1 + coupling * (knowing[other] - 1))
                if luck / WORD < 1 - not_yet[node, other]:
                    claims.setdefault(other, []).append((luck % 2**32, node))
            not_yet[node] *= (1 - rate(alpha, node)) ** knowing[node] * (1 - rate(gamma, node))
            if splitmix(stop_key, node) / WORD < 1 - not_yet[node]:
                after[node], stops[node] = "R", now + 1
        now += 1
        for node, tellers in claims.items():
            after[node], times[node], infectors[node] = "I", now, max(tellers)[1]
        state = after
    return times, infectors, stops


def exact_law(neighbours, source, beta, alpha, gamma, coupling=0.0):
    """The chance of each set of nodes being the ones reached, from the Markov chain of all states."""

    def outcomes(state, node):
        heard_from = [other for other in neighbours if node in neighbours[other]]
        knowing = sum(state[other] != "S" for other in heard_from)
        if state[node] == "S":
            tellers = sum(state[other] == "I" for other in heard_from)
            stays = (1 - min(1, beta * (1 + coupling * (knowing - 1)))) ** tellers
            return [("S", stays), ("I", 1 - stays)]
        stays = (1 - alpha) ** knowing * (1 - gamma) * (state[node] == "I")
        return [("I", stays), ("R", 1 - stays)]

    @functools.cache
    def law(state):
        if not any(state[u] == "I" and state[v] == "S" for u in neighbours for v in neighbours[u]):
            return Counter({frozenset(node for node in neighbours if state[node] != "S"): 1.0})
        moves = {}
        for choice in itertools.product(*(outcomes(state, node) for node in neighbours)):
            after, chance = tuple(letter for letter, _ in choice), math.prod(chance for _, chance in choice)
            if chance and after != state:
                moves[after] = chance
        total = Counter()
        for after, chance in moves.items():
            for reached, later in law(after).items():
                total[reached] += chance / sum(moves.values()) * later
        return total

    return law(tuple("I" if node == source else "S" for node in neighbours))
