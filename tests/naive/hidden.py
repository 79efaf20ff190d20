"""The hidden-network model, person by person, as its equations are written."""

import itertools
import math

import numpy as np
from scipy.integrate import solve_ivp


def smooth_weights(points, centres, bandwidth):
    kernel = np.array(
        [[math.exp(-np.sum((x - c) ** 2) / (2 * bandwidth**2)) for c in centres] for x in points]
    )
    return kernel / kernel.sum(axis=1, keepdims=True)


def nearest(points, anchors):
    return [min(range(len(anchors)), key=lambda anchor: np.sum((x - anchors[anchor]) ** 2)) for x in points]


def infection_times(edges, seeds, end, rng):
    """Eq. 2 by first passage: each pair has an exponential delay, and the earliest arrival counts."""
    with np.errstate(divide="ignore"):
        delays = rng.standard_exponential(edges.shape) * len(edges) / edges
    times = np.where(seeds, 0.0, np.inf)
    for _ in seeds:
        times = np.minimum(times, (times + delays).min(axis=1))
    return np.where(times <= end, times, np.nan)


def euler_step(state, edges, outside, shares, dt, partners=None):
    following = state.copy()
    for anchor in range(len(state)):
        if partners is None:
            hazard = sum(shares[other] * edges[anchor, other] * state[other] for other in range(len(state)))
        else:
            hazard = edges[anchor, partners[anchor]] * state[partners[anchor]]
        following[anchor] = min(1, state[anchor] + dt * (1 - state[anchor]) * (hazard + outside[anchor]))
    return following


def snapshot_log_likelihood(points, statuses, weights, widths, anchors, shares, edges, outside):
    """Steps 4 to 6 for one cascade, in one step an interval. `statuses` is people × times, NaN if unseen."""
    seen, exponent = ~np.isnan(statuses), -1 / (points.shape[1] + 4)
    onto_people, total = smooth_weights(points, anchors, len(anchors) ** exponent), 0.0
    onto_anchors = smooth_weights(anchors, points, (seen[:, :-1].sum() // len(widths)) ** exponent) * weights
    for now, width in enumerate(widths):
        near = onto_anchors[:, seen[:, now]]
        state = euler_step(
            near @ statuses[seen[:, now], now] / near.sum(axis=1), edges, outside, shares, width
        )
        for person in np.flatnonzero(seen[:, now + 1]):
            chance = onto_people[person] @ state
            total += weights[person] * math.log(chance if statuses[person, now + 1] else 1 - chance)
    return total


def outcome_chances(exposures, rates, seeded):
    """One cascade's outcomes × blocks, from the exposures of its intervals."""
    hazards = np.vstack([0 * seeded, exposures @ rates.T]).cumsum(axis=0)
    return np.diff(1 - (1 - seeded) * np.exp(-hazards), axis=0, prepend=0, append=1)


def joint_chances(priors, chances, before, after):
    """People × blocks. `chances` has a table for each cascade; `before` and `after` are cascades × people."""
    joint = np.array(priors)
    for person, (table, starts, stops) in itertools.product(
        range(len(joint)), zip(chances, before, after, strict=True)
    ):
        joint[person] *= table[starts[person] + 1 : stops[person] + 1].sum(axis=0)
    return joint


def predicted_exposures(counts, widths, rates):
    """One cascade's intervals × (blocks + 1), with Eq. 1 solved from each interval's start."""
    sizes, rows = counts.sum(axis=0), []

    def change(_, state):
        infected = state[: len(sizes)]
        return [*((sizes - infected) * (rates @ [*infected / sizes.sum(), 1])), *infected / sizes.sum()]

    for infected, width in zip(counts.cumsum(axis=0), widths, strict=False):
        end = solve_ivp(change, (0, width), [*infected, *0 * sizes], rtol=1e-10, atol=1e-12).y[:, -1]
        rows.append([*end[len(sizes) :], width])
    return np.array(rows)


def indicator_moments(cells, weights, posteriors, size):
    """Σ E[n] E[n]ᵀ and Σ Cov[n], for the indicator n of a person's cells in their block."""
    blocks = posteriors.shape[1]
    outer, covariance = np.zeros((2, size * blocks, size * blocks))
    for row, weight, chances in zip(cells, weights, posteriors, strict=True):
        cases = np.array([np.kron(np.bincount(row, minlength=size), unit) for unit in np.eye(blocks)])
        mean = chances @ cases
        outer += weight * np.outer(mean, mean)
        covariance += weight * ((cases.T * chances) @ cases - np.outer(mean, mean))
    return outer, covariance


def edge_log_likelihood(basis, statuses, exposures, rates):
    """The tracked likelihood of one cascade, from each sighting of an uninfected person to their next."""
    total = 0.0
    for weights, row in zip(basis, statuses, strict=True):
        for now, then in itertools.pairwise(np.flatnonzero(~np.isnan(row))):
            if row[now] == 0:
                hazard = weights @ rates @ exposures[now:then].sum(axis=0)
                total += math.log(1 - math.exp(-hazard)) if row[then] else -hazard
    return total


def differences(function, point, step=1e-6):
    """The derivative by each entry of `point`, by central differences."""
    units = np.eye(point.size).reshape(-1, *point.shape)
    return np.array(
        [(function(point + step * unit) - function(point - step * unit)) / (2 * step) for unit in units]
    )


def rand_index_adjusted(first, second):
    pairs = [
        (first[i] == first[j], second[i] == second[j])
        for i, j in itertools.combinations(range(len(first)), 2)
    ]
    left, right = np.mean(pairs, axis=0)
    return (np.all(pairs, axis=1).mean() - left * right) / ((left + right) / 2 - left * right)


def tally(labels, size, rows):
    return np.array([rows[labels == label].sum(axis=0) for label in range(size)])
