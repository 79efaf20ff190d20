"""Epidemics event by event, thresholds step by step, and the exact Markov chain of a tiny epidemic.

`neighbours` maps each node to the list of those that it can infect.
"""

import functools
import math
from collections import Counter
from fractions import Fraction

from tests.naive.rumour import splitmix


def uniform(key, counter):
    return (splitmix(key, counter) >> 11) / 2**53


def slots_of(neighbours):
    return {edge: slot for slot, edge in enumerate((u, v) for u in neighbours for v in neighbours[u])}


def spread(neighbours, sources, seed, delay, latent, infectious, moment, start=0.0, until=math.inf):
    """The laws are quantile functions, and read the same numbers as the kernels.

    `moment(edge, onset, ready, wait)` is when a transmission takes place, and when the next can begin.
    Returns each infected node's time, infector, onset and recovery.
    """
    keys, slots = [splitmix(seed, counter) for counter in (1, 2, 5)], slots_of(neighbours)
    events, cases = [(start, 0, source, -1, start) for source in sources], {}
    while events := [event for event in events if event[2] not in cases and event[0] <= until]:
        time, _, node, infector, ready = min(events)
        ready = min(event[4] for event in events if event[:1] + event[2:3] == (time, node))
        onset = time + latent(uniform(keys[2], node))
        period = infectious(uniform(keys[1], node))
        cases[node] = time, infector, onset, onset + period
        for other in neighbours[node]:
            slot = slots[node, other]
            when, then = moment((node, other), onset, ready, delay(uniform(keys[0], slot)))
            if when <= onset + period and when < math.inf:
                events.append((when, -(splitmix(keys[0], slot) % 2**32), other, node, then))
    return cases


def on_static(weights):
    return lambda edge, onset, _ready, wait: (onset + wait / weights[edge] if weights[edge] else math.inf, 0)


def on_contacts(intervals, slotted):
    """`intervals` maps an edge to its contacts. Those that overlap all count."""

    def moment(edge, onset, ready, wait):
        now = max(onset, ready) if slotted else onset
        for later in sorted({time for pair in intervals[edge] for time in pair if time > now}):
            depth = sum(start <= now and later <= end for start, end in intervals[edge])
            if depth and wait <= depth * (later - now):
                return now + wait / depth, later
            wait, now = wait - depth * (later - now), later
        return math.inf, math.inf

    return moment


def exact_law(neighbours, sources, rate, recovery):
    """The chance of each set of nodes being the ones infected. `rate` maps each edge to its own."""

    @functools.cache
    def law(infectious, recovered):
        moves = [(recovery, infectious - {node}, recovered | {node}) for node in infectious]
        for node in infectious:
            susceptible = set(neighbours[node]) - infectious - recovered
            moves += [(rate[node, other], infectious | {other}, recovered) for other in susceptible]
        total, found = sum(move[0] for move in moves), Counter({} if moves else {recovered: 1.0})
        for speed, *after in moves:
            for reached, chance in law(*after).items():
                found[reached] += speed / total * chance
        return found

    return law(frozenset(sources), frozenset())


def cascade(neighbours, sources, seed, thresholds, weights):
    """Each adopter's step and infector. Shares are exact fractions."""
    cases, slots, step = dict.fromkeys(sources, (0, -1)), slots_of(neighbours), 0
    while True:
        new = {}
        for node in neighbours.keys() - cases.keys():
            incoming = {
                other: Fraction(weights[other, node]) for other in neighbours if node in neighbours[other]
            }
            adopted = sum(weight for other, weight in incoming.items() if other in cases)
            if adopted and adopted >= Fraction(str(thresholds[node])) * sum(incoming.values()):
                latest = [
                    other for other in incoming if incoming[other] and cases.get(other, [-1])[0] == step
                ]
                new[node] = (
                    step + 1,
                    max(latest, key=lambda other: splitmix(splitmix(seed, 1), slots[other, node]) % 2**32),
                )
        if not new:
            return cases
        cases, step = cases | new, step + 1
