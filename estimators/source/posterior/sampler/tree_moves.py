"""Moves on the tree of infections, for continuous time on a static network.

On a sparse network a source cannot pass a hub while all other times stand still. These moves stretch whole
branches instead. Times are mapped linearly up to a random pivot and stay after it, so none passes the horizon.
"""

import math
from typing import Any

import numpy as np

from estimators.jit import borrowing, called
from estimators.source.posterior.sampler.chain import Chain, accepts, below, count_sources, uniform
from estimators.source.posterior.sampler.density import import_hazard, is_caught, log_density, retime
from estimators.source.posterior.sampler.hazards import transmission
from estimators.source.posterior.sampler.source_moves import link_from

_STAYS, _BRANCH, _TRUNK = range(3)
_REROOTS = 0.75


@borrowing
def copy_nodes(origin: np.ndarray, target: np.ndarray) -> None:
    for index in range(len(origin)):
        target[index] = origin[index]


@called
def move_tree(chain: Chain, saved: np.ndarray, moves: int, tally: np.ndarray) -> None:
    """Draw who infected whom, and make so many moves given that. `saved` is scratch like the nodes."""
    _draw_parents(chain)
    density = log_density(chain, True)
    copy_nodes(chain.nodes, saved)
    for _ in range(moves):
        density = _stretch_branch(chain, saved, density)
        count_sources(chain, tally)


@borrowing
def _draw_parents(chain: Chain) -> None:
    """In proportion to the hazards. A source, an import and a node that was not reached are their own."""
    for index in range(len(chain.nodes)):
        node = chain.nodes[index]
        node.parent = index
        if is_caught(node):
            left = uniform(chain.model) * (node.pressure + import_hazard(chain.model))
            for place in range(node.in_first, node.in_last):
                link = chain.links[place]
                tail = chain.nodes[link.other]
                left -= transmission(chain, link, tail.ready, tail.stop, node.time)[1]
                if left <= 0:
                    node.parent, node.parent_link = link.other, place
                    break


@borrowing
def _stretch_branch(chain: Chain, saved: np.ndarray, density: float) -> float:
    """Give a child of a source another time, or make it the source. Returns the log density after."""
    model, nodes, start = chain.model, chain.nodes, chain.model.start
    pivot = start + (model.horizon - start) * min(2 * uniform(model), 1.0)
    place = below(model, model.sources)
    root = chain.sources[place]
    child, children = _any_child(chain, root, pivot)
    reroots = uniform(model) < _REROOTS
    if not children:
        return density
    back = link_from(chain, child, nodes[root])
    if reroots and (child >= model.candidates or back == nodes[root].in_last):
        return density
    branch, trunk = _mark_sides(chain, root, child, pivot)
    # The shares of the way from the start to the pivot: the child's, and that of whichever is the child next.
    was, shape = (nodes[child].time - start) / (pivot - start), math.sqrt(trunk if reroots else branch)
    share = 1 - uniform(model) ** (1 / shape)
    log_ratio = _log_beta(was, math.sqrt(branch)) - _log_beta(share, shape)
    of_branch, of_trunk = (1 / (1 - was), 1 - share) if reroots else ((1 - share) / (1 - was), 1.0)
    log_ratio += (branch - 1) * math.log(of_branch) + (trunk - 1) * math.log(of_trunk)
    if reroots:
        nodes[root].is_source, nodes[root].parent, nodes[root].parent_link = False, child, back
        nodes[child].is_source, nodes[child].parent = True, child
    for index in range(model.movable):
        node = nodes[index]
        if node.side == _BRANCH or (reroots and node.side == _TRUNK):
            factor = of_branch if node.side == _BRANCH else of_trunk
            retime(chain, node, start if node.is_source else pivot - factor * (pivot - node.time))
    if reroots:
        log_ratio += math.log(children / _any_child(chain, child, pivot)[1])
    after = log_density(chain, True)
    if not accepts(model, after - density + log_ratio):
        copy_nodes(saved, nodes)
        return density
    copy_nodes(nodes, saved)
    chain.sources[place] = child if reroots else root
    return after


@borrowing
def _log_beta(share: float, shape: float) -> float:
    """The density of Beta(1, shape). A branch of n nodes bears a stretch of about 1/√n."""
    return math.log(shape) + (shape - 1) * math.log(1 - share)


@borrowing
def _any_child(chain: Chain, parent: Any, pivot: float) -> tuple[Any, int]:
    """A uniform one of a node's children before the pivot, and their number."""
    node, chosen, count = chain.nodes[parent], parent, 0
    for place in range(node.out_first, node.out_last):
        index = chain.links[place].other
        if chain.nodes[index].parent == parent and chain.nodes[index].time < pivot:
            count += 1
            chosen = index if uniform(chain.model) * count <= 1 else chosen
    return chosen, count


@borrowing
def _mark_sides(chain: Chain, root: Any, child: Any, pivot: float) -> tuple[int, int]:
    """Mark and count the nodes before the pivot that descend from `child`, and the others from `root`."""
    nodes, branch, trunk = chain.nodes, 0, 0
    for index in range(chain.model.movable):
        node, above = nodes[index], np.uint32(index)
        node.side = _STAYS
        if node.time < pivot:
            while above != child and nodes[above].parent != above:
                above = nodes[above].parent
            node.side = _BRANCH if above == child else _TRUNK if above == root else _STAYS
            branch, trunk = branch + (above == child), trunk + (above == root)
    return branch, trunk
