"""What the rumour experiments have in common: their parameters, and a realization's network and outbreaks."""

import os
from typing import Any, NamedTuple

import numpy as np

from estimators.errors import InputError, check_probability
from estimators.graph.convert import as_network, is_graph
from estimators.graph.network import Network
from raysim.engine.experiment import Parameter, Point
from raysim.engine.names import name_of
from raysim.engine.streams import Streams
from raysim.networks.model import NetworkModel
from raysim.spreading.contacts import Rates, spread


def check_network(name: str, value: Any) -> Any:
    """A model, a function from a generator to a graph, a graph, or the path of a file."""
    if isinstance(value, str | os.PathLike):
        from raysim.files.networks import read_network

        return read_network(value)
    if is_graph(value):
        return as_network(value)
    if isinstance(value, NetworkModel) or (callable(value) and not isinstance(value, type)):
        return value
    raise InputError(
        f"{name} is {name_of(value)}; give a model such as BarabasiAlbert(1000, mean_degree=8), "
        "a graph, a file's path, or a function from a random generator to a graph"
    )


RUMOUR_PARAMETERS = {
    "network": Parameter(check_network),
    "beta": Parameter(check_probability),
    "alpha": Parameter(check_probability, 0.0),
    "gamma": Parameter(check_probability, 0.0),
}
RUMOUR_TITLES = {
    "beta": "spreading rate β",
    "alpha": "stifling rate α",
    "gamma": "forgetting rate γ",
    "size": "final size",
}


def rates_of(point: Point) -> Rates:
    return Rates(point["beta"], point["alpha"], point["gamma"], 0.0)


class Scene(NamedTuple):
    """The part of a realization that is the same at all rates."""

    network: Network
    """The largest connected component."""
    source: int
    key: int

    @classmethod
    def draw(cls, network: Any, streams: Streams) -> "Scene":
        if isinstance(network, NetworkModel):
            network = network.draw(streams.rng("network"))
        elif not isinstance(network, Network):
            network = as_network(network(streams.rng_for_user("network")))
        network, rng = network.largest_component(), streams.rng("outbreak")
        key = int(rng.integers(2**63))
        return cls(network, int(rng.integers(network.nodes)), key)

    def arrival_times(self, rates: Rates) -> np.ndarray:
        return spread(self.network.adjacency, self.source, self.key, rates)[0]
