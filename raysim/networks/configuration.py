"""Random networks with given degrees."""

import zlib
from dataclasses import dataclass
from typing import Any

import igraph
import numpy as np

from estimators.errors import InputError, check_integer
from estimators.graph.convert import as_network, is_graph
from raysim.networks.model import IgraphModel


@dataclass(frozen=True, repr=False)
class Configuration(IgraphModel):
    """A simple graph in which node i has exactly `degrees[i]` neighbours, shuffled by switching edges.

    Given a network instead, it has that network's degrees, and so is its null model. With `in_degrees`, or
    given a directed network, it is directed, and `degrees` count the outgoing edges.
    """

    degrees: Any
    in_degrees: Any = None

    def __post_init__(self) -> None:
        outgoing, incoming = self.degrees, self.in_degrees
        if is_graph(outgoing) and getattr(outgoing, "ndim", 2) == 2:
            network = as_network(outgoing)
            outgoing, incoming = network.degrees, network.in_degrees if network.directed else incoming
        degrees = _checked("degrees", outgoing)
        incoming = None if incoming is None else _checked("in_degrees", incoming)
        self.declare_size(len(degrees), sum(degrees) // (1 if incoming else 2))
        if incoming is None and sum(degrees) % 2:
            raise InputError(
                f"the degrees sum to {sum(degrees):,}, but an edge has two ends; change one by 1"
            )
        if incoming is not None and (len(incoming), sum(incoming)) != (len(degrees), sum(degrees)):
            raise InputError("degrees and in_degrees differ in length or in sum; give those of one network")
        if not igraph.is_graphical(degrees, incoming):
            raise InputError(
                "no network without loops and repeated edges has these degrees; lower the largest"
            )
        vars(self).update(degrees=degrees, in_degrees=incoming)

    def __str__(self) -> str:
        # Many sequences share a size and a mean, so a checksum tells them apart in the results.
        checksum = zlib.crc32(np.array(self.degrees + (self.in_degrees or ()), "<u4").tobytes()) % 16**4
        return f"CM(n={len(self.degrees)}, k={np.mean(self.degrees):.4g}, #{checksum:04x})"

    __repr__ = __str__

    def generate(self) -> igraph.Graph:
        # Matching stubs would make loops and repeats, and dropping those would lower the hubs' degrees.
        return igraph.Graph.Degree_Sequence(
            *filter(None, (self.degrees, self.in_degrees)), method="edge_switching_simple"
        )


def _checked(name: str, given: Any) -> tuple[int, ...]:
    listed = np.array(given, object)
    if listed.ndim != 1:
        raise InputError(f"{name} is {given!r:.40}; give a list with each node's, or a network")
    return tuple(check_integer("a degree", degree, 0, len(listed) - 1) for degree in listed)
