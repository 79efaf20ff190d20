"""Whether `arrival`'s credible sets and start times can be trusted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from estimators.errors import check_choice, check_probability
from estimators.seeds.streams import Streams
from estimators.source.arrival.calibration import Calibrator
from estimators.source.arrival.score import setting_of
from estimators.source.location import DEFAULT_LEVEL
from estimators.source.methods import METHODS, declared_version
from estimators.source.observations import Observations
from raysim.analysis.charts import Chart
from raysim.analysis.measures import Mean, Proportion
from raysim.engine.definition.experiment import Columns, Experiment, Parameter, Point
from raysim.experiments.localization import localization
from raysim.experiments.localization_batch import Batch, Lanes, batch_of
from raysim.experiments.localization_trial import Trial

_CALIBRATED = [name for name, method in METHODS.items() if method.fits]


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
        calibrate = Calibrator(observations.once(setting_of))
        first_reports = np.nanmin(self.reports.times[lanes.outbreaks[chosen]], axis=1)
        for method, rows, lane_of_row in lanes.uses:
            assert method.fits
            for outbreak, fit in enumerate(observations.once(method.fits)):
                beta = float(observations.beta[outbreak]) if method.may_use_beta else np.nan
                gamma = self.reports.models[lanes.outbreaks[chosen[outbreak]]].gamma
                told = gamma if method.may_use_beta and isinstance(gamma, float) else None
                calibrated = calibrate(observations.times[outbreak], beta, fit, told)
                start_error = abs(first_reports[outbreak] + calibrated.start(0.5))
                for row in rows[lane_of_row == chosen[outbreak]]:
                    inside = calibrated.credible(self._levels[row])
                    self._found[:, row] = inside[self.scene.source], inside.sum(), start_error


class CredibleSets(Experiment):
    """`localization` with `arrival`'s calibration, which costs about a second a realization and β."""

    name = "credible_sets"
    declared = localization.declared | {"the experiment credible_sets": "version 1"}
    parameters = localization.parameters | {
        "level": Parameter(check_probability, DEFAULT_LEVEL),
        "methods": Parameter(
            lambda _, name: check_choice("method", name, _CALIBRATED),
            ("arrival",),
            "method",
            declared_version,
        ),
    }
    shared = localization.shared
    measures = (
        Proportion("coverage"),
        Mean("set_size", lowest=1),
        Mean("start_error", lowest=0),
        *localization.measures,
    )
    charts = (Chart("coverage"), Chart("set_size", log_y=True))
    titles = localization.titles | {
        "coverage": "share of sets that hold the source",
        "set_size": "nodes in the set",
        "start_error": "error of the start (steps)",
    }

    def check(self, point: Point) -> None:
        localization.check(point)

    def prepare(self, points: Sequence[Point]) -> _Batch:
        return _Batch(batch_of(points), np.array([point["level"] for point in points]))

    def run(self, streams: Streams, batch: _Batch) -> Columns:
        return _CalibratedTrial(streams, batch).columns

    def warm_up(self, points: Sequence[Point]) -> None:
        localization.warm_up([{"method": "arrival"}])


credible_sets = CredibleSets()
