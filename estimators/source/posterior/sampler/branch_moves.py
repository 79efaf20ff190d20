"""A move of one branch of a source, for continuous time on a static network.

Times are mapped linearly up to a random pivot and stay after it. So none passes the horizon, and the many
late cases of a large outbreak need not move.
"""

import math
from typing import Any

import numpy as np

from estimators.jit import borrowing, called
from estimators.source.posterior.sampler.chain import Chain, Scratch, below, uniform
from estimators.source.posterior.sampler.density import retime, settle
from estimators.source.posterior.sampler.outline import keep_apart
from estimators.source.posterior.sampler.tree import any_share, link_from, log_share_density, turn_link

_STAYS, _BRANCH, _TRUNK = range(3)


@called
def stretch_branch(chain: Chain, scratch: Scratch) -> None:
    """Give a child of a source another time, or make it the source."""
    keep_apart()
    model, nodes, start = chain.model, chain.nodes, chain.model.start
    pivot = start + (model.horizon - start) * min(2 * uniform(model), 1.0)
    place, reroots = below(model, model.sources), uniform(model) < 0.5
    root = chain.sources[place]
    child = _any_child(chain, root)
    if child == root or nodes[child].time >= pivot:
        return
    if reroots and (child >= model.candidates or link_from(chain, child, nodes[root]) == nodes[root].in_last):
        return
    branch, trunk = _mark_sides(chain, root, child, pivot)
    # The shares of the way from the start to the pivot: the child's, and that of whichever is the child next.
    was, size = (nodes[child].time - start) / (pivot - start), trunk if reroots else branch
    share = any_share(model, size)
    of_branch, of_trunk = (1 / (1 - was), 1 - share) if reroots else ((1 - share) / (1 - was), 1.0)
    log_ratio = log_share_density(was, branch) - log_share_density(share, size)
    log_ratio += (branch - 1) * math.log(of_branch) + (trunk - 1) * math.log(of_trunk)
    if reroots:
        log_ratio += math.log(nodes[root].size / nodes[child].size - 1)
        turn_link(chain, root, child)
    for index in range(model.movable):
        node = nodes[index]
        if node.side == _BRANCH or (reroots and node.side == _TRUNK):
            factor = of_branch if node.side == _BRANCH else of_trunk
            retime(chain, node, start if node.is_source else pivot - factor * (pivot - node.time))
    if settle(chain, scratch, log_ratio) and reroots:
        chain.sources[place] = child


@borrowing
def _any_child(chain: Chain, root: Any) -> Any:
    """In proportion to the size of its branch, since other moves serve the small ones well."""
    node = chain.nodes[root]
    left = np.int64(below(chain.model, node.size - 1))
    for place in range(node.out_first, node.out_last):
        index = chain.links[place].other
        left -= chain.nodes[index].size * (chain.nodes[index].parent == root)
        if left < 0:
            return index
    return root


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
