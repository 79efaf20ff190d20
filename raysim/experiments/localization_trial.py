"""One realization of the localization experiment: place, spread, report, score and judge."""

import functools
from typing import NamedTuple

import numpy as np

from estimators.graph.distances import hops_from
from estimators.placement.methods import choose_observers
from estimators.seeds.streams import Streams
from estimators.source.edge_rates import contacts_of
from estimators.source.methods import default_nearest_observers
from estimators.source.observations import Observations, Scores, since_first_report
from estimators.source.ranking import quality
from raysim.experiments.localization_batch import Batch, Lanes, Watch
from raysim.experiments.rumour import Scene
from raysim.spreading.model import Model
from raysim.spreading.rumour import final_size

_MAX_LANES, _MAX_SCORES = 64, 2**22
"""Outbreaks are scored side by side, but only so many, and only so many scores are held at once."""


class Reports(NamedTuple):
    """What one set of observers tells of several outbreaks."""

    observers: np.ndarray
    times: np.ndarray
    """(outbreaks, observers); NaN where there is no report."""
    counts: np.ndarray
    beta: np.ndarray
    """What the locators are told of each outbreak."""
    models: list[Model]
    contacts: np.ndarray | None
    """The network's weights, if the outbreaks used them. Rates that were drawn at random stay unknown."""


class Trial:
    """`columns` holds the batch's rows. The latest `reports` and `scores` stay, for a replay to show."""

    def __init__(self, streams: Streams, batch: Batch) -> None:
        self.streams, self.scene = streams, Scene(batch.network, streams)
        self.network, nodes = self.scene.network, self.scene.network.nodes
        self.hops = hops_from(self.network.adjacency, self.scene.source)
        # These are the values when all nodes tie, as they do with fewer than two reports.
        self.columns = {
            "precision": np.full(batch.rows, 1 / nodes),
            "rank": np.full(batch.rows, nodes),
            "error_distance": np.full(batch.rows, self.hops.mean()),
            "unscored": np.ones(batch.rows, bool),
            "size": np.empty(batch.rows),
            "reports": np.empty(batch.rows, np.int64),
            "nodes": np.full(batch.rows, nodes),
        }
        self.scores: Scores | None = None
        for watch in batch.watches:
            self.reports = self._report(watch, self._observers(watch))
            for lanes in watch.lanes:
                self._locate(self.reports, lanes)

    def _observers(self, watch: Watch) -> np.ndarray:
        """The stream starts afresh, so a denser set of random observers contains every sparser one."""
        rng = (self.streams.rng_for_user if callable(watch.placement) else self.streams.rng)("observers")
        count = round(watch.density * self.network.nodes)
        return np.sort(choose_observers(watch.placement, self.network, count, rng))

    def _report(self, watch: Watch, observers: np.ndarray) -> Reports:
        outbreaks, nodes = len(watch.models), self.network.nodes
        times, sizes, beta = np.empty((outbreaks, len(observers))), np.empty(outbreaks), np.empty(outbreaks)
        for outbreak, model in enumerate(watch.models):
            arrival_times = self.scene.spread(model)
            times[outbreak], sizes[outbreak] = arrival_times[observers], final_size(arrival_times)
            beta[outbreak] = self.scene.known_beta(model)
        # Every node has its own draw, so it errs alike at all levels and under all placements.
        if watch.timing_noise is not None:
            times += watch.timing_noise * self.streams.rng("timing noise").standard_normal(nodes)[observers]
        if watch.missed_reports is not None:
            times[self.streams.rng("missed reports").random(nodes)[observers] < watch.missed_reports] = np.nan
        counts = np.count_nonzero(~np.isnan(times), axis=1)
        self.columns["size"][watch.rows] = sizes[watch.outbreak_of_row]
        self.columns["reports"][watch.rows] = counts[watch.outbreak_of_row]
        model = watch.models[0]
        contacts = contacts_of(self.network, as_chances=not model.weighted) if model.needs_weights else None
        return Reports(observers, times, counts, beta, watch.models, contacts)

    def _locate(self, reports: Reports, lanes: Lanes) -> None:
        nodes = self.network.nodes
        usable = np.flatnonzero(reports.counts[lanes.outbreaks] >= 2)
        width = min(max(_MAX_SCORES // nodes, 1), _MAX_LANES)
        for chosen in (usable[start : start + width] for start in range(0, len(usable), width)):
            outbreaks, nearest = lanes.outbreaks[chosen], lanes.nearest_observers[chosen]
            observations = Observations(
                network=self.network,
                observers=reports.observers,
                times=since_first_report(reports.times[outbreaks]),
                beta=reports.beta[outbreaks],
                nearest_observers=np.where(nearest, nearest, default_nearest_observers(nodes)),
                contacts=reports.contacts,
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
            for name, values in quality(self.scores, self.hops)._asdict().items():
                self.columns[name][filled] = values[lane]
