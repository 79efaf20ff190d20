"""Place a budget of observers on one network."""

import logging
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from estimators.errors import InputError, check_integer
from estimators.graph.convert import as_network
from estimators.graph.network import Network
from estimators.placement.centrality import affordable_searches
from estimators.placement.median import reach
from estimators.placement.methods import DEFAULT_PLACEMENT, check_placement, choose_observers

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Placement:
    """Observers in the order in which they were chosen."""

    network: Network
    """The largest weakly connected component."""
    indices: np.ndarray

    @property
    def observers(self) -> list[Hashable]:
        """Their labels."""
        return self.network.labels[self.indices].tolist()

    def table(self) -> "pd.DataFrame":
        """The columns node and degree, and what the observers so far achieve: coverage and mean_distance.

        On a directed network, degree counts incoming edges. The column reach has the share of nodes with a
        path to an observer, and mean_distance is over those.
        """
        import pandas as pd

        network = self.network
        coverage, watched, distance = reach(network.backward, self.indices)
        columns = {"node": network.labels[self.indices], "degree": network.in_degrees[self.indices]}
        columns |= {"coverage": coverage, "mean_distance": distance}
        return pd.DataFrame(columns | ({"reach": watched} if network.directed else {}))


def place(
    network: Any, budget: int, *, method: str | Callable[..., Any] = DEFAULT_PLACEMENT, seed: int = 0
) -> Placement:
    """Choose `budget` observers in the largest weakly connected component.

    `method` is random, degree, betweenness, coverage, k-median, or a function `(rng, network, count)` that
    returns node indices. `seed` serves the first and the last.

    >>> import igraph
    >>> place(igraph.Graph.Ring(9, circular=False), 1).observers
    [4]
    """
    method, rng = check_placement("method", method), np.random.default_rng(check_integer("seed", seed, 0))
    budget, whole = check_integer("the budget", budget, 1), as_network(network)
    network = whole.largest_component()
    if budget > network.nodes:
        part = "network" if network is whole else "network's largest component"
        raise InputError(f"the budget is {budget:,}, but the {part} has {network.nodes:,} nodes; give fewer")
    if network is not whole:
        logger.warning(
            "Observers go in the largest component, which has %d of the %d nodes.", network.nodes, whole.nodes
        )
    if method in ("betweenness", "k-median") and affordable_searches(network) < network.nodes:
        logger.info("The network is large, so %s searches from only some of its nodes.", method)
    return Placement(network, choose_observers(method, network, budget, rng))
