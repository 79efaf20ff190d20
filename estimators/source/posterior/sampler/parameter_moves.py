"""Moves of the parameters and of the start, each of which touches the whole history."""

import math

import numpy as np

from estimators.jit import called
from estimators.source.posterior.sampler.chain import (
    IMPORTS,
    NOISE,
    RECOVERY,
    TRANSMISSION,
    Chain,
    Scratch,
    any_scale,
    uniform,
)
from estimators.source.posterior.sampler.density import is_caught, retime, settle
from estimators.source.posterior.sampler.outline import keep_apart
from estimators.source.posterior.sampler.priors import log_parameter_prior, log_start_prior

_OCTAVES, _WIDEST = 6, 3.0
"""Steps of a logarithm run from ±3, for a parameter that only its prior holds, to ±0.1."""


@called
def move_parameter(chain: Chain, scratch: Scratch, which: int) -> None:
    """A random walk of its logarithm."""
    keep_apart()
    model, old, centre = chain.model, chain.model.parameters[which], chain.model.centres[which]
    new = old * math.exp(_WIDEST * (2 * uniform(model) - 1) * any_scale(model, _OCTAVES))
    model.parameters[which] = new
    if which != TRANSMISSION and which != IMPORTS:
        for index in range(model.movable):
            node = chain.nodes[index]
            if node.report_high < math.inf if which == NOISE else node.time < math.inf:
                retime(chain, node, node.time)
    if not settle(chain, scratch, log_parameter_prior(new, centre) - log_parameter_prior(old, centre)):
        model.parameters[which] = old


@called
def move_start(chain: Chain, scratch: Scratch, moves_all: bool) -> None:
    """Shift the sources, alone or with all other cases."""
    keep_apart()
    model, old = chain.model, chain.model.start
    cauchy = math.tan(math.pi * (uniform(model) - 0.5))
    shift = model.pace * cauchy * any_scale(model, 2 * _OCTAVES if model.timed else _OCTAVES)
    shift = math.copysign(np.ceil(abs(shift)), shift) if model.in_steps else shift
    for index in range(model.movable):
        node = chain.nodes[index]
        if is_caught(node) and (node.time + shift > model.horizon if moves_all else node.time <= old + shift):
            return
    model.start = old + shift
    for index in range(model.movable):
        node = chain.nodes[index]
        if node.is_source or (moves_all and node.time < math.inf):
            retime(chain, node, node.time + shift)
    if not settle(chain, scratch, log_start_prior(model, old + shift) - log_start_prior(model, old)):
        model.start = old


@called
def stretch_time(chain: Chain, scratch: Scratch) -> None:
    """Stretch all times about the horizon, and half the time slow the unknown rates to match."""
    keep_apart()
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
    if not settle(chain, scratch, log_ratio + stretched * math.log(factor)):
        model.start, (model.parameters[TRANSMISSION], model.parameters[RECOVERY]) = old, rates
