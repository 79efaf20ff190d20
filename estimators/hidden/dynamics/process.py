"""The stochastic process (Eq. 2), simulated exactly: an uninfected i has hazard (1/N) Σ_j E(x_i, x_j) I_j."""

import numpy as np
from numpy.typing import ArrayLike

from estimators.errors import InputError, check_positive
from estimators.hidden.dynamics.given import EdgeFunction, check_rates, edge_matrix
from estimators.jit import kernel


def simulate_blocks(
    matrix: ArrayLike,
    members: ArrayLike,
    seeds: ArrayLike,
    end: float,
    rng: np.random.Generator,
    *,
    outside: ArrayLike = 0.0,
) -> np.ndarray:
    """Each person's infection time on a block network: 0 for `seeds` (a mask), and NaN if after `end`.

    `matrix[q, r]` is the influence of block r on block q, and `outside` a constant hazard for each block.
    """
    matrix, outside = check_rates(matrix, outside)
    members, seeds = np.asarray(members), np.asarray(seeds)
    if members.dtype.kind not in "iu" or not 0 <= members.min() <= members.max() < len(matrix):
        raise InputError(
            f"members must be blocks of the matrix; give whole numbers from 0 to {len(matrix) - 1}"
        )
    if seeds.dtype != bool or seeds.shape != members.shape:
        raise InputError(f"seeds is not a mask; give True or False for each of the {len(members):,} people")
    susceptible = np.bincount(members[~seeds], minlength=len(matrix))
    infected = np.bincount(members[seeds], minlength=len(matrix))
    when, where = infections(matrix, outside, susceptible, infected, check_positive("end", end), rng)
    # People of a block are alike, so its infections fall on its members in a random order.
    queue = rng.permutation(np.flatnonzero(~seeds))
    queue = queue[np.argsort(members[queue].astype(np.uint16), kind="stable")]
    order = np.argsort(where.astype(np.uint16), kind="stable")
    spared = susceptible - np.bincount(where, minlength=len(matrix))
    times = np.where(seeds, 0.0, np.nan)
    times[queue[np.arange(len(order)) + (spared.cumsum() - spared)[where[order]]]] = when[order]
    return times


def simulate(
    edge: EdgeFunction, features: ArrayLike, seeds: ArrayLike, end: float, rng: np.random.Generator
) -> np.ndarray:
    """As `simulate_blocks`, for any edge function."""
    matrix = edge_matrix(edge, features)
    return simulate_blocks(matrix, np.arange(len(matrix)), seeds, end, rng)


def infections(
    matrix: np.ndarray,
    outside: np.ndarray,
    susceptible: np.ndarray,
    infected: np.ndarray,
    end: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The time and the block of each infection up to `end`, from the blocks' counts at time 0."""
    sent = np.ascontiguousarray(matrix.T) / (susceptible.sum() + infected.sum())
    waits, picks = rng.standard_exponential(susceptible.sum()), rng.random(susceptible.sum())
    hazards, where = outside + infected @ sent, np.empty(len(waits), np.int32)
    count = _gillespie(sent, hazards, susceptible.astype(np.float64), float(end), waits, picks, where)
    return waits[:count], where[:count]


@kernel
def _gillespie(
    sent: np.ndarray,
    hazards: np.ndarray,
    susceptible: np.ndarray,
    end: float,
    waits: np.ndarray,
    picks: np.ndarray,
    where: np.ndarray,
) -> int:
    """Gillespie's direct method. Turns `waits` into times, fills `where`, and returns the number of events.

    `sent[r, q]` is the hazard that one infected person of block r adds in block q.
    """
    time = 0.0
    for event in range(len(waits)):
        total = 0.0
        for block in range(len(hazards)):
            total += susceptible[block] * hazards[block]
        time += waits[event] / total
        if not time <= end:
            return event
        chosen, passed = 0, susceptible[0] * hazards[0]
        while passed <= picks[event] * total and passed < total:
            chosen += 1
            passed += susceptible[chosen] * hazards[chosen]
        waits[event], where[event] = time, chosen
        susceptible[chosen] -= 1
        for block in range(len(hazards)):
            hazards[block] += sent[chosen, block]
    return len(waits)
