"""Many outbreaks on one network and its observers, for the checks of `arrival` that no sweep makes."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from estimators import Network
from estimators.source.arrival.setting import Setting
from raysim import BarabasiAlbert, ErdosRenyi, read_network

MODELS = {"BA": BarabasiAlbert(1000, mean_degree=8), "ER": ErdosRenyi(1000, mean_degree=8)}
REAL = {
    "e-mail": "out.arenas-email",
    "ca-GrQc": "ca-GrQc.txt",
    "fb-pages-food": "fb-pages-food.edges",
    "power grid": "out.opsahl-powergrid",
}

Delays = Callable[[np.random.Generator, int], np.ndarray]


class Outbreaks(NamedTuple):
    """`times` is (outbreaks, observers), counted from the start."""

    sources: np.ndarray
    times: np.ndarray

    def with_two_reports(self) -> "Outbreaks":
        usable = np.count_nonzero(~np.isnan(self.times), axis=1) >= 2
        return Outbreaks(self.sources[usable], self.times[usable])


def real_networks(folder: Path) -> dict[str, Network]:
    return {name: read_network(folder / file).largest_component() for name, file in REAL.items()}


def watched(network: Network, rng: np.random.Generator, density: float = 0.1) -> Setting:
    network = network.largest_component()
    observers = rng.choice(network.nodes, round(density * network.nodes), replace=False)
    return Setting(network, np.sort(observers), None)


def rumours(setting: Setting, rng: np.random.Generator, count: int, *rates: float) -> Outbreaks:
    """At β, α and perhaps γ."""
    sources = rng.integers(setting.network.nodes, size=count)
    times = [setting.simulate(source, int(rng.integers(2**63)), *rates) for source in sources.tolist()]
    return Outbreaks(sources, np.array(times))


def delayed(setting: Setting, rng: np.random.Generator, count: int, delays: Delays) -> Outbreaks:
    """Every edge takes a time drawn from `delays`, and the rumour takes the quickest path."""
    nodes, (tails, heads, _) = setting.network.nodes, setting.network.edge_list()
    sources, times = rng.integers(nodes, size=count), []
    for source in sources:
        lengths = csr_array((delays(rng, len(tails)).astype(float), (tails, heads)), shape=(nodes, nodes))
        times.append(dijkstra(lengths, directed=False, indices=source)[setting.observers])
    return Outbreaks(sources, np.array(times))
