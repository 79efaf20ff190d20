"""Make `arrival`'s probabilities, sets and start honest, by trying it on simulated outbreaks like the user's.

Outbreaks are simulated on the user's network and observers, with unknown rates and faults drawn at random.
Those that look most like the data are located, and what went wrong there corrects the answer.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from estimators.process.interface import Knowledge
from estimators.source.arrival.clocks import MAX_STEPS
from estimators.source.arrival.kinds import Kind, kind_of, spread_of
from estimators.source.arrival.lookalikes import Lookalikes
from estimators.source.arrival.pooling import Fit
from estimators.source.arrival.powers import USUAL_SHARES, likeliest_shares, mass_above, mixed, under_powers
from estimators.source.arrival.readings import CROWD
from estimators.source.arrival.score import fit_all
from estimators.source.arrival.second import Pair, pairs_of
from estimators.source.arrival.setting import Setting
from estimators.source.observations import FEWEST_SIMULATIONS

_TRIALS, _WORK = 400, 25 * 10**7
"""Trials are 400, or as many as stay within the work, in nodes × reports × steps; but no fewer than 100."""
_MOST_NODE_STEPS = 8 * 10**6
"""Past so many nodes × steps, even the fewest would take minutes."""
_DRAWN_PER_TRIAL, _FEWEST_GAINS = 4, 24
_NODE_OBSERVERS, _FEWEST_OBSERVERS = 15 * 10**5, 64
SUSPECT_SHARES = (0.27, 0.44)
"""As the share with missing edges among the nearest trials rises between these, their weight goes from none
to all. Equal weights would cover too often on a whole network, and too seldom on one that lacks edges."""


@dataclass(frozen=True)
class Calibrated:
    """How to turn scores into answers, for outbreaks like one. Times are in steps since its first report."""

    shares: np.ndarray = field(default_factory=lambda: USUAL_SHARES)
    """Of each power of the raw probabilities."""
    passed: np.ndarray = field(default_factory=lambda: np.empty(0))
    """For each trial, rising: the probability of the nodes that ranked above its source."""
    ranks: np.ndarray = field(default_factory=lambda: np.empty(0))
    """The running sum of their weights, whose mean is 1."""
    suspicion: float = 0.0
    """The share of that weight which is on trials with missing edges."""
    start_errors: np.ndarray = field(default_factory=lambda: np.zeros(1))
    step: float = 0.0
    """The start is a whole number of these, unless it is 0."""
    clarity: float = math.nan
    clarities: np.ndarray = field(default_factory=lambda: np.empty(0))
    """Of the outbreak, and of sound ones like it."""
    pair: Pair | None = None
    """The two sources that explain the outbreak best."""
    gains: np.ndarray = field(default_factory=lambda: np.empty(0))
    """From a second source, in sound outbreaks like it."""
    was_tried: bool = False
    """Whether outbreaks were simulated. Even so there are no trials if none gave two reports."""

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return mixed(scores, self.shares)

    def credible(self, fit: Fit, level: float) -> np.ndarray:
        """Which nodes are in the smallest set of top nodes that held `level` of the trials' sources.

        Split conformal prediction (Vovk, Gammerman and Shafer, 2005). Where nearly every trial is right the
        first time, that would leave out a close second, so the set never holds less than level³.
        """
        needed = 1 + int(np.searchsorted(self.ranks, level * (len(self.passed) + 1) - 1e-6))
        limit = self.passed[needed - 1] if needed <= len(self.passed) else self.passed.max(initial=level)
        limit = max(limit, level**3) + 1e-12
        inside = mass_above(fit.scores, self.probabilities(fit.scores)) <= limit
        if fit.rough and (self.suspicion > 0.5 or fit.seen.pile):
            # Refining trusts the network and the early times. If edges seem to be missing, it may drop no
            # node from the set; and if the early times are open, it may not make the set smaller.
            rough = mass_above(fit.rough.scores, self.probabilities(fit.rough.scores)) <= limit
            scores = fit.scores[rough] if self.suspicion > 0.5 else np.sort(fit.scores)[-rough.sum() :]
            inside |= fit.scores >= scores.min()
        return inside

    def start(self, fit: Fit, share: float) -> float:
        """A quantile of the start, which is never after the first report that is kept."""
        since = fit.start - fit.seen.offset + float(np.quantile(self.start_errors, share, method="nearest"))
        return fit.seen.offset + min(self.step * round(since / self.step) if self.step else since, 0.0)


class _Trial(NamedTuple):
    """What became of one simulated outbreak, under each power."""

    source_probability: np.ndarray
    passed: np.ndarray
    start_error: float
    fit: Fit
    """Without its arrays of nodes."""


class _Pool(NamedTuple):
    outbreaks: Lookalikes
    trials: dict[int, _Trial]
    gains: dict[int, float]


class Calibrator:
    """Calibrates outbreaks in one setting. They share simulations, but no answer depends on another's."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._pools: dict[tuple[Kind, int], _Pool] = {}
        self._thinner: Calibrator | None = None

    def __call__(self, knowledge: Knowledge, fit: Fit, count: int | None = None) -> Calibrated:
        """Calibrate one outbreak's fit on `count` trials, or on all that are affordable."""
        setting, kind = self._setting, kind_of(self._setting, knowledge, fit)
        yardstick = _yardstick(fit, kind)
        step, count = yardstick * kind.exact, self._affordable(fit) if count is None else count
        if not count:
            return Calibrated(step=step)
        times = fit.rough.times if fit.rough else fit.seen.times
        if (kept := _thinned(setting, times)) is not None:
            return self._on_fewer(kept, knowledge, times, fit.seen.earliest, count)
        if (kind, count) not in self._pools:
            self._pools[kind, count] = _Pool(Lookalikes(setting, kind, _DRAWN_PER_TRIAL * count), {}, {})
        pool = self._pools[kind, count]
        (looks,) = pool.outbreaks.looks_of(np.where(times < 0, np.nan, times)[None] / (step or 1))
        if not len(chosen := pool.outbreaks.nearest(looks, count)):
            return Calibrated(step=step, was_tried=True)
        trials = self._trials(pool, kind, chosen)
        own, above, errors = map(np.array, zip(*(trial[:3] for trial in trials), strict=True))
        suspicion, weights = _weights(pool.outbreaks.lacks_edges[chosen])
        shares = likeliest_shares(own, pool.outbreaks.looks[chosen] - looks, weights)
        passed = (above * shares[:-1]).sum(axis=1)
        order = np.argsort(passed)
        sound = chosen[pool.outbreaks.is_sound[chosen]][: max(count // 6, _FEWEST_GAINS)]
        may_be_two = np.count_nonzero(setting.log_prior > -np.inf) > 1
        # On uneven rates a weak source may wait for ever, which would stretch the start's interval as far.
        is_timely = ~pool.outbreaks.is_uneven[chosen]
        return Calibrated(
            shares=shares[-1],
            passed=passed[order],
            ranks=np.cumsum(weights[order]),
            suspicion=suspicion,
            start_errors=(errors[is_timely] if is_timely.any() else errors) * yardstick,
            step=step,
            clarity=looks[-1],
            clarities=pool.outbreaks.clarities(looks, count),
            pair=pairs_of(setting, [fit])[0] if may_be_two and fit.clock else None,
            gains=self._gains(pool, sound if may_be_two else sound[:0]),
            was_tried=True,
        )

    def _on_fewer(
        self, kept: np.ndarray, knowledge: Knowledge, times: np.ndarray, earliest: np.ndarray, count: int
    ) -> Calibrated:
        """Calibrate the outbreak as some of its observers saw it. Sources are then no easier to find."""
        setting, observers = self._setting, self._setting.observers[kept]
        if not (self._thinner and np.array_equal(self._thinner._setting.observers, observers)):
            self._thinner = Calibrator(Setting(setting.network, observers, setting.contacts, setting.prior))
        first = np.nanmin(times[kept])
        earliest = np.where(np.isfinite(times) & (earliest == -np.inf) & (times > 0), times, earliest)
        (fit,) = fit_all(
            self._thinner._setting, times[None, kept] - first, knowledge.beta, earliest[None, kept] - first
        )
        return self._thinner(knowledge, fit, count)

    def _affordable(self, fit: Fit) -> int:
        cells = self._setting.network.nodes * (fit.clock.steps if fit.clock else MAX_STEPS)
        count = _WORK // (cells * _FEWEST_OBSERVERS)
        return min(max(count, FEWEST_SIMULATIONS), _TRIALS) if cells <= _MOST_NODE_STEPS else 0

    def _trials(self, pool: _Pool, kind: Kind, chosen: np.ndarray) -> Iterator[_Trial]:
        """Each simulated outbreak is located when it is first needed, and under the β of the user's clock."""
        outbreaks, new = pool.outbreaks, [trial for trial in chosen.tolist() if trial not in pool.trials]
        told, size = (
            kind.beta if kind.beta and (kind.given or kind.exact) else math.nan,
            max(outbreaks.batch, FEWEST_SIMULATIONS),
        )
        for batch in (new[first : first + size] for first in range(0, len(new), size)):
            fits = fit_all(self._setting, outbreaks.times[batch], told, outbreaks.earliest[batch])
            for trial, fit in zip(batch, fits, strict=True):
                error = (outbreaks.starts[trial] - fit.start) / _yardstick(fit, kind)
                powered = under_powers(fit.scores, fit.scores[outbreaks.sources[trial]].max())
                pool.trials[trial] = _Trial(
                    *powered, error, fit._replace(scores=np.empty(0), starts=np.empty(0))
                )
        return map(pool.trials.__getitem__, chosen.tolist())

    def _gains(self, pool: _Pool, chosen: np.ndarray) -> np.ndarray:
        usable = [trial for trial in chosen.tolist() if pool.trials[trial].fit.clock]
        new = [trial for trial in usable if trial not in pool.gains]
        pairs = pairs_of(self._setting, [pool.trials[trial].fit for trial in new])
        pool.gains.update(zip(new, (pair.gain for pair in pairs), strict=True))
        return np.array([pool.gains[trial] for trial in usable])


def _thinned(setting: Setting, times: np.ndarray) -> np.ndarray | None:
    """The places of the observers that trials have, evenly spaced; or None if all are affordable."""
    network = setting.network
    most = max(min(_NODE_OBSERVERS // network.nodes, CROWD // (10 * network.edges + 1)), _FEWEST_OBSERVERS)
    reported, silent = np.flatnonzero(times >= 0), np.flatnonzero(np.isnan(times))
    if len(times) <= most:
        return None
    reports = min(max(round(most * len(reported) / len(times)), _FEWEST_OBSERVERS // 4), len(reported))
    groups = (reported, reports), (silent, min(most - reports, len(silent)))
    return np.sort(np.concatenate([own[np.arange(size) * len(own) // max(size, 1)] for own, size in groups]))


def _weights(lacks_edges: np.ndarray) -> tuple[float, np.ndarray]:
    """The suspicion, by the nearest quarter of the trials, and each trial's weight."""
    share = float(lacks_edges.mean())
    suspicion = float(np.interp(lacks_edges[: len(lacks_edges) // 4 + 1].mean(), SUSPECT_SHARES, (0, 1)))
    if not 0 < share < 1:
        return share, np.ones(len(lacks_edges))
    return suspicion, np.where(lacks_edges, suspicion / share, (1 - suspicion) / (1 - share))


def _yardstick(fit: Fit, kind: Kind) -> float:
    """An error of the start is carried over in steps if they are known, and else in outbreak widths."""
    if kind.exact:
        return fit.clock.unit if fit.clock and not fit.clock.blur else 1.0
    return spread_of(fit.seen) or 1.0
