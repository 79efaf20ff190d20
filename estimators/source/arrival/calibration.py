"""Make `arrival`'s probabilities, sets and start honest, by trying it on simulated outbreaks like the user's.

Outbreaks are simulated on the user's network and observers, with unknown α and other faults drawn at random.
Those that look most like the data are located, and what went wrong there corrects the answer.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from estimators.source.arrival.clocks import MAX_STEPS, Clock, early_reports
from estimators.source.arrival.regression import hop_correlations
from estimators.source.arrival.score import Fit, fit_all
from estimators.source.arrival.setting import Setting
from estimators.source.observations import since_first_report

POWERS = np.array([0, *2.0 ** np.arange(-4, 3.5, 0.5)])
"""A calibrated probability is a mixture of the raw one raised to each of these, and normalized."""
_USUAL_SHARES = np.isin(POWERS, [0.125, 0.25, 0.5, 1]) / 4
"""With nothing simulated, the mixture errs on the side of doubt."""
_TRIALS, _FEWEST_TRIALS, _WORK = 400, 100, 15 * 10**9
"""Trials are 400, or as many as keep trials × nodes × observers × steps within the work."""
_DRAWN_PER_TRIAL = 4
_MAX_SCORES = 2**22

_Kind = tuple[float, bool] | None
"""The exact clock's β and whether it was given; or None, for times that are noisy or in any unit."""


@dataclass(frozen=True)
class Calibrated:
    """One outbreak's answers. Times are in steps since its first report."""

    scores: np.ndarray
    probabilities: np.ndarray
    passed: np.ndarray
    """For each trial, rising: the probability of the nodes that ranked above its source."""
    starts: np.ndarray
    """The start, corrected by each trial's error in turn."""

    def credible(self, level: float) -> np.ndarray:
        """Which nodes are in the smallest set of top nodes that held `level` of the trials' sources.

        Split conformal prediction (Vovk, Gammerman and Shafer, 2005). Where nearly every trial is right the
        first time, that would leave out a close second, so the set never holds less than level⁴.
        """
        needed = math.ceil(level * (len(self.passed) + 1))
        limit = self.passed[needed - 1] if needed <= len(self.passed) else self.passed.max(initial=level)
        return _mass_above(self.scores, self.probabilities) <= max(limit, level**4) + 1e-12

    def start(self, share: float) -> float:
        """A quantile of the start."""
        return float(np.quantile(self.starts, share, method="nearest"))


class _Trial(NamedTuple):
    """What became of one simulated outbreak, under each of `POWERS`."""

    source_probability: np.ndarray
    passed: np.ndarray
    start_error: float


class Calibrator:
    """Calibrates outbreaks in one setting. They share simulations, but no answer depends on another's."""

    def __init__(self, setting: Setting, trials: int | None = None) -> None:
        self._setting, self._trials = setting, trials
        self._pools: dict[tuple[_Kind, int], _Pool] = {}

    def __call__(self, times: np.ndarray, fit: Fit) -> Calibrated:
        """Calibrate the fit of one outbreak's times."""
        exact = fit.clock if fit.clock and not fit.clock.blur else None
        kind = (exact.pace.beta, exact.given) if exact else None
        unit = exact.unit if exact else float(early_reports(times).std()) or 1.0
        count = self._affordable(fit.clock) if self._trials is None else self._trials
        if count and (kind, count) not in self._pools:
            self._pools[kind, count] = _Pool(self._setting, kind, _DRAWN_PER_TRIAL * count)
        shares, passed, errors = _USUAL_SHARES, np.empty(0), np.zeros(1)
        if count and (trials := self._pools[kind, count].nearest(times / unit, count)):
            own, above, errors = map(np.array, zip(*trials, strict=True))
            shares = _likeliest_shares(own)
            passed = np.sort((above * shares).sum(axis=1))
        starts = np.minimum(fit.start / unit + errors, 0)
        return Calibrated(
            fit.scores, _mixed(fit.scores, shares), passed, unit * (np.rint(starts) if exact else starts)
        )

    def _affordable(self, clock: Clock | None) -> int:
        steps = clock.steps if clock else MAX_STEPS
        count = _WORK // (self._setting.network.nodes * max(len(self._setting.observers), 50) * steps)
        return min(count, _TRIALS) if count >= _FEWEST_TRIALS else 0


