"""Read explanations of the reports under their clocks. Those whose clocks have one law share its table."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from estimators.source.arrival.clocks import Clock
from estimators.source.arrival.explanations import Explanation
from estimators.source.arrival.hazards import (
    LEAST_FLOOR,
    TILE,
    UNEXPLAINED,
    Timeline,
    add_lanes,
    log_likelihoods,
    predicted,
    timeline_of,
)
from estimators.source.arrival.regression import Correlation
from estimators.source.arrival.setting import Setting
from estimators.source.arrival.tables import Table, is_kept, tables_of

LOOSE_WEIGHT = 0.4
"""Of the likelihood under the loose clock, beside the line."""
LOST_REPORT = math.log(0.01)
"""A silent observer can be the source only if its own report was lost."""

_MAX_SUMS, _SIDE_BY_SIDE = 2**26, 16
"""So many sums are held at once; and so many requests share a tile of a table that is kept."""
CROWD, _OWN_LANES, _POOLED_LANES = 10**8, 48, 16
"""Past so many observers × edges, only the earliest reports get lanes, and the others share a few."""


class Request(NamedTuple):
    seen: Explanation
    clock: Clock
    beside: tuple[int, int] = (-1, 0)
    """Another source, and the steps from its start to the first report."""
    wants_line: bool = False
    unexplained: float = UNEXPLAINED
    """The hazard of any report, times the number of nodes."""


class Reading(NamedTuple):
    scores: np.ndarray
    """The logarithm of each node's probability."""
    starts: np.ndarray
    """For each node, the mean steps from its start to the first report."""
    evidence: float
    """The logarithm of the likelihood, summed over the nodes, with densities in the reports' own time."""
    weight: float
    """Of the reports that have a density."""
    predicted: float
    """The chance that these reports give the last wrong one of coming when it did."""
    correlations: np.ndarray | None
    """Of the times with each node's mean arrival times, if they were wanted and can be had."""


def log_sum(logs: np.ndarray) -> float:
    """ln Σ exp, at a tenth of the cost of a call to SciPy's."""
    top = logs.max()
    return float(top + math.log(np.exp(logs - top).sum()))


def log_prior(setting: Setting, seen: Explanation) -> np.ndarray:
    """Of each node as the source, given only who is silent."""
    logs = setting.log_prior.copy()
    logs[setting.observers[np.isnan(seen.earliest)]] += LOST_REPORT
    return logs


def read(setting: Setting, requests: Sequence[Request]) -> list[Reading]:
    groups: dict[Any, list[int]] = defaultdict(list)
    for index, (seen, clock, *_) in enumerate(requests):
        lanes = _pooled_lanes(seen).tobytes() if is_crowded(setting) else None
        groups[clock.pace.beta, clock.blur, lanes].append(index)
    found: dict[int, Reading] = {}
    for group in groups.values():
        found.update(zip(group, _read_group(setting, [requests[index] for index in group]), strict=True))
    return [found[index] for index in range(len(requests))]


def is_crowded(setting: Setting) -> bool:
    observers = len(setting.observers)
    return observers > _OWN_LANES + _POOLED_LANES and observers * setting.network.edges > CROWD


def _pooled_lanes(seen: Explanation) -> np.ndarray:
    order = np.argsort(seen.times, kind="stable")
    lanes, rest = np.empty(len(order), np.int64), np.sort(order[_OWN_LANES:])
    lanes[np.sort(order[:_OWN_LANES])] = np.arange(_OWN_LANES)
    lanes[rest] = _OWN_LANES + np.arange(len(rest)) % _POOLED_LANES
    return lanes


def _read_group(setting: Setting, requests: list[Request]) -> Iterator[Reading]:
    lanes = _pooled_lanes(requests[0].seen) if is_crowded(setting) else None
    timelines = [_timeline(request, lanes) for request in requests]
    steps = max(one.clock.lead + line.last_step for one, line in zip(requests, timelines, strict=True))
    clock, nodes = requests[0].clock, setting.network.nodes
    size = max(_MAX_SUMS // (2 * clock.lead * nodes), 1)
    if is_kept(setting, steps, lanes):
        size = min(size, _SIDE_BY_SIDE if nodes > TILE else 1)
    for first in range(0, len(requests), size):
        batch = zip(requests[first : first + size], timelines[first : first + size], strict=True)
        tallies = [_Tally(setting, request, timeline, lanes) for request, timeline in batch]
        for table in tables_of(setting, clock, steps, lanes):
            for begin, tally in itertools.product(range(0, nodes, TILE), tallies):
                tally.add_tile(table, begin)
            for tally in tallies:
                tally.add_rest(table)
            del table  # before the next is made
        yield from (tally.reading() for tally in tallies)


def _timeline(request: Request, lanes: np.ndarray | None) -> Timeline:
    seen, clock = request.seen, request.clock
    own = slice(None) if lanes is None else lanes < _OWN_LANES
    earliest, times = (np.rint(ends[own] / clock.unit) for ends in (seen.earliest, seen.times))
    return timeline_of(earliest, times, clock.horizon, len(seen.rising))


class _Tally:
    """The sums of one request, to which the tables add."""

    def __init__(
        self, setting: Setting, request: Request, timeline: Timeline, lanes: np.ndarray | None
    ) -> None:
        seen, nodes = request.seen, setting.network.nodes
        self._setting, self._request, self._timeline = setting, request, timeline
        self._floor = max(request.unexplained / nodes, LEAST_FLOOR)
        self._sums = np.zeros((2, request.clock.lead, nodes), np.float32)
        self._doubted = (
            -1 if not len(seen.wrong) else seen.wrong[-1] if lanes is None else lanes[seen.wrong[-1]]
        )
        self._gap = int(min(np.rint(seen.gap / request.clock.unit), request.clock.lead))
        self._doubted_hazards: np.ndarray | None = None
        has_line = request.wants_line and lanes is None
        self._line = Correlation(nodes, seen.kept) if has_line else None

    def add_tile(self, table: Table, begin: int) -> None:
        request = self._request
        add_lanes(table[:], self._timeline[:], self._floor, request.beside, begin, self._sums)

    def add_rest(self, table: Table) -> None:
        first, count = table.first_lane, table.hazards.shape[1]
        if first <= self._doubted < first + count:
            steps = self._request.clock.lead - self._gap
            self._doubted_hazards = table.hazards[:steps, self._doubted - first].copy()
        if self._line:
            self._line.add(slice(first, first + count), table.means)

    def reading(self) -> Reading:
        (seen, clock, (node, start), *_), setting, timeline = self._request, self._setting, self._timeline
        other = float(self._sums[1, start, node]) if node >= 0 else 0.0
        scores, starts = log_likelihoods(self._sums, timeline.total, other)
        scores += log_prior(setting, seen)
        if node >= 0:
            scores[node] = -np.inf
        evidence, chance = log_sum(scores), 1.0
        scores -= evidence
        if self._doubted_hazards is not None:
            weights = np.exp(scores * (LOOSE_WEIGHT if clock.blur else 1))
            chance = predicted(self._doubted_hazards, self._sums[0, self._gap :], weights / weights.sum())
        weight = timeline.total - seen.pile * float(timeline.weights[0])
        evidence -= weight * math.log(clock.unit)
        return Reading(scores, starts, evidence, weight, chance, self._line.values() if self._line else None)
