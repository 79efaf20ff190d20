"""A proposal for a node's time: the first transmission from its neighbours, as they now stand.

For a node that is expected to have been reached the hazards may be scaled, so that it mostly is.
"""

import math
from typing import Any

from estimators.jit import borrowing, called
from estimators.source.posterior.sampler.chain import Chain, uniform
from estimators.source.posterior.sampler.hazards import infection, transmission_time
from estimators.source.posterior.sampler.outline import keep_apart

_SCALED_EXPOSURE = 2.0
"""Scaled hazards add up to this. They then miss one time in seven, and still reach the late contacts."""
_ANY_TIME = 0.02
"""The share of proposals that are uniform, without which an import could never be undone."""


@called
def boost_of(chain: Chain, node: Any, is_broad: Any) -> float:
    """The factor on the hazards. It is below 1 only if the proposal `is_broad`."""
    keep_apart()
    exposure = infection(chain, node, math.inf, chain.model.is_plain)[0] if node.is_expected else 0.0
    return _SCALED_EXPOSURE / exposure if exposure > 0 and (is_broad or exposure < _SCALED_EXPOSURE) else 1.0


@borrowing
def any_time(model: Any) -> float:
    return model.start + uniform(model) * (model.horizon - model.start)


@called
def first_transmission(chain: Chain, node: Any, boost: float) -> float:
    keep_apart()
    model, first = chain.model, math.inf
    if uniform(model) < _ANY_TIME:
        return any_time(model)
    for place in range(node.in_first, node.in_last):
        link = chain.links[place]
        tail = chain.nodes[link.other]
        if tail.ready < min(first, tail.stop):
            time = transmission_time(chain, link, tail.ready, -math.log(uniform(model)) / boost)
            first = min(first, time) if time <= tail.stop else first
    return first


@called
def log_proposal(chain: Chain, node: Any, boost: float, time: float) -> float:
    """The log density with which `first_transmission` gives this time, or its log chance of inf."""
    keep_apart()
    exposure, pressure = infection(chain, node, time, chain.model.is_plain)
    if time == math.inf:
        return math.log(1 - _ANY_TIME) - boost * exposure
    first = boost * pressure * math.exp(-boost * exposure)
    return math.log((1 - _ANY_TIME) * first + _ANY_TIME / (chain.model.horizon - chain.model.start))
