"""A network with one outbreak on it, and the calls that the benchmarks time there."""

import itertools
from functools import partial
from typing import Any

import numpy as np

from benchmarks import peers
from benchmarks.timing import side_by_side
from estimators import Network, locate
from raysim import simulate


class Case:
    """Locators take turns over several outbreaks, since a walk's length depends on the outbreak."""

    def __init__(self, network: Network, observers: int, beta: float = 0.5, outbreaks: int = 8) -> None:
        self.network, self.beta = network.largest_component(), beta
        self.graph = self.network.to_igraph()
        self.observers = (
            np.random.default_rng(0).choice(self.network.nodes, observers, replace=False).tolist()
        )
        labels = self.network.labels[self.observers].tolist()
        self.outbreaks = [
            simulate(self.network, beta=beta, seed=seed).arrivals(labels) for seed in range(outbreaks)
        ]

    def unit(self) -> Any:
        """igraph's distances from the observers: what a careful script pays before it has scored anything."""
        return self.graph.distances(self.observers)

    def locators(self, methods: list[str], seconds: float = 0.5) -> dict[str, float]:
        """CPU seconds of one call of each, routes included, beside the unit and a Pearson by igraph."""
        times = dict(zip(self.observers, self.outbreaks[0].values(), strict=True))
        work = {method: partial(self._locate_all, method) for method in methods}
        timed = side_by_side(
            work | {"unit": self.unit, "peer": lambda: peers.pearson_by_igraph(self.graph, times)}, seconds
        )
        return {name: spent / len(self.outbreaks) if name in work else spent for name, spent in timed.items()}

    def spreading(self, gamma: float, seconds: float = 0.5) -> tuple[float, dict[str, float]]:
        """CPU seconds of one run by raysim, and by each peer."""
        seeds = itertools.count()

        def ours() -> Any:
            return simulate(self.network, beta=self.beta, gamma=gamma, seed=next(seeds))

        timed = side_by_side({"raysim": ours} | peers.spreaders(self.network, self.beta, gamma), seconds)
        return timed.pop("raysim"), timed

    def _locate_all(self, method: str) -> None:
        for arrivals in self.outbreaks:
            locate(self.network, arrivals, method=method, beta=self.beta, nearest_observers=15)
