"""Many outbreaks on a tiny network at once, for posteriors by rejection.

`weights` is a dense matrix from row to column. `sources` is (runs, nodes), of booleans. Each function returns
the times of infection, of onset and of recovery as (runs, nodes), with inf for never.
"""

import numpy as np


def epidemics(weights, sources, delays, latent, infectious):
    """Shortest paths by relaxation. `delays` is (runs, nodes, nodes), and the periods are (runs, nodes)."""
    with np.errstate(divide="ignore"):
        delays = delays / weights
    delays = np.where(delays <= infectious[:, :, None], delays + latent[:, :, None], np.inf)
    times = np.where(sources, 0.0, np.inf)
    for _ in weights:
        times = np.minimum(times, (times[:, :, None] + delays).min(axis=1))
    return times, times + latent, times + latent + infectious


def rumours(rng, weights, sources, steps, beta, alpha=0.0, gamma=0.0, coupling=0.0):
    """Step by step. A rate is a number, or broadcasts to (runs, nodes)."""
    times, stops = np.where(sources, 0.0, np.inf), np.full(sources.shape, np.inf)
    chances = 1 - (1 - np.reshape(beta, (-1, 1, 1))) ** weights
    for step in range(1, steps + 1):
        knows = times < step
        tells, knowing = knows & (stops >= step), knows @ (weights > 0).astype(int)
        each = np.minimum(chances * (1 + coupling * (knowing[:, None, :] - 1)), 1)
        is_told = rng.random(times.shape) >= np.prod(1 - each * tells[:, :, None], axis=1)
        stops[tells & (rng.random(times.shape) >= (1 - alpha) ** knowing * (1 - gamma))] = step
        times[is_told & ~knows] = step
    return times, times, stops


def on_slots(rng, rows, sources, starts, rate, infectious):
    """Contacts (time, one, other) that last 1. A case passes it on from the end of its slot."""
    times = np.where(sources, starts[:, None], np.inf)
    ready = times.copy()
    for slot, one, other in sorted(rows):
        for tail, head in ((one, other), (other, one)):
            moment = np.maximum(ready[:, tail], slot) + rng.exponential(1 / rate, len(times))
            end = np.minimum(slot + 1, times[:, tail] + infectious[:, tail])
            hit = (moment <= end) & (moment < times[:, head])
            times[hit, head], ready[hit, head] = moment[hit], slot + 1
    return times, times, times + infectious


def states(history, moments):
    """The letter of each node at a moment, which broadcasts to (runs, nodes)."""
    return np.array(list("SEIR"))[sum((times <= moments).astype(int) for times in history)]


def chance_of(found, seen, false_positives=0.0, false_negatives=0.0):
    """The likelihood of one letter a node, where "H" is any but S, and "?" is unseen."""
    chances = np.ones(len(found))
    for letters, letter in zip(found.T, seen, strict=True):
        if letter == "S":
            chances *= np.where(letters == "S", 1 - false_positives, false_negatives)
        elif letter != "?":
            is_right = (letters == letter) | (letter == "H")
            chances *= np.where(letters == "S", false_positives, is_right * (1 - false_negatives))
    return chances


def log_density(weights, sources, times, stops, horizon, rate, outside):
    """Of the infections in one history at a constant rate, given when each node stops transmitting."""
    total = 0.0
    for head, time in enumerate(times):
        hazard = outside
        for tail in np.flatnonzero(weights[:, head]):
            total -= rate * weights[tail, head] * max(min(time, stops[tail], horizon) - times[tail], 0)
            hazard += rate * weights[tail, head] * (times[tail] < time <= stops[tail])
        if time < np.inf and head not in sources:
            total += np.log(hazard)
    return total


def time_in_contact(spells, begin, end):
    return sum(max(min(stop, end) - max(start, begin), 0) for start, stop in spells)
