"""The log density of a history, and what a change of one node does to it.

A node that is infected at t contributes λ(t)·exp(−Λ(t)), where λ sums the hazards of its links and that of an
import, and Λ is the links' integral. One that is never infected contributes exp(−Λ) up to the horizon.
"""

import math
from typing import Any

import numpy as np

from estimators.jit import borrowing, called
from estimators.source.posterior.sampler.chain import (
    IMPORTS,
    STIFLING,
    Chain,
    Course,
    Scratch,
    accepts,
    course_of,
    set_course,
)
from estimators.source.posterior.sampler.course import course_at
from estimators.source.posterior.sampler.hazards import coupled_infection, infection, stifling, transmission
from estimators.source.posterior.sampler.outline import keep_apart

_FLOAT_RANGE = 1e100
"""Factors are multiplied until they pass this, since a logarithm costs as much as ten links."""


@borrowing
def import_hazard(model: Any) -> float:
    return model.parameters[IMPORTS] * model.import_density


@borrowing
def expected_imports(model: Any, start: float) -> float:
    """As if all nodes were susceptible throughout, which they nearly are wherever imports matter."""
    return model.parameters[IMPORTS] * (model.horizon - start) / model.age_scale


@borrowing
def is_caught(node: Any) -> bool:
    """Whether it was reached, and is not a source."""
    return (node.time < math.inf) & (not node.is_source)


@borrowing
def _times(logs: float, product: float, factor: float) -> tuple[float, float]:
    product *= factor
    return (logs, product) if 1 / _FLOAT_RANGE < product < _FLOAT_RANGE else (logs + math.log(product), 1.0)


@called
def log_density(chain: Chain) -> float:
    """Of the whole history, whose pressures it renews."""
    keep_apart()
    model, nodes = chain.model, chain.nodes
    logs = _infections(chain, True) if _is_simple(model) else _infections(chain, False)
    if model.parameters[STIFLING]:
        for index in range(model.movable):
            logs += stifling(chain, nodes[index], nodes[index].ready, nodes[index].recovery)
    return logs - expected_imports(model, model.start)


@borrowing
def _is_simple(model: Any) -> bool:
    return model.is_plain and not model.coupling


@borrowing
def _infections(chain: Chain, is_simple: bool) -> float:
    model, nodes = chain.model, chain.nodes
    logs, product, outside = 0.0, 1.0, import_hazard(model)
    for index in range(len(nodes)):
        node = nodes[index]
        if not is_simple and model.coupling:
            exposure, node.pressure = coupled_infection(chain, node, node.time)
        else:
            exposure, node.pressure = infection(chain, node, node.time, is_simple)
        logs += node.weight - exposure
        if is_caught(node):
            hazard = outside if model.has_tree else outside + node.pressure
            if model.has_tree and node.parent != index:
                tail, link = nodes[node.parent], chain.links[node.parent_link]
                hazard = transmission(chain, link, tail.ready, tail.stop, node.time, is_simple)[1]
            logs, product = _times(logs, product, hazard)
    return logs + math.log(product)


@called
def save(chain: Chain, scratch: Scratch) -> None:
    """Before moves that end in `settle`."""
    keep_apart()
    chain.model.saved_density = log_density(chain)
    _copy(chain.nodes, scratch.saved)


@called
def settle(chain: Chain, scratch: Scratch, log_ratio: float) -> bool:
    """Accept the nodes as they now are, or put the saved ones back. `log_ratio` is that of the proposals."""
    keep_apart()
    model, after = chain.model, log_density(chain)
    if not accepts(model, after - model.saved_density + log_ratio):
        _copy(scratch.saved, chain.nodes)
        return False
    model.saved_density = after
    _copy(chain.nodes, scratch.saved)
    return True


@borrowing
def _copy(origin: np.ndarray, target: np.ndarray) -> None:
    for index in range(len(origin)):
        target[index] = origin[index]


@borrowing
def retime(chain: Chain, node: Any, time: float) -> None:
    """Give a node another time, or its course under other parameters. `log_density` must follow."""
    set_course(node, course_at(chain, node, time, node.latent_draw, node.period_draw, node.is_source))


@called
def gain(chain: Chain, node: Any, new: Course) -> tuple[float, float]:
    """What the log density would gain by this course of a node, and the node's pressure then."""
    keep_apart()
    model = chain.model
    if new.weight == -math.inf:
        return -math.inf, 0.0
    if model.coupling:
        return _coupled_gain(chain, node, new), 0.0
    logs, pressure = (
        _pair_gain(chain, node, new, True) if model.is_plain else _pair_gain(chain, node, new, False)
    )
    return logs + _stifling_gain(chain, node, new) if model.parameters[STIFLING] else logs, pressure


@borrowing
def _pair_gain(chain: Chain, node: Any, new: Course, is_plain: bool) -> tuple[float, float]:
    nodes, outside = chain.nodes, import_hazard(chain.model)
    logs, product, pressure = new.weight - node.weight, 1.0, 0.0
    for place in range(node.in_first, node.in_last):
        link = chain.links[place]
        tail = nodes[link.other]
        exposure, hazard = transmission(chain, link, tail.ready, tail.stop, new.time, is_plain)
        logs += transmission(chain, link, tail.ready, tail.stop, node.time, is_plain)[0] - exposure
        pressure += hazard
    if new.time < math.inf and not new.is_source:
        product = outside + pressure
    if is_caught(node):
        product /= outside + node.pressure
    for place in range(node.out_first, node.out_last):
        link = chain.links[place]
        head = nodes[link.other]
        old_exposure, old_hazard = transmission(chain, link, node.ready, node.stop, head.time, is_plain)
        exposure, hazard = transmission(chain, link, new.ready, new.stop, head.time, is_plain)
        logs += old_exposure - exposure
        after = outside + max(head.pressure + (hazard - old_hazard) * (not head.is_source), 0.0)
        logs, product = _times(logs, product, after / (outside + head.pressure))
    return logs + math.log(product), pressure


@called
def _stifling_gain(chain: Chain, node: Any, new: Course) -> float:
    keep_apart()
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
    keep_apart()
    old, logs = course_of(node), 0.0
    for sign, course in ((1.0, new), (-1.0, old)):
        set_course(node, course)
        logs += sign * _coupled_factor(chain, node)
        for place in range(node.out_first, node.out_last):
            logs += sign * _coupled_factor(chain, chain.nodes[chain.links[place].other])
    return logs


@called
def _coupled_factor(chain: Chain, node: Any) -> float:
    keep_apart()
    exposure, pressure = coupled_infection(chain, node, node.time)
    logs = node.weight - exposure + stifling(chain, node, node.ready, node.recovery)
    return logs + math.log(import_hazard(chain.model) + pressure) if is_caught(node) else logs


@called
def commit(chain: Chain, node: Any, new: Course, pressure: float) -> None:
    """Give a node this course and pressure, and bring its neighbours up to date."""
    keep_apart()
    change, is_plain = np.int64(new.time < math.inf) - np.int64(node.time < math.inf), chain.model.is_plain
    for place in range(node.out_first, node.out_last):
        link = chain.links[place]
        head = chain.nodes[link.other]
        old_hazard = transmission(chain, link, node.ready, node.stop, head.time, is_plain)[1]
        hazard = transmission(chain, link, new.ready, new.stop, head.time, is_plain)[1]
        head.pressure = max(head.pressure + (hazard - old_hazard), 0.0)
        head.reached_neighbours += change
    set_course(node, new)
    node.pressure = pressure
