"""Small problems for `posterior`."""

import math

import numpy as np

from estimators.graph.network import Network
from estimators.observe import snapshot
from estimators.source.observations import Options, Snapshots
from estimators.source.posterior.locator import SampledPosterior

CODES = {"S": 1, "E": 2, "I": 4, "R": 8, "H": 14, "?": 0}


def network_of(weights):
    tails, heads = np.nonzero(weights)
    values = weights[tails, heads]
    return Network.from_edges(
        range(len(weights)), tails, heads, weights=values if np.ptp(values) else None, directed=True
    )


def snapshots(network, seen, process, age=math.nan, *, times=0.0, prior=None, options=None, seed=0, **more):
    """`seen` has a letter a node: a state, "H" for any but S, or "?"."""
    states = np.array([CODES[letter] for letter in seen], np.uint8)
    nodes = np.flatnonzero(states)
    tests = snapshot.Tests(nodes, states[nodes], (np.zeros(len(states)) + times)[nodes], age, **more)
    return Snapshots(
        network=network,
        tests=[tests],
        processes=[process],
        prior=prior,
        options=[options or Options()],
        fresh_rng=lambda: np.random.default_rng(seed),
    )


def located(*arguments, **settings):
    return SampledPosterior(snapshots(*arguments, **settings), 0)
