"""How well each locator finds a rumour's source."""

from collections.abc import Sequence

import numpy as np

from estimators.errors import check_number, check_probability
from estimators.placement.methods import check_placement
from estimators.plugins import function_name
from estimators.seeds.streams import Streams
from estimators.source.location import Location
from estimators.source.methods import check_method, check_nearest_observers, declared_version
from estimators.source.observations import Scores
from estimators.source.ranking import ranks
from raysim.analysis.charts import Chart
from raysim.analysis.measures import Mean, Proportion, Quantile
from raysim.engine.definition.experiment import Columns, Experiment, Parameter, Point
from raysim.engine.definition.replay import only_row
from raysim.experiments.localization_batch import Batch, batch_of
from raysim.experiments.localization_trial import Trial
from raysim.experiments.outbreak_replay import LocalizationReplay
from raysim.experiments.rumour import RUMOUR_PARAMETERS, RUMOUR_TITLES, RUMOUR_VERSION, check_point
from raysim.networks.erdos_renyi import ErdosRenyi

MAX_TIMING_NOISE = 10**9


class Localization(Experiment):
    """One outbreak from a uniformly drawn source, seen by some observers, and traced back."""

    name = "localization"
    declared = RUMOUR_VERSION | {"the experiment localization": "version 1"}
    parameters = RUMOUR_PARAMETERS | {
        "observer_density": Parameter(check_probability, 0.1),
        "placement": Parameter(check_placement, "random"),
        "timing_noise": Parameter(lambda name, value: check_number(name, value, 0, MAX_TIMING_NOISE), 0.0),
        "missed_reports": Parameter(check_probability, 0.0),
        "nearest_observers": Parameter(lambda _, value: check_nearest_observers(value), None),
        "methods": Parameter(
            check_method, ("lptv", "gmla", "pearson"), label="method", declared=declared_version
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
        "timing_noise": "timing noise σ (steps)",
        "missed_reports": "missed reports",
        "nearest_observers": "nearest observers K₀",
        "css95": "0.95-CSS",
        "error_distance": "hops from the source",
        "unscored": "share with the source unscored",
        "reports": "observers that reported",
    }

    def check(self, point: Point) -> None:
        check_point(point)

    def prepare(self, points: Sequence[Point]) -> Batch:
        return batch_of(points)

    def run(self, streams: Streams, batch: Batch) -> Columns:
        return Trial(streams, batch).columns

    def replay(self, streams: Streams, point: Point) -> LocalizationReplay:
        trial, method = Trial(streams, self.prepare([point])), point["method"]
        labels = trial.network.labels
        scores = trial.scores or Scores(np.full((1, len(labels)), -np.inf))
        reports = zip(labels[trial.reports.observers].tolist(), trial.reports.times[0].tolist(), strict=True)
        return LocalizationReplay(
            row=only_row(trial.columns),
            outbreak=trial.scene.outbreak,
            rates=trial.scene.rates,
            reports=dict(reports),
            location=Location(
                method=function_name(method) if callable(method) else method,
                labels=labels,
                scores=scores.values[0],
                ranks=ranks(scores),
            ),
        )

    def warm_up(self, points: Sequence[Point]) -> None:
        defaults = {name: parameter.default for name, parameter in self.parameters.items()}
        tiny = defaults | {"network": ErdosRenyi(4, 3), "observer_density": 1.0}
        used = {point["method"] for point in points if isinstance(point["method"], str)}
        batch = [tiny | {"method": method, "beta": beta} for method in used for beta in (0.5, 0.9)]
        if batch:
            self.run(Streams(0, 0), self.prepare(batch))


localization = Localization()
