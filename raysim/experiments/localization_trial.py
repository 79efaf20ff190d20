"""One realization of the localization experiment: spread, watch, score and judge."""

import functools
import math

import numpy as np

from estimators.graph.distances import hops_from
from estimators.process.interface import Knowledge
from estimators.seeds.cache import SharedDraws
from estimators.seeds.streams import Streams
from estimators.source.assumption import Assumption
from estimators.source.method import Method, features_of
from estimators.source.methods import check_features
from estimators.source.ranking import quality
from estimators.source.scoring import Scored, score, unscored
from raysim.experiments.localization_batch import Batch, Lanes, ObserverGroup
from raysim.experiments.localization_reports import ArrivalReports, Reports, SnapshotReports
from raysim.experiments.scene import Scene

_MAX_LANES, _MAX_SCORES = 64, 2**22
"""Outbreaks are scored side by side, but only so many, and only so many scores are held at once."""


class Trial:
    """`columns` holds the batch's rows. For a replay, the latest `outbreak` and its `process` stay, with
    the `reports`, what the locator was `told`, and its `scores`."""

    def __init__(self, streams: Streams, batch: Batch) -> None:
        self.streams, self.scene = streams, Scene(batch.network, streams)
        self.network, nodes = self.scene.network, self.scene.network.nodes
        features = features_of(self.network, is_snapshot=batch.is_snapshot)
        for name, method in batch.methods.items():  # what a user's function returns is not known before
            check_features(name, method, features, self.network)
        self._draws = SharedDraws(*streams)
        self.columns = {
            "precision": np.empty(batch.rows),
            "rank": np.empty(batch.rows, np.int64),
            "error_distance": np.empty(batch.rows),
            "unscored": np.empty(batch.rows, bool),
            "size": np.empty(batch.rows),
            "reports": np.empty(batch.rows, np.int64),
            "nodes": np.full(batch.rows, nodes),
        }
        self.outbreak_of_row = np.empty(batch.rows, np.int64)
        for group in batch.groups:
            self._watch(group, SnapshotReports if batch.is_snapshot else ArrivalReports)
            self.sources = self.outbreak.source_indices
            self._hops = hops_from(self.network, self.sources)
            self.told = group.briefing.on(self.network, self.sources, self._draws)
            for lanes in group.lanes:
                self._locate(lanes)

    def _watch(self, group: ObserverGroup, kind: type[Reports]) -> None:
        self.reports = kind(self.network, [watch for _, watch in group.outbreaks], self._draws)
        self._knowledge: list[Knowledge] = []
        sizes = np.empty(len(group.outbreaks))
        self._assumptions: list[Assumption] = group.assumptions
        for index, (spreading, watch) in enumerate(group.outbreaks):
            self.outbreak = self.scene.spread(spreading, getattr(watch, "age", math.inf))
            self.reports.add(self.outbreak)
            sizes[index] = self.outbreak.size
            self._knowledge.append(group.assumptions[index].knowledge(self.network, self.scene.draws))
        self.process, self._counts = spreading.process, self.reports.counts()
        self.outbreak_of_row[group.rows] = group.outbreak_of_row
        self.columns["size"][group.rows] = sizes[group.outbreak_of_row]
        self.columns["reports"][group.rows] = self._counts[group.outbreak_of_row]

    def _locate(self, lanes: Lanes) -> None:
        _, network, prior = self.told
        is_usable = self._counts[lanes.outbreaks] >= lanes.fewest_reports
        if not is_usable.all():
            tied = unscored(network.nodes, prior)
            for method, rows, lane_of_row in lanes.uses:
                left = rows[~is_usable[lane_of_row]]
                self._judge(method, tied, left, np.zeros_like(left))
        usable = np.flatnonzero(is_usable)
        # Where the network falls apart, each outbreak has its own components.
        width = min(max(_MAX_SCORES // network.nodes, 1), _MAX_LANES) if network.is_connected else 1
        for chosen in (usable[start : start + width] for start in range(0, len(usable), width)):
            outbreaks = lanes.outbreaks[chosen].tolist()
            observed = self.reports.observed(
                lanes.outbreaks[chosen],
                network=network,
                knowledge=[self._knowledge[outbreak] for outbreak in outbreaks],
                processes=[self._assumptions[outbreak].told for outbreak in outbreaks],
                weights=self.process.weights_on(network),  # all of a group's processes use them alike
                as_chances=self.process.weights_are_chances,
                prior=prior,
                options=[lanes.options[lane] for lane in chosen.tolist()],
                fresh_rng=functools.partial(self.streams.rng_for_user, "locator"),
            )
            position = np.full(len(lanes.outbreaks), -1)
            position[chosen] = np.arange(len(chosen))
            for method, rows, lane_of_row in lanes.uses:
                lane = position[lane_of_row]
                self._judge(method, score(method, observed), rows[lane >= 0], lane[lane >= 0])

    def _judge(self, method: Method, scored: Scored, rows: np.ndarray, lanes: np.ndarray) -> None:
        """Fill these rows, each from its lane of the scores."""
        self.scores = scored.scores
        for name, values in quality(self.scores, self.sources, self._hops)._asdict().items():
            self.columns[name][rows] = values[lanes]
