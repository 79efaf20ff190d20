"""Outbreaks of one `Kind`, with what it leaves open drawn at random: the rates, and the faults of real data.

The chances here are the prior of the calibration. They were set on the tuning cases of docs/arrival.md, so
that sets hold under each fault and stay small without any.
"""

import math
from typing import NamedTuple

import numpy as np

from estimators.process.interface import Run
from estimators.process.own import OwnProcess
from estimators.seeds.cache import SharedDraws
from estimators.source.arrival.kinds import Kind
from estimators.source.arrival.misknown import TrueNetworks
from estimators.source.arrival.setting import Setting
from estimators.source.arrival.widths import width_of

SECOND_SOURCE, WRONG_DATES, LATE_SERIES, LOST_REPORTS, NOISE = 0.06, 0.03, 0.03, 0.08, 0.06
"""The share of outbreaks that has each fault. Times that are not whole steps are noisy far more often."""
LAGS = (0.4, 0.08)
"""The same, of times that are not whole steps and of those that are."""
MISSING_EDGES = (0.3, 0.05)
"""The same, of outbreaks that run to the end and of those that stop early, whose silence hides the fault."""
UNEVEN_RATES = 0.45
"""The same, unless the times are whole steps or the process is known."""
REGIONAL_LAGS = 0.4
"""The share of those whose reports also lag by their distance from some other place."""
FORGETTING = 0.6
"""The share of the outbreaks that stop early which do so by γ and not by α, unless γ is known."""

_CONTINUOUS = 0.02
"""A β at which delays are as good as exponential."""


class Drawn(NamedTuple):
    sources: np.ndarray
    """Two, which may be the same."""
    times: np.ndarray
    earliest: np.ndarray
    """The reports, since the start."""
    lacks_edges: bool
    is_uneven: bool
    """Whether it ran on more edges than the user's, and on other weights."""
    is_sound: bool
    """Whether it has one source, the user's edges and no wrong date."""


class _Law(NamedTuple):
    """Of one outbreak."""

    beta: float
    noise: float
    """As a share of the outbreak's width."""
    grain: float
    stopping: float = 0.0
    """α or γ."""


