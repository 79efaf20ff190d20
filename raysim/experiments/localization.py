"""How well each locator finds a rumour's source."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from estimators.errors import check_choice, check_probability
from estimators.graph.waves import hops_from
from estimators.source.methods import METHODS, Method, check_nearest_observers, default_nearest_observers
from estimators.source.observations import Observations, since_first_report
from estimators.source.ranking import quality
from raysim.engine.charts import Chart
from raysim.engine.experiment import Columns, Experiment, Parameter, Point
from raysim.engine.measures import Mean, Proportion, Quantile
from raysim.engine.streams import Streams
from raysim.experiments.rumour import RUMOUR_PARAMETERS, RUMOUR_TITLES, Scene, rates_of
from raysim.networks.erdos_renyi import ErdosRenyi
from raysim.spreading.contacts import Rates
from raysim.spreading.rumour import final_size

_MAX_LANES, _MAX_SCORES = 64, 2**22
"""Outbreaks are scored side by side, but only so many, and only so many scores are held at once."""


class _Lanes(NamedTuple):
    """The distinct inputs that some locators are to score, and the rows that each locator's results fill."""

    outbreaks: np.ndarray
    nearest_observers: np.ndarray
    """0 for the default."""
    uses: list[tuple[Method, np.ndarray, np.ndarray]]
    """A locator, the rows of the batch that it fills, and the lane of each."""


class _Watch(NamedTuple):
    """The rows of a batch that have the same observers."""

    density: float
    rates: list[Rates]
    rows: np.ndarray
    outbreak_of_row: np.ndarray
    lanes: list[_Lanes]


class _Batch(NamedTuple):
    network: Any
    rows: int
    watches: list[_Watch]


class Localization(Experiment):
    """One outbreak from a uniformly drawn source, seen by uniformly drawn observers, and traced back."""

    name = "localization"
    parameters = RUMOUR_PARAMETERS | {
        "observer_density": Parameter(check_probability, 0.1),
        "nearest_observers": Parameter(lambda _, value: check_nearest_observers(value), None),
        "methods": Parameter(
            lambda name, value: check_choice(name, value, METHODS),
            ("lptv", "gmla", "pearson"),
            label="method",
        ),
    }
    shared = ("network",)
    measures = (
        Proportion("precision"),
        Quantile("rank", 0.95, name="css95", lowest=1, ceiling="nodes"),
        Mean("error_distance", lowest=0),
        Proportion("unscored"),
        Mean("size", lowest=0, highest=1),
        Mean("reports", lowest=0),
    )
    charts = (Chart("precision"), Chart("css95", log_y=True))
    titles = RUMOUR_TITLES | {
        "observer_density": "observer density ρ",
        "nearest_observers": "nearest observers K₀",
        "css95": "0.95-CSS",
        "error_distance": "hops from the source",
        "unscored": "share with the source unscored",
        "reports": "observers that reported",
    }

    def prepare(self, points: Sequence[Point]) -> _Batch:
        by_density = defaultdict(list)
        for row, point in enumerate(points):
            by_density[point["observer_density"]].append(row)
        watches = [_watch(density, rows, points) for density, rows in by_density.items()]
        return _Batch(points[0]["network"], len(points), watches)

    def run(self, streams: Streams, batch: _Batch) -> Columns:
        scene = Scene.draw(batch.network, streams)
        nodes = scene.network.nodes
        hops = hops_from(scene.network.adjacency, scene.source)
        # These are the values when all nodes tie, as they do with fewer than two reports.
        columns = {
            "precision": np.full(batch.rows, 1 / nodes),
            "rank": np.full(batch.rows, nodes),
            "error_distance": np.full(batch.rows, hops.mean()),
            "unscored": np.ones(batch.rows, bool),
            "size": np.empty(batch.rows),
            "reports": np.empty(batch.rows, np.int64),
            "nodes": np.full(batch.rows, nodes),
        }
        # A denser set of observers contains every sparser one, which pairs the densities too.
        shuffled = streams.rng("observers").permutation(nodes)
        for watch in batch.watches:
            observers = np.sort(shuffled[: round(watch.density * nodes)])
            times, sizes = np.empty((len(watch.rates), len(observers))), np.empty(len(watch.rates))
            for outbreak, rates in enumerate(watch.rates):
                arrival_times = scene.arrival_times(rates)
                times[outbreak], sizes[outbreak] = arrival_times[observers], final_size(arrival_times)
            reports = np.count_nonzero(~np.isnan(times), axis=1)
            columns["size"][watch.rows] = sizes[watch.outbreak_of_row]
            columns["reports"][watch.rows] = reports[watch.outbreak_of_row]
            beta = np.array([rates.beta for rates in watch.rates])
            for lanes in watch.lanes:
                usable = np.flatnonzero(reports[lanes.outbreaks] >= 2)
                width = min(max(_MAX_SCORES // nodes, 1), _MAX_LANES)
                for chosen in (usable[start : start + width] for start in range(0, len(usable), width)):
                    nearest = lanes.nearest_observers[chosen]
                    observations = Observations(
                        network=scene.network,
                        observers=observers,
                        times=since_first_report(times[lanes.outbreaks[chosen]]),
                        beta=beta[lanes.outbreaks[chosen]],
                        nearest_observers=np.where(nearest, nearest, default_nearest_observers(nodes)),
                    )
                    _judge(observations, lanes, chosen, hops, columns)
        return columns

    def warm_up(self) -> None:
        defaults = {name: parameter.default for name, parameter in self.parameters.items()}
        point = defaults | {"network": ErdosRenyi(4, 3), "beta": 0.5, "observer_density": 1.0}
        self.run(Streams(0, 0), self.prepare([point | {"method": method} for method in METHODS]))


def _watch(density: float, rows: list[int], points: Sequence[Point]) -> _Watch:
    """Find the distinct outbreaks and each locator's distinct inputs. Locators with the same share work."""
    outbreaks: dict[Rates, int] = {}
    outbreak_of_row = [outbreaks.setdefault(rates_of(points[row]), len(outbreaks)) for row in rows]
    inputs: dict[str, dict[int, tuple[int, int]]] = defaultdict(dict)
    for row, outbreak in zip(rows, outbreak_of_row, strict=True):
        method, nearest = points[row]["method"], points[row]["nearest_observers"]
        inputs[method][row] = (outbreak, nearest if nearest and METHODS[method].uses_nearest_observers else 0)
    lanes: dict[bytes, _Lanes] = {}
    for method, of_row in inputs.items():
        distinct, lane_of_row = np.unique(list(of_row.values()), axis=0, return_inverse=True)
        shared = lanes.setdefault(distinct.tobytes(), _Lanes(distinct[:, 0], distinct[:, 1], []))
        shared.uses.append((METHODS[method], np.array(list(of_row)), lane_of_row.ravel()))
    return _Watch(density, list(outbreaks), np.array(rows), np.array(outbreak_of_row), list(lanes.values()))


def _judge(
    observations: Observations, lanes: _Lanes, chosen: np.ndarray, hops: np.ndarray, columns: Columns
) -> None:
    position = np.full(len(lanes.outbreaks), -1)
    position[chosen] = np.arange(len(chosen))
    for method, rows, lane_of_row in lanes.uses:
        scored = position[lane_of_row]
        for name, values in quality(method.score(observations), hops)._asdict().items():
            columns[name][rows[scored >= 0]] = values[scored[scored >= 0]]


localization = Localization()
