"""Xu's locator (section 3.3): the correlation of arrival times with distances from the candidate."""

import math

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.graph.bits import ONE, WORD
from estimators.graph.waves import Wave, advance, start_wave
from estimators.jit import borrowing, kernel
from estimators.lanes import empty_rows, in_lanes, load, store
from estimators.source.observations import Observations, Scores

_TWO, _THREE, _EIGHT, _BYTE = (np.uint64(number) for number in (2, 3, 8, 255))
_TABLE_ROWS = 8 * 256 * 2


def pearson(observations: Observations) -> Scores:
    """Eq. 4, and -inf where the times or a candidate's distances are all equal."""
    network, times = observations.network, observations.times
    observers, reports = _as_reports(observations.observers, times)
    rows = in_lanes(reports)
    sums = empty_rows((len(rows), 3 * network.nodes), rows.shape[2:])
    tables = empty_rows((len(rows), _TABLE_ROWS), rows.shape[2:])
    _sum_distances(network.backward[:], network.adjacency[:], observers, rows, tables, sums)
    return observations.of_candidates(
        Scores(_correlations(sums.reshape(len(rows), network.nodes, 3, -1), times))
    )


@kernel
def _as_reports(observers: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The observers that ever report, and two rows for each: 1 and its time if it did, and else 0 and 0."""
    used, reports = np.empty(len(observers), np.int64), np.zeros((len(times), 2 * len(observers)))
    count = 0
    for observer in range(len(observers)):
        used[count], heard = observers[observer], False
        for outbreak in range(len(times)):
            if not math.isnan(times[outbreak, observer]):
                reports[outbreak, 2 * count], reports[outbreak, 2 * count + 1] = 1, times[outbreak, observer]
                heard = True
        count += heard
    return used[:count], reports


@kernel
def _sum_distances(
    incoming: tuple[np.ndarray, np.ndarray],
    outgoing: tuple[np.ndarray, np.ndarray],
    observers: np.ndarray,
    reports: np.ndarray,
    tables: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Fill three rows a node with Σd, Σd·t and Σd² over the reports. No distance is ever stored.

    Each node's distances are counted from the first of them, which keeps the sums small and exact.
    """
    backward, forward = Adjacency(*incoming), Adjacency(*outgoing)
    first_distance = np.full(len(forward.offsets) - 1, -1, np.int32)
    sums.fill(0)
    for start in range(0, len(observers), WORD):
        origins = observers[start : start + WORD]
        for block in range(len(reports)):
            _sum_subsets(reports[block], start, len(origins), tables[block])
        wave = start_wave(len(first_distance), origins)
        size, distance = len(origins), 0
        while size:
            for block in range(len(reports)):
                _add_level(wave, size, distance, first_distance, tables[block], sums[block])
            size, distance = advance(backward, forward, wave, size), distance + 1


@borrowing
def _sum_subsets(reports: np.ndarray, start: int, count: int, table: np.ndarray) -> None:
    """For each byte of a word and each value of it, two rows: the number of reports and their total time."""
    for empty in range(0, _TABLE_ROWS, 512):
        store(table, empty, 0.0)
        store(table, empty + 1, 0.0)
    for observer in range(count):
        empty, half = observer // 8 * 512, 2 << observer % 8
        for row in range(half):
            store(
                table,
                empty + half + row,
                load(table, empty + row) + load(reports, 2 * (start + observer) + row % 2),
            )


@borrowing
def _add_level(
    wave: Wave, size: int, distance: int, first_distance: np.ndarray, table: np.ndarray, sums: np.ndarray
) -> None:
    for entry in range(size):
        node, bits = wave.nodes[entry], wave.bits[entry]
        if first_distance[node] < 0:
            first_distance[node] = distance
        hops, row = distance - first_distance[node], _TWO * (bits & _BYTE)
        count, time = load(table, row), load(table, row + ONE)
        for byte in range(ONE, _EIGHT):
            row = _TWO * (byte << _EIGHT | bits >> _EIGHT * byte & _BYTE)
            count, time = count + load(table, row), time + load(table, row + ONE)
        row = _THREE * node
        store(sums, row, load(sums, row) + hops * count)
        store(sums, row + ONE, load(sums, row + ONE) + hops * time)
        store(sums, row + _TWO, load(sums, row + _TWO) + hops * (hops * count))


@kernel
def _correlations(sums: np.ndarray, times: np.ndarray) -> np.ndarray:
    _, nodes, _, lanes = sums.shape
    scores = np.empty((len(times), nodes))
    for outbreak in range(len(times)):
        count, total, spread = 0, 0.0, 0.0
        for time in times[outbreak]:
            if not math.isnan(time):
                count, total = count + 1, total + time
        for time in times[outbreak]:
            if not math.isnan(time):
                spread += (count * time - total) ** 2 / count
        own = sums[outbreak // lanes, :, :, outbreak % lanes]
        for node in range(nodes):
            hops, cross, squares = own[node, 0], own[node, 1], own[node, 2]
            scale = (count * squares - hops * hops) * spread
            covariance = count * cross - hops * total
            scores[outbreak, node] = covariance / math.sqrt(scale) if scale > 0 else -math.inf
    return scores
