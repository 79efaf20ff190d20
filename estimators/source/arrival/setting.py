"""What `arrival` can know before any report: how fast a rumour runs on this network, past these observers."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from estimators.graph.distances import count_reachable
from estimators.graph.network import Network
from estimators.process.rumour.rates import Rates
from estimators.process.rumour.spread import spread
from estimators.source.arrival.beliefs import Links
from estimators.source.arrival.messages import Edges
from estimators.source.baselines.effective_distance import effective_lengths
from estimators.source.baselines.lengths import ShortestPaths
from estimators.source.observations import Observed

_TRIALS, _TRIAL_EDGES = 8, 2_000_000
"""A pace is read from 8 simulated outbreaks, or on a large network from as few as 2."""
_MOST_SEARCHED = 2 * 10**7
"""Observers × edges."""


@dataclass(frozen=True)
class Pace:
    """SI outbreaks at one β. `times` is (trials, observers): steps since the start, rising along each row."""

    beta: float
    times: np.ndarray

    @cached_property
    def means(self) -> np.ndarray:
        """The mean time of the first report, of the second, and so on."""
        return self.times.mean(axis=0)

    @cached_property
    def lead(self) -> int:
        """How many steps before the first report a start is looked for."""
        return math.ceil(2.5 * self.means[0]) + 2

    @cached_property
    def duration(self) -> int:
        """The usual steps from the first report until nine observers in ten have reported."""
        return math.ceil((self.times[:, self.times.shape[1] * 9 // 10] - self.times[:, 0]).mean())


class Setting:
    """A network, its observers and a prior. β is the edges' mean, and their hazards go as `contacts`."""

    def __init__(
        self,
        network: Network,
        observers: np.ndarray,
        contacts: np.ndarray | None = None,
        prior: np.ndarray | None = None,
    ) -> None:
        self.network, self.observers, self.prior = network, observers, prior
        self.contacts = None if contacts is None or not contacts.any() else contacts / contacts.max()
        self._most_contacts = 1.0 if contacts is None else contacts.max(initial=0)
        self._paces: dict[tuple[float, int | None, int], Pace] = {}
        self.tables: dict[Any, Any] = {}
        """Those of `tables.py` that are kept for the next outbreak."""

    @cached_property
    def log_prior(self) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return (
                np.zeros(self.network.nodes) if self.prior is None else np.log(self.prior / self.prior.max())
            )

    @cached_property
    def clustering(self) -> float:
        """The mean of the nodes' clustering coefficients, direction aside."""
        return self.network.undirected().to_igraph().transitivity_avglocal_undirected(mode="zero")

    @property
    def has_flows(self) -> bool:
        """Whether there are weights, and `effective_distances` is quick."""
        return self.contacts is not None and len(self.observers) * self.network.edges <= _MOST_SEARCHED

    @cached_property
    def effective_distances(self) -> np.ndarray:
        """(observers, nodes), by Brockmann and Helbing. With no path, it is the longest that there is."""
        paths = ShortestPaths(
            self.network, effective_lengths(Observed(network=self.network, weights=self.contacts))
        )
        distances = np.array([paths.to(observer) for observer in self.observers.tolist()], np.float32)
        return np.nan_to_num(distances, nan=float(np.nanmax(distances)), copy=False)

    def edges(self, beta: float) -> Edges:
        tails, heads, slots = self._pairs
        return Edges(tails, heads, self._each_beta(beta)[slots])

    def links(self, beta: float, open_share: float = 1.0) -> Links:
        offsets, neighbours, mirrors, slots = self._both_ways
        return Links(
            offsets, neighbours, mirrors, self._each_beta(beta)[slots], np.float32(1 / open_share - 1)
        )

    def simulate(
        self, sources: Any, seed: int, beta: float, alpha: float = 0.0, gamma: float = 0.0
    ) -> np.ndarray:
        """The observers' times in one outbreak that starts at 0, from one node or an array of them."""
        rates = Rates(beta, alpha, gamma, 0.0)
        if self.contacts is not None:
            zeros = np.zeros(self.network.nodes)
            rates = Rates(self._slot_beta(beta), zeros + alpha, zeros + gamma, 0.0)
        return spread(self.network.adjacency, np.atleast_1d(sources), seed, rates)[0][self.observers]

    def pace(self, beta: float, source: int | None = None, trials: int = _TRIALS) -> Pace:
        """From one source, or from several. Seeds are fixed, so the same data always get the same scores."""
        if (key := (beta, source, trials)) not in self._paces:
            trials = min(max(_TRIAL_EDGES * trials // _TRIALS // max(self.network.edges, 1), 2), trials)
            spaced = self._wide_sources[(2 * np.arange(trials) + 1) * len(self._wide_sources) // (2 * trials)]
            sources = spaced.tolist() if source is None else [source] * trials
            times = np.sort([self.simulate(node, seed, beta) for seed, node in enumerate(sources)])
            # An observer that is never reached says nothing of the pace.
            self._paces[key] = Pace(beta, np.nan_to_num(np.fmax.accumulate(times, axis=1)))
        return self._paces[key]

    def hazard_of(self, node: int, beta: float) -> float:
        """−ln of the chance that an infected node tells none of its neighbours in a step."""
        first, stop = self.network.adjacency.offsets[node : node + 2].tolist()
        if self.contacts is None:
            return -(stop - first) * math.log1p(-beta)
        return float(self._factor(beta) * self.contacts[first:stop].sum())

    def beta_of_one_contact(self, beta: float) -> float:
        """The chance for a single contact that gives the edges this mean."""
        return (
            beta
            if self.contacts is None or not beta > 0
            else -math.expm1(-self._factor(beta) / self._most_contacts)
        )

    def _each_beta(self, beta: float) -> np.ndarray:
        """Of each slot, and last of an edge that is missing."""
        each = np.zeros(len(self.network.adjacency.neighbours) + 1, np.float32)
        each[:-1] = beta if self.contacts is None else self._slot_beta(beta)
        return each

    def _slot_beta(self, beta: float) -> np.ndarray:
        return -np.expm1(-self._factor(beta) * self.contacts)

    def _factor(self, beta: float) -> Any:
        """The c for which 1 − exp(−c·contacts) has the mean β."""
        return np.exp(np.interp(math.log(beta), *self._mean_by_factor))

    @cached_property
    def _mean_by_factor(self) -> tuple[np.ndarray, np.ndarray]:
        """The logarithms of the mean β and of c, from evenly spaced quantiles of the contacts."""
        assert self.contacts is not None
        sample = np.sort(self.contacts)[:: -max(len(self.contacts) // 1000, 1)]
        factors = np.linspace(-30, 30, 240)
        return np.log(-np.expm1(-np.exp(factors)[:, None] * sample).mean(axis=1)), factors

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each pair of neighbours, and its slots in the two directions. An edge that is missing has -1."""
        tails, heads, slots = self.network.undirected().edge_list()
        if not self.network.directed or not len(slots):
            return tails, heads, np.column_stack([slots, slots])
        numbered = self.network.to_scipy(np.arange(1, self.network.edges + 1)).sorted_indices()
        return tails, heads, np.column_stack([numbered[tails, heads], numbered[heads, tails]]) - 1

    @cached_property
    def _both_ways(self) -> tuple[np.ndarray, ...]:
        """The adjacency without direction, and for each of its slots the mirror and the network's own."""
        tails, heads, slots = self._pairs
        order = np.argsort(np.append(tails, heads), kind="stable")
        mirrors = np.roll(np.argsort(order), len(tails))[order]
        return self.network.both_ways.offsets, np.append(heads, tails)[order], mirrors, slots.T.ravel()[order]

    @cached_property
    def _reach(self) -> np.ndarray:
        """To how many observers each node has a path."""
        if not self.network.directed:
            components = self.network.components
            return np.bincount(components[self.observers], minlength=components.max() + 1)[components]
        return count_reachable(self.network, self.observers, np.ones((1, len(self.observers)), bool))[0]

    @cached_property
    def possible_sources(self) -> np.ndarray:
        """The nodes from which an outbreak can give two reports, or else those that come closest."""
        reach = np.where(self.log_prior > -np.inf, self._reach, -1)
        return np.flatnonzero(reach >= min(2, reach.max()))

    @cached_property
    def _wide_sources(self) -> np.ndarray:
        """Those whose outbreaks pass enough observers to show a pace."""
        return np.flatnonzero(2 * self._reach > self._reach.max())
