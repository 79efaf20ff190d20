"""What an outbreak's times tell of their law, and outbreaks drawn from all that they leave open."""

import math
from typing import NamedTuple

import numpy as np

from estimators.process.interface import Knowledge, Process, Run
from estimators.seeds.cache import SharedDraws
from estimators.source.arrival.clocks import SLOWEST, early_reports, lattice_unit
from estimators.source.arrival.score import Fit
from estimators.source.arrival.setting import Setting

_CONTINUOUS = 0.02
"""A β at which delays are as good as exponential."""
_TELLING_REPORTS = 7
"""Fewer times may share a divisor by chance."""


class Kind(NamedTuple):
    """Its numbers are coarse, so that many outbreaks of a sweep are of one kind and share simulations."""

    beta: float | None
    given: bool
    """Whether β is the user's, and not an estimate."""
    exact: bool
    """Whether the times are whole steps, without noise."""
    grain: float
    """0, or what the times are rounded to: in steps if they are exact, and else in widths of the outbreak."""
    few_reports: int
    """0, or about how many observers reported if most did not, as in an outbreak that is still running."""
    gamma: float | None
    """If the user knows it. The times cannot tell it from α, which differs only in sparing the source."""
    process: Process | None
    """If the user knows it, and it is not a rumour."""


def kind_of(times: np.ndarray, knowledge: Knowledge, fit: Fit) -> Kind:
    beta, gamma, process = knowledge.beta, knowledge.gamma, knowledge.process
    reports = np.count_nonzero(~np.isnan(times))
    few = 3 ** round(math.log(reports, 3)) if 2 * reports < len(times) else 0
    unit = (reports >= _TELLING_REPORTS and lattice_unit(times)) or 0
    if fit.clock and not fit.clock.blur:
        steps = round(unit) if fit.clock.given and unit > 1.5 else 0
        return Kind(fit.clock.pace.beta, fit.clock.given, True, steps, few, gamma, process)
    width = early_reports(times).std()
    widths = 2 ** (round(2 * math.log2(unit / width)) / 2) if unit > width / 4 > 0 else 0
    return Kind(beta if beta >= SLOWEST else None, beta >= SLOWEST, False, widths, few, gamma, process)


def draw_outbreak(setting: Setting, source: int, kind: Kind, rng: np.random.Generator) -> np.ndarray:
    """One outbreak's times since its start, with whatever the user may not know drawn at random."""
    beta, noise, grain = _timing(setting, kind, rng)
    is_running = rng.random() < (0.5 if kind.few_reports else 0.05)
    stopping = min(max(rng.uniform(-0.3 if kind.exact and not is_running else -2.5, 1.4), 0.0), 1.0)
    forgets = rng.random() < 0.2 and kind.gamma is None
    alpha, gamma = (0.0, stopping) if forgets else (stopping, kind.gamma or 0.0)
    seed = int(rng.integers(2**63))
    if kind.process:
        outbreak = kind.process.spread(
            Run(setting.network, np.array([source]), 0.0, math.inf, SharedDraws(seed))
        )
        times = outbreak.arrival_times[setting.observers] - outbreak.start
    else:
        times = setting.simulate(source, seed, beta, alpha, gamma)
    reported = times[~np.isnan(times)]
    if len(reported) < 2:
        return times
    if kind.process:  # its times may be in any unit, and are whole steps only if it makes them so
        times += rng.normal(0, noise * reported.std(), len(times))
        grain *= not kind.exact
    elif not kind.exact:
        times += rng.normal(0, noise * reported.std() + 0.05, len(times))
        times *= beta / (kind.beta or beta)  # perhaps another law of delay, but with the given mean
    if length := grain if kind.exact or not grain else grain * early_reports(times).std():
        times = np.floor(times / length + rng.random()) * (length if kind.given else 1)
    if is_running:
        last = kind.few_reports * 3 ** rng.uniform(-1, 0.5) or rng.integers(len(reported))
        times[times > np.sort(times)[min(int(last), len(reported) - 1)]] = np.nan
    elif rng.random() < 0.05:  # some reports are lost
        times[rng.random(len(times)) < rng.random()] = np.nan
    return times


def _timing(setting: Setting, kind: Kind, rng: np.random.Generator) -> tuple[float, float, float]:
    """β, the noise as a share of the outbreak's width, and the grain."""
    if kind.beta and kind.exact and kind.given:
        return kind.beta, 0.0, kind.grain
    if kind.beta and kind.exact:
        doubt = 0.1 + 2 / math.sqrt(kind.few_reports or len(setting.observers))
        # It leans low: a quicker rumour is easier to trace, and would lend a slower one false confidence.
        beta = min(kind.beta * math.exp(doubt * rng.uniform(-1.8, 0.4)), 1.0)
        steps = int(rng.integers(2, 6)) if rng.random() < 0.05 else 1  # what passes for a step may be several
        return beta / steps, 0.0, steps
    if kind.beta and rng.random() < 0.6:
        return kind.beta, 2.5 * rng.random() ** (3 if kind.grain else 1.5), kind.grain
    if rng.random() < 0.55:
        return _CONTINUOUS, 0.0, kind.grain
    return _CONTINUOUS ** rng.random() ** 2, 2 * rng.random() ** 3, kind.grain
