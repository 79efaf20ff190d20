"""What is seen of the outbreaks of one group of rows: arrival times, or snapshots."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from estimators.graph.network import Network
from estimators.observe.arrivals import Arrivals
from estimators.observe.sensors import Sensors
from estimators.observe.snapshot import STATE_NAMES, SUSCEPTIBLE, Snapshot, Tests
from estimators.observe.survey import Survey
from estimators.process.outbreak import Outbreak
from estimators.seeds.cache import SharedDraws
from estimators.source.observations import Observations, Observed, Snapshots, since_first_report


class Reports(Protocol):
    """Outbreaks are numbered in the order in which they are added."""

    def __init__(self, network: Network, watches: Sequence[Any], draws: SharedDraws) -> None: ...

    def add(self, outbreak: Outbreak) -> None:
        """Watch the next outbreak."""

    def counts(self) -> np.ndarray:
        """How many nodes were found reached in each."""

    def age(self, outbreak: int) -> float:
        """From its start to the time from which locators count."""

    def observed(self, outbreaks: np.ndarray, **told: Any) -> Observed:
        """These outbreaks as locators take them. `told` are the fields of `Observed`."""

    def record(self, outbreak: int) -> Arrivals | Snapshot:
        """One outbreak as `locate` takes it."""


class ArrivalReports:
    """From one set of observers."""

    def __init__(self, network: Network, watches: Sequence[Sensors], draws: SharedDraws) -> None:
        self._network, self._sensors, self._draws = network, watches, draws
        self._observers = watches[0].observers(network, draws)
        self._times = np.empty((len(watches), len(self._observers)))
        self._starts: list[float] = []

    def add(self, outbreak: Outbreak) -> None:
        number = len(self._starts)
        self._times[number] = self._sensors[number].report(outbreak, self._observers, self._draws)
        self._starts.append(outbreak.start)

    def counts(self) -> np.ndarray:
        return np.count_nonzero(~np.isnan(self._times), axis=1)

    def age(self, outbreak: int) -> float:
        return np.nanmin(self._times[outbreak]) - self._starts[outbreak]

    def observed(self, outbreaks: np.ndarray, **told: Any) -> Observed:
        times = self._times[outbreaks]
        firsts = np.nanmin(times, axis=1) if self._network.timed else None
        return Observations(
            observers=self._observers, times=since_first_report(times), first_reports=firsts, **told
        )

    def record(self, outbreak: int) -> Arrivals:
        labels = self._network.labels[self._observers].tolist()
        return Arrivals(dict(zip(labels, self._times[outbreak].tolist(), strict=True)))


class SnapshotReports:
    def __init__(self, network: Network, watches: Sequence[Survey], draws: SharedDraws) -> None:
        self._network, self._surveys, self._draws = network, watches, draws
        self._tests: list[Tests] = []
        self._bounds: list[tuple[float, float]] = []
        """Each outbreak's start and latest test."""

    def add(self, outbreak: Outbreak) -> None:
        tests, latest = self._surveys[len(self._tests)].tests(outbreak, self._draws)
        self._tests.append(tests)
        self._bounds.append((outbreak.start, latest))

    def counts(self) -> np.ndarray:
        return np.array([np.count_nonzero(tests.states != SUSCEPTIBLE) for tests in self._tests])

    def age(self, outbreak: int) -> float:
        return self._bounds[outbreak][1] - self._bounds[outbreak][0]

    def observed(self, outbreaks: np.ndarray, **told: Any) -> Observed:
        return Snapshots(tests=[self._tests[outbreak] for outbreak in outbreaks.tolist()], **told)

    def record(self, outbreak: int) -> Snapshot:
        tests, latest = self._tests[outbreak], self._bounds[outbreak][1]
        labels = self._network.labels[tests.nodes].tolist()
        return Snapshot(
            dict(zip(labels, map(STATE_NAMES.get, tests.states.tolist()), strict=True)),
            tests.age if tests.age > 0 else None,
            time=dict(zip(labels, (latest + tests.times).tolist(), strict=True)),
            false_positives=tests.false_positives,
            false_negatives=tests.false_negatives,
        )
