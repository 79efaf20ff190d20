"""A results folder, read."""

import logging
import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import check_choice
from estimators.memory import check_memory
from raysim.engine.comparison import compare_points
from raysim.engine.matching import as_stored
from raysim.engine.measures import Measure
from raysim.engine.summary import Totals, measures_of
from raysim.store.columns import column
from raysim.store.folder import Folder
from raysim.store.manifest import Manifest
from raysim.store.parts import POINT, REALIZATION, Parts

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)


class Results:
    """All that is in a folder. It needs neither the code nor the networks that made it.

    What `Sweep.run` returns is narrower: only that sweep's points and realizations.
    """

    def __init__(self, folder: str | os.PathLike[str] | Folder) -> None:
        folder = Folder(folder)
        Manifest.read(folder)
        self.parts = Parts(folder)
        self.parts.warn_of_unsound()
        self.manifest = Manifest.read(folder)  # after the parts, so that it knows all of their points
        self._counts = dict.fromkeys(self.manifest.points, 2**62)

    @classmethod
    def of_run(cls, manifest: Manifest, parts: Parts) -> "Results":
        results = cls.__new__(cls)
        results.manifest, results.parts, results._counts = manifest, parts, manifest.targets
        return results

    def __repr__(self) -> str:
        return f"<Results of {self.manifest.definition['name']} in {self.folder}>"

    @property
    def folder(self) -> Folder:
        return self.parts.folder

    @property
    def measures(self) -> dict[str, Measure]:
        return measures_of(self.manifest, self.parts.schema)

    def rows(self) -> pa.Table:
        """The parameters, `realization` and the outputs, sorted. Unlike a summary, this is all in memory."""
        points, spans = self._points
        count = sum(min(self.parts.coverage.count(point), stop) for point, (_, stop) in spans.items())
        mend = "use summary(), or query the Parquet files with DuckDB"
        check_memory(16 * count * len(self.parts.schema), f"holding {count:,} rows", mend)
        outputs = [name for name in self.parts.schema.names if name not in (POINT, *points.column_names)]
        tables = list(self.parts.tables(spans, outputs))
        if not tables:
            return pa.schema([*points.schema, (REALIZATION, pa.int64())]).empty_table()
        table = pa.concat_tables(tables).sort_by([(POINT, "ascending"), (REALIZATION, "ascending")])
        parameters = {name: points[name].take(table[POINT]) for name in points.column_names}
        return pa.table(parameters | {name: table[name] for name in outputs}).combine_chunks()

    def summary(self) -> "pd.DataFrame":
        """One sorted row a point: parameters, `realizations`, and each measure with `_low` and `_high`."""
        return self._summary.copy()

    def compare(self, measure: str, first: Mapping[str, Any], second: Mapping[str, Any]) -> "pd.DataFrame":
        """`measure` at `first` less that at `second`, paired by realization, wherever the rest agree.

        For example, `compare("precision", {"method": "pearson"}, {"method": "gmla"})`.
        """
        measures = self.measures
        first, second = (
            {name: as_stored(self.manifest, name, value) for name, value in side.items()}
            for side in (first, second)
        )
        return compare_points(
            self.parts, *self._points, measures[check_choice("measure", measure, measures)], first, second
        )

    def plot(self, *charts: Any) -> list[str]:
        """Draw these `Chart`s, or the sweep's own, as PNG and PDF in the folder. Returns the files' paths."""
        from raysim.plots.sweep import save_charts

        return save_charts(self, charts)

    @cached_property
    def _summary(self) -> "pd.DataFrame":
        points, spans = self._points
        for field in self.parts.schema:
            if field.type == pa.string() and field.name not in points.column_names:
                logger.warning(
                    "%s holds text, so it has no summary. A missing number is best given as None.", field.name
                )
        totals = Totals(list(self.measures.values()), list(spans))
        totals.add(self.parts, spans)
        parameters = {name: points[name] for name in points.column_names}
        return pa.table(parameters | totals.columns()).filter(totals.rows > 0).to_pandas()

    @cached_property
    def _points(self) -> tuple[pa.Table, dict[int, tuple[int, int]]]:
        """The parameters of the points in view, sorted, and their realizations in the same order."""
        table, ids = points_table(self.manifest), np.array(list(self.manifest.points))
        keys = [(field.name, "ascending") for field in table.schema if field.type != pa.null()]
        order = pc.sort_indices(table, keys).to_numpy() if keys else np.arange(len(ids))
        order = order[np.isin(ids[order], list(self._counts))]
        return table.take(order), {point: (0, self._counts[point]) for point in ids[order].tolist()}


def points_table(manifest: Manifest) -> pa.Table:
    """The parameters of all the folder's points."""
    values = zip(*manifest.points.values(), strict=True)
    return pa.table({name: column(stored) for name, stored in zip(manifest.parameters, values, strict=True)})
