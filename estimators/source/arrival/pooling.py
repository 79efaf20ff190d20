"""Weigh the explanations of one outbreak's reports, and their clocks, and pool their scores."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from estimators.source.arrival.clocks import Clock
from estimators.source.arrival.explanations import LATE_SERIES, WRONG_DATE, Explanation
from estimators.source.arrival.readings import Reading, log_sum
from estimators.source.arrival.setting import Setting

SLOW_START = 0.03
"""Under the loose clock, the chance of any one step for a source's own report, long before the rest."""

PLAUSIBLE = 0.02
"""An explanation with a lower chance is read under one clock only, and such a clock is not reported."""


class Fit(NamedTuple):
    """What one outbreak's reports say, before calibration."""

    scores: np.ndarray
    """The logarithm of each node's probability."""
    start: float
    """In steps since the first report."""
    seen: Explanation
    """The likeliest."""
    clock: Clock | None
    """Its exact clock unless the times speak against that, or None if the network is too long for any."""
    starts: np.ndarray
    """For each node, the mean steps of that clock from its start to the first report that is kept."""
    doubts: np.ndarray
    """Each observer's chance of having a wrong date."""
    rough: "Rough | None" = None


class Rough(NamedTuple):
    """What calibration needs of a fit that has been refined, since its trials are not."""

    scores: np.ndarray
    """As they were before."""
    times: np.ndarray
    """With the wrong ones, unless one lies before the start. Otherwise missing edges could explain them."""


class Account(NamedTuple):
    """One explanation, and its readings under as many of its clocks as have been read."""

    seen: Explanation
    clocks: list[Clock]
    readings: list[Reading]
    has_flows: bool = False
    """Whether the line is in the effective distance: the edges have weights, and β is not known."""


def _normalized(logs: Sequence[float]) -> tuple[list[float], float]:
    """The shares of a few logarithms, and that of their sum."""
    top = max(logs)
    terms = [math.exp(log - top) for log in logs]
    return [term / sum(terms) for term in terms], top + math.log(sum(terms))


def _clock_shares(account: Account) -> tuple[list[float], float]:
    """Each reading's chance, and the evidence for the explanation."""
    odds = [clock.odds for clock in account.clocks[: len(account.readings)]] or [0.0]
    shares, total = _normalized([one.evidence + own for one, own in zip(account.readings, odds, strict=True)])
    return shares, total - _normalized(odds)[1]


def chances_of(accounts: list[Account]) -> list[float]:
    """Of each explanation.

    The odds that one more report is right are its chance as predicted from the later ones, against that of a
    wrong date. A late series is weighed against an exact one by their likelihoods.
    """
    logs, level = [0.0] * len(accounts), 0.0
    for count in (
        sorted({len(account.seen.wrong) for account in accounts}, reverse=True) if accounts[1:] else ()
    ):
        places = [place for place, account in enumerate(accounts) if len(account.seen.wrong) == count]
        unit = accounts[places[0]].clocks[0].unit if accounts[places[0]].clocks else 1.0
        evidence, predicted = [], []
        for account in (accounts[place] for place in places):
            shares, total = _clock_shares(account)
            in_steps = total + account.readings[0].weight * math.log(unit)
            evidence.append(in_steps + _odds_of_late_series(account.seen, unit))
            predicted.append(
                sum(share * one.predicted for share, one in zip(shares, account.readings, strict=True))
            )
        shares, total = _normalized(evidence)
        for place, own in zip(places, evidence, strict=True):
            logs[place] = level + own - total
        level += math.log(max(sum(map(float.__mul__, shares, predicted)), 1e-12) / WRONG_DATE)
    return _normalized(logs)[0]


def _odds_of_late_series(seen: Explanation, unit: float) -> float:
    """If times are given more finely than a step, it is a further coincidence that several are equal."""
    if not seen.is_late:
        return 0.0
    gaps = np.diff(seen.rising)
    return math.log(LATE_SERIES) + (seen.pile - 1) * math.log(unit / gaps[gaps > 0].min(initial=unit))


def pooled(setting: Setting, accounts: list[Account]) -> Fit:
    """Explanations exclude each other, so their probabilities add. The clocks' logarithms are averaged.

    The last wrong report may also be right, and that of a source which was slow to spread.
    """
    chances, mixed, doubts, total = chances_of(accounts), [], np.zeros(len(setting.observers)), 1.0
    for account, chance in zip(accounts, chances, strict=True):
        shares = np.maximum(_clock_shares(account)[0], 1e-300).tolist()
        scores = np.dot(shares, [reading.scores for reading in account.readings])
        mixed.append(scores + (math.log(max(chance, 1e-300)) - log_sum(scores)))
        doubts[wrong := account.seen.wrong] += chance
        if len(wrong) and account.clocks:
            node = int(setting.observers[wrong[-1]])
            each = zip(shares, account.clocks, account.readings, strict=False)
            gap = account.seen.gap
            odds = sum(share * _slow_start(setting, node, gap, clock, one) for share, clock, one in each)
            odds /= WRONG_DATE
            doubts[wrong[:-1]] += (more := odds * math.exp(mixed[-1][node]))
            mixed[-1][node], total = mixed[-1][node] + math.log1p(odds), total + more
    seen, clocks, readings, _ = best = accounts[int(np.argmax(chances))]
    shares = _clock_shares(best)[0]
    likeliest, reported = int(np.argmax(shares)), int(shares[0] < PLAUSIBLE)
    steps = float(np.exp(readings[likeliest].scores) @ readings[likeliest].starts)
    start = (clocks[likeliest].blur / 2 - steps) * clocks[likeliest].unit if clocks else -steps
    scores = np.logaddexp.reduce(mixed) if mixed[1:] else mixed[0]
    clock = clocks[reported] if clocks else None
    return Fit(scores, seen.offset + min(start, 0.0), seen, clock, readings[reported].starts, doubts / total)


def _slow_start(setting: Setting, node: int, gap: float, clock: Clock, reading: Reading) -> float:
    """The chance that this source told nobody from its own report until the start that the others imply."""
    if clock.blur:
        return SLOW_START
    idle, hazard = gap / clock.unit - float(reading.starts[node]), setting.hazard_of(node, clock.pace.beta)
    return math.exp(-hazard * idle) * -math.expm1(-hazard) if idle > 0.5 else 0.0
