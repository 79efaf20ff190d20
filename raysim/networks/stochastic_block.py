"""Communities."""

from collections.abc import Sequence
from dataclasses import dataclass

import igraph
import numpy as np

from estimators.errors import InputError, check_integer, check_number, check_probability
from estimators.graph.network import MAX_NODES
from raysim.networks.model import IgraphModel

MAX_BLOCKS = 1000


@dataclass(frozen=True)
class StochasticBlock(IgraphModel):
    """A node of block a and one of block b are joined with chance `probabilities[a][b]`.

    Nodes are numbered block by block.
    """

    sizes: Sequence[int]
    probabilities: Sequence[Sequence[float]]

    def __post_init__(self) -> None:
        listed = np.array(self.sizes, object)
        if listed.ndim != 1 or not 0 < len(listed) <= MAX_BLOCKS:
            raise InputError(
                f"sizes is {self.sizes!r:.40}; give a list of 1 to {MAX_BLOCKS:,} blocks' sizes, "
                "or use StochasticBlock.planted(nodes, mean_degree, blocks=4, mixing=0.1)"
            )
        sizes = tuple(check_integer("a block's size", size, 1, MAX_NODES) for size in listed)
        matrix = np.array(self.probabilities, object)
        if matrix.shape != (len(sizes),) * 2:
            raise InputError(
                f"probabilities has shape {matrix.shape}; give a row and a column for each block"
            )
        rows = tuple(tuple(check_probability("a probability", entry) for entry in row) for row in matrix)
        if rows != tuple(zip(*rows, strict=True)):
            raise InputError(
                "probabilities is not symmetric; edges have no direction, so make [a][b] equal [b][a]"
            )
        vars(self).update(sizes=sizes, probabilities=rows)
        self.declare_size(sum(sizes), round(sum(sizes) * self.mean_degree / 2))

    @classmethod
    def planted(
        cls, nodes: int, mean_degree: float, *, blocks: int = 4, mixing: float = 0.1
    ) -> "StochasticBlock":
        """Blocks of one size, as nearly as can be, with a share `mixing` of all edges between blocks."""
        nodes = check_integer("the number of nodes", nodes, 4, MAX_NODES)
        blocks = check_integer("blocks", blocks, 2, min(nodes // 2, MAX_BLOCKS))
        mean_degree, mixing = check_number("mean_degree", mean_degree, 0), check_probability("mixing", mixing)
        sizes = [nodes // blocks + (block < nodes % blocks) for block in range(blocks)]
        inside = sum(size * (size - 1) for size in sizes)
        within = nodes * mean_degree * (1 - mixing) / inside
        between = nodes * mean_degree * mixing / (nodes * (nodes - 1) - inside)
        if max(within, between) > 1:
            raise InputError(
                f"mean_degree is {mean_degree:g}, but these blocks have room for "
                f"{mean_degree / max(within, between):.4g} at this mixing; give less"
            )
        return cls(sizes, np.where(np.eye(blocks), within, between).tolist())

    def __str__(self) -> str:
        inside = sum(size * (size - 1) * self.probabilities[a][a] for a, size in enumerate(self.sizes))
        nodes, degree = sum(self.sizes), self.mean_degree
        mixing = max(0, 1 - inside / (nodes * degree)) if degree else 0
        return f"SBM(n={nodes}, k={degree:.4g}, blocks={len(self.sizes)}, mixing={round(mixing, 6):.4g})"

    @property
    def mean_degree(self) -> float:
        """As expected over draws."""
        sizes, chances = np.array(self.sizes, float), np.array(self.probabilities)
        return float(sizes @ (chances @ sizes - chances.diagonal()) / sizes.sum())

    def generate(self) -> igraph.Graph:
        return igraph.Graph.SBM(list(map(list, self.probabilities)), list(self.sizes))
