"""Moves of the parameters and of the start, each of which touches the whole history."""

import math

import numpy as np

from estimators.jit import borrowing, called
from estimators.source.posterior.sampler.chain import (
    IMPORTS,
    NOISE,
    RECOVERY,
    TRANSMISSION,
    Chain,
    accepts,
    any_scale,
    uniform,
)
from estimators.source.posterior.sampler.density import is_caught, log_density, retime
from estimators.source.posterior.sampler.priors import log_parameter_prior, log_start_prior
from estimators.source.posterior.sampler.tree_moves import copy_nodes

_OCTAVES, _WIDEST = 6, 3.0
"""Steps of a logarithm run from ±3, for a parameter that only its prior holds, to ±0.1."""


@called
def move_parameter(chain: Chain, saved: np.ndarray, which: int, density: float) -> float:
    """A random walk of its logarithm. Takes and returns the log density; `saved` is a copy of the nodes."""
    model, old = chain.model, chain.model.parameters[which]
    new = old * math.exp(_WIDEST * (2 * uniform(model) - 1) * any_scale(model, _OCTAVES))
    log_ratio = log_parameter_prior(new, model.centres[which]) - log_parameter_prior(
        old, model.centres[which]
    )
    model.parameters[which] = new
    if which != TRANSMISSION and which != IMPORTS:
        for index in range(model.movable):
            node = chain.nodes[index]
            if node.report_high < math.inf if which == NOISE else node.time < math.inf:
                retime(chain, node, node.time)
    after = _settle(chain, saved, density, log_ratio)
    model.parameters[which] = old if math.isnan(after) else new
    return density if math.isnan(after) else after


@called
def move_start(chain: Chain, saved: np.ndarray, moves_all: bool, density: float) -> float:
    """Shift the sources, alone or with all other cases."""
    model, old = chain.model, chain.model.start
    cauchy = math.tan(math.pi * (uniform(model) - 0.5))
    shift = model.pace * cauchy * any_scale(model, 2 * _OCTAVES if model.timed else _OCTAVES)
    shift = math.copysign(np.ceil(abs(shift)), shift) if model.in_steps else shift
    for index in range(model.movable):
        node = chain.nodes[index]
        if is_caught(node) and (node.time + shift > model.horizon if moves_all else node.time <= old + shift):
            return density
    model.start = old + shift
    for index in range(model.movable):
        node = chain.nodes[index]
        if node.is_source or (moves_all and node.time < math.inf):
            retime(chain, node, node.time + shift)
    after = _settle(chain, saved, density, log_start_prior(model, old + shift) - log_start_prior(model, old))
    model.start = old if math.isnan(after) else old + shift
    return density if math.isnan(after) else after


@called
def stretch_time(chain: Chain, saved: np.ndarray, density: float) -> float:
    """Stretch all times about the horizon, and half the time slow the unknown rates to match."""
    model, old, horizon = chain.model, chain.model.start, chain.model.horizon
    factor = math.exp((2 * uniform(model) - 1) * any_scale(model, _OCTAVES))
    rates, slows = (model.parameters[TRANSMISSION], model.parameters[RECOVERY]), uniform(model) < 0.5
    model.start = horizon - factor * (horizon - old)
    log_ratio, stretched = log_start_prior(model, model.start) - log_start_prior(model, old), 1
    for which in (TRANSMISSION, RECOVERY):
        centre = model.centres[which]
        if slows and centre:
            model.parameters[which] /= factor
            log_ratio += log_parameter_prior(rates[which] / factor, centre)
            log_ratio -= log_parameter_prior(rates[which], centre)
    for index in range(model.movable):
        node = chain.nodes[index]
        if node.time < math.inf:
            retime(chain, node, horizon - factor * (horizon - node.time))
            stretched += not node.is_source
    after = _settle(chain, saved, density, log_ratio + stretched * math.log(factor))
    if math.isnan(after):
        model.start, (model.parameters[TRANSMISSION], model.parameters[RECOVERY]) = old, rates
    return density if math.isnan(after) else after


@borrowing
def _settle(chain: Chain, saved: np.ndarray, density: float, log_ratio: float) -> float:
    """Keep the nodes as they are and return the log density, or put them back and return NaN."""
    after = log_density(chain, False)
    if accepts(chain.model, after - density + log_ratio):
        copy_nodes(chain.nodes, saved)
        return after
    copy_nodes(saved, chain.nodes)
    return math.nan
