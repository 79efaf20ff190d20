"""Simulated outbreaks on the user's network and observers, and which of them look most like the user's."""

import math
from typing import NamedTuple

import numpy as np

from estimators.source.arrival.clocks import SLOWEST, early_reports
from estimators.source.arrival.regression import hop_correlations
from estimators.source.arrival.score import Fit
from estimators.source.arrival.setting import Setting
from estimators.source.observations import since_first_report

_CONTINUOUS = 0.02
"""A β at which delays are as good as exponential."""
_MAX_SCORES = 2**22


class Kind(NamedTuple):
    """What is known of an outbreak's law."""

    beta: float | None
    given: bool
    """Whether β is the user's, and not an estimate."""
    exact: bool
    """Whether the times are whole steps, without noise."""


def kind_of(fit: Fit, beta: float) -> Kind:
    if fit.clock and not fit.clock.blur:
        return Kind(fit.clock.pace.beta, fit.clock.given, exact=True)
    return Kind(beta, given=True, exact=False) if beta >= SLOWEST else Kind(None, given=False, exact=False)


class Lookalikes:
    """Outbreaks of one kind with two reports or more. `times` and `starts` count from their first reports."""

    def __init__(self, setting: Setting, kind: Kind, size: int) -> None:
        rng = np.random.default_rng(0)
        sources = rng.integers(setting.network.nodes, size=size)
        times = np.array([_draw(setting, source, kind, rng) for source in sources.tolist()])
        usable = np.count_nonzero(~np.isnan(times), axis=1) >= 2
        self.sources, self.times = sources[usable], since_first_report(times[usable])
        self.starts = -np.fmin.reduce(times[usable], axis=1)
        self.batch = max(_MAX_SCORES // setting.network.nodes, 1)
        self._setting, self._kind = setting, kind
        self._looks = self._looks_of(self.times)

    def nearest(self, times: np.ndarray, count: int) -> list[int]:
        """Those that look most like one outbreak."""
        distances = np.abs(self._looks - self._looks_of(times[None])).sum(axis=1)
        return np.argsort(distances, kind="stable")[:count].tolist()

    def _looks_of(self, times: np.ndarray) -> np.ndarray:
        """How many reported and how many did not, how wide the outbreak was, and how clear."""
        reports, widths, clarity = np.count_nonzero(~np.isnan(times), axis=1), *np.zeros((2, len(times)))
        if self._kind.beta is not None:
            widths[:] = [math.log(early_reports(own).std() + 0.3) for own in times]
        for first in range(0, len(times), self.batch):
            best = hop_correlations(self._setting, times[first : first + self.batch]).max(axis=1)
            clarity[first : first + self.batch] = np.arctanh(best.clip(0, 1 - 1e-9))
        silent = times.shape[1] - reports
        return np.column_stack([2 * np.log(reports), np.log(silent + 2), 3 * widths, 5 * clarity])


def _draw(setting: Setting, source: int, kind: Kind, rng: np.random.Generator) -> np.ndarray:
    """One outbreak's times since its start, with whatever the user may not know drawn at random."""
    beta, noise = _beta_and_noise(setting, kind, rng)
    alpha = min(max(rng.uniform(-0.3 if kind.exact else -2.5, 1.4), 0.0), 1.0)
    times = setting.simulate(source, int(rng.integers(2**63)), beta, alpha)
    if kind.given and kind.beta:
        times *= beta / kind.beta  # another law of delay, with the given mean
    reported, fault = times[~np.isnan(times)], rng.random()
    if len(reported) and not kind.exact:
        times += rng.normal(0, noise * reported.std() + 0.05 * beta, len(times))
    if fault < 0.05:  # some reports are lost
        times[rng.random(len(times)) < rng.random()] = np.nan
    elif fault < 0.1 and len(reported):  # the outbreak is still running
        times[times > rng.choice(reported)] = np.nan
    return times


def _beta_and_noise(setting: Setting, kind: Kind, rng: np.random.Generator) -> tuple[float, float]:
    """The noise is a share of the outbreak's width."""
    if kind.beta and kind.exact:
        doubt = 0 if kind.given else 0.1 + 2 / math.sqrt(len(setting.observers))
        # It leans low: a quicker rumour is easier to trace, and would lend a slower one false confidence.
        return min(kind.beta * math.exp(doubt * rng.uniform(-1.8, 0.4)), 1.0), 0.0
    if kind.beta and rng.random() < 0.6:
        return kind.beta, 2.5 * rng.random() ** 1.5
    if rng.random() < 0.55:
        return _CONTINUOUS, 0.0
    return _CONTINUOUS ** rng.random() ** 2, 2 * rng.random() ** 3
