"""The `arrival` locator: score each explanation of the reports under each clock; `pooling` joins them."""

import math
from collections.abc import Sequence

import numpy as np

from estimators.graph.weights import contacts_of
from estimators.jit import kernel
from estimators.source.arrival.clocks import clocks_for
from estimators.source.arrival.explanations import explanations_of
from estimators.source.arrival.long import read_line
from estimators.source.arrival.pooling import PLAUSIBLE, Account, Fit, chances_of, pooled
from estimators.source.arrival.readings import LOOSE_WEIGHT, Request, log_prior, log_sum, read
from estimators.source.arrival.regression import flow_correlations, hop_correlations, line_score
from estimators.source.arrival.setting import Setting
from estimators.source.observations import Observations, Scores

_NO_PATH = math.log(1e-4)
"""For each report that a node has no directed path to. It is finite, since the network may lack an edge."""
_ROUNDING = 1e-3
"""Hazards are rounded, so nodes that the network cannot tell apart score the same only to this."""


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
    chances = [chances_of(accounts) for accounts in outbreaks]
    _read_next(
        setting,
        [
            account
            for accounts, own in zip(outbreaks, chances, strict=True)
            for account, chance in zip(accounts, own, strict=True)
            if chance > PLAUSIBLE and len(account.clocks) > 1
        ],
    )
    fits = [pooled(setting, accounts) for accounts in outbreaks]
    if setting.network.directed:
        _penalize_missing_paths(setting, fits)
    for fit in fits:
        levelled(fit.scores)
    return fits


def levelled(scores: np.ndarray) -> np.ndarray:
    """Normalize logarithms in place, and give those that differ by rounding alone the highest of them."""
    scores -= log_sum(scores)
    return _levelled(scores, np.argsort(-scores))


def _accounts(setting: Setting, times: np.ndarray, earliest: np.ndarray, beta: float) -> list[Account]:
    has_flows = math.isnan(beta) and setting.has_flows
    accounts = [
        Account(seen, clocks_for(setting, seen, beta), [], has_flows)
        for seen in explanations_of(times, earliest)
    ]
    if all(account.clocks for account in accounts if not account.seen.is_late):
        return [account for account in accounts if account.clocks]
    exact = [seen for seen, *_ in accounts if not seen.is_late]
    return [Account(seen, [], [read_line(setting, seen, beta)]) for seen in exact]


def _read_next(setting: Setting, accounts: Sequence[Account]) -> None:
    """Under the loose clock, the score is part likelihood and part line."""
    clocks = [account.clocks[len(account.readings)] for account in accounts]
    requests = [
        Request(one.seen, clock, wants_line=clock.blur > 0 and not one.has_flows)
        for one, clock in zip(accounts, clocks, strict=True)
    ]
    loose = np.array([request.seen.kept for request in requests if request.wants_line])
    by_hops = iter(hop_correlations(setting, loose) if len(loose) else ())
    for account, request, reading in zip(accounts, requests, read(setting, requests), strict=True):
        if request.clock.blur:
            if account.has_flows:
                correlations = flow_correlations(setting, account.seen.kept)
            else:
                correlations = _correlations(setting, next(by_hops), reading.correlations)
            line = line_score(correlations, len(account.seen.rising), misfit=1e-3)
            prior = log_prior(setting, account.seen)
            reading.scores[:] = LOOSE_WEIGHT * reading.scores + (1 - LOOSE_WEIGHT) * prior + line
            reading.scores[:] -= log_sum(reading.scores)
        account.readings.append(reading)


def _correlations(setting: Setting, hops: np.ndarray, means: np.ndarray | None) -> np.ndarray:
    """Hops suit delays that are nearly constant, and mean arrival times those that vary, so both count."""
    if means is None:
        return hops
    return means if setting.contacts is not None else np.where(hops > -np.inf, (hops + means) / 2, means)


def _penalize_missing_paths(setting: Setting, fits: list[Fit]) -> None:
    times = np.array([fit.seen.kept for fit in fits])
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
