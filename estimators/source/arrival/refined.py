"""The `arrival-refined` locator: `arrival`, with its best candidates scored again by belief propagation."""

import math
from collections import defaultdict

import numpy as np

from estimators.lanes import SINGLE_LANES
from estimators.source.arrival.clocks import TELLING_REPORTS, beta_by_width
from estimators.source.arrival.explanations import MOST_WRONG
from estimators.source.arrival.pooling import Fit, Rough
from estimators.source.arrival.readings import Request, log_sum, read
from estimators.source.arrival.score import fit_all, fits_of, levelled, setting_of
from estimators.source.arrival.search import Model, Search
from estimators.source.arrival.setting import Setting
from estimators.source.observations import Observations, Scores

CANDIDATES, _LEADERS = 26, 5
"""So many are scored again, and on the best few the model is chosen."""
WEIGHTS = ((0.05, 0.4), (0.95, 0.4))
"""Two mean clustering coefficients, and at each the weight of belief propagation's logarithm against
`arrival`'s. It falls between them, since short loops count the same evidence twice."""
HEDGE = 0.05
"""The share of the probability that stays as `arrival` had it, for faults that SI does not model."""
TOLERANT = 3.0
"""Some candidates come from a reading with this as `UNEXPLAINED`, which overlooks a wrong date."""

_JITTERS = (0.01, 0.2)
"""Times are exact, or often a step off."""
_BETA_FACTOR, _MOST_MOVES = 1.2, 3
_BETA_ODDS, _EXACT_ODDS = (1.5, 3.0), 3.0
"""Log-odds for the β that the width suggests or that was given, and for exact times."""
_FEWEST_RUNS, _RUNS_TO_CHOOSE = 2, 8
"""With fewer affordable runs than these, nothing is refined, or the model is not chosen."""
_HOPELESS = math.log(1e-6)
"""A candidate with so low a probability is left as it is."""

Pairs = list[tuple[int, int]]
"""Of a source and a start."""


def arrival_refined(observations: Observations) -> Scores:
    """The logarithm of each node's probability, before calibration."""
    return Scores(np.array([fit.scores for fit in observations.once(refined_fits_of)]))


def refined_fits_of(observations: Observations) -> list[Fit]:
    times, setting = observations.times, observations.once(setting_of)
    earliest = times if observations.earliest is None else observations.earliest
    each = zip(times, earliest, observations.known("beta").tolist(), observations.once(fits_of), strict=True)
    return [refined(setting, *one) for one in each]


def refined(setting: Setting, times: np.ndarray, earliest: np.ndarray, beta: float, fit: Fit) -> Fit:
    """The same fit if the times are not whole steps, the work is too much, or the messages do not settle."""
    if (
        fit.clock is None
        or fit.clock.blur
        or not (fit.clock.given or len(fit.seen.rising) >= TELLING_REPORTS)
    ):
        return fit
    seen, unit = fit.seen, fit.clock.unit
    opening = np.where((seen.times == 0) & seen.is_late, -np.inf, earliest - seen.offset)
    search = Search(setting, np.rint((times - seen.offset) / unit), np.rint(opening / unit), fit.clock.lead)
    if not search.affords(_FEWEST_RUNS, -fit.starts[fit.scores.argmax()] - 1):
        return fit
    if (model := _searched(search, setting, fit, seen.offset, beta)) is None:
        return fit
    rough, is_wrong = fit.scores, _doubts(search, model) > 0.5
    if np.count_nonzero(is_wrong) > MOST_WRONG:  # not stray dates, but a misfit such as a second front
        return fit
    if (is_wrong != (seen.times == -np.inf)).any() and np.count_nonzero(~is_wrong & ~np.isnan(times)) > 2:
        without = [np.where(is_wrong, -np.inf, ends)[None] for ends in (times, earliest)]
        (again,) = fit_all(setting, without[0], beta, without[1])
        if again.clock and not again.clock.blur and math.isclose(again.clock.unit, unit):
            fit, model = again, _searched(search, setting, again, seen.offset, beta) or model
    pooled = _pooled(search, model, fit.scores, setting)
    scores = np.logaddexp(math.log1p(-HEDGE) + pooled, math.log(HEDGE) + fit.scores)
    compared = fit.seen.times
    if not (times[compared < 0] < fit.start + unit / 2).any():
        compared = np.where(compared < 0, np.maximum(times - fit.seen.offset, 0), compared)
    return fit._replace(scores=levelled(scores), doubts=_doubts(search, model), rough=Rough(rough, compared))


