"""Small worlds."""

import math
from dataclasses import dataclass

import igraph

from estimators.errors import InputError, check_integer, check_probability
from estimators.graph.network import MAX_NODES
from raysim.networks.model import IgraphModel


@dataclass(frozen=True)
class WattsStrogatz(IgraphModel):
    """A ring of nodes joined to their `mean_degree` nearest, with each edge moved with chance `rewiring`."""

    nodes: int
    mean_degree: int
    rewiring: float = 0.1

    def __post_init__(self) -> None:
        nodes = check_integer("the number of nodes", self.nodes, 3, MAX_NODES)
        mean_degree = check_integer("mean_degree", self.mean_degree, 2, nodes - 1)
        if mean_degree % 2:
            raise InputError(
                f"mean_degree is {mean_degree}, but a node of the ring has as many neighbours on each side; "
                f"give an even number, such as {mean_degree - 1}"
            )
        self.declare_size(nodes, nodes * mean_degree // 2)
        rewiring = check_probability("rewiring", self.rewiring)
        vars(self).update(nodes=nodes, mean_degree=mean_degree, rewiring=rewiring)

    def __str__(self) -> str:
        return f"WS(n={self.nodes}, k={self.mean_degree}, p={self.rewiring:.12g})"

    def generate(self) -> igraph.Graph:
        # igraph's chance is for each of an edge's two ends, where Watts and Strogatz's is for the edge.
        per_end = 1 - math.sqrt(1 - self.rewiring)
        return igraph.Graph.Watts_Strogatz(1, self.nodes, self.mean_degree // 2, per_end)
