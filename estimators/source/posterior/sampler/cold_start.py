"""A first history, which knows nothing but the observations and its own random sources."""

import math

import numpy as np

from estimators.jit import borrowing, called
from estimators.source.posterior.sampler.chain import Chain, uniform
from estimators.source.posterior.sampler.density import is_caught, log_density, retime
from estimators.source.posterior.sampler.proposals import any_time

_SHORT, _LONG = 0.01, 0.99
"""Latent periods begin short and infectious ones long, so that each node can pass it on."""


@called
def cold_start(chain: Chain, queue: np.ndarray) -> int:
    """Reach the expected nodes by shortest paths from the sources, at an even pace.

    `queue` is scratch, one entry a movable node. Returns how many cases no edge explains.
    """
    model, nodes = chain.model, chain.nodes
    deepest, age = _depths(chain, queue), model.horizon - model.start
    for index in range(len(nodes)):
        node, time = nodes[index], math.inf
        if node.is_source:
            time = model.start
        elif node.side and model.in_steps:
            time = model.start + np.ceil(age * node.time / deepest) - (1 - uniform(model))
        elif node.side:
            time = model.start + age * (node.time - uniform(model) / 2) / deepest
        elif node.is_expected:
            time = any_time(model)
        node.latent_draw, node.period_draw = _SHORT, _LONG
        retime(chain, node, time)
        if node.weight == -math.inf and not node.is_source:
            retime(chain, node, math.inf)
        for place in range(node.out_first, node.out_last):
            nodes[chain.links[place].other].reached_neighbours += node.time < math.inf
    log_density(chain)
    orphans = 0
    for index in range(model.movable):
        orphans += is_caught(nodes[index]) and nodes[index].pressure == 0
    return orphans


@borrowing
def _depths(chain: Chain, queue: np.ndarray) -> float:
    """Set `time` to the hops, and `side` on the paths to expected nodes. Returns the longest of those."""
    model, nodes, size = chain.model, chain.nodes, np.int64(chain.model.sources)
    for place in range(size):
        queue[place] = chain.sources[place]
        source = nodes[queue[place]]
        source.time, source.is_source, source.parent = 0, True, queue[place]
    visited, deepest = 0, 1.0
    while visited < size:
        node = nodes[queue[visited]]
        for place in range(node.out_first, node.out_last):
            link = chain.links[place]
            if link.other < model.movable and nodes[link.other].time == math.inf and link.weight > 0:
                nodes[link.other].time, nodes[link.other].parent = node.time + 1, queue[visited]
                queue[size], size = link.other, size + 1
        visited += 1
    for entry in range(size - 1, -1, -1):
        node = nodes[queue[entry]]
        if node.side or node.is_expected:
            node.side = nodes[node.parent].side = 1
            deepest = max(deepest, node.time)
    return deepest