class _Pool:
    """Simulated outbreaks of one kind, each located when it is first needed."""

    def __init__(self, setting: Setting, kind: _Kind, size: int) -> None:
        rng = np.random.default_rng(0)
        sources = rng.integers(setting.network.nodes, size=size)
        times = np.array([_draw(setting, source, kind, rng) for source in sources.tolist()])
        usable = np.count_nonzero(~np.isnan(times), axis=1) >= 2
        self._setting, self._kind, self._sources, times = setting, kind, sources[usable], times[usable]
        if kind is None:
            times /= np.array([early_reports(own).std() or 1 for own in times]).reshape(-1, 1)
        self._starts, self._times = -np.fmin.reduce(times, axis=1), since_first_report(times)
        self._batch = max(_MAX_SCORES // setting.network.nodes, 1)
        self._looks = self._looks_of(self._times)
        self._done: dict[int, _Trial] = {}

    def nearest(self, times: np.ndarray, count: int) -> list[_Trial]:
        """The trials that look most like one outbreak, whose times are in the pool's unit."""
        distances = np.abs(self._looks - self._looks_of(times[None])).sum(axis=1)
        chosen = np.argsort(distances, kind="stable")[:count].tolist()
        new = [trial for trial in chosen if trial not in self._done]
        beta = self._kind[0] if self._kind and self._kind[1] else np.nan
        for first in range(0, len(new), self._batch):
            batch = new[first : first + self._batch]
            fits = fit_all(self._setting, self._times[batch], np.full(len(batch), beta))
            self._done.update(zip(batch, map(self._judged, batch, fits), strict=True))
        return [self._done[trial] for trial in chosen]

    def _judged(self, trial: int, fit: Fit) -> _Trial:
        powered, source = _powered(fit.scores), self._sources[trial]
        passed = powered[:, fit.scores > fit.scores[source]].sum(axis=1)
        return _Trial(powered[:, source].copy(), passed, self._starts[trial] - fit.start)

    def _looks_of(self, times: np.ndarray) -> np.ndarray:
        """How many reported, how many did not, and how wide the outbreak was or else how noisy."""
        reports, third = np.count_nonzero(~np.isnan(times), axis=1), np.empty(len(times))
        if self._kind:
            third[:] = [3 * math.log(early_reports(own).std() + 0.3) for own in times]
        else:
            for first in range(0, len(times), self._batch):
                batch = slice(first, first + self._batch)
                correlations = hop_correlations(self._setting, times[batch])
                third[batch] = 7 * np.arctanh(correlations.max(axis=1).clip(0, 1 - 1e-9))
        return np.column_stack([2 * np.log(reports), np.log(times.shape[1] - reports + 2), third])


def _draw(setting: Setting, source: int, kind: _Kind, rng: np.random.Generator) -> np.ndarray:
    """One outbreak's times since its start, with whatever the user may not know drawn at random."""
    beta, given = kind or (math.exp(rng.uniform(math.log(0.02), 0)), True)
    if not given:
        doubt = 0.1 + 2 / math.sqrt(len(setting.observers))
        beta = min(beta * math.exp(rng.uniform(-doubt, doubt)), 1.0)
    alpha = rng.random() * (rng.random() < (0.75 if kind else 0.4))
    times = setting.simulate(source, int(rng.integers(2**63)), beta, alpha)
    reported = times[~np.isnan(times)]
    fault = rng.random()
    if kind is None and len(reported):
        times += rng.normal(0, 2 * rng.random() ** 3 * reported.std() + 0.05, len(times))
    if fault < 0.1:  # some reports are lost
        times[rng.random(len(times)) < rng.random()] = np.nan
    elif fault < 0.2 and len(reported):  # the outbreak is still running
        times[times > rng.choice(reported)] = np.nan
    return times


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
