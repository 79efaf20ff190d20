"""Start a chain from cold, and take it through its burn-in."""

import math

import numpy as np

from estimators.source.posterior.problem import Problem
from estimators.source.posterior.running import Runner
from estimators.source.posterior.sampler.chain import IMPORTS, NOISE, PARAMETERS, Chain
from estimators.source.posterior.sampler.cold_start import cold_start

_TRIES = 24
"""A chain tries so many random sources, to start from one that can reach as many of the cases as any."""
_EARLIEST = 2.0
"""An observer's odds of being a first guess fall by e for each so many that reported before it."""
_STAGES, _STAGE = 16, 8
"""What is hard to meet from cold is tightened in so many stages, of at least so many sweeps."""


def burnt_in(runner: Runner, sweeps: int, rng: np.random.Generator) -> Chain:
    """Imports begin as common if the start needs any, and reports as vague. Both are tightened by degrees."""
    chain, orphans = _cold(runner, rng)
    for _ in range(_TRIES):
        if orphans and (other := _cold(runner, rng))[1] < orphans:
            chain, orphans = other
    model, centres = chain.model, chain.model["centres"].copy()
    loose = {NOISE: runner.problem.evidence.span / 4} if centres[NOISE] else {}
    if orphans:
        loose[IMPORTS] = orphans
    model["centres"][list(loose)] = 0
    steady = runner._replace(plan=runner.plan._replace(toggles=0))  # a source that is born now would stick
    for share in np.linspace(0, 1, _STAGES if loose else 0):
        for place, value in loose.items():
            model["parameters"][place] = max(value, centres[place]) ** (1 - share) * centres[place] ** share
        steady.advance(chain, max(sweeps // _STAGES, _STAGE), draws=1)
    model["centres"] = centres
    runner.advance(chain, sweeps, draws=1)
    return chain


def _cold(runner: Runner, rng: np.random.Generator) -> tuple[Chain, int]:
    """A chain from random sources, rates and age, and the number of its cases that no edge explains."""
    blank = runner.blank
    chain = blank._replace(model=blank.model.copy(), nodes=blank.nodes.copy(), sources=blank.sources.copy())
    model, candidates = chain.model, chain.nodes[: chain.model["candidates"]]
    model["key"] = rng.integers(2**63)
    model["parameters"] *= np.where(model["centres"] > 0, np.exp(rng.uniform(-1, 1, PARAMETERS)), 1)
    if model["start_is_free"]:
        model["start"] = _any_start(runner.problem, rng)
    odds = candidates["prior"] + rng.gumbel(size=len(candidates))
    odds -= (
        np.searchsorted(np.sort(runner.problem.evidence.reports.high), candidates["report_high"]) / _EARLIEST
    )
    order = np.lexsort((-odds, ~candidates["is_expected"]))
    chain.sources[: model["sources"]] = order[: model["sources"]]
    return chain, cold_start(chain, runner.scratch.path)


def _any_start(problem: Problem, rng: np.random.Generator) -> float:
    """Before the first observation, unless that is an outlier."""
    evidence, scales = problem.evidence, problem.scales
    first = (
        np.quantile(evidence.reports.high, 0.1)
        if len(evidence.reports.high)
        else evidence.horizon - evidence.span
    )
    lead = first - scales.earliest_start if problem.network.timed else scales.typical_age
    start = float(first - lead * rng.uniform(0.05, 1))
    return math.floor(start) if problem.dynamics.in_steps else start
