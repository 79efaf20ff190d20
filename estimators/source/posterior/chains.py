"""Run several chains from cold starts until they agree."""

import math

import numpy as np

from estimators.source.posterior.draws import Draws, monte_carlo_error, scale_reduction
from estimators.source.posterior.layout import lay_out
from estimators.source.posterior.problem import Problem
from estimators.source.posterior.sampler.chain import IMPORTS, NOISE, PARAMETERS, Chain, Scratch
from estimators.source.posterior.sampler.cold_start import cold_start
from estimators.source.posterior.sampler.sweeps import SOURCE, Plan, Trace, run

CHAINS = 4
_BURN_IN, _FIRST_ROUND, _GROWTH, _KEPT_ROUNDS = 32, 192, 1.5, 5
"""Sweeps. Each round is longer than the one before, and the oldest are dropped as further burn-in."""
_AIM = 0.06
"""The Monte Carlo error at which to stop. Below it, the ranking gained little on outbreaks of our own."""
_MOST_SWEEPS, _MOST_WORK = 2**15, 2**27
"""No round takes a chain past so many sweeps, or past so many nodes and links in all of them."""
_CURVED_COST = 4
"""How many plain links cost as much as one with contacts or a law."""
_MOST_REDUCTION = 1.1
_DRAWS, _FEWEST_DRAWS, _MOST_ENTRIES = 64, 8, 2**20
"""The states that a chain records in a round: fewer if they would have more entries than that."""
_STAGES, _STAGE = 16, 16
"""What is hard to meet from cold is tightened in so many stages, of so many sweeps."""
_REVERSALS, _MOST_REVERSALS = 20, 6
"""A sweep has this many reversals over the mean degree among the cases, as dense networks need none."""


def sample(problem: Problem, rng: np.random.Generator) -> Draws:
    blank, members = lay_out(problem)
    plan, asked = _plan(problem, blank), problem.options.simulations
    scratch = Scratch(blank.nodes.copy(), np.empty(len(members), np.uint32), np.empty(len(members)))
    if asked is None:
        cost = len(blank.nodes) + len(blank.links) * (1 if blank.model["is_plain"] else _CURVED_COST)
        burn_in, sweeps, most = _BURN_IN, _FIRST_ROUND, min(_MOST_SWEEPS, _MOST_WORK // cost)
    else:
        burn_in, sweeps, most = max(asked // 4, _BURN_IN), max(asked, _DRAWS), 0
    chains = [_burnt_in(problem, blank, scratch, plan, burn_in, rng) for _ in range(CHAINS)]
    done, rounds = 0, []
    while True:
        rounds = [*rounds, [_advance(chain, scratch, plan, sweeps) for chain in chains]][-_KEPT_ROUNDS:]
        done, sweeps = done + sweeps, _DRAWS * math.ceil(_GROWTH * sweeps / _DRAWS)
        is_last = done + sweeps > most
        if is_last or monte_carlo_error(_estimates(rounds)) <= _AIM:
            draws = _pooled(problem, members, rounds, done)
            if is_last or not draws.unsettled:
                return draws


def _plan(problem: Problem, chain: Chain) -> Plan:
    model, cases = chain.model, max(len(problem.evidence.reached), int(chain.model["sources"]))
    has_tree = not (model["timed"] or model["coupling"])
    degree = max(len(chain.links) / 2 / model["movable"], 1)
    reversals = min(int(_REVERSALS / degree), _MOST_REVERSALS, int(model["movable"]) - 1) * has_tree
    return Plan(
        replacements=1 + int(cases * min(degree, 8) / 12),
        reversals=reversals,
        stretches=0 if model["in_steps"] else min(reversals, cases // 64),
        toggles=0 if problem.options.sources else 1 + cases // 16,
    )


def _burnt_in(
    problem: Problem, blank: Chain, scratch: Scratch, plan: Plan, sweeps: int, rng: np.random.Generator
) -> Chain:
    """A chain from random sources, rates and age. What is hard to meet from cold is tightened by degrees."""
    chain = blank._replace(model=blank.model.copy(), nodes=blank.nodes.copy(), sources=blank.sources.copy())
    model, candidates = chain.model, chain.nodes[: chain.model["candidates"]]
    model["key"], centres = rng.integers(2**63), model["centres"].copy()
    model["parameters"] *= np.where(centres > 0, np.exp(rng.uniform(-1, 1, PARAMETERS)), 1)
    if model["start_is_free"]:
        age = problem.evidence.span + problem.scales.typical_age * rng.uniform(0.1, 1)
        start = max(model["horizon"] - age, model["earliest_start"])
        model["start"] = math.floor(start) if model["in_steps"] else start
    order = np.lexsort((-candidates["prior"] - rng.gumbel(size=len(candidates)), ~candidates["is_expected"]))
    chain.sources[: model["sources"]] = order[: model["sources"]]

    loose = {NOISE: problem.evidence.span / 4} if centres[NOISE] else {}
    if cold_start(chain, scratch.path):
        loose[IMPORTS] = problem.network.nodes / 10
    model["centres"][list(loose)] = 0
    for share in np.linspace(0, 1, _STAGES if loose else 0):
        for place, value in loose.items():
            model["parameters"][place] = max(value, centres[place]) ** (1 - share) * centres[place] ** share
        _advance(chain, scratch, plan, max(sweeps // _STAGES, _STAGE), draws=1)
    model["centres"] = centres
    _advance(chain, scratch, plan, sweeps, draws=1)
    return chain


def _advance(chain: Chain, scratch: Scratch, plan: Plan, sweeps: int, draws: int = _DRAWS) -> Trace:
    size = int(chain.model["movable"])
    draws = min(draws, sweeps, max(_MOST_ENTRIES // size, _FEWEST_DRAWS))
    trace = Trace(
        np.empty((draws, size), np.float32),
        np.empty((draws, size), np.float32),
        np.empty((draws, size), np.uint8),
        np.empty(draws),
        np.empty((draws, PARAMETERS)),
        np.zeros(size + 1),
    )
    run(chain, scratch, plan, sweeps // draws, trace)
    return trace


def _estimates(rounds: list[list[Trace]]) -> np.ndarray:
    """(chains, movable nodes): each one's chance of being a source."""
    tallies = np.sum([[trace.tally for trace in traces] for traces in rounds], axis=0)
    return tallies[:, :-1] / tallies[:, -1:]


def _pooled(problem: Problem, members: np.ndarray, rounds: list[list[Trace]], sweeps: int) -> Draws:
    """The last rounds of all chains as one answer."""
    traces = [traces[chain] for chain in range(CHAINS) for traces in rounds]
    times, recoveries, marks, starts, parameters = (
        np.concatenate(part) for part in list(zip(*traces, strict=True))[:-1]
    )
    tallies = _estimates(rounds)
    probabilities = np.zeros(problem.network.nodes)
    probabilities[members] = tallies.mean(axis=0)
    rates = problem.dynamics.rates(parameters)
    watched = rates | {"the start": starts, "the number of sources": np.count_nonzero(marks & SOURCE, axis=1)}
    unsettled = tuple(
        name
        for name, series in watched.items()
        if scale_reduction(series.reshape(CHAINS, -1)) > _MOST_REDUCTION
    )
    error, effort = monte_carlo_error(tallies), f"{CHAINS} chains of {sweeps:,} sweeps"
    return Draws(probabilities, members, times, recoveries, marks, starts, rates, error, unsettled, effort)
