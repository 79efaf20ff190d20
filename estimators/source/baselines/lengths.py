"""Shortest paths where edges have lengths."""

import math

import numpy as np

from estimators.graph.adjacency import Adjacency, induced_adjacency
from estimators.graph.network import Network
from estimators.graph.weights import contacts_of
from estimators.process.passage import Periods, first_passage
from estimators.source.observations import Observed


class ShortestPaths:
    """`lengths` has one entry a slot of the network. It is above 0, and inf for an edge that is closed.

    If only the nodes `inside` are to be used, they are numbered anew.
    """

    def __init__(self, network: Network, lengths: np.ndarray, inside: np.ndarray | None = None) -> None:
        self._forward = network.adjacency, lengths
        self._backward = network.backward, lengths[network.mirrored_slots]
        if inside is not None:
            self._forward, self._backward = (
                _induced(*self._forward, inside),
                _induced(*self._backward, inside),
            )
        self.nodes = len(self._forward[0].offsets) - 1
        self._periods = Periods(np.zeros(self.nodes), np.full(self.nodes, math.inf))

    def to(self, target: int) -> np.ndarray:
        """(nodes,): the distance from each node to this one, or NaN where it has no path."""
        return self._search(*self._backward, target)

    def out_of(self, origin: int) -> np.ndarray:
        return self._search(*self._forward, origin)

    def _search(self, adjacency: Adjacency, lengths: np.ndarray, origin: int) -> np.ndarray:
        origins = np.array([origin], np.int64)
        return first_passage(adjacency, origins, math.inf, np.uint64(0), lengths, self._periods)[0]


def _induced(adjacency: Adjacency, lengths: np.ndarray, inside: np.ndarray) -> tuple[Adjacency, np.ndarray]:
    part, slots = induced_adjacency(adjacency, inside)
    return part, lengths[slots]


def strengths_of(observed: Observed) -> np.ndarray:
    """(slots,): numbers in proportion to the edges' rates of transmission. Ones if there are no weights."""
    contacts = contacts_of(observed.weights, as_chances=observed.as_chances)
    return np.ones(len(observed.network.adjacency.neighbours)) if contacts is None else contacts


def delays_of(strengths: np.ndarray) -> np.ndarray:
    """The mean wait on each edge, at a rate of its strength."""
    return np.divide(1, strengths, out=np.full(len(strengths), math.inf), where=strengths > 0)
