"""The posterior of a process without a likelihood, by approximate Bayesian computation.

Outbreaks are drawn from the prior, and those nearest to the observations stand for the posterior. Later
rounds favour the sources that did well, and are weighted to make up for it.
"""

import heapq
import math
from typing import Any, NamedTuple

import numpy as np

from estimators.graph.contacts import Contacts
from estimators.observe.snapshot import EXPOSED, INFECTIOUS, RECOVERED, SUSCEPTIBLE
from estimators.process.interface import Process, Run
from estimators.process.outbreak import Outbreak
from estimators.seeds.cache import SharedDraws
from estimators.source.posterior.draws import TOLERANCE, Draws, monte_carlo_error
from estimators.source.posterior.problem import Problem
from estimators.source.posterior.sampler.priors import SEVERAL_SOURCES
from estimators.source.posterior.sampler.sweeps import SOURCE

_FIRST_RUNS, _MOST_RUNS, _MOST_WORK = 4_000, 64_000, 2**29
"""Each round doubles the runs, up to so many, or so many nodes and edges in all of them."""
_KEPT_SHARE, _FEWEST_RUNS = 2.0, 100
"""Of n runs, the nearest `_KEPT_SHARE`·√n are kept, with all that tie with them."""
_AGES = 8
"""How many ages each run is tried at, if the age is unknown."""
_GROUPS, _DRAWS = 4, 256


class Trial(NamedTuple):
    distance: float
    weight: float
    sources: np.ndarray
    rates: dict[str, float]
    seed: int
    start: float
    """On the clock of the observations."""


