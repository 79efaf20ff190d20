"""One realization of the localization experiment: place, spread, report, score and judge."""

import functools
from typing import NamedTuple

import numpy as np

from estimators.graph.distances import hops_from
from estimators.process.interface import Knowledge, Process
from estimators.seeds.cache import SharedDraws
from estimators.seeds.streams import Streams
from estimators.source.observations import Observations, Scores, since_first_report
from estimators.source.ranking import quality
from raysim.experiments.localization_batch import Batch, Lanes, ObserverGroup
from raysim.experiments.scene import Scene

_MAX_LANES, _MAX_SCORES = 64, 2**22
"""Outbreaks are scored side by side, but only so many, and only so many scores are held at once."""


class Reports(NamedTuple):
    """What one set of observers tells of several outbreaks from the same sources."""

    observers: np.ndarray
    times: np.ndarray
    """(outbreaks, observers); NaN where there is no report."""
    counts: np.ndarray
    starts: np.ndarray
    knowledge: list[Knowledge]
    process: Process
    """Any of theirs. All use the weights alike."""


class Trial:
    """`columns` holds the batch's rows. The latest `outbreak`, `reports` and `scores` stay, for a replay."""

    def __init__(self, streams: Streams, batch: Batch) -> None:
        self.streams, self.scene = streams, Scene(batch.network, streams)
        self.network, nodes = self.scene.network, self.scene.network.nodes
        for name, method in batch.methods.items():  # what a user's function returns is not known before
            method.check_network(name, self.network)
        self._draws = SharedDraws(*streams)
        self.columns = {
            "precision": np.empty(batch.rows),
            "rank": np.full(batch.rows, nodes),
            "error_distance": np.empty(batch.rows),
            "unscored": np.ones(batch.rows, bool),
            "size": np.empty(batch.rows),
            "reports": np.empty(batch.rows, np.int64),
            "nodes": np.full(batch.rows, nodes),
        }
        self.scores: Scores | None = None
        for group in batch.groups:
            self.reports, self.sources = self._report(group), self.outbreak.source_indices
            self._hops = hops_from(self.network, self.sources)
            # The values when all nodes tie, as they do with too few reports.
            self.columns["precision"][group.rows] = len(self.sources) / nodes
            self.columns["error_distance"][group.rows] = self._hops.mean()
            for lanes in group.lanes:
                self._locate(self.reports, lanes)

    def _report(self, group: ObserverGroup) -> Reports:
        observers = group.outbreaks[0][1].observers(self.network, self._draws)
        times, knowledge = np.empty((len(group.outbreaks), len(observers))), []
        sizes, starts = np.empty((2, len(times)))
        for index, (spreading, sensors) in enumerate(group.outbreaks):
            self.outbreak = outbreak = self.scene.spread(spreading)
            times[index] = sensors.report(outbreak.arrival_times, observers, self._draws)
            sizes[index], starts[index] = outbreak.size, outbreak.start
            knowledge.append(spreading.process.knowledge(self.network, self.scene.draws))
        counts = np.count_nonzero(~np.isnan(times), axis=1)
        self.columns["size"][group.rows] = sizes[group.outbreak_of_row]
        self.columns["reports"][group.rows] = counts[group.outbreak_of_row]
        return Reports(observers, times, counts, starts, knowledge, spreading.process)

    def _locate(self, reports: Reports, lanes: Lanes) -> None:
        usable = np.flatnonzero(reports.counts[lanes.outbreaks] >= lanes.fewest_reports)
        width = min(max(_MAX_SCORES // self.network.nodes, 1), _MAX_LANES)
        for chosen in (usable[start : start + width] for start in range(0, len(usable), width)):
            outbreaks = lanes.outbreaks[chosen]
            observations = Observations(
                network=self.network,
                observers=reports.observers,
                times=since_first_report(reports.times[outbreaks]),
                knowledge=[reports.knowledge[outbreak] for outbreak in outbreaks.tolist()],
                weights=reports.process.weights_on(self.network),
                as_chances=reports.process.weights_are_chances,
                options=[lanes.options[lane] for lane in chosen.tolist()],
                fresh_rng=functools.partial(self.streams.rng_for_user, "locator"),
            )
            self._judge(observations, lanes, chosen)

    def _judge(self, observations: Observations, lanes: Lanes, chosen: np.ndarray) -> None:
        position = np.full(len(lanes.outbreaks), -1)
        position[chosen] = np.arange(len(chosen))
        for method, rows, lane_of_row in lanes.uses:
            scored = position[lane_of_row]
            filled, lane = rows[scored >= 0], scored[scored >= 0]
            self.scores = method.score(observations)
            for name, values in quality(self.scores, self.sources, self._hops)._asdict().items():
                self.columns[name][filled] = values[lane]
