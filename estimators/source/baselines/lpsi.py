"""Wang, Wang, Pei and Ye (AAAI, 2017): spread the nodes' labels, and look for the peaks."""

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.jit import kernel
from estimators.observe.snapshot import Tests
from estimators.source.baselines.each_snapshot import each_snapshot
from estimators.source.baselines.lengths import strengths_of
from estimators.source.observations import Scores, Snapshots

ALPHA = 0.5
"""The share of its label that a node takes from its neighbours."""
_SETTLED = 1e-14
"""The change at which the labels have converged. It is well under the difference at which scores tie."""


def lpsi(snapshots: Snapshots) -> Scores:
    """The converged labels (1 − α)(I − αS)⁻¹Y, where S = D^(−½) W D^(−½).

    Y is 1 for a node found reached, −1 for one found susceptible, and 0 for one that was not seen. A node
    that is certain to have been spared gets no score.
    """
    network, strengths = snapshots.network, strengths_of(snapshots)

    def score(tests: Tests) -> tuple[np.ndarray, ...]:
        given = np.zeros(network.nodes)
        given[tests.nodes] = -1
        given[tests.heard(network.nodes)] = 1
        possible = np.flatnonzero(~tests.spared(network.nodes))
        return possible, _propagated(network.adjacency, strengths, given)[possible]

    return each_snapshot(snapshots, score)


@kernel
def _propagated(adjacency: Adjacency, strengths: np.ndarray, given: np.ndarray) -> np.ndarray:
    """The fixed point of G = αSG + (1 − α)Y, by Gauss–Seidel."""
    offsets, neighbours = adjacency
    scales = np.zeros(len(given))
    for node in range(len(given)):
        degree = strengths[offsets[node] : offsets[node + 1]].sum()
        scales[node] = degree**-0.5 if degree else 0.0
    labels, scaled, change = given.copy(), given * scales, np.inf
    while change > _SETTLED:
        change = 0.0
        for node in range(len(given)):
            total = 0.0
            for slot in range(offsets[node], offsets[node + 1]):
                total += strengths[slot] * scaled[neighbours[slot]]
            label = ALPHA * scales[node] * total + (1 - ALPHA) * given[node]
            change = max(change, abs(label - labels[node]) / max(1.0, abs(label)))
            labels[node], scaled[node] = label, label * scales[node]
    return labels
