"""Preferential attachment."""

from dataclasses import dataclass

import igraph

from estimators.errors import InputError, check_integer
from estimators.graph.network import MAX_NODES
from raysim.networks.model import IgraphModel


@dataclass(frozen=True)
class BarabasiAlbert(IgraphModel):
    """Grown from a clique of m + 1. Each new node adds m = mean_degree / 2 links, drawn by degree."""

    nodes: int
    mean_degree: int

    def __post_init__(self) -> None:
        nodes = check_integer("the number of nodes", self.nodes, 2, MAX_NODES)
        mean_degree = check_integer("mean_degree", self.mean_degree, 2, 2 * (nodes - 1))
        if mean_degree % 2:
            raise InputError(
                f"mean_degree is {mean_degree}, but each node of a Barabási–Albert network adds half that "
                f"many links; give an even number, such as {mean_degree - 1} or {mean_degree + 1}"
            )
        self.declare_size(nodes, nodes * mean_degree // 2)
        vars(self).update(nodes=nodes, mean_degree=mean_degree)

    def __str__(self) -> str:
        return f"BA(n={self.nodes}, k={self.mean_degree})"

    def generate(self) -> igraph.Graph:
        links = self.mean_degree // 2
        # igraph's default adds 1 to every degree, which is another model.
        return igraph.Graph.Barabasi(
            self.nodes, links, zero_appeal=0, start_from=igraph.Graph.Full(links + 1)
        )
