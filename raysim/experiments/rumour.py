"""What the rumour experiments have in common: their parameters, and a realization's network and outbreaks."""

import os
from typing import Any

import numpy as np

from estimators.errors import InputError
from estimators.graph.convert import is_graph
from estimators.graph.network import Network
from estimators.names import name_of
from estimators.plugins import check_function, described, function_name
from estimators.rumour.spread import spread
from estimators.seeds.streams import Streams
from raysim.engine.definition.experiment import REQUIRED, Parameter, Point
from raysim.networks.model import NetworkModel
from raysim.spreading.model import CHECKS, Model, as_weighted_network
from raysim.spreading.rates import Luck
from raysim.spreading.rumour import Outbreak


def check_network(name: str, value: Any) -> Any:
    """A model, a function from a generator to a graph, a graph, or the path of a file."""
    if isinstance(value, str | os.PathLike):
        from raysim.files.networks import read_network

        return read_network(value)
    if is_graph(value):
        return as_weighted_network(value)
    if isinstance(value, NetworkModel):
        return value
    if callable(value) and not isinstance(value, type):
        check_function("network model", value, ("rng",))
        return value
    raise InputError(
        f"{name} is {name_of(value)}; give a model such as BarabasiAlbert(1000, mean_degree=8), "
        "a graph, a file's path, or a function from a random generator to a graph"
    )


RUMOUR_VERSION = {"the rumour process": "version 1"}
"""It covers the draws of the network, the source and the rates too."""
_DEFAULTS = {"beta": REQUIRED, "weighted": False}
RUMOUR_PARAMETERS = {"network": Parameter(check_network)} | {
    name: Parameter(check, _DEFAULTS.get(name, 0.0)) for name, check in CHECKS.items()
}
RUMOUR_TITLES = {
    "beta": "spreading rate β",
    "alpha": "stifling rate α",
    "gamma": "forgetting rate γ",
    "coupling": "coupling c",
    "beta_heterogeneity": "heterogeneity of β",
    "alpha_heterogeneity": "heterogeneity of α",
    "gamma_heterogeneity": "heterogeneity of γ",
    "size": "final size",
}


def model_of(point: Point) -> Model:
    return Model(*map(point.__getitem__, Model._fields))


def check_point(point: Point) -> None:
    """Raise if the rates do not suit each other or the network."""
    model, network = model_of(point), point["network"]
    model.check()
    if isinstance(network, Network):
        model.check_against(network)
    elif isinstance(network, NetworkModel) and model.needs_weights:
        raise InputError(f"{network} has no weights; use beta_heterogeneity, or a network with weights")


class Scene:
    """The part of a realization that is the same at all rates, on the network's largest component."""

    def __init__(self, network: Any, streams: Streams) -> None:
        if isinstance(network, NetworkModel):
            network = network.draw(streams.rng("network"))
        elif not isinstance(network, Network):
            network = _users_network(network, streams)
        self.network: Network = network.largest_component()
        rng = streams.rng("outbreak")
        self._key = int(rng.integers(2**63))
        self.source = int(rng.integers(self.network.nodes))
        self._luck = Luck(self.network, self._key)

    def spread(self, model: Model) -> np.ndarray:
        """Run an outbreak and return its arrival times. `rates` and `outbreak` are those of the latest."""
        self.rates = self._luck.rates(model)
        self._latest = spread(self.network.adjacency, self.source, self._key, self.rates)
        return self._latest[0]

    @property
    def outbreak(self) -> Outbreak:
        return Outbreak(self.network, *self._latest)

    def known_beta(self, model: Model) -> float:
        """The one β that a locator is told: the number that was given, or else the mean over the edges."""
        if isinstance(model.beta, float) and not model.weighted:
            return model.beta
        return self.rates.beta.sum() / max(len(self.rates.beta), 1)


def _users_network(function: Any, streams: Streams) -> Network:
    graph = function(streams.rng_for_user("network"))
    if not is_graph(graph):
        raise InputError(
            f"the network model {function_name(function)} returned {described(graph)}; "
            "return an igraph or NetworkX graph, or an adjacency matrix"
        )
    return as_weighted_network(graph)
