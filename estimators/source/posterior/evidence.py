"""Snapshots and arrival times in one form, on the clock of the process."""

import math
from typing import NamedTuple, Self

import numpy as np

from estimators.errors import InputError
from estimators.graph.contacts import Contacts
from estimators.observe.snapshot import SUSCEPTIBLE, Tests
from estimators.source.observations import Observations, Snapshots

NEVER_LOOKS = 0.1
"""The chance that an observer which was reached stays silent. Silence is then a hint, and no proof."""
_LEAST_NOISE, _LEAST_NOISE_IN_STEPS = 0.03, 0.15
"""The least timing error: a share of the reports' spread, and in steps enough for 1 in 28 to be one off."""
_NO_NODES, _NO_TIMES = np.empty(0, np.int64), np.empty(0)


class Reports(NamedTuple):
    """Each observer was reached from `low`, which may be -inf, to `high`."""

    nodes: np.ndarray = _NO_NODES
    low: np.ndarray = _NO_TIMES
    high: np.ndarray = _NO_TIMES
    margin: float = 0.0
    """Half of the unit to which the times were rounded."""
    least_noise: float = 0.0


class Evidence(NamedTuple):
    """All that was seen of one outbreak. A silent observer is a negative test at the horizon."""

    tests: Tests
    """With times on the clock of the process."""
    reports: Reports
    horizon: float
    """The end of the history that is rebuilt."""
    zero: float
    """The time from which the answer counts."""

    @property
    def is_positive(self) -> np.ndarray:
        """Of each test."""
        return self.tests.states & SUSCEPTIBLE == 0

    @property
    def reached(self) -> np.ndarray:
        """The nodes that some observation says were reached."""
        return np.union1d(self.tests.nodes[self.is_positive], self.reports.nodes)

    @property
    def span(self) -> float:
        """From the earliest observation to the horizon."""
        return self.horizon - min(
            self.tests.times.min(initial=self.horizon), self.reports.high.min(initial=self.horizon)
        )

    def without(self, node: int) -> Self:
        """As if this node had not been seen."""
        tests, reports = self.tests, self.reports
        tested, timed = tests.nodes != node, reports.nodes != node
        return self._replace(
            tests=tests._replace(
                nodes=tests.nodes[tested], states=tests.states[tested], times=tests.times[tested]
            ),
            reports=reports._replace(
                nodes=reports.nodes[timed], low=reports.low[timed], high=reports.high[timed]
            ),
        )


def evidence_of(observed: Snapshots | Observations, outbreak: int, *, in_steps: bool) -> Evidence:
    if isinstance(observed, Observations):
        return _of_arrivals(observed, outbreak, in_steps)
    tests, network = observed.tests[outbreak], observed.network
    if in_steps:  # a test between two steps sees the earlier
        past = 0.0 if math.isnan(tests.age) else tests.age % 1
        tests = tests._replace(times=np.floor(np.round(tests.times + past, 9)), age=tests.age - past)
        return Evidence(tests, Reports(), 0.0, past)
    horizon = 0.0
    if isinstance(network, Contacts):
        horizon = network.last if math.isnan(tests.moment) else tests.moment
    return Evidence(tests._replace(times=tests.times + horizon), Reports(), horizon, horizon)


def _of_arrivals(observed: Observations, outbreak: int, in_steps: bool) -> Evidence:
    zero, times = 0.0, observed.times[outbreak]
    if observed.network.timed:
        if observed.first_reports is None:
            raise InputError("on timed contacts, posterior needs the reports' times on the record's clock")
        zero = float(np.nan_to_num(observed.first_reports[outbreak]))
    is_silent = np.isnan(times)
    high = times[~is_silent]
    low = high if observed.earliest is None else observed.earliest[outbreak][~is_silent]
    margin = 0.5 if in_steps or not (high % 1).any() else 0.0
    spread = float(np.subtract(*np.quantile(high, [0.84, 0.16])) / 2) if len(high) else 0.0
    noise = max(
        _LEAST_NOISE * (spread or float(high.max(initial=0)) or 1.0), _LEAST_NOISE_IN_STEPS * in_steps
    )
    horizon = zero + float(high.max(initial=0))
    horizon = math.ceil(horizon) if in_steps else horizon + margin + 2 * noise
    silent = observed.observers[is_silent]
    tests = Tests(
        silent,
        np.full(len(silent), SUSCEPTIBLE, np.uint8),
        np.full(len(silent), float(horizon)),
        false_negatives=NEVER_LOOKS,
    )
    return Evidence(
        tests, Reports(observed.observers[~is_silent], low + zero, high + zero, margin, noise), horizon, zero
    )
