"""How well each locator finds an outbreak's source."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from estimators.observe.sensors import Sensors
from estimators.process.conditions import Conditions
from estimators.process.rumour.model import Rumour
from estimators.seeds.streams import Streams
from estimators.source.location import Location
from estimators.source.methods import (
    check_method,
    check_nearest_observers,
    declared_version,
    find_method,
    method_name,
)
from estimators.source.observations import Scores
from estimators.source.ranking import ranks
from raysim.analysis.charts import Chart
from raysim.analysis.measures import Mean, Measure, Proportion, Quantile
from raysim.engine.definition.experiment import Columns, Parameter, Point
from raysim.engine.definition.replay import only_row
from raysim.experiments.localization_batch import batch_of
from raysim.experiments.localization_trial import Trial
from raysim.experiments.outbreak_replay import LocalizationReplay
from raysim.experiments.scene import NetworkChoice, Spreading
from raysim.experiments.spreading import TINY, SpreadingExperiment, parameters_of, titles_of


class Localization(SpreadingExperiment):
    """A network, a process on it, observers who report when it reaches them, and a locator that traces it."""

    name = "localization"
    declared: Mapping[str, str] = MappingProxyType({"the experiment localization": "version 1"})
    parameters = parameters_of(Sensors) | {
        "nearest_observers": Parameter(lambda _, value: check_nearest_observers(value), None),
        "methods": Parameter(
            check_method, ("lptv", "gmla", "pearson"), label="method", declared=declared_version
        ),
    }
    measures: Sequence[Measure] = (
        Proportion("precision"),
        Quantile("rank", 0.95, name="css95", lowest=1, ceiling="nodes"),
        Mean("error_distance", lowest=0),
        Proportion("unscored"),
        Mean("size", lowest=0, highest=1),
        Mean("reports", lowest=0),
    )
    charts = (Chart("precision"), Chart("css95", log_y=True))
    titles = titles_of(Sensors) | {
        "nearest_observers": "nearest observers K₀",
        "css95": "0.95-CSS",
        "error_distance": "hops from the source",
        "unscored": "share with the source unscored",
        "reports": "observers that reported",
    }

    def check(self, point: Point) -> None:
        super().check(point)
        method, name = find_method(point["method"]), method_name(point["method"])
        if hasattr(point["network"], "timed"):
            method.check_network(name, point["network"])
        method.check_process(name, self.spreading_of(point).process)

    def prepare(self, points: Sequence[Point]) -> Any:
        return batch_of(self.network_of(points[0]), points, list(map(self.spreading_of, points)))

    def run(self, streams: Streams, batch: Any) -> Columns:
        return self._trial(streams, batch).columns

    def replay(self, streams: Streams, point: Point) -> LocalizationReplay:
        trial = self._trial(streams, self.prepare([point]))
        labels = trial.network.labels
        scores = trial.scores or Scores(np.full((1, len(labels)), -np.inf))
        reports = zip(labels[trial.reports.observers].tolist(), trial.reports.times[0].tolist(), strict=True)
        return LocalizationReplay(
            row=only_row(trial.columns),
            outbreak=trial.outbreak,
            process=trial.reports.process,
            draws=trial.scene.draws,
            reports=dict(reports),
            location=Location(
                method=method_name(point["method"]),
                labels=labels,
                scores=scores.values[0],
                ranks=ranks(scores),
            ),
        )

    def warm_up(self, points: Sequence[Point]) -> None:
        super().warm_up(points)
        defaults = {name: parameter.default for name, parameter in self.parameters.items()}
        used = {point["method"] for point in points if isinstance(point["method"], str)}
        # Two outbreaks for each, since one alone is scored by other code.
        batch = [defaults | {"observer_density": 1.0, "method": method} for method in used for _ in range(2)]
        spreadings = [Spreading(Rumour(beta), Conditions()) for _ in used for beta in (0.5, 0.9)]
        if batch:
            Trial(Streams(0, 0), batch_of(NetworkChoice(TINY), batch, spreadings))

    def _trial(self, streams: Streams, batch: Any) -> Trial:
        return Trial(streams, batch)


localization = Localization()
