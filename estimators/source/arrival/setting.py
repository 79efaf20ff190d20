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
from estimators.source.arrival.messages import Edges

_TRIALS, _TRIAL_EDGES = 8, 2_000_000
"""A pace is read from 8 simulated outbreaks, or on a large network from as few as 2."""


@dataclass(frozen=True)
class Pace:
    """SI outbreaks at one β. `times` is (trials, observers): steps since the start, rising along each row."""

    beta: float
    times: np.ndarray

    @cached_property
    def lead(self) -> int:
        """How many steps before the first report a start is looked for."""
        return math.ceil(2.5 * self.times[:, 0].mean()) + 2

    @cached_property
    def duration(self) -> int:
        """The usual steps from the first report until nine observers in ten have reported."""
        return math.ceil((self.times[:, self.times.shape[1] * 9 // 10] - self.times[:, 0]).mean())

    def width(self, reports: int) -> float:
        """The usual standard deviation of so many earliest reports."""
        return math.sqrt(self.times[:, :reports].var(axis=1).mean())


class Setting:
    """A connected network and its observers. β is the edges' mean, and their hazards go as `contacts`."""

    def __init__(self, network: Network, observers: np.ndarray, contacts: np.ndarray | None) -> None:
        self.network, self.observers = network, observers
        self.contacts = None if contacts is None or not contacts.any() else contacts / contacts.max()
        self._most_contacts = 1.0 if contacts is None else contacts.max()
        self._paces: dict[tuple[float, int | None], Pace] = {}

    def edges(self, beta: float) -> Edges:
        tails, heads, slots = self._pairs
        each = (
            np.full(len(self.network.adjacency.neighbours), beta)
            if self.contacts is None
            else self._slot_beta(beta)
        )
        return Edges(tails, heads, np.append(each, 0).astype(np.float32)[slots])

    def simulate(
        self, source: int, seed: int, beta: float, alpha: float = 0.0, gamma: float = 0.0
    ) -> np.ndarray:
        """The observers' times in one outbreak that starts at 0."""
        rates = Rates(beta, alpha, gamma, 0.0)
        if self.contacts is not None:
            zeros = np.zeros(self.network.nodes)
            rates = Rates(self._slot_beta(beta), zeros + alpha, zeros + gamma, 0.0)
        return spread(self.network.adjacency, np.array([source]), seed, rates)[0][self.observers]

    def pace(self, beta: float, source: int | None = None) -> Pace:
        """From one source, or from several. Seeds are fixed, so the same data always get the same scores."""
        if (beta, source) not in self._paces:
            trials = min(max(_TRIAL_EDGES // self.network.edges, 2), _TRIALS)
            spaced = self._wide_sources[(2 * np.arange(trials) + 1) * len(self._wide_sources) // (2 * trials)]
            sources = spaced.tolist() if source is None else [source] * trials
            times = np.sort([self.simulate(node, seed, beta) for seed, node in enumerate(sources)])
            # An observer that is never reached says nothing of the pace.
            self._paces[beta, source] = Pace(beta, np.nan_to_num(np.fmax.accumulate(times, axis=1)))
        return self._paces[beta, source]

    def beta_of_one_contact(self, beta: float) -> float:
        """The chance for a single contact that gives the edges this mean."""
        return beta if self.contacts is None else -math.expm1(-self._factor(beta) / self._most_contacts)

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
        if not self.network.directed:
            return tails, heads, np.column_stack([slots, slots])
        numbered = self.network.to_scipy(np.arange(1, self.network.edges + 1)).sorted_indices()
        return tails, heads, np.column_stack([numbered[tails, heads], numbered[heads, tails]]) - 1

    @cached_property
    def _reach(self) -> np.ndarray:
        """To how many observers each node has a path."""
        if not self.network.directed:
            return np.full(self.network.nodes, len(self.observers))
        return count_reachable(self.network, self.observers, np.ones((1, len(self.observers)), bool))[0]

    @cached_property
    def possible_sources(self) -> np.ndarray:
        """The nodes from which an outbreak can give two reports, or else those that come closest."""
        return np.flatnonzero(self._reach >= min(2, self._reach.max()))

    @cached_property
    def _wide_sources(self) -> np.ndarray:
        """Those whose outbreaks pass enough observers to show a pace."""
        return np.flatnonzero(2 * self._reach > self._reach.max())
