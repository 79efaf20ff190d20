"""Uniformly random edges."""

from dataclasses import dataclass

import igraph

from estimators.errors import check_integer, check_number
from estimators.graph.network import MAX_NODES
from raysim.networks.model import IgraphModel


@dataclass(frozen=True)
class ErdosRenyi(IgraphModel):
    """G(n, M), with M = round(nodes × mean_degree / 2) edges."""

    nodes: int
    mean_degree: float

    def __post_init__(self) -> None:
        nodes = check_integer("the number of nodes", self.nodes, 1, MAX_NODES)
        vars(self).update(
            nodes=nodes, mean_degree=check_number("mean_degree", self.mean_degree, 0, nodes - 1)
        )
        self.declare_size(nodes, self.edges)

    def __str__(self) -> str:
        return f"ER(n={self.nodes}, k={self.mean_degree:.12g})"

    @property
    def edges(self) -> int:
        return round(self.nodes * self.mean_degree / 2)

    def generate(self) -> igraph.Graph:
        return igraph.Graph.Erdos_Renyi(self.nodes, m=self.edges)
