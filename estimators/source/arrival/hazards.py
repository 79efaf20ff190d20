"""The likelihood of the reports, step by step, for every candidate and every start.

Candidate s, started u steps before the first report, gives a waiting observer the hazard λ·h at each step.
The pace λ is common to all observers and has a gamma law of shape k, which integrates out:

    ln L(s, u) = Σ_reports w (ln p + h/2) − (k + W) ln(k + Σ_steps w Σ_waiting h) + constant.

p is the chance of a report in that step, h = p / (1 − p/2), a report's own step counts half, and W = Σ w.
The weight w falls with the number of earlier reports, since later ones mostly repeat what those said.
An interval counts as one long step.
"""

from typing import Any, NamedTuple

import numpy as np

from estimators.jit import borrowing, kernel
from estimators.single import HALF, ONE, ZERO, Single, exp, log
from estimators.source.arrival.tables import unpacked

PACE_SHAPE = 1.5
HALVING_REPORTS = 3.0
"""A report that has this many before it weighs half."""
FEWEST_REPORTS = 20
"""The earlier half of the reports is read, but no fewer than this. The rest count as still waiting."""
UNEXPLAINED, LEAST_FLOOR = 3e-3, 1e-7
"""No report can rule out the source: each has the first, divided by the nodes, as a further hazard."""

_ALWAYS = -(2**30)
_FACTORS = 5
"""The product of so many hazards is still a normal number."""
TILE = 1024
"""So many candidates' part of a table stays in the cache while several outbreaks are read from it."""


class Timeline(NamedTuple):
    """One outbreak in whole steps since its first report."""

    lanes: np.ndarray
    """Those that stop waiting, in the order in which they do."""
    firsts: np.ndarray
    lasts: np.ndarray
    """The steps within which each reported. The last is -1 if the report is not read."""
    weights: np.ndarray
    """w at each step, and at the end w before the first report."""
    total: float
    """W."""

    @property
    def last_step(self) -> int:
        return len(self.weights) - 2


