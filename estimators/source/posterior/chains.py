"""Run several chains from cold starts until they agree, or else many."""

import math

import numpy as np

from estimators.source.posterior.draws import TOLERANCE, Draws, monte_carlo_error, scale_reduction
from estimators.source.posterior.problem import Problem
from estimators.source.posterior.running import DRAWS, Runner
from estimators.source.posterior.sampler.sweeps import SOURCE, Trace
from estimators.source.posterior.starts import burnt_in

CHAINS = 4
_BURN_IN, _FIRST_ROUND, _GROWTH, _KEPT_ROUNDS = 32, 128, 0.3, 8
"""Sweeps. Each further round adds that share to all before, and the oldest are dropped as burn-in."""
_AIMS, _AIMED_WORK = (0.02, 0.06, 0.09), (0, 450_000, 900_000)
"""The Monte Carlo error at which to stop eases as the work grows, which spends it where it gains most.
Tuned on outbreaks of our own, for the best top 5 in 10 units of time."""
_PATIENCE = 1000
"""Sweeps after which a chain's error tells whether it can converge."""
_MOST_SWEEPS, _MOST_WORK = 2**13, 2**27
"""No round takes a chain past so many sweeps, or past so much work, which is some 10 s for all chains."""
_MOST_REDUCTION = 1.1
_MANY = 8
"""From so many sources on, their number gets more moves, and the chains run their full length."""
_SCOUTS, _SCOUTING = 28, 128
"""Chains that stick are helped more by further starts than by further sweeps, so up to this many are added.
Each has so many sweeps of burn-in, and as many more."""

Traces = list[list[Trace]]
"""Each chain's, in order."""


def sample(problem: Problem, rng: np.random.Generator) -> Draws:
    runner, asked = Runner.of(problem), problem.options.simulations
    most = max(min(_MOST_SWEEPS, _MOST_WORK // runner.cost), DRAWS) if asked is None else max(asked, DRAWS)
    sweeps = min(_FIRST_ROUND, most) if asked is None else most
    chains = [burnt_in(runner, max((asked or 0) // 4, _BURN_IN), rng) for _ in range(CHAINS)]
    traces: Traces = [[] for _ in chains]
    done = 0
    while True:
        for chain, own in zip(chains, traces, strict=True):
            own[:] = [*own, runner.advance(chain, sweeps)][-_KEPT_ROUNDS:]
        if has_many := bool(runner.plan.toggles) and max(chain.model["sources"] for chain in chains) >= _MANY:
            runner = runner.for_many_sources()
        done, sweeps = done + sweeps, DRAWS * math.ceil(_GROWTH * (done + sweeps) / DRAWS)
        error, is_last = monte_carlo_error(_estimates(traces)), done + sweeps > most
        # Even chains that mix could not reach the tolerance in the sweeps that are left.
        is_last |= not has_many and done >= _PATIENCE and error * math.sqrt(done / most) > TOLERANCE
        if is_last or error <= np.interp(done * runner.cost, _AIMED_WORK, _AIMS):
            draws = _pooled(runner, traces, f"{CHAINS} chains of {done:,} sweeps")
            if is_last or not draws.unsettled:
                break
    # Short chains would not reach many sources, and densities with different numbers do not compare.
    scouts = 0 if has_many else min(_SCOUTS, CHAINS * most // (4 * _SCOUTING))
    return draws if draws.has_converged or scouts < CHAINS else _scouted(runner, traces, draws, scouts, rng)


def _scouted(runner: Runner, traces: Traces, first: Draws, scouts: int, rng: np.random.Generator) -> Draws:
    """Add short chains. Of all, the third that found the likelier histories is pooled.

    That finds the modes, but weighs them only roughly, so the answer keeps the first chains' verdict.
    """
    traces = [own[-1:] for own in traces]
    traces += [[runner.advance(burnt_in(runner, _SCOUTING, rng), _SCOUTING)] for _ in range(scouts)]
    traces.sort(key=lambda own: -own[0].densities.mean())
    effort = f"{first.effort} and {scouts} shorter ones"
    pooled = _pooled(runner, traces[: max(len(traces) // 3, CHAINS)], effort, is_watched=False)
    return pooled._replace(error=first.error, doubt=pooled.error, unsettled=first.unsettled)


def _estimates(traces: Traces) -> np.ndarray:
    """(chains, movable nodes): each one's chance of being a source."""
    tallies = np.array([sum(trace.tally for trace in own) for own in traces])
    return tallies[:, :-1] / tallies[:, -1:]


def _pooled(runner: Runner, traces: Traces, effort: str, *, is_watched: bool = True) -> Draws:
    parts = list(zip(*(trace for own in traces for trace in own), strict=True))
    times, recoveries, marks, starts, parameters = map(np.concatenate, parts[:5])
    estimates, probabilities = _estimates(traces), np.zeros(runner.problem.network.nodes)
    probabilities[runner.members] = estimates.mean(axis=0)
    rates, error = runner.problem.dynamics.rates(parameters), monte_carlo_error(estimates)
    watched = rates | {"the start": starts, "the number of sources": np.count_nonzero(marks & SOURCE, axis=1)}
    unsettled = tuple(
        name
        for name, series in watched.items()
        if is_watched and scale_reduction(series.reshape(len(traces), -1)) > _MOST_REDUCTION
    )
    return Draws(
        probabilities,
        runner.members,
        times,
        recoveries,
        marks,
        starts,
        rates,
        effort,
        error,
        error,
        unsettled,
    )
