"""How well each locator finds an outbreak's source."""

import dataclasses
import functools
import logging
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

from estimators.errors import InputError
from estimators.graph.network import Network
from estimators.observe.sensors import Sensors
from estimators.observe.snapshot import Snapshot
from estimators.observe.survey import Survey
from estimators.process.conditions import Conditions
from estimators.process.rumour.model import Rumour
from estimators.seeds.streams import Streams
from estimators.source.briefing import Briefing
from estimators.source.case import Case
from estimators.source.location import Location
from estimators.source.method import features_of
from estimators.source.methods import (
    check_features,
    check_method,
    check_nearest_observers,
    check_process,
    declared_version,
    find_method,
    method_name,
)
from estimators.source.ranking import ranks
from raysim.analysis.charts import Chart
from raysim.analysis.measures import Mean, Measure, Proportion, Quantile
from raysim.engine.definition.experiment import Columns, Given, Parameter, Point
from raysim.engine.definition.replay import only_row
from raysim.experiments.localization_batch import batch_of, part_of, watch_of
from raysim.experiments.localization_trial import Trial
from raysim.experiments.outbreak_replay import LocalizationReplay
from raysim.experiments.scene import NetworkChoice, Spreading, part_in_use
from raysim.experiments.spreading import TINY, SpreadingExperiment, parameters_of, titles_of

logger = logging.getLogger(__name__)

_ALWAYS = ("observer_density", "placement", "timing_noise", "missed_reports")
"""The settings of `Sensors` that are columns even if a sweep does not set them."""


class Localization(SpreadingExperiment):
    """A network, a process on it, what is seen of the outbreak, and a locator that traces it.

    Observers report when it reaches them; or, if the sweep sets an `age`, a snapshot is taken then.
    """

    name = "localization"
    declared: Mapping[str, str] = MappingProxyType({"the experiment localization": "version 1"})
    parameters = {name: one for name, one in parameters_of(Sensors).items() if name in _ALWAYS} | {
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
    titles = (
        titles_of(Sensors)
        | titles_of(Survey)
        | titles_of(Briefing)
        | {
            "nearest_observers": "nearest observers K₀",
            "css95": "0.95-CSS",
            "error_distance": "hops from the source",
            "unscored": "share with the source unscored",
            "reports": "observers that reported",
        }
    )

    _snapshot_methods: Sequence[str] = ("jordan", "rumour-centrality", "netsleuth", "lpsi")

    def _own_parameters(self, given: Given) -> tuple[Mapping[str, Parameter], Mapping[str, Parameter]]:
        """A sweep that sets any of `Survey`'s settings is one of snapshots, and has no observers."""
        always, briefing = dict(type(self).parameters), parameters_of(Briefing)
        sensors, survey = parameters_of(Sensors), parameters_of(Survey)
        if not (of_snapshots := [name for name in survey if name in given.values]):
            # Those of a snapshot are not set, but a misspelt one can be named.
            return always, {name: sensors[name] for name in sensors if name not in always} | briefing | survey
        for name in (*sensors, "nearest_observers"):
            if name in given.values:
                raise InputError(
                    f"{name} is a setting of arrival times, and {of_snapshots[0]} one of a snapshot; "
                    "make a sweep of each"
                )
            always.pop(name, None)
        check = functools.partial(always["methods"].check, is_snapshot=True)  # type: ignore[call-arg]
        methods = dataclasses.replace(always["methods"], check=check, default=self._snapshot_methods)
        return {"age": survey.pop("age")} | always | {"methods": methods}, survey | briefing

    def check(self, point: Point) -> None:
        super().check(point)
        is_snapshot = isinstance(watch_of(point), Survey)
        method, name = find_method(point["method"], is_snapshot=is_snapshot), method_name(point["method"])
        network, briefing = point["network"], part_of(Briefing, point)
        if isinstance(network, Network):
            briefing.check_labels(network)
            network = part_in_use(network, self.network_of(point))
        features = features_of(network, is_snapshot=is_snapshot)
        if point.get("directed") is False and "direction" in features:
            features.remove("direction")
        if briefing.prior is not None:
            features.append("prior")
        check_features(name, method, features, network)
        process = self.spreading_of(point).process
        check_process(name, method, briefing.assumption(process).process)
        if (
            "weights" not in method.takes
            and isinstance(network, Network)
            and process.weights_on(network) is not None
        ):
            _note_unweighted(name, method.with_weights)

    def prepare(self, points: Sequence[Point]) -> Any:
        return batch_of(self.network_of(points[0]), points, list(map(self.spreading_of, points)))

    def run(self, streams: Streams, batch: Any) -> Columns:
        return self._trial(streams, batch).columns

    def replay(self, streams: Streams, point: Point) -> LocalizationReplay:
        trial = self._trial(streams, self.prepare([point]))
        record, scores, told = trial.reports.record(0), trial.scores, trial.told
        return LocalizationReplay(
            row=only_row(trial.columns),
            outbreak=trial.outbreak,
            process=trial.process,
            draws=trial.scene.draws,
            reports=record if isinstance(record, Snapshot) else dict(record),
            location=Location(
                method=method_name(point["method"]),
                scores=scores.values[0],
                ranks=ranks(scores),
                case=Case(told.network, record, 1.0, told.prior, told.briefing.assumption(trial.process)),
            ),
        )

    def warm_up(self, points: Sequence[Point]) -> None:
        super().warm_up(points)
        defaults = {name: parameter.default for name, parameter in self.parameters.items()}
        used = {point["method"] for point in points if isinstance(point["method"], str)}
        # Two outbreaks for each, since one alone is scored by other code.
        seen = {"age": 2.0} if "age" in defaults else {"observer_density": 1.0}
        batch = [defaults | seen | {"method": method} for method in used for _ in range(2)]
        spreadings = [Spreading(Rumour(beta), Conditions()) for _ in used for beta in (0.5, 0.9)]
        if batch:
            Trial(Streams(0, 0), batch_of(NetworkChoice(TINY), batch, spreadings))

    def _trial(self, streams: Streams, batch: Any) -> Trial:
        return Trial(streams, batch)


@functools.cache
def _note_unweighted(name: str, other: str | None) -> None:
    mend = f"; {other} uses them" if other else ""
    logger.warning("The process uses the edges' weights, and %s is not given them%s.", name, mend)


localization = Localization()
