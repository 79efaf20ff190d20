"""One run of the rumour model (Paluch et al., section 2).

Each slot and each node has one random number, a hash of the run's seed, which settles its wait. So runs with
one seed but other rates have common random numbers, and a run comes out the same whether it is taken step by
step or as shortest paths.
"""

import math
from typing import Any

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.jit import borrowing, kernel
from estimators.process.draws import keys_of, recycled, uniform_of, wait, within
from estimators.process.passage import Periods, first_passage
from estimators.process.rumour.rates import Rates, rate_at
from estimators.process.rumour.steps import step_by_step


def spread(
    adjacency: Adjacency, sources: np.ndarray, seed: int, rates: Rates, until: float = math.inf
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's arrival time (NaN for never) and who infected it (-1 for nobody)."""
    times, infectors, finished = step_by_step(adjacency[:], sources, seed, rates[:], until, True)
    return (times, infectors) if finished else as_shortest_paths(adjacency, sources, seed, rates, until)


@kernel
def as_shortest_paths(
    adjacency: Adjacency, sources: np.ndarray, seed: int, rates: Rates, until: float
) -> tuple[np.ndarray, np.ndarray]:
    """`spread`, for rates whose α and coupling are 0. Its cost does not depend on the number of steps."""
    size, (tell_key, stop_key, _) = len(adjacency.offsets) - 1, keys_of(seed)
    delays, lives = np.empty(len(adjacency.neighbours)), np.empty(size)
    _draw_waits(tell_key, rates.beta, delays)
    _draw_waits(stop_key, rates.gamma, lives)
    return first_passage(adjacency, sources, until, tell_key, delays, Periods(np.zeros(size), lives))


@borrowing
def _draw_waits(key: Any, rate: Any, waits: np.ndarray) -> None:
    for index in range(np.uint64(len(waits))):
        waits[index] = wait(uniform_of(key, index), rate_at(rate, index))


@kernel
def stopping_times(backward: Adjacency, times: np.ndarray, seed: int, rates: Rates) -> np.ndarray:
    """The step at whose end each node was stifled or forgot: inf for never, and NaN if it was not reached.

    A run ends with its last infection, so it does not find these. They follow from the arrival times, since a
    node's chance of stopping changes only when one of those who can tell it is reached.
    """
    offsets, neighbours = backward
    stops, stop_key = times.copy(), keys_of(seed)[1]
    changes = np.empty(len(times) + 1)
    for node in range(len(times)):
        now, alpha, stays = times[node], rate_at(rates.alpha, node), 1 - rate_at(rates.gamma, node)
        if math.isnan(now):
            continue
        count = 0
        for slot in range(offsets[node], offsets[node + 1] if alpha else offsets[node]):
            changes[count] = times[neighbours[slot]]
            count += not math.isnan(changes[count])
        changes[count], uniform = math.inf, uniform_of(stop_key, node)
        for change in np.sort(changes[: count + 1]) if count else changes[:1]:
            if change > now:
                stops[node] = now + wait(uniform, 1 - stays)
                if stops[node] <= change:
                    break
                now, uniform = change, recycled(uniform, within(change - now, 1 - stays))
            stays *= 1 - alpha
    return stops
