"""The hazards that a node is under: of infection along its links, and of being stifled."""

import math
from typing import Any

import numpy as np

from estimators.jit import borrowing, called
from estimators.source.posterior.sampler.chain import RECOVERY, STIFLING, TRANSMISSION, Chain
from estimators.source.posterior.sampler.curves import height_and_slope, inverse
from estimators.source.posterior.sampler.outline import keep_apart

SUREST = 1 - 1e-9
"""The highest chance in a step, so that its hazard is finite."""


@borrowing
def transmission(
    chain: Chain, link: Any, ready: float, stop: float, time: float, is_plain: bool
) -> tuple[float, float]:
    """The cumulative hazard along a link up to `time`, and the hazard then, if its tail transmits so long.

    `is_plain` is the model's. Inner loops pass it as a constant, so that the other case is compiled away.
    """
    end, is_open = min(time, stop), (ready < time) & (time <= stop)
    if is_plain:
        rate = chain.model.parameters[TRANSMISSION] * link.weight
        return rate * max(end - ready, 0.0), rate * is_open
    if end <= ready:
        return 0.0, 0.0
    exposure, hazard = _curved_transmission(chain.model, chain.curves, link, ready, end)
    return exposure, hazard * is_open


@called
def _curved_transmission(
    model: Any, curves: np.ndarray, link: Any, ready: float, end: float
) -> tuple[float, float]:
    keep_apart()
    contact, depth = end - ready, 1.0
    if model.timed:
        contact, depth = height_and_slope(curves, link.first, link.last, end)
        contact -= height_and_slope(curves, link.first, link.last, ready)[0]
    rate = model.parameters[TRANSMISSION] * link.weight
    if model.delay_first == model.delay_last:
        return rate * contact, rate * depth
    exposure, hazard = height_and_slope(curves, model.delay_first, model.delay_last, rate * contact)
    return exposure, hazard * rate * depth


@borrowing
def transmission_time(chain: Chain, link: Any, ready: float, exposure: float) -> float:
    """When the cumulative hazard along a link reaches `exposure`, if its tail never stops."""
    model, curves = chain.model, chain.curves
    if model.delay_first != model.delay_last:
        exposure = inverse(curves, model.delay_first, model.delay_last, exposure)
    contact = exposure / (model.parameters[TRANSMISSION] * link.weight)
    if not model.timed:
        return ready + contact
    before = height_and_slope(curves, link.first, link.last, ready)[0]
    return inverse(curves, link.first, link.last, before + contact)


@borrowing
def infection(chain: Chain, node: Any, time: float, is_plain: bool) -> tuple[float, float]:
    """`transmission`, summed over a node's incoming links."""
    exposure = pressure = 0.0
    for place in range(node.in_first, node.in_last):
        link = chain.links[place]
        tail = chain.nodes[link.other]
        so_far, now = transmission(chain, link, tail.ready, tail.stop, time, is_plain)
        exposure, pressure = exposure + so_far, pressure + now
    return exposure, pressure


@called
def coupled_infection(chain: Chain, node: Any, time: float) -> tuple[float, float]:
    """`infection` when each further neighbour that knows adds to β. It goes from one change to the next."""
    keep_apart()
    model, exposure, pressure = chain.model, 0.0, 0.0
    now, end = model.start, min(time, model.horizon)
    while now < end:
        knowing, change, pressure = 0, end, 0.0
        for place in range(node.in_first, node.in_last):
            tail = chain.nodes[chain.links[place].other]
            knowing += tail.ready <= now
            change = min(change, tail.ready if tail.ready > now else tail.stop if tail.stop > now else end)
        for place in range(node.in_first, node.in_last):
            link = chain.links[place]
            if chain.nodes[link.other].ready <= now < chain.nodes[link.other].stop:
                chance = -math.expm1(-model.parameters[TRANSMISSION] * link.weight)
                pressure -= math.log1p(-min(chance * (1 + model.coupling * (knowing - 1)), SUREST))
        exposure, now = exposure + pressure * (change - now), change
    return exposure, pressure


@borrowing
def nominal_recovery(model: Any, node: Any) -> float:
    """The hazard at which a node's recovery is drawn: as if one neighbour stifled it throughout."""
    return model.parameters[RECOVERY] * node.recovery_scale + model.parameters[STIFLING] * node.stifling_scale


@called
def stifling(chain: Chain, node: Any, ready: float, recovery: float) -> float:
    """The log of a recovery's density under those who do stifle, over that at `nominal_recovery`."""
    keep_apart()
    model = chain.model
    end, knowing, exposure = min(recovery, model.horizon), 0, 0.0
    if ready >= end:
        return 0.0
    for place in range(node.in_first, node.in_last):
        other = chain.nodes[chain.links[place].other].ready
        knowing, exposure = knowing + (other < end), exposure + max(end - max(other, ready), 0.0)
    each = model.parameters[STIFLING] * node.stifling_scale
    weight = each * (end - ready - exposure)
    if recovery < math.inf:
        weight += math.log(max(1 + each * (knowing - 1) / nominal_recovery(model, node), 1 - SUREST))
    return weight
