"""What all network models share: how one is drawn from a seed."""

import random
import threading
from abc import ABC, abstractmethod

import igraph
import numpy as np

from estimators.graph.convert import as_network
from estimators.graph.network import Network

_IGRAPH_GENERATOR = threading.Lock()


class NetworkModel(ABC):
    """A family of random networks. A sweep draws a new one for each realization."""

    @abstractmethod
    def generate(self) -> igraph.Graph:
        """Make one graph with igraph, whose generator is already seeded."""

    def draw(self, seed: int | np.random.Generator | None = None) -> Network:
        """One network of the family, whole. Python's and NumPy's global generators are not touched."""
        generator = random.Random(int(np.random.default_rng(seed).integers(2**63)))
        with _IGRAPH_GENERATOR:
            igraph.set_random_number_generator(generator)
            try:
                graph = self.generate()
            finally:
                igraph.set_random_number_generator(random)
        graph["name"] = str(self)
        return as_network(graph)
