"""Posterior predictive checks: do outbreaks of the fitted model look like the one that was seen?"""

import math

import numpy as np

from estimators.observe.snapshot import RECOVERED, SUSCEPTIBLE
from estimators.source.posterior.answer import Answer
from estimators.source.posterior.problem import Problem
from estimators.source.posterior.sampler.sweeps import SOURCE
from estimators.source.posterior.simulation import replay, states_found

_REPLICATES, _ENOUGH = 400, 2
"""A measure misfits if fewer than the second number of so many replicates lie at or beyond it. Three measures
with two tails each then raise at most 3% false alarms, and fewer since the model was fitted to the data."""
_MEASURES = (
    "{:,.0f} nodes were found reached",
    "{:,.0f} nodes were found recovered",
    "{:,.0f} edges join a node that was found reached to one that was not",
    "the middle half of the reports spans {:.3g} steps",
)


def worst_misfit(answer: Answer, rng: np.random.Generator) -> str | None:
    """The first measure that the replicates almost never match, in words.

    They stop once all are matched (Besag and Clifford 1991), which is mostly after a dozen.
    """
    problem, evidence = answer.problem, answer.problem.evidence
    seen = np.array(
        _measures(problem, evidence.is_positive, problem.states == RECOVERED, evidence.reports.high)
    )
    replicates: list[np.ndarray] = []
    beyond = np.zeros((2, len(seen)))
    unmatched = ~np.isnan(seen)
    while unmatched.any() and len(replicates) < _REPLICATES:
        replicates.append(measures := np.array(_replicate(answer, rng)))
        beyond += [measures <= seen, measures >= seen]
        unmatched &= beyond.min(axis=0) < _ENOUGH
    for place in np.flatnonzero(unmatched):
        others = np.array([measures[place] for measures in replicates if not math.isnan(measures[place])])
        if 2 * len(others) >= _REPLICATES:
            low, high = (
                f"{round(end, 2):,g}" for end in np.quantile(others, [0.025, 0.975], method="nearest")
            )
            return f"{_MEASURES[place].format(seen[place])}, where its own outbreaks give {low} to {high}"
    return None


def _replicate(answer: Answer, rng: np.random.Generator) -> list[float]:
    problem, draws, evidence = answer.problem, answer.draws, answer.problem.evidence
    row, tests, reports = rng.integers(len(draws.starts)), evidence.tests, evidence.reports
    process = problem.dynamics.with_rates({name: float(values[row]) for name, values in draws.rates.items()})
    sources, start = draws.members[draws.marks[row] & SOURCE > 0], draws.starts[row] + evidence.horizon
    outbreak = replay(problem, process, sources, start, int(rng.integers(2**63)))
    found, luck = states_found(problem, outbreak, start)[0], rng.random(len(tests.nodes))
    is_missed = (found != SUSCEPTIBLE) & (luck < tests.false_negatives)
    is_invented = (found == SUSCEPTIBLE) & (luck < tests.false_positives)
    is_clear = evidence.is_positive | (problem.states == 0)  # unlike a result such as "S or R"
    is_positive = is_clear & ((found != SUSCEPTIBLE) & ~is_missed | is_invented)
    is_invented &= rng.random(len(luck)) * problem.dynamics.states.bit_count() < 1
    is_recovered = is_positive & ((found == RECOVERED) | is_invented)
    times = outbreak.arrival_times[reports.nodes]
    times = times[~np.isnan(times)]
    if reports.margin:
        times = np.round(times + rng.random())
    return _measures(problem, is_positive, is_recovered, times)


def _measures(
    problem: Problem, is_positive: np.ndarray, is_recovered: np.ndarray, times: np.ndarray
) -> list[float]:
    """NaN for those that these observations do not have."""
    evidence, network = problem.evidence, problem.network
    if len(evidence.reports.nodes):
        # The horizon is the last report, so the number of reports by then is no fair measure.
        is_exact = (evidence.reports.low == evidence.reports.high).all()
        spread = np.subtract(*np.quantile(times, [0.75, 0.25])) if is_exact and len(times) > 3 else math.nan
        return [math.nan, math.nan, math.nan, spread]
    signs = np.zeros(network.nodes, np.int8)
    signs[evidence.tests.nodes] = -1
    signs[evidence.tests.nodes[is_positive]] = 1
    boundary = np.count_nonzero(
        signs[network.adjacency.neighbours[np.repeat(signs > 0, network.degrees)]] < 0
    )
    tells_states = (np.bitwise_count(problem.states) <= 1).all() and problem.dynamics.states & RECOVERED
    recovered = np.count_nonzero(is_recovered) if tells_states else math.nan
    return [float(np.count_nonzero(signs > 0)), float(recovered), float(boundary), math.nan]
