"""Networks on which an outbreak may really have run, if the user's lacks edges or has the wrong weights."""

from dataclasses import replace

import numpy as np

from estimators.graph.network import Network
from estimators.source.arrival.setting import Setting

MISSING_SHARES = (0.2, 0.3, 0.45)
"""Of the true network's edges."""
UNEVENNESS = (1.0, 0.5)
"""The deviation of the logarithm of a rate's unknown factors: one for the edge, and one for each end.
It is less if the user gave weights."""
DEGREE_POWERS = (0.0, 0.5, 0.0, 1.0)
"""Unknown weights may also go as a power of the ends' degrees, as air traffic does."""


class TrueNetworks:
    """A few are drawn, with fixed random seeds, and serve all outbreaks."""

    def __init__(self, setting: Setting) -> None:
        self._made = {(0.0, -1): setting}

    def chosen(self, edges: float | None, rates: float | None) -> tuple[Setting, float]:
        """By a uniform number for each fault that it has. Also the share of its edges that are missing."""
        missing = 0.0 if edges is None else MISSING_SHARES[int(edges * len(MISSING_SHARES))]
        number = -1 if rates is None else int(rates * len(DEGREE_POWERS))
        if (missing, -1) not in self._made:
            self._made[missing, -1] = _with_more_edges(self._made[0.0, -1], missing)
        if (missing, number) not in self._made:
            self._made[missing, number] = _with_uneven_rates(self._made[missing, -1], number)
        return self._made[missing, number], missing


def _with_more_edges(setting: Setting, missing: float) -> Setting:
    """A new edge's ends go by their degree plus one, and it has the weight of an old edge."""
    network, rng = setting.network, np.random.default_rng(1)
    (tails, heads, slots), nodes = network.edge_list(), np.arange(network.nodes)
    if not (count := round(len(slots) * missing / (1 - missing))):
        return setting
    ends = (network.tails, network.adjacency.neighbours)
    more = (rng.choice(np.append(own, nodes), count) for own in ends)
    copied = np.append(slots, rng.choice(slots, count))
    denser = Network.from_edges(
        nodes, *map(np.append, (tails, heads), more), weights=copied, directed=network.directed
    )
    assert denser.weights is not None
    like = denser.weights.astype(np.intp)
    weights, contacts = (None if own is None else own[like] for own in (network.weights, setting.contacts))
    denser = replace(denser, labels=network.labels, weights=weights, weights_wanted=network.weights_wanted)
    return Setting(denser, setting.observers, contacts)


def _with_uneven_rates(setting: Setting, number: int) -> Setting:
    network, rng = setting.network, np.random.default_rng(number)
    deviation = UNEVENNESS[setting.contacts is not None]
    by_node, by_edge = (rng.lognormal(0, deviation, size) for size in (network.nodes, network.edges))
    if setting.contacts is None:
        by_node *= (network.degrees + 1) ** DEGREE_POWERS[number]
    factors = by_node[network.tails] * by_node[network.adjacency.neighbours] * by_edge[network.edge_of_slot]
    return Setting(
        network, setting.observers, factors if setting.contacts is None else factors * setting.contacts
    )
