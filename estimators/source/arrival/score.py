"""The `arrival` locator: score each explanation of the reports under each clock, and pool the results."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from estimators.graph.weights import contacts_of
from estimators.jit import kernel
from estimators.source.arrival.clocks import Clock, clocks_for
from estimators.source.arrival.explanations import LATE_SERIES, WRONG_DATE, Explanation, explanations_of
from estimators.source.arrival.long import read_line
from estimators.source.arrival.readings import LOOSE_WEIGHT, Reading, Request, log_prior, log_sum, read
from estimators.source.arrival.regression import flow_correlations, hop_correlations, line_score
from estimators.source.arrival.setting import Setting
from estimators.source.observations import Observations, Scores

SLOW_START = 0.03
"""Under the loose clock, the chance of any one step for a source's own report, long before the rest."""

_PLAUSIBLE = 0.02
"""An explanation with a lower chance is read under one clock only, and such a clock is not reported."""
_NO_PATH = math.log(1e-4)
"""For each report that a node has no directed path to. It is finite, since the network may lack an edge."""
_ROUNDING = 1e-3
"""Hazards are rounded, so nodes that the network cannot tell apart score the same only to this."""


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


class _Account(NamedTuple):
    """One explanation, and its readings under as many of its clocks as have been read."""

    seen: Explanation
    clocks: list[Clock]
    readings: list[Reading]
    has_flows: bool = False
    """Whether the line is in the effective distance: the edges have weights, and β is not known."""


def arrival(observations: Observations) -> Scores:
    """The logarithm of each node's probability, before calibration."""
    return Scores(np.array([fit.scores for fit in observations.once(fits_of)]))


def arrival_blind(observations: Observations) -> Scores:
    """`arrival`, never told β."""
    return Scores(np.array([fit.scores for fit in observations.once(blind_fits_of)]))


def setting_of(observations: Observations) -> Setting:
    contacts = contacts_of(observations.weights, as_chances=observations.as_chances)
    return Setting(observations.network, observations.observers, contacts, observations.prior)


def fits_of(observations: Observations) -> list[Fit]:
    setting = observations.once(setting_of)
    return fit_all(setting, observations.times, observations.known("beta"), observations.earliest)


def blind_fits_of(observations: Observations) -> list[Fit]:
    return fit_all(observations.once(setting_of), observations.times, math.nan, observations.earliest)


def fit_all(
    setting: Setting, times: np.ndarray, beta: np.ndarray | float, earliest: np.ndarray | None = None
) -> list[Fit]:
    """Fit outbreaks given as in `Observations`. A report at -inf is left out."""
    betas = np.broadcast_to(beta, len(times)).tolist()
    outbreaks = [
        _accounts(setting, *one)
        for one in zip(times, times if earliest is None else earliest, betas, strict=True)
    ]
    _read_next(setting, [account for accounts in outbreaks for account in accounts if account.clocks])
    chances = [_chances(accounts) for accounts in outbreaks]
    _read_next(
        setting,
        [
            account
            for accounts, own in zip(outbreaks, chances, strict=True)
            for account, chance in zip(accounts, own, strict=True)
            if chance > _PLAUSIBLE and len(account.clocks) > 1
        ],
    )
    fits = [_mixed(setting, accounts) for accounts in outbreaks]
    if setting.network.directed:
        _penalize_missing_paths(setting, fits)
    for fit in fits:
        levelled(fit.scores)
    return fits


def levelled(scores: np.ndarray) -> np.ndarray:
    """Normalize logarithms in place, and give those that differ by rounding alone the highest of them."""
    scores -= log_sum(scores)
    return _levelled(scores, np.argsort(-scores))


def _accounts(setting: Setting, times: np.ndarray, earliest: np.ndarray, beta: float) -> list[_Account]:
    has_flows = math.isnan(beta) and setting.has_flows
    accounts = [
        _Account(seen, clocks_for(setting, seen, beta), [], has_flows)
        for seen in explanations_of(times, earliest)
    ]
    if all(account.clocks for account in accounts if not account.seen.is_late):
        return [account for account in accounts if account.clocks]
    exact = [seen for seen, *_ in accounts if not seen.is_late]
    return [_Account(seen, [], [read_line(setting, seen, beta)]) for seen in exact]


def _read_next(setting: Setting, accounts: Sequence[_Account]) -> None:
    """Under the loose clock, the score is part likelihood and part line."""
    clocks = [account.clocks[len(account.readings)] for account in accounts]
    requests = [
        Request(one.seen, clock, wants_line=clock.blur > 0)
        for one, clock in zip(accounts, clocks, strict=True)
    ]
    loose = np.array([request.seen.times for request in requests if request.wants_line])
    by_hops = iter(hop_correlations(setting, np.where(loose < 0, np.nan, loose)) if len(loose) else ())
    for account, request, reading in zip(accounts, requests, read(setting, requests), strict=True):
        if request.wants_line:
            correlations = _correlations(setting, account, next(by_hops), reading.correlations)
            line = line_score(correlations, len(account.seen.rising), misfit=1e-3)
            prior = log_prior(setting, account.seen)
            reading.scores[:] = LOOSE_WEIGHT * reading.scores + (1 - LOOSE_WEIGHT) * prior + line
            reading.scores[:] -= log_sum(reading.scores)
        account.readings.append(reading)


def _correlations(
    setting: Setting, account: _Account, hops: np.ndarray, means: np.ndarray | None
) -> np.ndarray:
    """Hops suit delays that are nearly constant, and mean arrival times those that vary, so both count."""
    if account.has_flows:
        return flow_correlations(setting, account.seen.times)
    if means is None:
        return hops
    return means if setting.contacts is not None else np.where(hops > -np.inf, (hops + means) / 2, means)


def _normalized(logs: Sequence[float]) -> tuple[list[float], float]:
    """The shares of a few logarithms, and that of their sum."""
    top = max(logs)
    terms = [math.exp(log - top) for log in logs]
    return [term / sum(terms) for term in terms], top + math.log(sum(terms))


def _clock_shares(account: _Account) -> tuple[list[float], float]:
    """Each reading's chance, and the evidence for the explanation."""
    odds = [clock.odds for clock in account.clocks[: len(account.readings)]] or [0.0]
    shares, total = _normalized([one.evidence + own for one, own in zip(account.readings, odds, strict=True)])
    return shares, total - _normalized(odds)[1]


def _chances(accounts: list[_Account]) -> list[float]:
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


def _mixed(setting: Setting, accounts: list[_Account]) -> Fit:
    """Explanations exclude each other, so their probabilities add. The clocks' logarithms are averaged.

    The last wrong report may also be right, and that of a source which was slow to spread.
    """
    chances, mixed, doubts, total = _chances(accounts), [], np.zeros(len(setting.observers)), 1.0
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
    likeliest, reported = int(np.argmax(shares)), int(shares[0] < _PLAUSIBLE)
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


def _penalize_missing_paths(setting: Setting, fits: list[Fit]) -> None:
    times = np.array([np.where(fit.seen.times < 0, np.nan, fit.seen.times) for fit in fits])
    unreachable = Observations(network=setting.network, observers=setting.observers, times=times).unreachable
    assert unreachable is not None
    for fit, counts in zip(fits, unreachable, strict=True):
        fit.scores[:] += _NO_PATH * counts


@kernel
def _levelled(scores: np.ndarray, falling: np.ndarray) -> np.ndarray:
    level = math.inf
    for node in falling:
        if scores[node] < level - _ROUNDING:
            level = scores[node]
        scores[node] = level
    return scores
