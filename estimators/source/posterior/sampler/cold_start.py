"""A first history, which knows nothing but the observations and its own random sources."""

import math

import numpy as np

from estimators.jit import borrowing, called
from estimators.process.draws import uniform_of
from estimators.source.posterior.sampler.chain import Chain, any_scale, uniform
from estimators.source.posterior.sampler.course import course_at
from estimators.source.posterior.sampler.density import is_caught, log_density, retime
from estimators.source.posterior.sampler.hazards import transmission_time
from estimators.source.posterior.sampler.proposals import any_time

_OCTAVES = 5
_SHORT, _LONG = 0.01, 0.99
"""Latent periods begin short and infectious ones long, so that each node can pass it on."""


@called
def cold_start(chain: Chain, queue: np.ndarray) -> int:
    """Reach the expected nodes by shortest paths from the sources: at an even pace, or along the contacts.

    `queue` is scratch, one entry a movable node. Returns how many cases no edge explains.
    """
    model, nodes = chain.model, chain.nodes
    _search(chain, queue)
    deepest, age = _mark_paths(chain), model.horizon - model.start
    for index in range(len(nodes)):
        node, time = nodes[index], math.inf
        if node.is_source:
            time = model.start
        elif node.side and model.timed:
            time = node.time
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
def _search(chain: Chain, queue: np.ndarray) -> None:
    """Set `parent`, and `time` to the hops, or on contacts to the arrival of a rather quick outbreak.

    The queue is a ring, and `side` says who is in it. On contacts a node enters again if its time improves.
    """
    model, nodes, last = chain.model, chain.nodes, np.int64(chain.model.sources)
    for place in range(last):
        queue[place] = chain.sources[place]
        source = nodes[queue[place]]
        source.time, source.is_source, source.parent = model.start * model.timed, True, queue[place]
    first, slowness = 0, any_scale(model, _OCTAVES)
    while first < last:
        index, first = queue[first % len(queue)], first + 1
        node = nodes[index]
        node.side = 0
        ready = course_at(chain, node, node.time, _SHORT, _LONG, node.is_source).ready if model.timed else 0.0
        for place in range(node.out_first, node.out_last):
            link, time = chain.links[place], node.time + 1
            if model.timed:
                exposure = -slowness * math.log(1 - uniform_of(~model.key, place))
                time = transmission_time(chain, link, ready, exposure)
            head = nodes[link.other]
            is_open = (
                link.other < model.movable and link.weight > 0 and (time <= model.horizon or not model.timed)
            )
            if is_open and time < head.time:
                head.time, head.parent = time, index
                if not head.side:
                    queue[last % len(queue)], last, head.side = link.other, last + 1, 1


@borrowing
def _mark_paths(chain: Chain) -> float:
    """Set `side` on the paths to the expected nodes. Returns their greatest `time`, and 1 at least."""
    deepest = 1.0
    for index in range(chain.model.movable):
        node = chain.nodes[index]
        if node.is_expected and node.time < math.inf:
            deepest = max(deepest, node.time)
            while not node.side:
                node.side = 1
                node = chain.nodes[node.parent]
    return deepest