def approximate(problem: Problem, rng: np.random.Generator) -> Draws:
    asked, network, prior = problem.options.simulations, problem.network, problem.prior / problem.prior.sum()
    most = min(_MOST_RUNS, _MOST_WORK // (network.nodes + network.edges)) if asked is None else asked
    most = max(most, _FEWEST_RUNS)
    guide = np.zeros(network.nodes)
    guide[problem.evidence.reached] = prior[problem.evidence.reached]
    trials: list[Trial] = []
    while True:
        count = min(len(trials) or min(_FIRST_RUNS, most // 2), most - len(trials))
        proposal = (prior + 3 * guide / guide.sum()) / 4 if guide.any() else prior
        trials += _trials(problem, prior, proposal, count, rng)
        kept = _nearest_trials(trials)
        guide = _probabilities(kept, network.nodes)
        groups = np.array([_probabilities(kept[first::_GROUPS], network.nodes) for first in range(_GROUPS)])
        error = monte_carlo_error(groups)
        if len(trials) >= most or (asked is None and len(trials) > count and error <= TOLERANCE / 2):
            effort = f"the nearest {len(kept):,} of {len(trials):,} simulated outbreaks"
            return _draws(problem, kept, guide, error, effort, rng)


def _nearest_trials(trials: list[Trial]) -> list[Trial]:
    """With weights that fall with the distance, to e⁻³ for the furthest that is kept."""
    nearest = heapq.nsmallest(
        round(_KEPT_SHARE * math.sqrt(len(trials))), (trial.distance for trial in trials)
    )
    least, slope = nearest[0], 3 / (nearest[-1] - nearest[0] or 1.0)
    return [
        trial._replace(weight=trial.weight * math.exp(slope * (least - trial.distance)))
        for trial in trials
        if trial.distance <= nearest[-1]
    ]


def _probabilities(trials: list[Trial], nodes: int) -> np.ndarray:
    total = np.zeros(nodes)
    for trial in trials:
        total[trial.sources] += trial.weight
    return total / sum(trial.weight for trial in trials)


def _trials(
    problem: Problem, prior: np.ndarray, proposal: np.ndarray, count: int, rng: np.random.Generator
) -> list[Trial]:
    scales, candidates, horizon = problem.scales, np.count_nonzero(prior), problem.evidence.horizon
    counts = np.minimum(np.ceil(SEVERAL_SOURCES / (1 - rng.random(count))), candidates).astype(int)
    counts = np.full(count, problem.options.sources) if problem.options.sources else counts
    odds = rng.random((count, len(scales.centres)))
    rates = problem.dynamics.rates(scales.centres * odds / (1 - odds))
    trials = []
    for run, first in enumerate(rng.choice(len(prior), count, p=proposal)):
        sources, weight = np.array([first]), prior[first] / proposal[first]
        if counts[run] > 1:
            others = np.where(np.arange(len(prior)) == first, 0, prior)
            sources = np.append(first, rng.choice(len(prior), counts[run] - 1, False, others / others.sum()))
        chosen, seed = {name: float(values[run]) for name, values in rates.items()}, int(rng.integers(2**63))
        starts = horizon - _ages(problem, rng)
        outbreak = replay(problem, problem.dynamics.with_rates(chosen), sources, starts.min(), seed)
        distance, start = _nearest(problem, outbreak, starts)
        trials.append(Trial(distance, weight, sources, chosen, seed, start))
    return trials


def _ages(problem: Problem, rng: np.random.Generator) -> np.ndarray:
    """Draws from the prior. On contacts the start decides the outbreak, so there is one."""
    scales = problem.scales
    if not math.isnan(scales.age):
        return np.array([scales.age])
    if problem.network.timed:
        return scales.typical_age * rng.random(1)
    shares = (np.arange(_AGES) + rng.random()) / _AGES
    ages = scales.typical_age * shares / (1 - shares)
    return np.round(ages) if problem.dynamics.in_steps else ages


def replay(problem: Problem, process: Process, sources: np.ndarray, start: float, seed: int) -> Outbreak:
    """An outbreak from `start` to the horizon. On a static network its times count from its start."""
    network, horizon = problem.network, problem.evidence.horizon
    begin, end = (start, horizon) if isinstance(network, Contacts) else (0.0, horizon - start)
    return process.spread(Run(network, sources.astype(np.int64), float(begin), float(end), SharedDraws(seed)))


def states_found(problem: Problem, outbreak: Outbreak, starts: Any) -> np.ndarray:
    """(starts, tests): the true state at each test, had the outbreak begun at each of these times."""
    tests = problem.evidence.tests
    moments = tests.times - np.reshape(starts, (-1, 1)) + outbreak.start
    passed = (outbreak.arrival_times[tests.nodes] <= moments).astype(np.intp)
    if outbreak.course is None:
        return np.array([SUSCEPTIBLE, INFECTIOUS])[passed]
    passed += outbreak.infectious_times[tests.nodes] <= moments
    passed += outbreak.recovery_times[tests.nodes] <= moments
    return np.array([SUSCEPTIBLE, EXPOSED, INFECTIOUS, RECOVERED])[passed]


def _nearest(problem: Problem, outbreak: Outbreak, starts: np.ndarray) -> tuple[float, float]:
    """The least distance to the observations, and the start that gives it.

    A test that differs counts 1, or half if only in the state of a node that was reached. A report counts its
    error as a share of the reports' span, and 1 at most.
    """
    evidence, reports = problem.evidence, problem.evidence.reports
    times = outbreak.arrival_times[reports.nodes] - outbreak.start
    lags = (reports.high - times)[np.isfinite(times)]
    if len(lags) and not problem.network.timed:  # the start that the reports themselves suggest
        best = min(float(np.median(lags)), evidence.horizon)
        starts = np.append(starts, max(round(best) if problem.dynamics.in_steps else best, starts.min()))
    found = states_found(problem, outbreak, starts)
    differs = found & (problem.states | evidence.tests.states & SUSCEPTIBLE) == 0
    distances = (
        differs.sum(axis=1) - (differs & evidence.is_positive & (found != SUSCEPTIBLE)).sum(axis=1) / 2
    )
    if len(times):
        times = times + starts[:, None]
        errors = np.maximum(reports.low - times, times - reports.high) - reports.margin
        distances += np.fmin(errors.clip(0) / (evidence.span or 1.0), 1).sum(axis=1)
    return float(distances.min()), float(starts[distances.argmin()])


def _draws(
    problem: Problem,
    kept: list[Trial],
    probabilities: np.ndarray,
    error: float,
    effort: str,
    rng: np.random.Generator,
) -> Draws:
    """The histories of some of the kept trials, which are run again."""
    nodes, horizon = problem.network.nodes, problem.evidence.horizon
    weights = np.array([trial.weight for trial in kept])
    chosen = [kept[index] for index in rng.choice(len(kept), _DRAWS, p=weights / weights.sum())]
    times, recoveries = np.empty((2, _DRAWS, nodes), np.float32)
    marks = np.zeros((_DRAWS, nodes), np.uint8)
    for row, trial in enumerate(chosen):
        process = problem.dynamics.with_rates(trial.rates)
        outbreak = replay(problem, process, trial.sources, trial.start, trial.seed)
        for table, values in ((times, outbreak.arrival_times), (recoveries, outbreak.recovery_times)):
            table[row] = np.nan_to_num(values - outbreak.start + trial.start - horizon, nan=math.inf)
        marks[row, trial.sources] = SOURCE
    rates = {name: np.array([trial.rates[name] for trial in chosen]) for name in problem.dynamics.unknown}
    starts = np.array([trial.start - horizon for trial in chosen])
    return Draws(
        probabilities, np.arange(nodes), times, recoveries, marks, starts, rates, effort, error, error
    )
