"""One run of the rumour model."""

import secrets
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from estimators.errors import check_integer
from estimators.graph.convert import as_network
from estimators.graph.network import Network
from estimators.rumour.run import Rates, any_source
from estimators.rumour.spread import spread
from estimators.seeds.generators import global_state_kept
from raysim.spreading.model import as_weighted_network, checked_model
from raysim.spreading.rates import Luck

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Outbreak:
    """What one run did. The arrays are in the network's order of nodes."""

    network: Network
    arrival_times: np.ndarray
    """The step in which each node was infected: 0 for the source, NaN for never."""
    infectors: np.ndarray
    """The index of the node that infected each one: -1 for the source and for those never reached."""

    @property
    def source(self) -> Hashable:
        return self.network.labels[self.arrival_times == 0].tolist()[0]

    @property
    def size(self) -> float:
        """The share of the network's nodes that were ever infected."""
        return final_size(self.arrival_times)

    def arrivals(self, observers: Any = None) -> dict[Hashable, float]:
        """The times at these labels (by default all), as `estimators.locate` takes them."""
        nodes = slice(None) if observers is None else self.network.positions(observers, role="observer")
        return dict(zip(self.network.labels[nodes].tolist(), self.arrival_times[nodes].tolist(), strict=True))

    def table(self) -> "pd.DataFrame":
        """The columns node, time and infected_by, with the network's labels."""
        import pandas as pd

        labels = self.network.labels
        infected_by = pd.Series(labels[self.infectors], dtype=object).where(self.infectors >= 0, None)
        return pd.DataFrame({"node": labels, "time": self.arrival_times, "infected_by": infected_by})


def simulate(
    network: Any,
    *,
    beta: Any,
    alpha: Any = 0.0,
    gamma: Any = 0.0,
    coupling: float = 0.0,
    beta_heterogeneity: float = 0.0,
    alpha_heterogeneity: float = 0.0,
    gamma_heterogeneity: float = 0.0,
    weighted: bool = False,
    source: Hashable | None = None,
    seed: int | np.random.Generator | None = None,
) -> Outbreak:
    """Spread a rumour from `source` (a label; by default a uniformly drawn node) until it can go no further.

    In each step an infected node infects each susceptible neighbour with chance `beta`. It is stifled with
    chance `alpha` by each neighbour that knows the rumour, or else forgets it with chance `gamma`. With
    `coupling` c, a node that has heard from k neighbours is infected with chance β(1 + c(k − 1)) by each.

    A heterogeneity h draws that rate for each edge or node, with the given mean m and variance h·m(1 − m).
    A rate may also be a SciPy distribution or a function `(rng, network)`, and α and γ a dict by label.
    `beta="weights"` takes the weights as chances; `weighted` makes weight w count as w contacts a step.

    >>> import igraph
    >>> simulate(igraph.Graph.Ring(5), beta=1, source=0).arrival_times
    array([0., 1., 2., 2., 1.])
    """
    model = checked_model(
        beta, alpha, gamma, coupling, beta_heterogeneity, alpha_heterogeneity, gamma_heterogeneity, weighted
    )
    network = as_weighted_network(network) if model.needs_weights else as_network(network)
    if isinstance(seed, np.random.Generator):
        key = int(seed.integers(2**63))
    else:
        key = secrets.randbits(63) if seed is None else check_integer("seed", seed, 0, 2**63 - 1)
    start = any_source(key, network.nodes) if source is None else network.position(source, role="source")
    if model.is_uniform:
        rates = Rates(*model[:4])
    else:
        model.check_against(network)
        with global_state_kept():
            rates = Luck(network, key).rates(model)
    return Outbreak(network, *spread(network.adjacency, start, key, rates))


def final_size(arrival_times: np.ndarray) -> float:
    """The share of nodes that were ever infected."""
    return (len(arrival_times) - int(np.count_nonzero(np.isnan(arrival_times)))) / len(arrival_times)
