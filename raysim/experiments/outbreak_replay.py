"""What lay behind one row of an experiment on outbreaks."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from estimators.graph.contacts import Contacts
from estimators.graph.network import Network
from estimators.observe.snapshot import Snapshot
from estimators.process.interface import Process
from estimators.process.outbreak import Outbreak
from estimators.process.rumour.model import Rumour
from estimators.process.rumour.rates import Rates
from estimators.seeds.cache import SharedDraws
from estimators.source.location import Location
from raysim.engine.definition.replay import Replay

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_CANDIDATES = 5


@dataclass(frozen=True, kw_only=True, eq=False)
class OutbreakReplay(Replay):
    """A row of `rumour_size` or `outbreak_curves`. Arrays are in the order of the network's nodes."""

    outbreak: Outbreak
    process: Process
    draws: SharedDraws

    @property
    def rates(self) -> Rates | None:
        """Those that a rumour had on each edge and node. None for another process."""
        return self.process.rates(self.network, self.draws) if isinstance(self.process, Rumour) else None

    @property
    def network(self) -> Network:
        """The largest component of this realization's graph."""
        return self.outbreak.network

    @property
    def source(self) -> Hashable:
        return self.outbreak.source

    @property
    def arrival_times(self) -> np.ndarray:
        """The true times, with NaN for never."""
        return self.outbreak.arrival_times

    def describe(self) -> str:
        return self.outbreak.describe("rumour" if isinstance(self.process, Rumour) else "outbreak")

    def tables(self) -> dict[str, "pd.DataFrame"]:
        edges, nodes = _edges(self.network), self.outbreak.table()
        if (rates := self.rates) and isinstance(rates.beta, np.ndarray):
            edges["beta"] = rates.beta[self.network.edge_list()[2]]
            nodes["alpha"], nodes["gamma"] = rates.alpha, rates.gamma
        contacts = {"contacts": self.network.table()} if isinstance(self.network, Contacts) else {}
        return {"edges": edges, "nodes": nodes, "curves": self.outbreak.curves()} | contacts

    def draw(self) -> "Figure":
        from raysim.plots.outbreak_map import draw_outbreak

        return draw_outbreak(self.outbreak)


@dataclass(frozen=True, kw_only=True, eq=False)
class LocalizationReplay(OutbreakReplay):
    """A row of `localization`."""

    reports: dict[Hashable, float] | Snapshot
    """The snapshot; or each observer's label and the time that it reported, faults included, or NaN."""
    location: Location

    @property
    def observers(self) -> list[Hashable]:
        return list(self.reports.labels if isinstance(self.reports, Snapshot) else self.reports)

    @property
    def scores(self) -> np.ndarray:
        """The locator's; -inf for a node that got none."""
        return self.location.scores

    def describe(self) -> str:
        best = ", ".join(f"{node} ({score:.6g})" for node, score, _ in self._best().itertuples(index=False))
        told = "nodes seen were found reached" if isinstance(self.reports, Snapshot) else "observers reported"
        return (
            f"{super().describe()}\n{self.row['reports']:,} of {len(self.reports):,} {told}, and "
            f"{self.location.method} gave the source rank {self.row['rank']:,}.\n"
            + (f"Best nodes (scores): {best}." if best else "No node got a score.")
        )

    def tables(self) -> dict[str, "pd.DataFrame"]:
        import pandas as pd

        if isinstance(self.reports, Snapshot):
            seen = {"snapshot": self.reports.table()}
        else:
            seen = {"arrivals": pd.DataFrame({"node": self.observers, "time": list(self.reports.values())})}
        if (known := self.location.case.network) is not self.network:
            seen["known_edges"] = _edges(known)
        return super().tables() | seen | {"scores": self.location.table()}

    def draw(self) -> "Figure":
        from raysim.plots.outbreak_map import draw_outbreak

        best, reached = self._best(), self.outbreak.arrivals(self.observers)
        # An observer whose report was missed would look as if it had reported, so it is drawn as any node.
        times = {} if isinstance(self.reports, Snapshot) else self.reports
        shown = [node for node, time in times.items() if np.isnan(time) == np.isnan(reached[node])]
        return draw_outbreak(
            self.outbreak,
            observers=shown,
            candidates=best["node"].tolist(),
            ranks=best["rank"].tolist(),
            title=f"{self.location.method} gives the source rank {self.row['rank']:,} in {self.network.name}",
        )

    def _best(self) -> "pd.DataFrame":
        best = self.location.table(_CANDIDATES)[["node", "score", "rank"]]
        return best[best["score"] > -np.inf]


def _edges(network: Network) -> "pd.DataFrame":
    import pandas as pd

    tails, heads, _ = network.edge_list()
    return pd.DataFrame({"source": network.labels[tails], "target": network.labels[heads]})
