"""Score some outbreaks under one clock: pass the messages once, and add up each outbreak's likelihood."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from estimators.memory import check_memory
from estimators.source.arrival.clocks import Clock
from estimators.source.arrival.hazards import Hazards, Timeline, add_step, log_likelihoods, timeline_of
from estimators.source.arrival.messages import arrival_laws
from estimators.source.arrival.regression import Correlation, line_score
from estimators.source.arrival.setting import Setting

LOOSE_WEIGHT = 0.4
"""Of the likelihood under the loose clock, beside the line."""

_MAX_SUMS, _MAX_MESSAGES = 2**25, 2**26
_MAX_EDGE_LANES, _OWN_LANES, _POOLED_LANES = 10**8, 48, 16
"""Past the first, only the earliest reports get lanes of their own, and the other observers share a few."""


class Reading(NamedTuple):
    """One outbreak under one clock."""

    clock: Clock
    evidence: float
    """How well the clock explains the reports, as a logarithm, with its prior odds."""
    scores: np.ndarray
    """The logarithm of each node's probability."""
    start: float


def log_sum(logs: np.ndarray) -> float:
    """ln Σ exp, at a tenth of the cost of a call to SciPy's."""
    return float(logs.max() + np.log(np.exp(logs - logs.max()).sum()))


def read(setting: Setting, clocks: list[Clock], times: np.ndarray, by_hops: np.ndarray) -> Iterator[Reading]:
    """Score outbreaks whose clocks have one pace and blur. `by_hops` holds their `pearson` scores."""
    size = 1 if _is_crowded(setting) else max(_MAX_SUMS // (2 * clocks[0].lead * setting.network.nodes), 1)
    for first in range(0, len(clocks), size):
        batch = slice(first, first + size)
        yield from _read_batch(setting, clocks[batch], times[batch], by_hops[batch])


def work_of_one(setting: Setting) -> int:
    """The entries that each further outbreak updates in a step. Only crowded ones share no messages."""
    network = setting.network
    own_messages = (_OWN_LANES + _POOLED_LANES) * network.edges if _is_crowded(setting) else 0
    return network.nodes * max(len(setting.observers), 50) + own_messages


def _is_crowded(setting: Setting) -> bool:
    observers = len(setting.observers)
    return observers > _OWN_LANES + _POOLED_LANES and observers * setting.network.edges > _MAX_EDGE_LANES


def _pooled(steps: np.ndarray, horizon: int) -> tuple[np.ndarray, Timeline]:
    """Each observer's lane, and the lanes' timeline, which ends while the pooled lanes are still waiting."""
    order = np.argsort(steps, kind="stable")
    lanes = np.empty(len(steps), np.int64)
    lanes[order[:_OWN_LANES]] = np.arange(_OWN_LANES)
    lanes[order[_OWN_LANES:]] = _OWN_LANES + np.arange(len(steps) - _OWN_LANES) % _POOLED_LANES
    return lanes, timeline_of(np.append(steps[order[:_OWN_LANES]], [np.nan] * _POOLED_LANES), horizon)


def _read_batch(
    setting: Setting, clocks: list[Clock], times: np.ndarray, by_hops: np.ndarray
) -> Iterator[Reading]:
    model, crowded = clocks[0], _is_crowded(setting)
    steps = np.rint(times / np.array([[clock.unit] for clock in clocks]))
    if crowded:
        lanes, timeline = _pooled(steps[0], model.horizon)
        timelines = [timeline]
    else:
        lanes, timelines = np.arange(steps.shape[1]), [timeline_of(own, model.horizon) for own in steps]
    lines = [Correlation(setting.network.nodes, own) for own in times] if model.blur and not crowded else []
    sums = _sums(setting, model, lanes, timelines, lines)

    for index, (clock, timeline) in enumerate(zip(clocks, timelines, strict=True)):
        scores, starts = log_likelihoods(sums[index], timeline.total)
        # A step's probability becomes a density in the reports' own time, so that clocks can be compared.
        evidence = log_sum(scores) - timeline.total * math.log(clock.unit) + clock.odds
        if clock.blur:
            best = np.maximum(by_hops[index], lines[index].values()) if lines else by_hops[index]
            reports = int(np.count_nonzero(~np.isnan(times[index])))
            scores = LOOSE_WEIGHT * scores + line_score(best, reports, misfit=1e-3)
        scores -= log_sum(scores)
        start = (clock.blur / 2 - float((np.exp(scores) * starts).sum())) * clock.unit
        yield Reading(clock, evidence, scores, start)


def _check_size(setting: Setting, clock: Clock, lanes: int) -> None:
    nodes, edges = setting.network.nodes, setting.network.edges
    needed = edges * (8 * lanes + 24) + nodes * (4 * lanes * (8 + clock.blur) + 20 * clock.lead)
    check_memory(needed, f"arrival on {nodes:,} nodes and {edges:,} edges", "use pearson or gmla")


def _sums(
    setting: Setting, clock: Clock, lanes: np.ndarray, timelines: list[Timeline], lines: list[Correlation]
) -> np.ndarray:
    """Pass the messages, a block of lanes at a time, and add up each step. No law is ever stored."""
    nodes, count = setting.network.nodes, int(lanes.max()) + 1
    width = 64 if 128 * setting.network.edges <= _MAX_MESSAGES else 16
    _check_size(setting, clock, min(width, max(count, 16)))
    edges = setting.edges(clock.pace.beta)
    sums = np.zeros((len(timelines), 2, clock.lead, nodes), np.float32)
    mean_steps = clock.pace.lead + clock.pace.duration if lines else 0
    steps = max(clock.lead - 1 + max(len(timeline.weights) for timeline in timelines), mean_steps)
    for first in range(0, count, width):
        block, inside = slice(first, first + width), (lanes >= first) & (lanes < first + width)
        hazards = Hazards(min(width, count - first), nodes, clock.blur)
        waits = np.zeros(hazards.rates.shape, np.float32)  # −ΣF: the mean arrival time, less a constant
        laws = arrival_laws(nodes, edges, setting.observers[inside], lanes[inside] - first)
        for step, reached in enumerate(itertools.islice(laws, steps)):
            hazards.advance(reached)
            for timeline, own in zip(timelines, sums, strict=True):
                add_step(step, hazards.logs, hazards.rates, timeline.steps[block], timeline.weights, own)
            if step < mean_steps:
                waits -= reached
        for line in lines:
            line.add(block, waits + mean_steps)
        del hazards, laws  # before the next block's arrays are made
    return sums
