"""The threshold model of Watts (2002), and of Kempe, Kleinberg and Tardos (2003)."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.jit import kernel
from estimators.process.claims import claim_of, settle
from estimators.process.draws import keys_of
from estimators.process.interface import Process, Run, weighted_setting
from estimators.process.outbreak import Outbreak
from estimators.process.varying import Varying, check_share
from estimators.settings import setting

_ROUNDING = 1 - 1e-12
"""So that 3 neighbours of 10 meet a threshold of 0.3, however the sums are rounded."""


@dataclass(frozen=True, repr=False)
class Threshold(Process):
    """In each step, a node adopts if a share `threshold` of its in-neighbours had adopted before it.

    It takes at least one, so nothing begins away from the sources. `threshold` is a number from 0 to 1, a
    SciPy distribution, one number a node (a dict by label, or a list in the order of `network.labels`), or
    a function `(rng, network)`. The share is one of weight if the `Network` was given weights, or if
    `weighted` is True. A node's infector is one of the neighbours that tipped it, chosen uniformly.

    >>> import igraph, raysim
    >>> raysim.simulate(igraph.Graph.Ring(5), Threshold(0.6), source=[0, 2]).arrival_times
    array([ 0.,  1.,  0., nan, nan])
    """

    threshold: Any = setting(
        functools.partial(check_share, bounded=False),
        title="threshold",
        help="The share of its neighbours at which a node adopts, or a distribution.",
    )
    weighted: bool | None = weighted_setting()

    def spread(self, run: Run) -> Outbreak:
        network, sources, _, until, draws = run
        shares, weights = self.threshold, self.weights_on(network)
        if isinstance(shares, Varying):
            shares = shares.values("threshold", network, draws)
        if weights is None:
            weights, totals = np.empty(0), network.in_degrees
        else:
            totals = np.bincount(network.adjacency.neighbours, weights, network.nodes)
        needed = totals * (shares * _ROUNDING)
        times, infectors = _cascade(network.adjacency, weights, needed, sources, draws.seed, until)
        return Outbreak(network, times, infectors, sources, until, in_steps=True)


@kernel
def _cascade(
    adjacency: Adjacency,
    weights: np.ndarray,
    needed: np.ndarray,
    sources: np.ndarray,
    seed: int,
    until: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Breadth first: each adopter lowers what its neighbours still need, by its edge's weight or by 1."""
    offsets, neighbours = adjacency
    times, claims = np.full(len(needed), math.nan), np.zeros(len(needed), np.uint64)
    told_in, adopters, key = np.zeros(len(needed)), np.empty(len(needed), np.uint32), keys_of(seed)[0]
    for entry, source in enumerate(sources):
        times[source], adopters[entry] = 0, source
    visited, count = 0, len(sources)
    while visited < count and times[adopters[visited]] + 1 <= until:
        node, visited = adopters[visited], visited + 1
        step = times[node] + 1
        for slot in range(offsets[node], offsets[node + 1]):
            other, weight = neighbours[slot], weights[slot] if len(weights) else 1.0
            if times[other] < step or not weight:
                continue
            claims[other] = max(claim_of(key, slot, node), claims[other] * np.uint64(told_in[other] == step))
            needed[other], told_in[other] = needed[other] - weight, step
            if needed[other] <= 0 and times[other] != step:
                times[other], adopters[count], count = step, other, count + 1
    return times, settle(times, claims, until)
