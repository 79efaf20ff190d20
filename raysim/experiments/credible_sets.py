"""Whether a locator's credible sets and start times can be trusted."""

from collections.abc import Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from estimators.errors import check_choice, check_probability
from estimators.seeds.streams import Streams
from estimators.source.location import DEFAULT_LEVEL
from estimators.source.method import Method
from estimators.source.methods import METHODS, declared_version
from estimators.source.scoring import Scored
from raysim.analysis.charts import Chart
from raysim.analysis.measures import Mean, Proportion
from raysim.engine.definition.experiment import Parameter, Point
from raysim.experiments.localization import Localization
from raysim.experiments.localization_batch import Batch
from raysim.experiments.localization_trial import Trial

_CALIBRATED = [name for name, method in METHODS.items() if method.posterior]


def _check_method(_name: str, value: Any, *, is_snapshot: bool = False) -> str:
    return check_choice("method", value, _CALIBRATED)


class _Batch(NamedTuple):
    shared: Batch
    levels: np.ndarray


class _CalibratedTrial(Trial):
    """Also calibrates each outbreak, as `locate` would. If all candidates tie, they are the set."""

    def __init__(self, streams: Streams, batch: _Batch) -> None:
        self._levels = batch.levels
        self._found = np.full((3, len(batch.levels)), np.nan)
        super().__init__(streams, batch.shared)
        covered, size, start_error = self._found
        self.columns |= {"coverage": covered != 0, "set_size": size, "start_error": start_error}

    def _judge(self, method: Method, scored: Scored, rows: np.ndarray, lanes: np.ndarray) -> None:
        super()._judge(method, scored, rows, lanes)
        possible = np.ones(self.network.nodes, bool) if self.told.prior is None else self.told.prior > 0
        for lane in np.unique(lanes).tolist():
            posterior = scored.posterior(method, lane)
            for row in rows[lanes == lane]:
                inside, start_error = possible, np.nan
                if posterior is not None:
                    inside = np.zeros_like(possible)
                    inside[scored.members] = posterior.credible(self._levels[row]) & possible[scored.members]
                    start_error = abs(self.reports.age(self.outbreak_of_row[row]) + posterior.start(0.5))
                self._found[:, row] = inside[self.sources].any(), inside.sum(), start_error


class CredibleSets(Localization):
    """`localization` with each outbreak's credible set, which costs up to about a second a row."""

    name = "credible_sets"
    declared = MappingProxyType({**Localization.declared, "the experiment credible_sets": "version 1"})
    parameters = Localization.parameters | {
        "level": Parameter(check_probability, DEFAULT_LEVEL),
        "methods": Parameter(
            _check_method,
            ("arrival",),
            "method",
            declared_version,
        ),
    }
    _snapshot_methods = ("posterior",)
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
