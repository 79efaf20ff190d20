"""One realization's network and sources, on which outbreaks with any settings are run."""

import math
from typing import Any, NamedTuple

from estimators.errors import InputError
from estimators.graph.contacts import Contacts
from estimators.graph.convert import is_graph, with_any_weights
from estimators.graph.network import Network
from estimators.plugins import described, function_name
from estimators.process.conditions import Conditions
from estimators.process.interface import Process
from estimators.process.outbreak import Outbreak
from estimators.seeds.cache import SharedDraws
from estimators.seeds.streams import Streams
from raysim.networks.model import NetworkModel


class NetworkChoice(NamedTuple):
    """The parameters that decide a realization's network."""

    network: Any
    directed: bool | None = None
    shuffled: bool = False


class Spreading(NamedTuple):
    """The parameters that decide an outbreak on it."""

    process: Process
    conditions: Conditions


class Scene:
    """The part of a realization that is the same at all settings, on the network's largest component."""

    def __init__(self, choice: NetworkChoice, streams: Streams) -> None:
        network = choice.network
        self._is_drawn = not isinstance(network, Network)
        if isinstance(network, NetworkModel):
            network = network.draw(streams.rng("network"))
        elif not isinstance(network, Network):
            network = _users_network(network, streams)
        self.network = part_in_use(network, choice)
        if isinstance(self.network, Contacts) and choice.shuffled:
            self.network = self.network.shuffled(streams.rng("shuffle"))
        rng = streams.rng("outbreak")
        self.draws = SharedDraws(int(rng.integers(2**63)))
        self._first_source = int(rng.integers(self.network.nodes))

    def spread(self, spreading: Spreading, lasting: float = math.inf) -> Outbreak:
        """One outbreak, which ends so long after its start if its own end is no sooner."""
        if self._is_drawn:  # a given network is checked once, as the sweep is defined
            spreading.process.check_network(self.network)
        run = spreading.conditions.run_on(self.network, self.draws, self._first_source)
        if run.start + lasting < run.until:
            run = run._replace(until=run.start + lasting)
        return spreading.process.spread(run)


def part_in_use(network: Network, choice: NetworkChoice) -> Network:
    check_shuffling(network, choice)
    return (network.undirected() if choice.directed is False else network).largest_component()


def check_shuffling(network: Network | NetworkModel, choice: NetworkChoice) -> None:
    if choice.shuffled and not network.timed:
        raise InputError(f"{network} has no times to shuffle; give timed contacts, or leave shuffled out")


def _users_network(function: Any, streams: Streams) -> Network:
    graph = function(streams.rng_for_user("network"))
    if not is_graph(graph):
        raise InputError(
            f"the network model {function_name(function)} returned {described(graph)}; "
            "return an igraph or NetworkX graph, an adjacency matrix, or Contacts"
        )
    return with_any_weights(graph)
