"""A network whose edges are open only at certain times."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from estimators.errors import InputError, check_flag
from estimators.graph.exposure import Exposure, exposure_of, without_overlaps
from estimators.graph.labels import in_label_order
from estimators.graph.network import Dropped, Network
from estimators.memory import check_memory
from estimators.time_axis import DURATIONS, NUMBERS, TimeAxis, length_and_unit

if TYPE_CHECKING:
    import pandas as pd

_BYTES_A_CONTACT = 80  # at the peak, as they are sorted


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Contacts(Network):
    """Timed contacts. As a `Network`, it has an edge between each two nodes that ever met.

    The contacts of edge e of `edge_list` are `starts[rows]` to `ends[rows]`, in order of time, where `rows`
    is `slice(offsets[e], offsets[e + 1])`. The record runs from `first` to `last`, on the time axis `axis`.
    """

    timed = True

    offsets: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    first: float
    last: float
    slotted: bool
    """Whether the rows had one duration. Someone infected in a slot can then pass it on from its end."""
    axis: TimeAxis = NUMBERS

    @staticmethod
    def from_columns(
        time: Any, one: Any, other: Any, *, end: Any = None, duration: Any = None, directed: bool = False
    ) -> "Contacts":
        """From columns of equal length: when each contact began, and the labels of its two nodes.

        Give each contact's `end`, or one `duration` for all. Times are numbers or dates.

        >>> Contacts.from_columns([0, 20, 20], ["ann", "ann", "bob"], ["bob", "bob", "cy"], duration=20)
        <Contacts 'contacts': 3 nodes, 3 contacts on 2 edges, from 0 to 40>
        """
        import pandas as pd

        given = {"time": time, "one": one, "other": other} | ({} if end is None else {"end": end})
        if len(set(map(len, given.values()))) > 1:
            raise InputError("the columns of the contacts differ in length; give each contact a row in all")
        table = pd.DataFrame({name: pd.Series(column).array for name, column in given.items()})
        if (empty := table.isna().any(axis=1)).any():
            raise InputError(f"contact {empty.argmax() + 1:,} lacks a node or a time; complete or remove it")
        times = table.drop(columns=["one", "other"])
        axis = TimeAxis.of(times)
        starts, *ends = (axis.numbers(column, f"the contacts' {name}") for name, column in times.items())
        positions, labels = pd.factorize(pd.concat([table["one"], table["other"]]))
        return Contacts.from_rows(
            labels.tolist(),
            *np.split(positions, 2),
            starts=starts,
            ends=ends[0] if ends else None,
            duration=duration,
            directed=check_flag("directed", directed),
            axis=axis,
        )

    @staticmethod
    def from_rows(
        labels: Sequence[Hashable] | np.ndarray,
        tails: np.ndarray,
        heads: np.ndarray,
        *,
        starts: np.ndarray,
        ends: np.ndarray | None = None,
        duration: Any = None,
        directed: bool = False,
        name: str = "contacts",
        axis: TimeAxis = NUMBERS,
    ) -> "Contacts":
        """As `from_columns`, with the nodes as positions in distinct `labels` and the times as floats.

        Time in which a pair is in contact already counts once. Loops, and rows that add no time, are dropped.
        """
        check_memory(_BYTES_A_CONTACT * len(starts), f"{len(starts):,} contacts", "use a part of the record")
        slotted, ends = ends is None, _checked_ends(starts, ends, duration, axis)
        loops = int(np.count_nonzero(tails == heads))
        lasting = np.flatnonzero((tails != heads) & (starts < ends)).astype(np.uint32)
        if not len(lasting):
            raise InputError(
                f"{name} has no contact between two nodes that lasts any time; give at least one"
            )
        network, edges = _pairs(labels, tails[lasting], heads[lasting], directed=directed)
        order = np.lexsort((starts[lasting], edges))
        offsets, rows = np.searchsorted(edges[order], np.arange(network.edges + 1)), lasting[order]
        del edges, order, lasting
        offsets, kept_starts, kept_ends = without_overlaps(offsets, starts[rows], ends[rows])
        return Contacts(
            labels=network.labels,
            adjacency=network.adjacency,
            directed=directed,
            name=name,
            dropped=Dropped(loops, len(starts) - loops - len(kept_starts)),
            offsets=offsets,
            starts=kept_starts,
            ends=kept_ends,
            first=float(kept_starts.min()),
            last=float(kept_ends.max()),
            slotted=slotted,
            axis=axis,
        )

    def __post_init__(self) -> None:
        for array in (self.offsets, self.starts, self.ends):  # they are lent to users' functions
            array.flags.writeable = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.__post_init__()

    def __repr__(self) -> str:
        first, last = map(self.axis.describe_moment, (self.first, self.last))
        edges = f"{self.edges:,} {'directed ' * self.directed}edges"
        return (
            f"<Contacts {self.name!r}: {self.nodes:,} nodes, {len(self.starts):,} contacts on {edges}, "
            f"from {first} to {last}>"
        )

    @property
    def span(self) -> float:
        """The length of the record."""
        return self.last - self.first

    @property
    def exposure(self) -> Exposure:
        return self._exposure

    @cached_property
    def _exposure(self) -> Exposure:
        return exposure_of(self, self.offsets, self.starts, self.ends)

    def table(self) -> "pd.DataFrame":
        """The columns start, end, i and j, in order of time."""
        import pandas as pd

        order = np.argsort(self.starts, kind="stable")
        tails, heads = (self.labels[self._each_row(ends)[order]] for ends in self.edge_list()[:2])
        start, end = self.axis.shown(self.starts[order]), self.axis.shown(self.ends[order])
        return pd.DataFrame({"start": start, "end": end, "i": tails, "j": heads})

    def aggregated(self, per: Any = 1.0) -> Network:
        """The static network whose weights are each pair's time in contact, divided by `per`.

        With the slots' duration as `per`, weights count contacts. With `per=contacts.span` they are shares of
        the record, so that an `Epidemic` of the same rate has as many chances on each edge.
        """
        weights = np.add.reduceat(self.ends - self.starts, self.offsets[:-1]) / self.axis.duration(per, "per")
        tails, heads, _ = self.edge_list()
        return Network.from_edges(
            self.labels,
            tails,
            heads,
            weights=weights,
            directed=self.directed,
            name=f"{self.name}, aggregated",
        )

    def shuffled(self, seed: int | np.random.Generator | None = None) -> "Contacts":
        """The null model of permuted times: a contact keeps its pair and length, and takes another's start.

        So the aggregate and the activity over time stay, while order and bursts go. Two contacts of one pair
        that come to overlap both count.
        """
        starts = np.random.default_rng(seed).permutation(self.starts)
        order = np.lexsort((starts, self._each_row(np.arange(self.edges))))
        starts, lengths = starts[order], (self.ends - self.starts)[order]
        return replace(self, starts=starts, ends=starts + lengths, name=f"{self.name}, shuffled")

    def _each_row(self, by_edge: np.ndarray) -> np.ndarray:
        return np.repeat(by_edge, np.diff(self.offsets))

    def _redirected(self, tails: np.ndarray, heads: np.ndarray, *, directed: bool) -> "Contacts":
        tails, heads = self._each_row(tails), self._each_row(heads)
        contacts = Contacts.from_rows(
            self.labels, tails, heads, starts=self.starts, ends=self.ends, directed=directed, name=self.name
        )
        return self._on_this_record(contacts)

    def with_edges(self, kept: np.ndarray) -> "Contacts":
        tails, heads, _ = self.edge_list()
        tails, heads, rows = map(self._each_row, (tails, heads, kept))
        contacts = Contacts.from_rows(
            self.labels,
            tails[rows],
            heads[rows],
            starts=self.starts[rows],
            ends=self.ends[rows],
            directed=self.directed,
            name=self.name,
        )
        return self._on_this_record(contacts)

    def _on_this_record(self, contacts: "Contacts") -> "Contacts":
        return replace(contacts, first=self.first, last=self.last, slotted=self.slotted, axis=self.axis)

    def whole_components(self, inside: np.ndarray) -> "Contacts":
        network, edges = super().whole_components(inside), inside[self.edge_list()[0]]
        rows = self._each_row(edges)
        return replace(
            self,
            labels=network.labels,
            adjacency=network.adjacency,
            offsets=np.concatenate([[0], np.cumsum(np.diff(self.offsets)[edges])]),
            starts=self.starts[rows],
            ends=self.ends[rows],
        )

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the nodes, the contacts and the record's bounds."""
        facts = super().fingerprint, self.first, self.last, self.slotted, self.directed, str(self.axis.origin)
        digest = hashlib.sha256(repr(facts).encode())
        for array in (self.offsets, self.starts, self.ends):
            digest.update(array.data)
        return digest.hexdigest()[:16]