def _searched(search: Search, setting: Setting, fit: Fit, origin: float, beta: float) -> Model | None:
    """Score the candidates, and again if the best prefer another model. `origin` is the search's time 0."""
    assert fit.clock
    (tolerant,) = read(setting, [Request(fit.seen, fit.clock, unexplained=TOLERANT)])
    scores = np.maximum(fit.scores, tolerant.scores)
    best = np.argsort(-scores, kind="stable")[:CANDIDATES]
    best = best[scores[best] > _HOPELESS]
    leads = np.where(tolerant.scores > fit.scores, tolerant.starts, fit.starts)[best]
    starts = np.rint((fit.seen.offset - origin) / fit.clock.unit - leads).astype(int).tolist()
    pairs = [
        (node, start + shift)
        for node, start in zip(best.tolist(), starts, strict=True)
        for shift in (0, 1, -1)
    ]
    beta = beta if fit.clock.given else beta_by_width(setting, fit.seen, fit.clock.unit)
    model = Model(beta, _JITTERS[0])
    _try_around(search, model, pairs)
    found = search.found[model]
    leaders = sorted(found, key=lambda pair: -found[pair].log)[:_LEADERS]
    leaders = [(node, start + shift) for node, start in leaders for shift in (0, -1, 1)]
    if search.affords(_RUNS_TO_CHOOSE, starts[0] - 1):
        model = _likeliest_model(search, list(dict.fromkeys(leaders)), beta, fit.clock.given)
        _try_around(search, model, pairs)
    return model if search.evidence(model) > -math.inf else None


def _likeliest_model(search: Search, pairs: Pairs, beta: float, is_given: bool) -> Model:
    """Climb along β, then ask whether edges stay closed, and last whether the times are exact."""

    def height(model: Model) -> float:
        search.try_pairs(model, pairs)
        odds = _BETA_ODDS[bool(is_given)] * (model.beta == beta) + _EXACT_ODDS * (model.jitter == _JITTERS[0])
        return search.evidence(model, pairs) + odds

    best = Model(beta, _JITTERS[0])
    for factor in (1 / _BETA_FACTOR, _BETA_FACTOR):
        for _ in range(_MOST_MOVES if best.beta == beta else 0):
            if not height(best) < height(other := best._replace(beta=best.beta * factor)):
                break
            best = other
    shares = ((1 + beta) / 2, beta) if search.has_silent else ()
    best = max([best, *(Model(beta, best.jitter, share) for share in shares)], key=height)
    return max([best, best._replace(jitter=_JITTERS[1])], key=height)


def _try_around(search: Search, model: Model, pairs: Pairs) -> None:
    """These pairs, and then the starts next to the likeliest ones."""
    search.try_pairs(model, pairs)
    found = search.found[model]
    peaks: dict[int, int] = {}
    for node, start in sorted(found, key=lambda pair: -found[pair].log):
        peaks.setdefault(node, start)
    beside = [(node, start + shift) for node, start in peaks.items() for shift in (1, -1)]
    search.try_pairs(model, [pair for pair in beside if pair not in found][:SINGLE_LANES])


def _doubts(search: Search, model: Model) -> np.ndarray:
    total, scores = search.evidence(model), search.found[model].values()
    return np.sum([math.exp(log - total) * doubts for log, doubts in scores if log > -math.inf], axis=0)


def _pooled(search: Search, model: Model, scores: np.ndarray, setting: Setting) -> np.ndarray:
    """The candidates that were scored again share out the probability that they had together."""
    by_node = defaultdict(list)
    for (node, _), score in search.found[model].items():
        if score.log > -math.inf:
            by_node[node].append(score.log)
    nodes, pooled = list(by_node), scores.copy()
    logs = np.array([log_sum(np.array(own)) for own in by_node.values()]) + setting.log_prior[nodes]
    weight = np.interp(setting.clustering, *WEIGHTS)
    logs = weight * logs + (1 - weight) * scores[nodes]
    pooled[nodes] = logs - log_sum(logs) + log_sum(scores[nodes])
    return pooled