class Outbreaks:
    """Draws them, with a fixed random seed."""

    def __init__(self, setting: Setting, kind: Kind) -> None:
        self._setting, self._kind, self._rng = setting, kind, np.random.default_rng(0)
        self._networks = TrueNetworks(setting)
        self._cumulative = np.cumsum(np.exp(setting.log_prior[setting.possible_sources]))

    def draw(self) -> Drawn:
        kind, rng = self._kind, self._rng
        running, stops, edges, rates, second, wrong, *levels = rng.random(10).tolist()
        is_running = running < (0.5 if kind.few_reports else 0.05)
        lowest = -1 if kind.exact and not is_running else -2.5
        law = self._timing()._replace(stopping=min(max(lowest + stops * (1.4 - lowest), 0.0), 1.0))
        lacks_edges = kind.lacks_edges or edges < MISSING_EDGES[law.stopping > 0 and not kind.process]
        if isinstance(kind.process, OwnProcess):  # it may be written for this very network, and one source
            lacks_edges, second = False, 1.0
        is_uneven = rates < UNEVEN_RATES and not (kind.exact or kind.process)
        setting, missing = self._networks.chosen(
            levels[2] if lacks_edges else None, levels[3] if is_uneven else None
        )
        chosen = np.multiply([levels[0], levels[second < SECOND_SOURCE]], self._cumulative[-1])
        sources = self._setting.possible_sources[self._cumulative.searchsorted(chosen)]
        times, step = self._spread(setting, sources, law, missing)
        if is_uneven and rng.random() < REGIONAL_LAGS:
            centre = self._setting.possible_sources[rng.integers(len(self._cumulative), size=1).repeat(2)]
            times += rng.random() * np.nan_to_num(
                self._spread(setting, centre, law._replace(stopping=0), missing)[0]
            )
        rising = np.sort(times)[: np.count_nonzero(times == times)]
        if len(rising) < 2:
            return Drawn(sources, times, times, False, False, False)
        width = width_of(rising[None], 0, len(rising)) or step
        times = self._with_errors(times, width, step, law.noise, wrong < WRONG_DATES)
        if length := law.grain if kind.exact else law.grain * width * math.hypot(1, law.noise):
            times = np.floor(times / length + rng.random()) * (length if kind.given else 1)
            width /= 1 if kind.given else length
        is_sound = not (lacks_edges or second < SECOND_SOURCE or wrong < WRONG_DATES)
        return Drawn(sources, *self._cut(times, width, is_running), lacks_edges, is_uneven, is_sound)

    def _timing(self) -> _Law:
        kind, rng = self._kind, self._rng
        if kind.beta and kind.exact:
            noise = rng.random() if rng.random() < NOISE else 0.0
            if kind.given or kind.process:
                return _Law(kind.beta, noise, 0 if kind.process else kind.grain)
            doubt = 0.1 + 2 / math.sqrt(kind.few_reports or len(self._setting.observers))
            # It leans low: a quicker rumour is easier to trace, and would lend a slower one false confidence.
            beta = min(kind.beta * math.exp(doubt * rng.uniform(-1.8, 0.6)), 1.0)
            steps = (
                int(rng.integers(2, 6)) if rng.random() < 0.05 else 1
            )  # what passes for a step may be several
            return _Law(beta / steps, noise, steps * (steps > 1))
        if kind.beta and rng.random() < 0.6:
            return _Law(kind.beta, 2.5 * rng.random() ** (3 if kind.grain else 1.5), kind.grain)
        if rng.random() < 0.55:
            return _Law(_CONTINUOUS, 0.0, kind.grain)
        return _Law(_CONTINUOUS ** rng.random() ** 2, 2 * rng.random() ** 3, kind.grain)

    def _spread(
        self, setting: Setting, sources: np.ndarray, law: _Law, missing: float
    ) -> tuple[np.ndarray, float]:
        """The observers' true times, and the length of a step among them."""
        kind, seed = self._kind, int(self._rng.integers(2**63))
        sources = sources if sources[0] != sources[1] else sources[:1]
        if kind.process:  # its times may be in any unit, and are whole steps only if it makes them so
            outbreak = kind.process.spread(Run(setting.network, sources, 0.0, math.inf, SharedDraws(seed)))
            return outbreak.arrival_times[setting.observers] - outbreak.start, 1.0
        forgets = kind.gamma is None and self._rng.random() < FORGETTING
        alpha, gamma = (0.0, law.stopping) if forgets else (law.stopping, kind.gamma or 0.0)
        # A β that was estimated on too few edges is too high.
        times = setting.simulate(
            sources, seed, law.beta * (1 if kind.given else 1 - missing / 2), alpha, gamma
        )
        step = (
            1.0 if kind.exact else law.beta / (kind.beta or law.beta)
        )  # another law, but with the given mean
        return times * step, step

    def _with_errors(
        self, times: np.ndarray, width: float, step: float, noise: float, is_wrong: bool
    ) -> np.ndarray:
        """Noise, lags and wrong dates, which keep whole steps whole."""
        kind, rng = self._kind, self._rng
        deviation = noise * width + (0 if kind.exact or kind.process else 0.05 * step)
        errors = rng.normal(0, deviation, len(times)) if deviation else np.zeros(len(times))
        if rng.random() < LAGS[kind.exact]:
            errors += rng.exponential(width * 2 * rng.random() ** 2, len(times))
        if is_wrong:
            errors[rng.integers(len(times), size=2)] += width * rng.uniform(-4, 2, 2)
        return times + (np.rint(errors) if kind.exact else errors)

    def _cut(self, times: np.ndarray, width: float, is_running: bool) -> tuple[np.ndarray, np.ndarray]:
        """End the series early or begin it late, lose some reports, and make intervals of others."""
        kind, rng = self._kind, self._rng
        if not is_running and rng.random() < LOST_REPORTS:
            times[rng.random(len(times)) < rng.random()] = np.nan
        rising, first, last = np.sort(times), -math.inf, max(int(np.count_nonzero(times == times)) - 1, 0)
        if is_running:
            last = min(int(kind.few_reports * 3 ** rng.uniform(-1, 0.5) or rng.integers(last + 1)), last)
            times[times > rising[last]] = np.nan
        if kind.pile or rng.random() < LATE_SERIES:
            first = rising[min(int((kind.pile or last / 4) * 2 ** rng.uniform(-1.3, 0.3)), last)]
            times = np.where(times <= first, first, np.nan) if kind.is_one_time else np.maximum(times, first)
        earliest, (share, length) = (
            np.where(times == first, -np.inf, times) if kind.pile else times,
            kind.intervals,
        )
        if share:
            is_vague = rng.random(len(times)) < share
            later = min(length, 2) * width * rng.random(len(times))
            times = np.where(is_vague, times + (np.rint(later) if kind.exact else later), times)
            earliest = np.where(is_vague, np.minimum(times - length * width, earliest), earliest)
        return times, earliest
