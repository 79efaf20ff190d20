"""Xu's locator (section 3.3): the correlation of arrival times with distances from the candidate."""

import math

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.graph.bits import WORD
from estimators.graph.waves import Wave, advance, start_wave
from estimators.jit import inlined, kernel
from estimators.source.observations import Observations, Scores

_BYTE = np.uint64(255)


def pearson(observations: Observations) -> Scores:
    """Eq. 4, and -inf where the times or a candidate's distances are all equal."""
    reported = ~np.isnan(observations.times).all(axis=0)
    times = observations.times.compress(reported, axis=1)
    sums = _distance_sums(observations.network.adjacency, observations.observers[reported], times)
    return Scores(_correlations(sums, times))


@kernel
def _distance_sums(adjacency: Adjacency, observers: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Σd, Σd·t and Σd² over the reports, as (nodes, 3, outbreaks). No distance is ever stored.

    Each node's distances are counted from the first of them, which keeps the sums small and exact.
    """
    nodes, outbreaks = len(adjacency.offsets) - 1, len(times)
    sums = np.zeros((nodes, 3, outbreaks))
    first_distance = np.full(nodes, -1, np.int32)
    for start in range(0, len(observers), WORD):
        origins = observers[start : start + WORD]
        table = _subset_sums(times, start, len(origins))
        wave = start_wave(nodes, origins)
        size, distance = len(origins), 0
        while size:
            if outbreaks == 1:
                _add_level(wave, size, distance, first_distance, table, sums, 1)
            else:
                _add_level(wave, size, distance, first_distance, table, sums, outbreaks)
            size, distance = advance(adjacency, wave, size), distance + 1
    return sums


@kernel
def _subset_sums(times: np.ndarray, start: int, count: int) -> np.ndarray:
    """For each byte of a word and each value of it, the number of reports and the sum of their times."""
    table = np.zeros((8, 256, 2, len(times)))
    for observer in range(count):
        byte, bit = observer // 8, 1 << observer % 8
        for lower in range(bit):
            for outbreak in range(len(times)):
                time = times[outbreak, start + observer]
                silent = math.isnan(time)
                table[byte, bit + lower, 0, outbreak] = table[byte, lower, 0, outbreak] + (not silent)
                table[byte, bit + lower, 1, outbreak] = table[byte, lower, 1, outbreak] + (
                    0.0 if silent else time
                )
    return table


@inlined
def _add_level(
    wave: Wave,
    size: int,
    distance: int,
    first_distance: np.ndarray,
    table: np.ndarray,
    sums: np.ndarray,
    outbreaks: int,
) -> None:
    for entry in range(size):
        node, bits = wave.nodes[entry], wave.bits[entry]
        if first_distance[node] < 0:
            first_distance[node] = distance
        hops = np.float64(distance - first_distance[node])
        if hops == 0:
            continue
        for outbreak in range(outbreaks):
            count, time = 0.0, 0.0
            for byte in range(8):
                subset = (bits >> np.uint64(8 * byte)) & _BYTE
                count += table[byte, subset, 0, outbreak]
                time += table[byte, subset, 1, outbreak]
            sums[node, 0, outbreak] += hops * count
            sums[node, 1, outbreak] += hops * time
            sums[node, 2, outbreak] += hops * hops * count


@kernel
def _correlations(sums: np.ndarray, times: np.ndarray) -> np.ndarray:
    scores = np.empty((len(times), len(sums)))
    for outbreak in range(len(times)):
        count, total, spread = 0, 0.0, 0.0
        for time in times[outbreak]:
            if not math.isnan(time):
                count, total = count + 1, total + time
        for time in times[outbreak]:
            if not math.isnan(time):
                spread += (count * time - total) ** 2 / count
        for node in range(len(sums)):
            hops, cross, squares = sums[node, 0, outbreak], sums[node, 1, outbreak], sums[node, 2, outbreak]
            scale = (count * squares - hops * hops) * spread
            scores[outbreak, node] = (
                (count * cross - hops * total) / math.sqrt(scale) if scale > 0 else -math.inf
            )
    return scores
