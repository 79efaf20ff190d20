"""Make `arrival`'s probabilities, sets and start honest, by trying it on simulated outbreaks like the user's.

Outbreaks are simulated on the user's network and observers, with unknown α, γ and faults drawn at random.
Those that look most like the data are located, and what went wrong there corrects the answer.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from estimators.process.interface import Knowledge
from estimators.source.arrival.clocks import MAX_STEPS, Clock, early_reports
from estimators.source.arrival.kinds import Kind, kind_of
from estimators.source.arrival.lookalikes import Lookalikes
from estimators.source.arrival.readings import work_of_one
from estimators.source.arrival.score import Fit, fit_all
from estimators.source.arrival.setting import Setting

POWERS = np.array([0, *2.0 ** np.arange(-4, 3.5, 0.5)])
"""A calibrated probability is a mixture of the raw one raised to each of these, and normalized."""
_USUAL_SHARES = np.isin(POWERS, [0.125, 0.25, 0.5, 1]) / 4
"""With nothing simulated, the mixture errs on the side of doubt."""
FEWEST_TRIALS = 100
"""With fewer, a 95% set or interval would rest on one or two of them."""
_TRIALS, _WORK = 400, 15 * 10**9
"""Trials are 400, or as many as stay within the work, in the unit of `work_of_one`."""
_DRAWN_PER_TRIAL, _WORK_TO_DRAW_AN_EDGE = 6, 10


@dataclass(frozen=True)
class Calibrated:
    """One outbreak's answers. Times are in steps since its first report."""

    scores: np.ndarray
    probabilities: np.ndarray
    passed: np.ndarray
    """For each trial, rising: the probability of the nodes that ranked above its source."""
    starts: np.ndarray
    """The start, corrected by each trial's error in turn."""
    was_tried: bool
    """Whether outbreaks were simulated. Even so there are no trials if none gave two reports."""

    def credible(self, level: float) -> np.ndarray:
        """Which nodes are in the smallest set of top nodes that held `level` of the trials' sources.

        Split conformal prediction (Vovk, Gammerman and Shafer, 2005). Where nearly every trial is right the
        first time, that would leave out a close second, so the set never holds less than level³.
        """
        needed = math.ceil(level * (len(self.passed) + 1))
        limit = self.passed[needed - 1] if needed <= len(self.passed) else self.passed.max(initial=level)
        return _mass_above(self.scores, self.probabilities) <= max(limit, level**3) + 1e-12

    def start(self, share: float) -> float:
        """A quantile of the start, which is never after the first report."""
        return min(float(np.quantile(self.starts, share, method="nearest")), 0.0)


class _Trial(NamedTuple):
    """What became of one simulated outbreak, under each of `POWERS`."""

    source_probability: np.ndarray
    passed: np.ndarray
    start_error: float


class Calibrator:
    """Calibrates outbreaks in one setting. They share simulations, but no answer depends on another's."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._pools: dict[tuple[Kind, int], tuple[Lookalikes, dict[int, _Trial]]] = {}

    def __call__(
        self, times: np.ndarray, knowledge: Knowledge, fit: Fit, count: int | None = None
    ) -> Calibrated:
        """Calibrate the fit of one outbreak's times on `count` trials, or on all that are affordable."""
        kind = kind_of(times, knowledge, fit)
        yardstick = _yardstick(times, fit, kind)
        step = yardstick if kind.exact else 1.0
        count = self._affordable(fit.clock) if count is None else count
        shares, passed, errors = _USUAL_SHARES, np.empty(0), np.zeros(1)
        if count and (trials := self._trials(times / step, kind, count)):
            own, above, errors = map(np.array, zip(*trials, strict=True))
            shares = _likeliest_shares(own)
            passed = np.sort((above * shares).sum(axis=1))
        starts = fit.start + errors * yardstick
        starts = step * np.rint(starts / step) if kind.exact else starts
        return Calibrated(fit.scores, _mixed(fit.scores, shares), passed, starts, count > 0)

    def _affordable(self, clock: Clock | None) -> int:
        locating = work_of_one(self._setting) * (clock.steps if clock else MAX_STEPS)
        count = _WORK // (locating + _DRAWN_PER_TRIAL * _WORK_TO_DRAW_AN_EDGE * self._setting.network.edges)
        return min(count, _TRIALS) if count >= FEWEST_TRIALS else 0

    def _trials(self, times: np.ndarray, kind: Kind, count: int) -> list[_Trial]:
        """Each simulated outbreak is located when it is first needed, and told what the user's was."""
        if (kind, count) not in self._pools:
            self._pools[kind, count] = Lookalikes(self._setting, kind, _DRAWN_PER_TRIAL * count), {}
        pool, done = self._pools[kind, count]
        chosen = pool.nearest(times, count)
        new = [trial for trial in chosen if trial not in done]
        for first in range(0, len(new), pool.batch):
            batch = new[first : first + pool.batch]
            told = np.full(len(batch), kind.beta if kind.given else np.nan)
            for trial, fit in zip(batch, fit_all(self._setting, pool.times[batch], told), strict=True):
                powered, source = _powered(fit.scores), pool.sources[trial]
                done[trial] = _Trial(
                    source_probability=powered[:, source].copy(),
                    passed=powered[:, fit.scores > fit.scores[source]].sum(axis=1),
                    start_error=(pool.starts[trial] - fit.start) / _yardstick(pool.times[trial], fit, kind),
                )
        return [done[trial] for trial in chosen]


def _yardstick(times: np.ndarray, fit: Fit, kind: Kind) -> float:
    """An error of the start is carried over in steps if they are known, and else in outbreak widths."""
    if kind.exact:
        return fit.clock.unit if fit.clock and not fit.clock.blur else 1.0
    return float(early_reports(times).std()) or 1.0


def _powered(scores: np.ndarray) -> np.ndarray:
    """(powers, nodes)."""
    weights = np.exp(np.maximum(POWERS[:, None] * (scores - scores.max()), -100))
    return weights / weights.sum(axis=1, keepdims=True)


def _mixed(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    probabilities = np.zeros(len(scores))
    for power, share in zip(POWERS, shares, strict=True):
        weights = np.exp(np.maximum(power * (scores - scores.max()), -100))
        probabilities += share * weights / weights.sum()
    return probabilities


def _likeliest_shares(own: np.ndarray) -> np.ndarray:
    """The mixture under which the trials' sources are likeliest, by EM. `own` is (trials, powers)."""
    shares = np.full(len(POWERS), 1 / len(POWERS))
    for _ in range(30):
        parts = own * shares
        shares = ((parts / parts.sum(axis=1, keepdims=True)).sum(axis=0) + 1 / len(POWERS)) / (len(own) + 1)
    return shares


def _mass_above(scores: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    order = np.argsort(-scores)
    running = np.concatenate([[0], np.cumsum(probabilities[order])])
    return running[np.searchsorted(-scores[order], -scores)]