@kernel
def timeline_of(earliest: np.ndarray, times: np.ndarray, horizon: int, reports: int) -> Timeline:
    """From each lane's whole steps, as in an `Explanation`. Reports in one step share their weights."""
    reported = np.sort(times[times >= 0])
    read = min(max(reports // 2 + 1, FEWEST_REPORTS), len(reported))
    last = int(min(reported[read - 1], horizon))
    weights, before, total = np.ones(last + 2, Single), 0, 0.0
    for step in range(last + 1):
        count, summed = 0, 0.0
        while before + count < len(reported) and reported[before + count] == step:
            summed, count = summed + 1 / (1 + (before + count) / HALVING_REPORTS), count + 1
        weights[step] = summed / count if count else 1 / (1 + before / HALVING_REPORTS)
        before, total = before + count, total + summed
    lanes = np.flatnonzero(earliest <= last)
    lanes = lanes[np.argsort(earliest[lanes], kind="mergesort")]
    firsts, lasts = np.empty(len(lanes), np.int64), np.empty(len(lanes), np.int64)
    for entry, lane in enumerate(lanes):
        firsts[entry] = int(max(earliest[lane], _ALWAYS))
        lasts[entry] = int(times[lane]) if 0 <= times[lane] <= last else -1
        if lasts[entry] == 0 and firsts[entry] < 0:  # then all up to the first report is one step
            weights[-1] = weights[0]
    return Timeline(lanes, firsts, lasts, weights, total)


@kernel
def add_lanes(
    table: Any, steps: Any, floor: float, beside: tuple[int, int], begin: int, sums: np.ndarray
) -> None:
    """Add what a table's lanes say of the `TILE` nodes from `begin` on.

    `table` and `steps` are a `Table` and a `Timeline` as plain tuples. `beside` is the node and the start of
    another source, or -1. `sums` is (2, starts, nodes): over the reports, and over the waiting observers.
    """
    (first_lane, hazards, totals, _), (all_lanes, all_firsts, all_lasts, weights, _) = table, steps
    inside = np.flatnonzero((all_lanes >= first_lane) & (all_lanes < first_lane + hazards.shape[1]))
    lanes, firsts, lasts = all_lanes[inside] - first_lane, all_firsts[inside], all_lasts[inside]
    floors, scratch = np.full(len(lanes), floor, Single), np.empty((3, TILE), Single)
    for entry in range(len(lanes) if beside[0] >= 0 else 0):
        for step in range(max(firsts[entry] + beside[1], 0), lasts[entry] + beside[1] + 1):
            floors[entry] += unpacked(hazards[step, lanes[entry], beside[0]])
    tile = np.uint64(begin), np.uint64(min(TILE, sums.shape[2] - begin))
    _add_waiting(hazards, totals, lanes, firsts, weights, tile, scratch[0], sums[1])
    exact, done = np.flatnonzero((lasts >= 0) & (firsts == lasts)), 0
    while done < len(exact):
        step, count = lasts[exact[done]], 1
        while count < min(_FACTORS, len(exact) - done) and lasts[exact[done + count]] == step:
            count += 1
        group, done = exact[done : done + count], done + count
        _add_reports(hazards[step:], group, lanes, floors, weights[step], tile, scratch, sums)
    for vague in np.flatnonzero((lasts >= 0) & (firsts < lasts)):
        window, weight = (firsts[vague], lasts[vague]), weights[lasts[vague]]
        _add_interval(hazards, lanes[vague], window, weight, floors[vague], tile, scratch[0], sums)


@borrowing
def _add_waiting(
    hazards: np.ndarray,
    totals: np.ndarray,
    lanes: np.ndarray,
    firsts: np.ndarray,
    weights: np.ndarray,
    tile: tuple[Any, Any],
    waiting: np.ndarray,
    sums: np.ndarray,
) -> None:
    """The later the start, the later a step falls on the reports' clock, and the more lanes have left."""
    (begin, size), last = tile, len(weights) - 2
    for step in range(len(sums) + last):
        for node in range(size):
            waiting[node] = totals[step, begin + node]
        gone = 0
        for start in range(len(sums) - 1, max(step - last, 0) - 1, -1):
            while gone < len(lanes) and firsts[gone] <= step - start:
                lane, gone = lanes[gone], gone + 1
                for node in range(size):
                    waiting[node] -= unpacked(hazards[step, lane, begin + node])
            weight = weights[max(step - start, -1)]
            for node in range(size):
                sums[start, begin + node] += weight * waiting[node]


@borrowing
def _add_reports(
    hazards: np.ndarray,
    group: np.ndarray,
    lanes: np.ndarray,
    floors: np.ndarray,
    weight: np.float32,
    tile: tuple[Any, Any],
    scratch: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Of one step, with which `hazards` begin. Since p = h / (1 + h/2), one logarithm serves for all."""
    (begin, size), above, below, halves = tile, scratch[0], scratch[1], scratch[2]
    for start in range(sums.shape[1]):
        for node in range(size):
            above[node], below[node], halves[node] = ONE, ONE, ZERO
        for entry in group:
            lane, floor = lanes[entry], floors[entry]
            for node in range(size):
                hazard = unpacked(hazards[start, lane, begin + node])
                above[node] *= hazard + floor
                below[node] *= ONE + HALF * hazard
                halves[node] += HALF * hazard
        for node in range(size):
            sums[0, start, begin + node] += weight * (log(above[node] / below[node]) + halves[node])
        for node in range(size):
            sums[1, start, begin + node] += weight * halves[node]


@borrowing
def _add_interval(
    hazards: np.ndarray,
    lane: int,
    steps: tuple[int, int],
    weight: np.float32,
    floor: np.float32,
    tile: tuple[Any, Any],
    window: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Two steps of hazards g and h make one of (g + h) / (1 + gh/4), since their 1 − p multiply."""
    (begin, size), (first, last) = tile, steps
    for start in range(sums.shape[1]):
        is_new = start == 0 or first > _ALWAYS  # a window that reaches back for ever only grows
        opens = max(first + start, 0) if is_new else last + start
        for node in range(size if is_new else size - size):
            window[node] = unpacked(hazards[opens, lane, begin + node])
        for step in range(opens + is_new, last + start + 1):
            for node in range(size):
                more = unpacked(hazards[step, lane, begin + node])
                window[node] = (window[node] + more) / (ONE + Single(0.25) * window[node] * more)
        for node in range(size):
            half = HALF * window[node]
            sums[0, start, begin + node] += weight * (log((window[node] + floor) / (ONE + half)) + half)
        for node in range(size):
            sums[1, start, begin + node] += weight * HALF * window[node]


@kernel
def log_likelihoods(sums: np.ndarray, total: float, other: float) -> tuple[np.ndarray, np.ndarray]:
    """For each node, ln L summed over the starts, and the mean start under it.

    `other` is another source's sum over waiting observers. `sums[0]` is left with each start's share of L.
    """
    (_, starts, nodes), shape, terms = sums.shape, Single(PACE_SHAPE + total), sums[0]
    top, mass, moment = np.full(nodes, -np.inf, Single), np.zeros(nodes, Single), np.zeros(nodes, Single)
    for start in range(starts):
        for node in range(nodes):
            terms[start, node] -= shape * log((Single(PACE_SHAPE + other) + sums[1, start, node]) / shape)
        for node in range(nodes):
            top[node] = terms[start, node] if terms[start, node] > top[node] else top[node]
    for start in range(starts):
        for node in range(nodes):
            terms[start, node] = exp(terms[start, node] - top[node])
        for node in range(nodes):
            mass[node] += terms[start, node]
            moment[node] += Single(start) * terms[start, node]
    for start in range(starts):
        for node in range(nodes):
            terms[start, node] /= mass[node]
    scores = np.empty(nodes)
    for node in range(nodes):
        scores[node] = top[node] + log(mass[node]) - total
    return scores, moment / mass


@kernel
def predicted(hazards: np.ndarray, shares: np.ndarray, probabilities: np.ndarray) -> float:
    """The chance of a report, averaged over starts and candidates. Its `hazards` are (starts, nodes)."""
    chances = np.zeros(len(probabilities), Single)
    for start in range(len(hazards)):
        for node in range(len(chances)):
            hazard = unpacked(hazards[start, node])
            chances[node] += shares[start, node] * hazard / (ONE + HALF * hazard)
    return (chances * probabilities).sum()
