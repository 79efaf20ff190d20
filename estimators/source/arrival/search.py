"""Search sources, starts and models for those under which belief propagation finds the reports likeliest."""

import math
from typing import NamedTuple

import numpy as np

from estimators.graph.distances import hops_from
from estimators.lanes import SINGLE_LANES
from estimators.source.arrival.beliefs import SWEEPS, Trial, propagate
from estimators.source.arrival.readings import LOST_REPORT, log_sum
from estimators.source.arrival.setting import Setting

WRONG_DATE, WRONG_LATE_DATE = 0.004, 0.01
"""The evidence for a step that a report rules out, against 1 for its own. A late one covers many steps."""
SILENCE = 0.1
"""The evidence for a silent observer's having been reached, as stifling and lost reports are not modelled."""
READ_REPORTS = 24
"""Steps are followed until so many have reported. Later ones add little, and keep messages from settling."""

_MOST_STEPS, _WORK = 60, 25 * 10**6
"""Limits on one run, and on slots × steps × sweeps of all runs together."""
_SETTLED = 1.0
"""A likelihood counts if its logarithm changed by less in the last sweep."""
_FASTEST = 0.95


class Model(NamedTuple):
    beta: float
    jitter: float
    """The chance that a report is one step early, and that it is one step late."""
    open_share: float = 1.0
    """Of the edges that ever pass the rumour. β is their mean chance in the first step."""


class Score(NamedTuple):
    log: float
    """Of the likelihood, or -inf if the messages did not settle."""
    doubts: np.ndarray
    """Each observer's chance of having a wrong date."""


class Search:
    """Of one outbreak, whose times are whole steps. A start is on the same clock. Results are remembered."""

    def __init__(self, setting: Setting, times: np.ndarray, earliest: np.ndarray, lead: int) -> None:
        self._setting, self._times, self._earliest = setting, times[:, None], earliest[:, None]
        kept = np.sort(times[times >= 0])
        self.first, self.last = -lead, int(min(kept[:READ_REPORTS][-1], max(_MOST_STEPS - lead, 0)))
        """The earliest start, and the last step that is followed."""
        self._is_silent = np.isnan(times)
        self.has_silent = bool(self._is_silent.any())
        self._rows = np.zeros(setting.network.nodes, np.int64)
        self._rows[setting.observers] = 1 + np.arange(len(times))
        self._work_a_step = len(setting.network.both_ways.neighbours) * SWEEPS
        self._work_left = _WORK
        self.found: dict[Model, dict[tuple[int, int], Score]] = {}

    def affords(self, runs: int, start: float) -> bool:
        """Whether the work that is left allows so many runs from such a start."""
        steps = self.last - start + 2
        return steps <= _MOST_STEPS and runs * steps * self._work_a_step <= self._work_left

    def try_pairs(self, model: Model, pairs: list[tuple[int, int]]) -> None:
        """Score these sources and starts, the first ones first, while the work allows."""
        found = self.found.setdefault(model, {})
        pairs = [
            pair for pair in dict.fromkeys(pairs) if pair not in found and self.first <= pair[1] <= self.last
        ]
        for first in range(0, len(pairs), SINGLE_LANES):
            batch = pairs[first : first + SINGLE_LANES]
            if self.affords(1, min(start for _, start in batch)):
                found.update(zip(batch, self._run(model, batch), strict=False))

    def evidence(self, model: Model, pairs: list[tuple[int, int]] | None = None) -> float:
        """Of a model, summed over these pairs, or else over all that were tried."""
        found = self.found[model]
        logs = np.array([found[pair].log for pair in pairs or found if pair in found])
        return log_sum(logs) if logs.max(initial=-math.inf) > -math.inf else -math.inf

    def _run(self, model: Model, pairs: list[tuple[int, int]]) -> list[Score]:
        sources, starts = np.resize(pairs, (SINGLE_LANES, 2)).T
        steps = np.arange(starts.min(), self.last + 2)
        self._work_left -= len(steps) * self._work_a_step
        right, wrong = self._evidence(steps, model.jitter)
        evidence = np.vstack([np.ones(len(steps)), right + wrong]).astype(np.float32)
        order = np.argsort(hops_from(self._setting.network, np.unique(sources)), kind="stable")
        trial = Trial(sources.copy(), starts - steps[0], self._rows, evidence)
        beliefs = propagate(
            self._setting.links(min(model.beta / model.open_share, _FASTEST), model.open_share), order, trial
        )
        logs = np.where(np.ptp(beliefs.logs, axis=0) < _SETTLED, beliefs.logs.min(axis=0), -np.inf)
        logs += (LOST_REPORT - math.log(SILENCE)) * np.isin(sources, self._setting.observers[self._is_silent])
        doubts = np.einsum("ot,otl->lo", wrong / (right + wrong), beliefs.times[1:])
        return list(map(Score, logs.tolist(), doubts))

    def _evidence(self, steps: np.ndarray, jitter: float) -> tuple[np.ndarray, np.ndarray]:
        """(observers, steps): the chance of each report if it is right, and if it is wrong.

        A report after the last step says only that. Each true time's chances add up to 1 over all reports,
        so that models of different jitter can be compared.
        """
        is_late, is_silent = self._times > self.last, self._is_silent[:, None]
        off = np.maximum(np.minimum(self._earliest, steps[-1]) - steps, steps - self._times)
        right = np.where(off <= 0, 1 - 2 * jitter, jitter * (off == 1))
        back = jitter * np.mean(self._times[is_late] == steps[-1]) if is_late.any() else 0.0
        right[:, -1:] = np.where(is_late, 1 - back, back * (self._times == self.last))
        right = np.where(is_silent, np.where(steps < steps[-1], SILENCE, 1), right)
        wrong = np.where(is_silent, 0, np.where(is_late, WRONG_LATE_DATE, WRONG_DATE))
        return right, wrong + np.zeros(len(steps))
