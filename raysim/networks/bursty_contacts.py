"""Timed contacts that come in bursts."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from estimators.errors import InputError, check_integer, check_number
from estimators.graph.contacts import Contacts
from estimators.graph.convert import as_network
from estimators.memory import check_memory
from raysim.networks.model import NetworkModel

_BYTES_A_CONTACT = 120
_MOST_BURSTY = 0.9


@dataclass(frozen=True)
class BurstyContacts(NetworkModel):
    """Each edge of `network`, a model or a graph, is in contact in `contacts` of `slots` slots of length 1.

    The gaps between an edge's contacts are gamma distributed, scaled to fill the record and wrapped round it
    from a uniform offset, so that activity is even over time. `burstiness` is (σ − μ) / (σ + μ) of that gamma
    law (Goh and Barabási, 2008): near −1 contacts are regular, at 0 random, and towards 1 they come in
    bursts.

    >>> import igraph
    >>> BurstyContacts(igraph.Graph.Ring(4), slots=100, contacts=5).draw(seed=1)
    <Contacts 'Bursty(network, 5 in 100, B=0.5)': 4 nodes, 20 contacts on 4 edges, from 0 to 100>
    """

    timed = True

    network: Any
    _: KW_ONLY
    slots: int = 1000
    contacts: int = 20
    burstiness: float = 0.5

    def __post_init__(self) -> None:
        network = self.network if isinstance(self.network, NetworkModel) else as_network(self.network)
        if network.timed:
            raise InputError(f"{network} has timed contacts already; give a static network or a model of one")
        slots = check_integer("slots", self.slots, 1, 10**12)
        vars(self).update(
            network=network,
            slots=slots,
            contacts=check_integer("contacts", self.contacts, 1, slots),
            burstiness=check_number("burstiness", self.burstiness, -_MOST_BURSTY, _MOST_BURSTY),
        )

    def __str__(self) -> str:
        return f"Bursty({self.network}, {self.contacts} in {self.slots}, B={self.burstiness:.12g})"

    def draw(self, seed: int | np.random.Generator | None = None) -> Contacts:
        rng = np.random.default_rng(seed)
        network = self.network.draw(rng) if isinstance(self.network, NetworkModel) else self.network
        check_memory(
            _BYTES_A_CONTACT * network.edges * self.contacts, f"drawing {self}", "use fewer contacts"
        )
        offsets = rng.integers(self.slots, size=(network.edges, 1))
        shape = ((1 - self.burstiness) / (1 + self.burstiness)) ** 2
        shares = rng.dirichlet(np.full(self.contacts, shape), network.edges).cumsum(axis=1)
        idle = np.rint(shares * (self.slots - self.contacts))
        starts = np.sort((offsets + idle + np.arange(self.contacts)) % self.slots, axis=1).ravel()
        return Contacts(
            labels=network.labels,
            adjacency=network.adjacency,
            directed=network.directed,
            name=str(self),
            offsets=np.arange(network.edges + 1) * self.contacts,
            starts=starts,
            ends=starts + 1,
            first=0.0,
            last=float(self.slots),
            slotted=True,
        )
