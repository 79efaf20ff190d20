"""The log density of a history, and what a change of one node does to it.

A node that is infected at t contributes λ(t)·exp(−Λ(t)), where λ sums the hazards of its links and that of an
import, and Λ is the links' integral. One that is never infected contributes exp(−Λ) up to the horizon.
"""

import math
from typing import Any

import numpy as np

from estimators.jit import borrowing, called
from estimators.source.posterior.sampler.chain import IMPORTS, STIFLING, Chain, Course, course_of, set_course
from estimators.source.posterior.sampler.course import course_at
from estimators.source.posterior.sampler.hazards import coupled_infection, infection, stifling, transmission

_FLOAT_RANGE = 1e100
"""Factors are multiplied until they pass this, since a logarithm costs as much as ten links."""


@borrowing
def import_hazard(model: Any) -> float:
    return model.parameters[IMPORTS] * model.import_density


@borrowing
def is_caught(node: Any) -> bool:
    """Whether it was reached, and is not a source."""
    return (node.time < math.inf) & (not node.is_source)


@borrowing
def _times(logs: float, product: float, factor: float) -> tuple[float, float]:
    product *= factor
    return (logs, product) if 1 / _FLOAT_RANGE < product < _FLOAT_RANGE else (logs + math.log(product), 1.0)


@called
def log_density(chain: Chain, by_tree: bool) -> float:
    """Of the whole history, whose pressures it renews. `by_tree` counts only each node's `parent_link`."""
    model, nodes = chain.model, chain.nodes
    logs, product, outside = -model.parameters[IMPORTS], 1.0, import_hazard(model)
    for index in range(len(nodes)):
        node = nodes[index]
        if model.coupling:
            exposure, node.pressure = coupled_infection(chain, node, node.time)
        else:
            exposure, node.pressure = infection(chain, node, node.time)
        logs += node.weight - exposure
        if model.parameters[STIFLING]:
            logs += stifling(chain, node, node.ready, node.recovery)
        if is_caught(node):
            hazard = outside if by_tree else outside + node.pressure
            if by_tree and node.parent != index:
                tail, link = nodes[node.parent], chain.links[node.parent_link]
                hazard = transmission(chain, link, tail.ready, tail.stop, node.time)[1]
            logs, product = _times(logs, product, hazard)
    return logs + math.log(product)


@borrowing
def retime(chain: Chain, node: Any, time: float) -> None:
    """Give a node another time, or its course under other parameters. `log_density` must follow."""
    set_course(node, course_at(chain, node, time, node.latent_draw, node.period_draw, node.is_source))


@called
def gain(chain: Chain, node: Any, new: Course) -> tuple[float, float]:
    """What the log density would gain by this course of a node, and the node's pressure then."""
    model, nodes = chain.model, chain.nodes
    if new.weight == -math.inf:
        return -math.inf, 0.0
    if model.coupling:
        return _coupled_gain(chain, node, new), 0.0
    outside, logs, product, pressure = import_hazard(model), new.weight - node.weight, 1.0, 0.0
    for place in range(node.in_first, node.in_last):
        link = chain.links[place]
        tail = nodes[link.other]
        exposure, hazard = transmission(chain, link, tail.ready, tail.stop, new.time)
        logs += transmission(chain, link, tail.ready, tail.stop, node.time)[0] - exposure
        pressure += hazard
    if new.time < math.inf and not new.is_source:
        product = outside + pressure
    if is_caught(node):
        product /= outside + node.pressure
    for place in range(node.out_first, node.out_last):
        link = chain.links[place]
        head = nodes[link.other]
        old_exposure, old_hazard = transmission(chain, link, node.ready, node.stop, head.time)
        exposure, hazard = transmission(chain, link, new.ready, new.stop, head.time)
        logs += old_exposure - exposure
        if hazard != old_hazard:
            after = outside + max(head.pressure - old_hazard, 0.0) + hazard
            logs, product = _times(logs, product, after / (outside + head.pressure))
    if model.parameters[STIFLING]:
        logs += _stifling_gain(chain, node, new)
    return logs + math.log(product), pressure


@called
def _stifling_gain(chain: Chain, node: Any, new: Course) -> float:
    model, old = chain.model, node.ready
    logs = stifling(chain, node, new.ready, new.recovery) - stifling(chain, node, old, node.recovery)
    for place in range(node.out_first, node.out_last):
        head = chain.nodes[chain.links[place].other]
        end = min(head.recovery, model.horizon)
        if head.recovery < math.inf and (old < end) != (new.ready < end):  # its last hazard changes too
            logs -= stifling(chain, head, head.ready, head.recovery)
            node.ready = new.ready
            logs += stifling(chain, head, head.ready, head.recovery)
            node.ready = old
        else:
            longer = max(end - max(new.ready, head.ready), 0.0) - max(end - max(old, head.ready), 0.0)
            logs -= model.parameters[STIFLING] * head.stifling_scale * longer
    return logs


@called
def _coupled_gain(chain: Chain, node: Any, new: Course) -> float:
    """Coupling is not a sum over pairs, so the factors of the node and its neighbours are found anew."""
    old, logs = course_of(node), 0.0
    for sign, course in ((1.0, new), (-1.0, old)):
        set_course(node, course)
        logs += sign * _coupled_factor(chain, node)
        for place in range(node.out_first, node.out_last):
            logs += sign * _coupled_factor(chain, chain.nodes[chain.links[place].other])
    return logs


@called
def _coupled_factor(chain: Chain, node: Any) -> float:
    exposure, pressure = coupled_infection(chain, node, node.time)
    logs = node.weight - exposure + stifling(chain, node, node.ready, node.recovery)
    return logs + math.log(import_hazard(chain.model) + pressure) if is_caught(node) else logs


@called
def commit(chain: Chain, node: Any, new: Course, pressure: float) -> None:
    """Give a node this course and pressure, and bring its neighbours up to date."""
    change = np.int64(new.time < math.inf) - np.int64(node.time < math.inf)
    for place in range(node.out_first, node.out_last):
        link = chain.links[place]
        head = chain.nodes[link.other]
        rest = max(head.pressure - transmission(chain, link, node.ready, node.stop, head.time)[1], 0.0)
        head.pressure = rest + transmission(chain, link, new.ready, new.stop, head.time)[1]
        head.reached_neighbours += change
    set_course(node, new)
    node.pressure = pressure
