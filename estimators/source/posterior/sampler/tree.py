"""Who infected whom: drawn for a few moves that shift whole branches, and then forgotten again."""

import math
from typing import Any

import numpy as np

from estimators.jit import borrowing, called
from estimators.source.posterior.sampler.chain import Chain, uniform
from estimators.source.posterior.sampler.density import import_hazard, is_caught
from estimators.source.posterior.sampler.hazards import transmission
from estimators.source.posterior.sampler.outline import keep_apart


@called
def draw_tree(chain: Chain) -> None:
    """Parents in proportion to their hazards. A source, an import and a node not reached are their own."""
    keep_apart()
    model, nodes = chain.model, chain.nodes
    for index in range(len(nodes)):
        node = nodes[index]
        node.parent, node.size = index, 1
        if is_caught(node):
            left = uniform(model) * (node.pressure + import_hazard(model))
            for place in range(node.in_first, node.in_last):
                link = chain.links[place]
                tail = nodes[link.other]
                left -= transmission(chain, link, tail.ready, tail.stop, node.time, model.is_plain)[1]
                if left <= 0:
                    node.parent, node.parent_link = link.other, place
                    break
    for index in range(model.movable):
        above = np.uint32(index)
        while nodes[above].parent != above:
            above = nodes[above].parent
            nodes[above].size += 1


@borrowing
def link_from(chain: Chain, tail: Any, head: Any) -> Any:
    """The place among a node's incoming links of that from the index `tail`, or else `in_last`."""
    for place in range(head.in_first, head.in_last):
        if chain.links[place].other == tail:
            return np.uint32(place)
    return head.in_last


@borrowing
def turn_link(chain: Chain, root: Any, child: Any) -> None:
    """Make a root the child of its child, which becomes the source. Times are left to the caller."""
    old, new = chain.nodes[root], chain.nodes[child]
    old.is_source, old.parent, old.parent_link = False, child, link_from(chain, child, old)
    new.is_source, new.parent = True, child
    old.size, new.size = old.size - new.size, old.size


@borrowing
def any_share(model: Any, size: Any) -> float:
    """From Beta(1, √size), since a branch of that many nodes bears a stretch of about 1/√size."""
    return 1 - uniform(model) ** (1 / math.sqrt(size))


@borrowing
def log_share_density(share: float, size: Any) -> float:
    return math.log(size) / 2 + (math.sqrt(size) - 1) * math.log(1 - share)
