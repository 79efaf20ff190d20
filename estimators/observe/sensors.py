"""How a sweep watches an outbreak: where the observers are, and how their reports err."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from estimators.errors import check_integer, check_number, check_probability
from estimators.graph.network import Network
from estimators.placement.methods import check_placement, choose_observers
from estimators.process.outbreak import Outbreak
from estimators.seeds.cache import SharedDraws
from estimators.settings import Configurable, setting

_LONGEST = 10**9
check_length = functools.partial(check_number, low=0, high=_LONGEST)
"""Of a time by which reports err."""


@dataclass(frozen=True, eq=False, repr=False)
class Sensors(Configurable):
    """Observers who report arrival times."""

    observer_density: float = setting(
        check_probability, 0.1, title="observer density ρ", help="The share of the nodes that observe."
    )
    placement: Any = setting(check_placement, "random", title="placement", help="How observers are chosen.")
    timing_noise: float = setting(
        check_length,
        0.0,
        title="timing noise σ",
        help="The standard deviation of a report's error.",
    )
    missed_reports: float = setting(
        check_probability, 0.0, title="missed reports", help="The chance that an observer reports nothing."
    )
    reporting_lag: float = setting(
        check_length,
        0.0,
        title="mean lag of a report",
        help="The mean of a memoryless wait before each report.",
    )
    wrong_dates: int = setting(
        functools.partial(check_integer, low=0), 0, title="wrong dates", help="How many reports are misdated."
    )
    date_error: float = setting(
        functools.partial(check_number, low=-_LONGEST, high=_LONGEST),
        -10.0,
        title="error of a wrong date",
        help="What is added to a misdated report.",
    )
    late_start: float = setting(
        check_length,
        0.0,
        title="late start of the series",
        help="How long after the outbreak the series begins. Earlier arrivals are reported then.",
    )

    def observers(self, network: Network, draws: SharedDraws) -> np.ndarray:
        """Node indices, rising. The stream starts afresh, so a denser random set holds every sparser one."""
        streams = draws.streams
        rng = (streams.rng_for_user if callable(self.placement) else streams.rng)("observers")
        return np.sort(
            choose_observers(self.placement, network, round(self.observer_density * network.nodes), rng)
        )

    def report(self, outbreak: Outbreak, observers: np.ndarray, draws: SharedDraws) -> np.ndarray:
        """Each observer's time, or NaN. A node errs alike at all levels and under all placements."""
        times, nodes = outbreak.arrival_times[observers], outbreak.network.nodes
        if self.timing_noise:
            times += self.timing_noise * draws.normals("timing noise", nodes)[observers]
        if self.missed_reports:
            times[draws.uniforms("missed reports", nodes)[observers] < self.missed_reports] = np.nan
        if self.reporting_lag:
            waits = -np.log1p(-draws.uniforms("reporting lag", nodes)[observers])
            whole = np.floor(waits / math.log1p(1 / self.reporting_lag))
            times += whole if outbreak.in_steps else self.reporting_lag * waits
        if self.late_start:
            times = np.maximum(times, outbreak.start + self.late_start)
        if self.wrong_dates:
            order = draws.uniforms("wrong dates", nodes)[observers].argsort()
            times[order[~np.isnan(times[order])][: self.wrong_dates]] += self.date_error
        return times
