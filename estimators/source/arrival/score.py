"""The `arrival` locator: score the reports under each clock that they allow, and pool the results."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from estimators.graph.weights import contacts_of
from estimators.jit import kernel
from estimators.source.arrival.clocks import Clock, clocks_for
from estimators.source.arrival.readings import Reading, log_sum, read
from estimators.source.arrival.regression import (
    Correlation,
    line_score,
    mean_delays,
    slope_score,
)
from estimators.source.arrival.setting import Setting
from estimators.source.observations import Observations, Scores
from estimators.source.pearson import pearson

_PLAUSIBLE, _LOST_REPORT = math.log(0.02), math.log(0.01)
_NO_PATH = math.log(1e-7)
"""For each report that a node has no path to. It is finite, since the network may lack an edge."""
_ROUNDING = 1e-4
"""Messages are float32, so nodes that the network cannot tell apart score the same only to this."""
_BLOCK = 16
"""Observers whose distances are held at once."""


class Fit(NamedTuple):
    """What one outbreak's reports say, before calibration."""

    scores: np.ndarray
    """The logarithm of each node's probability."""
    start: float
    """In steps since the first report, so 0 or less."""
    clock: Clock | None
    """The exact clock unless the times speak against it, or None if the network is too long for any."""


def arrival(observations: Observations) -> Scores:
    """The logarithm of each node's probability, before calibration."""
    return Scores(np.array([fit.scores for fit in observations.once(fits_of)]))


def arrival_blind(observations: Observations) -> Scores:
    """`arrival`, never told β."""
    return Scores(np.array([fit.scores for fit in observations.once(blind_fits_of)]))


def setting_of(observations: Observations) -> Setting:
    contacts = contacts_of(observations.weights, as_chances=observations.as_chances)
    return Setting(observations.network, observations.observers, contacts)


def fits_of(observations: Observations) -> list[Fit]:
    return fit_all(observations.once(setting_of), observations.times, observations.known("beta"))


def blind_fits_of(observations: Observations) -> list[Fit]:
    return fit_all(
        observations.once(setting_of), observations.times, np.full(len(observations.times), np.nan)
    )


def fit_all(setting: Setting, times: np.ndarray, beta: np.ndarray) -> list[Fit]:
    """Fit outbreaks given as in `Observations`. Those whose clocks have one law share its messages."""
    seen = Observations(network=setting.network, observers=setting.observers, times=times)
    by_hops, unreachable = pearson(seen).values, seen.unreachable
    by_law: dict[tuple[float, int], dict[int, Clock]] = defaultdict(dict)
    for outbreak, own in enumerate(times):
        for clock in clocks_for(setting, own, float(beta[outbreak])):
            by_law[clock.pace.beta, clock.blur][outbreak] = clock
    readings: list[list[Reading]] = [[] for _ in times]
    for clocks in by_law.values():
        outbreaks = list(clocks)
        found = read(setting, list(clocks.values()), times[outbreaks], by_hops[outbreaks])
        for outbreak, reading in zip(outbreaks, found, strict=True):
            readings[outbreak].append(reading)
    fits = []
    for outbreak, (own, own_times) in enumerate(zip(readings, times, strict=True)):
        fit = (
            _pooled(own)
            if own
            else _by_distance(setting, own_times, by_hops[outbreak], float(beta[outbreak]))
        )
        if unreachable is not None:
            fit.scores[:] += _NO_PATH * unreachable[outbreak]
        fits.append(_finished(fit, setting, own_times))
    return fits


def _finished(fit: Fit, setting: Setting, times: np.ndarray) -> Fit:
    """A silent observer can be the source only if its report was lost."""
    scores = fit.scores.copy()
    scores[setting.observers[np.isnan(times)]] += _LOST_REPORT
    scores -= log_sum(scores)
    return Fit(_levelled(scores, np.argsort(-scores)), min(fit.start, 0.0), fit.clock)


def _pooled(readings: list[Reading]) -> Fit:
    """The clocks' scores, each weighted by the probability of its clock."""
    readings = sorted(readings, key=lambda reading: (-reading.evidence, reading.clock.blur))
    total = log_sum(np.array([reading.evidence for reading in readings]))
    scores = np.sum([math.exp(reading.evidence - total) * reading.scores for reading in readings], axis=0)
    plausible = [reading.clock for reading in readings if reading.evidence - total > _PLAUSIBLE]
    return Fit(scores, readings[0].start, min(plausible, key=lambda clock: clock.blur))


def _by_distance(setting: Setting, times: np.ndarray, correlations: np.ndarray, beta: float) -> Fit:
    """Over hundreds of steps, delays add up to a line in the distance, and that line is the whole score.

    A few reports lie on a line from many nodes. Then β, if it is known, says how steep the line should be.
    """
    observers, times = setting.observers[~np.isnan(times)], times[~np.isnan(times)]
    if setting.contacts is not None:
        line = Correlation(setting.network.nodes, times)
        for first in range(0, len(times), _BLOCK):
            block = slice(first, first + _BLOCK)
            line.add(block, mean_delays(setting, observers[block]))
        correlations = line.values()
    scores = line_score(correlations, len(times), misfit=1e-9)
    if beta > 0 and len(times) <= _BLOCK:
        scores += slope_score(setting, observers, times, beta)
    distances = mean_delays(setting, np.array([scores.argmax()]), outward=True)[0, observers]
    slope = times.std() / distances.std() if distances.std() else 0.0
    return Fit(scores, float(times.mean() - slope * distances.mean()), None)


@kernel
def _levelled(scores: np.ndarray, falling: np.ndarray) -> np.ndarray:
    """Give scores that differ by rounding alone the highest of them."""
    level = math.inf
    for node in falling:
        if scores[node] < level - _ROUNDING:
            level = scores[node]
        scores[node] = level
    return scores
