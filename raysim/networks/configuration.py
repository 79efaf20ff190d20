"""Random networks with given degrees."""

import zlib
from dataclasses import dataclass
from typing import Any

import igraph
import numpy as np

from estimators.errors import InputError, check_integer
from estimators.graph.convert import as_network, is_graph
from raysim.networks.model import NetworkModel


@dataclass(frozen=True, repr=False)
class Configuration(NetworkModel):
    """A simple graph in which node i has exactly `degrees[i]` neighbours, shuffled by switching edges.

    Given a network instead, it has that network's degrees, and so is its null model.
    """

    degrees: Any

    def __post_init__(self) -> None:
        is_network = is_graph(self.degrees) and getattr(self.degrees, "ndim", 2) == 2
        listed = np.array(as_network(self.degrees).degrees if is_network else self.degrees, object)
        if listed.ndim != 1:
            raise InputError(f"degrees is {self.degrees!r:.40}; give a list with each node's, or a network")
        degrees = tuple(check_integer("a degree", degree, 0, len(listed) - 1) for degree in listed)
        self.declare_size(len(degrees), sum(degrees) // 2)
        if sum(degrees) % 2:
            raise InputError(
                f"the degrees sum to {sum(degrees):,}, but an edge has two ends; change one by 1"
            )
        if not igraph.is_graphical(degrees):
            raise InputError(
                "no network without loops and repeated edges has these degrees; lower the largest"
            )
        vars(self).update(degrees=degrees)

    def __str__(self) -> str:
        # Many sequences share a size and a mean, so a checksum tells them apart in the results.
        checksum = zlib.crc32(np.array(self.degrees, "<u4").tobytes()) % 16**4
        return f"CM(n={len(self.degrees)}, k={np.mean(self.degrees):.4g}, #{checksum:04x})"

    __repr__ = __str__

    def generate(self) -> igraph.Graph:
        # Matching stubs would make loops and repeats, and dropping those would lower the hubs' degrees.
        return igraph.Graph.Degree_Sequence(self.degrees, method="edge_switching_simple")
