"""A simple network, directed or not, that keeps its user's labels."""

import hashlib
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from estimators.errors import InputError
from estimators.graph.adjacency import Adjacency, induced_adjacency, simple_adjacency
from estimators.graph.components import component_numbers
from estimators.graph.labels import in_label_order
from estimators.memory import check_memory

if TYPE_CHECKING:
    import igraph
    from scipy.sparse import csr_array

MAX_NODES = 100_000_000
MAX_EDGES = 1_000_000_000
_BYTES_A_NODE, _BYTES_AN_EDGE = 32, 56  # at the peak, as it is built


class Dropped(NamedTuple):
    """What was left out to make a network simple, or undirected if that was asked for."""

    loops: int = 0
    repeated_edges: int = 0
    directed_edges: int = 0


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Network:
    """A simple network. Node i is `labels[i]`, and nodes are in the order of their labels.

    That order is numeric if all labels are integers, or text that spells integers. So nothing depends on
    the order in which the edges were given. `weights` has one entry a slot of `adjacency`.

    If it is `directed`, an edge a → b lets a infect b, and `adjacency` and `degrees` count outgoing edges.
    """

    timed: ClassVar[bool] = False
    """Whether edges are open only at certain times, as those of `Contacts` are."""

    labels: np.ndarray
    adjacency: Adjacency
    weights: np.ndarray | None = None
    directed: bool = False
    weights_wanted: bool = True
    """False if the weights just came with another library's graph. A process then uses them only if told."""
    name: str = "network"
    dropped: Dropped = field(default_factory=Dropped)

    @staticmethod
    def from_edges(
        labels: Sequence[Hashable] | np.ndarray,
        tails: ArrayLike,
        heads: ArrayLike,
        *,
        weights: ArrayLike | None = None,
        directed: bool = False,
        name: str = "network",
    ) -> "Network":
        """Build from distinct labels in any order, and the edges' ends as positions in `labels`.

        Loops and repeats are dropped and counted, and a repeated edge keeps its largest weight. If every
        directed edge runs both ways alike, the network is undirected.
        """
        tails, heads = np.asarray(tails), np.asarray(heads)
        check_size(len(labels), len(tails))
        check_memory(
            _BYTES_A_NODE * len(labels) + _BYTES_AN_EDGE * len(tails),
            f"a network of {len(labels):,} nodes and {len(tails):,} edges",
            "use a part of it, or a larger machine",
        )
        if len(tails) != len(heads) or any(
            len(ends) and not 0 <= ends.min() <= ends.max() < len(labels) for ends in (tails, heads)
        ):
            raise InputError(f"each edge needs two ends, given as positions from 0 to {len(labels) - 1}")
        tails, heads = tails.astype(np.uint32), heads.astype(np.uint32)
        labels, order = in_label_order(labels)
        if order is not None:
            position = np.empty(len(order), np.uint32)
            position[order] = np.arange(len(order))
            tails, heads = position[tails], position[heads]
        if weights is not None:
            weights = np.asarray(weights, np.float64)
            heaviest_first = np.argsort(-weights)
            tails, heads, weights = tails[heaviest_first], heads[heaviest_first], weights[heaviest_first]
        adjacency, rows = simple_adjacency(len(labels), tails, heads, directed=directed)
        loops = int(np.count_nonzero(tails == heads))
        network = Network(
            labels=labels,
            adjacency=adjacency,
            weights=None if weights is None else weights[rows],
            directed=directed,
            name=name,
            dropped=Dropped(loops, len(tails) - loops - len(rows) // (1 if directed else 2)),
        )
        return replace(network, directed=False) if directed and network._is_symmetric() else network

    def __repr__(self) -> str:
        return (
            f"<Network {self.name!r}: {self.nodes:,} nodes, "
            f"{self.edges:,} {'directed ' * self.directed}edges>"
        )

    def __str__(self) -> str:
        return self.name

    def __getstate__(self) -> dict[str, Any]:
        """Leave behind the private caches, which are as large as the network and quick to make again."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for array in self.adjacency:
            array.flags.writeable = False

    @property
    def nodes(self) -> int:
        return len(self.labels)

    @property
    def edges(self) -> int:
        return len(self.adjacency.neighbours) // (1 if self.directed else 2)

    @property
    def degrees(self) -> np.ndarray:
        return np.diff(self.adjacency.offsets).astype(np.int64)

    @property
    def in_degrees(self) -> np.ndarray:
        return np.diff(self.backward.offsets).astype(np.int64)

    @property
    def backward(self) -> Adjacency:
        """Each node's neighbours against the direction: those that can infect it."""
        return self._backward[0] if self.directed else self.adjacency

    @property
    def mirrored_slots(self) -> np.ndarray:
        """For each slot of `backward`, the slot of `adjacency` that has the same edge the right way round."""
        return self._backward[1]

    @property
    def both_ways(self) -> Adjacency:
        """Each node's neighbours in either direction."""
        return self._both_ways if self.directed else self.adjacency

    @property
    def tails(self) -> np.ndarray:
        """The node that each slot belongs to."""
        return np.repeat(np.arange(self.nodes, dtype=np.uint32), self.degrees)

    @cached_property
    def _backward(self) -> tuple[Adjacency, np.ndarray]:
        """With the slot of `adjacency` that each of its own mirrors."""
        return simple_adjacency(self.nodes, self.adjacency.neighbours, self.tails, directed=True)

    @cached_property
    def _both_ways(self) -> Adjacency:
        return simple_adjacency(self.nodes, self.tails, self.adjacency.neighbours, directed=False)[0]

    def _is_symmetric(self) -> bool:
        backward, mirrored = self._backward
        return all(map(np.array_equal, backward, self.adjacency)) and (
            self.weights is None or np.array_equal(self.weights, self.weights[mirrored])
        )

    def edge_list(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each edge once: its tail, its head and its slot. An undirected edge runs from its lower node."""
        tails, heads = self.tails, self.adjacency.neighbours
        slots = np.flatnonzero((tails < heads) | self.directed)
        return tails[slots], heads[slots], slots

    @property
    def edge_of_slot(self) -> np.ndarray:
        """Each slot's place in `edge_list`."""
        return self._edge_of_slot

    @cached_property
    def _edge_of_slot(self) -> np.ndarray:
        slots, edges = self.edge_list()[2], np.empty(len(self.adjacency.neighbours), np.intp)
        edges[slots] = np.arange(len(slots))
        if not self.directed:
            edges[self._backward[1][slots]] = edges[slots]
        return edges

    def undirected(self) -> "Network":
        """The network without direction. Of two opposite edges, the larger weight is kept."""
        return self._undirected if self.directed else self

    @cached_property
    def _undirected(self) -> "Network":
        return self._redirected(*self.edge_list()[:2], directed=False)

    def reversed(self) -> "Network":
        """The network with every edge turned round, as a list of who follows whom needs."""
        tails, heads, _ = self.edge_list()
        return self._redirected(heads, tails, directed=True) if self.directed else self

    def _redirected(self, tails: np.ndarray, heads: np.ndarray, *, directed: bool) -> "Network":
        """A directed network's edges, in the order of `edge_list`, with these ends."""
        network = Network.from_edges(
            self.labels, tails, heads, weights=self.weights, directed=directed, name=self.name
        )
        dropped = self.dropped._replace(
            repeated_edges=self.dropped.repeated_edges + network.dropped.repeated_edges,
            directed_edges=0 if directed else self.edges + self.dropped.repeated_edges,
        )
        return replace(network, weights_wanted=self.weights_wanted, dropped=dropped)

    def to_igraph(self) -> "igraph.Graph":
        """The same network, with vertex i as node i and edges in the order of `edge_list`."""
        import igraph

        tails, heads, _ = self.edge_list()
        return igraph.Graph(
            n=self.nodes, edges=np.column_stack([tails, heads]).astype(np.int64), directed=self.directed
        )

    def to_scipy(self, values: np.ndarray | None = None) -> "csr_array":
        """The adjacency matrix, with one of `values` a slot, or with ones."""
        from scipy.sparse import csr_array

        offsets, neighbours = (array.astype(np.int32) for array in self.adjacency)
        entries = np.ones(len(neighbours)) if values is None else values.copy()
        return csr_array((entries, neighbours, offsets), shape=(self.nodes,) * 2)

    def positions(self, labels: Iterable[Hashable], *, role: str = "node") -> np.ndarray:
        """The node index of each label. `role` says what an unknown label is called in the error."""
        labels = labels if isinstance(labels, Collection) else list(labels)
        try:
            return np.fromiter(map(self._positions.__getitem__, labels), np.int64)
        except (KeyError, TypeError):
            raise self._unknown(role, next(label for label in labels if not self.has(label))) from None

    def has(self, label: Hashable) -> bool:
        return isinstance(label, Hashable) and label in self._positions

    def position(self, label: Hashable, *, role: str = "node") -> int:
        """`positions` of one label."""
        if label not in self._positions:
            raise self._unknown(role, label)
        return self._positions[label]

    def _unknown(self, role: str, label: Hashable) -> InputError:
        examples = ", ".join(map(repr, self.labels[:3].tolist()))
        label = label.item() if isinstance(label, np.generic) else label
        return InputError(f"{role} {label!r} is not in the network; use its labels, such as {examples}")

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return {label: position for position, label in enumerate(self.labels.tolist())}

    @cached_property
    def components(self) -> np.ndarray:
        """The number of each node's component, direction aside, counted in the order of their first nodes."""
        return component_numbers(self.both_ways)

    @cached_property
    def is_connected(self) -> bool:
        return not self.components.any()

    def largest_component(self) -> "Network":
        """The largest weakly connected component; among equals, the one with the smallest label."""
        return self.component(0 if self.is_connected else int(np.bincount(self.components).argmax()))

    def component(self, number: int) -> "Network":
        """One connected component, by its number in `components`."""
        if self.is_connected:
            return self
        if number not in self._extracted:
            self._extracted[number] = self.whole_components(self.components == number)
        return self._extracted[number]

    @property
    def unweighted(self) -> "Network":
        return self if self.weights is None else self._without_weights

    @cached_property
    def _without_weights(self) -> "Network":
        return replace(self, weights=None)

    @cached_property
    def _extracted(self) -> dict[int, "Network"]:
        return {}

    def with_edges(self, kept: np.ndarray) -> "Network":
        """All the nodes, and those edges of `edge_list` that are marked."""
        tails, heads, slots = (column[kept] for column in self.edge_list())
        weights = None if self.weights is None else self.weights[slots]
        network = Network.from_edges(
            self.labels, tails, heads, weights=weights, directed=self.directed, name=self.name
        )
        return replace(network, weights_wanted=self.weights_wanted)

    def whole_components(self, inside: np.ndarray) -> "Network":
        """The part on the nodes that are marked, which no edge joins to the others."""
        adjacency, slots = induced_adjacency(self.adjacency, inside)
        return Network(
            labels=self.labels[inside],
            adjacency=adjacency,
            weights=None if self.weights is None else self.weights[slots],
            directed=self.directed,
            weights_wanted=self.weights_wanted,
            name=self.name,
        )

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the labels, edges and weights, but not of the name."""
        digest = hashlib.sha256()
        labels = self.labels if self.labels.dtype == np.int64 else repr(self.labels.tolist()).encode()
        for part in (labels, *self.adjacency, b"" if self.weights is None else self.weights):
            digest.update(memoryview(part))  # type: ignore[arg-type]
        return digest.hexdigest()[:16]


def check_size(nodes: int, edges: int) -> None:
    """Refuse a network past the limits, before anything of its size is allocated."""
    if not 0 < nodes <= MAX_NODES:
        raise InputError(f"the network has {nodes:,} nodes; from 1 to {MAX_NODES:,} are allowed")
    if edges > MAX_EDGES:
        raise InputError(f"the network has {edges:,} edges; at most {MAX_EDGES:,} are allowed")
