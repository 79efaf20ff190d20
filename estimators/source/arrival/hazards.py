"""The likelihood of the reports, step by step, for every candidate and every start.

Candidate s, started u steps before the first report, gives a waiting observer the hazard λ·h at each step.
The pace λ is common to all observers and has a gamma law of shape k, which integrates out:

    ln L(s, u) = Σ_reports w (ln p + h/2) − (k + W) ln(k + Σ_steps w Σ_waiting h) + constant.

p is the chance of a report in that step, h = p / (1 − p/2), a report's own step counts half, and W = Σ w.
The weight w falls with the number of earlier reports, since later ones mostly repeat what those said.
"""

from typing import NamedTuple

import numpy as np

from estimators.jit import kernel

PACE_SHAPE = 2.0
HALVING_REPORTS = 3.0
"""A report that has this many before it weighs half."""
FEWEST_REPORTS = 20
"""Only the earlier half of the reports is read, but no fewer than this. The rest count as still waiting."""

_ZERO, _ONE, _HALF = np.float32(0), np.float32(1), np.float32(0.5)
_IMPOSSIBLE = np.float32(1e-7)
"""The chance of what the model rules out, so that one wrong report cannot rule out the source."""
_SPENT = np.float32(1e-4)
"""Once less than this is still to come, rounding would decide the hazard, so it fades to 0."""


class Timeline(NamedTuple):
    """One outbreak in whole steps since its first report."""

    steps: np.ndarray
    """(lanes,): the step of each report. A lane that is still waiting at the end has `len(weights)`."""
    weights: np.ndarray
    """(steps,): w."""
    total: float
    """W."""


def timeline_of(steps: np.ndarray, horizon: int) -> Timeline:
    """From each observer's step, or NaN. Reports in one step share the mean of their weights."""
    reported = np.sort(steps[~np.isnan(steps)])
    last = int(min(reported[: max(len(reported) // 2 + 1, FEWEST_REPORTS)][-1], horizon))
    whole = np.fmin(steps, last + 1).astype(np.int64)
    counts = np.bincount(whole, minlength=last + 2)[:-1]
    before = np.cumsum(counts) - counts
    sums = np.concatenate([[0], np.cumsum(1 / (1 + np.arange(len(steps) + 1) / HALVING_REPORTS))])
    shared = np.maximum(counts, 1)
    weights = (sums[before + shared] - sums[before]) / shared
    return Timeline(whole, weights.astype(np.float32), float(weights @ counts))


class Hazards:
    """Turns the laws of some lanes, one step after another, into `logs` (ln p) and `rates` (h)."""

    def __init__(self, lanes: int, nodes: int, blur: int) -> None:
        self._earlier = np.zeros((blur + 1, lanes, nodes), np.float32)
        self.logs, self.rates = np.empty((2, lanes, nodes), np.float32)

    def advance(self, reached: np.ndarray) -> None:
        _hazards(reached, self._earlier, self.logs, self.rates)
        np.log(self.logs, out=self.logs)


@kernel
def _hazards(reached: np.ndarray, earlier: np.ndarray, chances: np.ndarray, rates: np.ndarray) -> None:
    """p = ΔF / (1 − F). Each coin toss of blur averages F with its value one step before."""
    lanes, nodes = reached.shape
    for lane in range(lanes):
        law = chances[lane]
        for node in range(nodes):
            law[node] = reached[lane, node]
        for toss in range(1, len(earlier)):
            for node in range(nodes):
                law[node], earlier[toss, lane, node] = (
                    _HALF * (law[node] + earlier[toss, lane, node]),
                    law[node],
                )
        for node in range(nodes):
            before = earlier[0, lane, node]
            earlier[0, lane, node] = law[node]
            law[node] = max(law[node] - before, _ZERO) / (_ONE - before + _SPENT) + _IMPOSSIBLE
        for node in range(nodes):
            rates[lane, node] = law[node] / (_ONE - _HALF * law[node])


@kernel
def add_step(
    step: int, logs: np.ndarray, rates: np.ndarray, steps: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> None:
    """Add what some lanes say at one step since the start to `sums`, which is (2, starts, nodes).

    `sums[0]` is the sum over reports, and `sums[1]` the one over waiting observers. The earlier the start,
    the earlier this step falls on the reports' own clock, so each start adds lanes to those that wait.
    """
    starts, nodes = sums.shape[1:]
    if step - (starts - 1) >= len(weights):
        return
    waiting = np.zeros(nodes, np.float32)
    for start in range(starts):
        now = step - start
        if now >= len(weights):
            continue
        weight = weights[now] if now >= 0 else _ONE
        for lane in range(len(steps)):
            first_round = start == 0 or now == len(weights) - 1
            if steps[lane] == now + 1 or (first_round and steps[lane] > now):
                for node in range(nodes):
                    waiting[node] += rates[lane, node]
            elif steps[lane] == now:
                for node in range(nodes):
                    sums[0, start, node] += weight * (logs[lane, node] + _HALF * rates[lane, node])
                for node in range(nodes):
                    sums[1, start, node] += weight * _HALF * rates[lane, node]
        for node in range(nodes):
            sums[1, start, node] += weight * waiting[node]


def log_likelihoods(sums: np.ndarray, total: float) -> tuple[np.ndarray, np.ndarray]:
    """For each node, ln L summed over the starts, and the mean start under it."""
    shape = PACE_SHAPE + total
    terms = sums[0] - np.float32(shape) * np.log((PACE_SHAPE + sums[1]) / np.float32(shape))
    top = terms.max(axis=0)
    shares = np.exp(np.maximum(terms - top, -50))
    mass = shares.sum(axis=0)
    starts = (shares * np.arange(len(shares), dtype=np.float32)[:, None]).sum(axis=0) / mass
    return (top + np.log(mass)).astype(np.float64) - total, starts
