"""Whether `arrival`'s credible sets and start times can be trusted."""

from collections.abc import Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from estimators.errors import check_choice, check_probability
from estimators.seeds.streams import Streams
from estimators.source.location import DEFAULT_LEVEL
from estimators.source.methods import METHODS, declared_version
from estimators.source.observations import Observations
from raysim.analysis.charts import Chart
from raysim.analysis.measures import Mean, Proportion
from raysim.engine.definition.experiment import Parameter, Point
from raysim.experiments.localization import Localization
from raysim.experiments.localization_batch import Batch, Lanes
from raysim.experiments.localization_trial import Trial

_CALIBRATED = [name for name, method in METHODS.items() if method.posterior]


class _Batch(NamedTuple):
    shared: Batch
    levels: np.ndarray


class _CalibratedTrial(Trial):
    """Also calibrates each outbreak, as `locate` would. With fewer than two reports the set is all nodes."""

    def __init__(self, streams: Streams, batch: _Batch) -> None:
        self._levels = batch.levels
        self._found = np.full((3, len(batch.levels)), np.nan)
        super().__init__(streams, batch.shared)
        covered, size, start_error = self._found
        self.columns |= {
            "coverage": covered != 0,
            "set_size": np.where(np.isnan(size), self.network.nodes, size),
            "start_error": start_error,
        }

    def _judge(self, observations: Observations, lanes: Lanes, chosen: np.ndarray) -> None:
        super()._judge(observations, lanes, chosen)
        outbreaks = lanes.outbreaks[chosen]
        first_reports = np.nanmin(self.reports.times[outbreaks], axis=1) - self.reports.starts[outbreaks]
        for method, rows, lane_of_row in lanes.uses:
            assert method.posterior
            for outbreak, lane in enumerate(chosen):
                posterior = method.posterior(observations, outbreak)
                start_error = abs(first_reports[outbreak] + posterior.start(0.5))
                for row in rows[lane_of_row == lane]:
                    inside = posterior.credible(self._levels[row])
                    self._found[:, row] = inside[self.sources].any(), inside.sum(), start_error


class CredibleSets(Localization):
    """`localization` with `arrival`'s calibration, which costs about a second a realization and β."""

    name = "credible_sets"
    declared = MappingProxyType({**Localization.declared, "the experiment credible_sets": "version 1"})
    parameters = Localization.parameters | {
        "level": Parameter(check_probability, DEFAULT_LEVEL),
        "methods": Parameter(
            lambda _, name: check_choice("method", name, _CALIBRATED),
            ("arrival",),
            "method",
            declared_version,
        ),
    }
    measures = (
        Proportion("coverage"),
        Mean("set_size", lowest=1),
        Mean("start_error", lowest=0),
        *Localization.measures,
    )
    charts = (Chart("coverage"), Chart("set_size", log_y=True))
    titles = Localization.titles | {
        "coverage": "share of sets that hold the source",
        "set_size": "nodes in the set",
        "start_error": "error of the start",
    }

    def prepare(self, points: Sequence[Point]) -> _Batch:
        return _Batch(super().prepare(points), np.array([point["level"] for point in points]))

    def _trial(self, streams: Streams, batch: _Batch) -> Trial:
        return _CalibratedTrial(streams, batch)


credible_sets = CredibleSets()
