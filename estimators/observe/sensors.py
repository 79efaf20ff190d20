"""How a sweep watches an outbreak: where the observers are, and how their reports err."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from estimators.errors import check_number, check_probability
from estimators.graph.network import Network
from estimators.placement.methods import check_placement, choose_observers
from estimators.seeds.cache import SharedDraws
from estimators.settings import Configurable, setting

MAX_TIMING_NOISE = 10**9


@dataclass(frozen=True, eq=False, repr=False)
class Sensors(Configurable):
    """Observers who report arrival times."""

    observer_density: float = setting(
        check_probability, 0.1, title="observer density ρ", help="The share of the nodes that observe."
    )
    placement: Any = setting(check_placement, "random", title="placement", help="How observers are chosen.")
    timing_noise: float = setting(
        functools.partial(check_number, low=0, high=MAX_TIMING_NOISE),
        0.0,
        title="timing noise σ",
        help="The standard deviation of a report's error.",
    )
    missed_reports: float = setting(
        check_probability, 0.0, title="missed reports", help="The chance that an observer reports nothing."
    )

    def observers(self, network: Network, draws: SharedDraws) -> np.ndarray:
        """Node indices, rising. The stream starts afresh, so a denser random set holds every sparser one."""
        streams = draws.streams
        rng = (streams.rng_for_user if callable(self.placement) else streams.rng)("observers")
        return np.sort(
            choose_observers(self.placement, network, round(self.observer_density * network.nodes), rng)
        )

    def report(self, arrival_times: np.ndarray, observers: np.ndarray, draws: SharedDraws) -> np.ndarray:
        """Each observer's time, or NaN. A node errs alike at all levels and under all placements."""
        times, nodes = arrival_times[observers], len(arrival_times)
        if self.timing_noise:
            times += self.timing_noise * draws.normals("timing noise", nodes)[observers]
        if self.missed_reports:
            times[draws.uniforms("missed reports", nodes)[observers] < self.missed_reports] = np.nan
        return times
