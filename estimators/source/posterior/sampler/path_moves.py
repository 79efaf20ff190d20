"""A move that makes any case the source, by reversing the path of infections that led to it.

An outbreak that is small for its age began on the rim of a sparse network, and the hubs between two such
places are unlikely sources. So a source must jump, and cannot walk. Each node on the path takes along its
bush: its descendants that are not on the path.
"""

import math
from typing import Any

import numpy as np

from estimators.jit import borrowing, called
from estimators.source.posterior.sampler.chain import Chain, Scratch, below, uniform
from estimators.source.posterior.sampler.density import retime, settle
from estimators.source.posterior.sampler.outline import keep_apart
from estimators.source.posterior.sampler.tree import any_share, link_from, log_share_density, turn_link

_USUAL_DEPTH = 4
"""Of a node in its bush. It affects only the speed."""
_MIRRORED = 0.75
"""The share of reversals that keep the path's times. From 0.5 to 0.8 all mix alike, and 0 or 1 worse."""


@called
def reverse_path(chain: Chain, scratch: Scratch) -> None:
    """The path's times are those it had in the opposite order, or else are drawn around one that stays."""
    keep_apart()
    model, nodes, path = chain.model, chain.nodes, scratch.path
    last, log_ratio = _path_to_source(chain, path, below(model, model.candidates)), 0.0
    if last == 0:
        return
    is_mirrored = uniform(model) < _MIRRORED
    if is_mirrored or model.in_steps:
        for place in range(last + 1):
            scratch.times[place] = nodes[path[last - place]].time
    else:
        anchor, rank = 0, below(model, nodes[path[last]].size)
        while nodes[path[anchor]].size <= rank:  # in proportion to its bush
            anchor += 1
        if anchor == 0 or anchor == last:
            return
        scratch.times[anchor] = nodes[path[anchor]].time
        for tip in (0, last):
            log_ratio += _draw_leg(chain, scratch, anchor, tip, nodes[path[last]].size)
    if is_mirrored or not model.in_steps:  # in steps, the others leave the bushes, as the horizon bars shifts
        log_ratio += _carry_bushes(chain, scratch, last)
    for place in range(last, -1, -1):
        if place:
            turn_link(chain, path[place], path[place - 1])
        retime(chain, nodes[path[place]], scratch.times[place])
    if settle(chain, scratch, log_ratio):
        for place in range(model.sources):
            if chain.sources[place] == path[last]:
                chain.sources[place] = path[0]


@borrowing
def _path_to_source(chain: Chain, path: np.ndarray, end: Any) -> int:
    """List a node and its ancestors. Returns the source's place, or 0 if the path cannot be reversed."""
    nodes, last = chain.nodes, 0
    path[0] = end
    while nodes[path[last]].parent != path[last]:
        path[last + 1] = nodes[path[last]].parent
        last, above = last + 1, nodes[path[last + 1]]
        if chain.model.is_directed and link_from(chain, path[last - 1], above) == above.in_last:
            return 0
    return last if nodes[path[last]].is_source else 0


@borrowing
def _draw_leg(chain: Chain, scratch: Scratch, anchor: int, tip: int, whole: Any) -> float:
    """Draw the times from the anchor to one tip of the path. Returns the log ratio of the proposals.

    Each lies a share of the way from the one before: to the start on the new source's leg, and to the horizon
    on the other.
    """
    model, nodes, path, times = chain.model, chain.nodes, scratch.path, scratch.times
    step, goal, origin = (1, model.horizon, model.start) if tip else (-1, model.start, model.horizon)
    log_ratio = 0.0
    for place in range(anchor + step, tip + step, step):
        node, near = nodes[path[place]], nodes[path[place - step]]
        size, room = whole - near.size if tip else node.size, goal - times[place - step]
        times[place] = goal
        if place != tip or tip:
            share = any_share(model, size)
            times[place] = times[place - step] + share * room
            log_ratio -= log_share_density(share, size) - math.log(abs(room))
        if place != tip or not tip:
            room = origin - near.time
            log_ratio += log_share_density((node.time - near.time) / room, size) - math.log(abs(room))
    return log_ratio


@borrowing
def _carry_bushes(chain: Chain, scratch: Scratch, last: int) -> float:
    """Stretch each bush towards the horizon, or shift it by whole steps. Returns the log Jacobian."""
    model, nodes, horizon, jacobian = chain.model, chain.nodes, chain.model.horizon, 0.0
    for index in range(model.movable):
        nodes[index].side = 0
    for place in range(last + 1):
        node = nodes[scratch.path[place]]
        node.side = place + 1
        bush = np.int64(node.size) - 1 - (nodes[scratch.path[place - 1]].size if place else 0)
        if bush and not model.in_steps:
            jacobian += bush * math.log((horizon - scratch.times[place]) / (horizon - node.time))
    for index in range(model.movable):
        node, above = nodes[index], np.uint32(index)
        for _ in range(_USUAL_DEPTH):  # without a branch to mispredict
            above = above if nodes[above].side else nodes[above].parent
        while not nodes[above].side and nodes[above].parent != above:
            above = nodes[above].parent
        if nodes[above].side and above != index:
            old, new = nodes[above].time, scratch.times[nodes[above].side - 1]
            if old != new and model.in_steps:
                retime(chain, node, node.time + (np.ceil(new) - np.ceil(old)))
            elif old != new:
                retime(chain, node, horizon - (horizon - node.time) * (horizon - new) / (horizon - old))
    return jacobian