def _checked_ends(starts: np.ndarray, ends: np.ndarray | None, duration: Any, axis: TimeAxis) -> np.ndarray:
    if (ends is None) == (duration is None):
        raise InputError(
            "the contacts have no ends; give how long each lasts, as in duration=20 (--duration 20)"
            if ends is None
            else "the contacts have ends of their own; leave the duration out"
        )
    if ends is None:
        length = axis.duration(duration, "duration")
        unit = length_and_unit(duration, "duration")[1] if isinstance(duration, str) else None
        if axis.origin is not None and not (unit or isinstance(duration, DURATIONS)) and (starts % 1).any():
            raise InputError(
                f'duration is {duration}, and the times have clocks; add its unit, as in "{duration}s"'
            )
        return starts + length
    if (early := ends < starts).any():
        row = int(early.argmax())
        raise InputError(
            f"contact {row + 1:,} ends at {axis.describe_moment(ends[row])}, before it starts at "
            f"{axis.describe_moment(starts[row])}; mend or remove it"
        )
    return ends


def _pairs(
    labels: Sequence[Hashable] | np.ndarray, tails: np.ndarray, heads: np.ndarray, *, directed: bool
) -> tuple[Network, np.ndarray]:
    """The network of the pairs that met, and each row's place in its `edge_list`."""
    import pandas as pd

    labels, order = in_label_order(labels)
    position = np.arange(len(labels)) if order is None else np.argsort(order)
    tails, heads = position[tails], position[heads]
    if not directed:
        tails, heads = np.minimum(tails, heads), np.maximum(tails, heads)
    pair_of_row, pairs = pd.factorize(tails * len(labels) + heads)
    del tails, heads
    # Contacts in both directions differ in their times, so the network stays directed.
    network = replace(
        Network.from_edges(labels, *np.divmod(pairs, len(labels)), directed=directed), directed=directed
    )
    tails, heads, _ = network.edge_list()
    edges = pd.Index(tails.astype(np.int64) * len(labels) + heads).get_indexer(pairs)
    return network, edges.astype(np.uint32)[pair_of_row]
