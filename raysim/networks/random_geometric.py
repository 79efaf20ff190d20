"""Networks in space."""

import math
from dataclasses import dataclass

import igraph

from estimators.errors import check_integer, check_number
from estimators.graph.network import MAX_NODES
from raysim.networks.model import IgraphModel


@dataclass(frozen=True)
class RandomGeometric(IgraphModel):
    """Points drawn uniformly in the unit square, joined within the radius that gives `mean_degree`."""

    nodes: int
    mean_degree: float

    def __post_init__(self) -> None:
        nodes = check_integer("the number of nodes", self.nodes, 2, MAX_NODES)
        mean_degree = check_number("mean_degree", self.mean_degree, 0, math.floor((nodes - 1) * _within(1)))
        self.declare_size(nodes, round(nodes * mean_degree / 2))
        vars(self).update(nodes=nodes, mean_degree=mean_degree)

    def __str__(self) -> str:
        return f"RGG(n={self.nodes}, k={self.mean_degree:.12g})"

    @property
    def radius(self) -> float:
        """It allows for the border, near which a node has fewer neighbours."""
        from scipy.optimize import brentq

        return brentq(lambda radius: (self.nodes - 1) * _within(radius) - self.mean_degree, 0, 1)

    def generate(self) -> igraph.Graph:
        return igraph.Graph.GRG(self.nodes, self.radius)


def _within(radius: float) -> float:
    """The chance that two uniform points of the unit square lie within a radius of at most 1."""
    return math.pi * radius**2 - 8 * radius**3 / 3 + radius**4 / 2
