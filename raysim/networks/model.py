"""What all network models share: how one is drawn from a seed."""

import random
import threading
from abc import ABC, abstractmethod

import igraph
import numpy as np

from estimators.graph.convert import as_network
from estimators.graph.network import Network, check_size
from estimators.memory import check_memory

_IGRAPH_GENERATOR = threading.Lock()
_BYTES_A_NODE, _BYTES_AN_EDGE = 40, 190  # at the peak, when igraph hands its edges to Python


class NetworkModel(ABC):
    """A family of random networks. A sweep draws a new one for each realization."""

    timed = False
    weights = None

    @abstractmethod
    def draw(self, seed: int | np.random.Generator | None = None) -> Network:
        """One network of the family, whole. Python's and NumPy's global generators are not touched."""


class IgraphModel(NetworkModel):
    """One that igraph generates."""

    _bytes_to_draw = 0

    def declare_size(self, nodes: int, edges: int) -> None:
        """Refuse a size past the limits now, and one past a machine's memory when that machine draws it."""
        check_size(nodes, edges)
        vars(self)["_bytes_to_draw"] = _BYTES_A_NODE * nodes + _BYTES_AN_EDGE * edges

    @abstractmethod
    def generate(self) -> igraph.Graph:
        """Make one graph with igraph, whose generator is already seeded."""

    def draw(self, seed: int | np.random.Generator | None = None) -> Network:
        check_memory(self._bytes_to_draw, f"drawing {self}", "use fewer nodes or a lower degree")
        generator = random.Random(int(np.random.default_rng(seed).integers(2**63)))
        with _IGRAPH_GENERATOR:
            igraph.set_random_number_generator(generator)
            try:
                graph = self.generate()
            finally:
                igraph.set_random_number_generator(random)
        graph["name"] = str(self)
        return as_network(graph)
