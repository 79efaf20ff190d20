"""A results folder, read."""

import logging
import os
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError, check_choice
from estimators.memory import check_memory
from raysim.analysis.comparison import compare_points
from raysim.analysis.measures import Measure
from raysim.analysis.summary import FAILURES, Totals, measures_of
from raysim.store.columns import ERROR, POINT, REALIZATION, described, is_numeric
from raysim.store.coverage import Block, Coverage
from raysim.store.folder import Folder
from raysim.store.parts import Parts, Spans

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)


class ResultsView:
    """The tables of a folder, or of one run's points in it. Users meet it as `Results`."""

    def __init__(self, folder: str | os.PathLike[str] | Folder) -> None:
        self.parts = Parts(Folder(folder))
        self.parts.warn_of_unsound()
        self.manifest = self.parts.manifest
        self._counts = dict.fromkeys(self.manifest.points, 2**62)

    @classmethod
    def of_run(cls, parts: Parts) -> Self:
        results = cls.__new__(cls)
        results.parts, results.manifest, results._counts = parts, parts.manifest, parts.manifest.targets
        return results

    def __repr__(self) -> str:
        return f"<Results of {self.manifest.definition['name']} in {self.folder}>"

    @property
    def folder(self) -> Folder:
        return self.parts.folder

    @property
    def measures(self) -> dict[str, Measure]:
        return measures_of(self.manifest, self.parts.schema)

    @property
    def lists(self) -> list[str]:
        """The measures that have a value for each position of a list."""
        lists = [field.name for field in self.parts.schema if pa.types.is_list(field.type)]
        return [name for name, measure in self.measures.items() if measure.column in lists]

    @property
    def failed(self) -> int:
        """How many realizations failed."""
        failed = self.parts.failed
        return sum(failed.count(point, stop) for point, stop in self._counts.items()) if failed else 0

    def failure_note(self) -> str:
        """The sentence that goes under a table or a figure if some realizations failed."""
        failed, total = self.failed, self.failed + int(self._summary["realizations"].sum())
        return f"{failed:,} of {total:,} realizations failed and {'is' if failed == 1 else 'are'} left out."

    def rows(self) -> pa.Table:
        """The parameters, `realization` and the outputs, sorted. Unlike a summary, this is all in memory."""
        points, spans = self._points(as_given=False)
        count = sum(self.parts.coverage.count(point, stop) for point, (_, stop) in spans.items())
        footers = self.parts.footers.values()
        each = sum(footer.size for footer in footers) / max(1, sum(footer.rows for footer in footers))
        mend = "use summary(), or query the Parquet files with DuckDB"
        check_memory(int(2 * count * max(8 * len(self.parts.schema), each)), f"holding {count:,} rows", mend)
        outputs = [name for name in self.parts.schema.names if name not in (POINT, *points.column_names)]
        return _with_parameters(list(self.parts.tables(spans, outputs)), points, outputs)

    def failures(self) -> "pd.DataFrame":
        """The parameters, `realization` and `error_message` of each realization that failed."""
        points, spans = self._points()
        columns = [REALIZATION, ERROR]
        tables = list(self.parts.tables(spans, columns, results=False))
        return _with_parameters(tables, points, columns).to_pandas()

    def provenance(self) -> "pd.DataFrame":
        """For realizations `start` to `stop - 1` of each point, the id of the `code` that made them."""
        points, spans = self._points()
        made: dict[str, list[Block]] = {code.id: [] for code in self.manifest.code}
        for footer in self.parts.footers.values():
            made[footer.study.code if footer.study else ""] += footer.blocks
        coverages = [(code, Coverage(made[code.id])) for code in self.manifest.code]
        found = sorted(
            (position, start, min(stop, spans[point][1]), code.id, code.since, code.note)
            for position, point in enumerate(spans)
            for code, coverage in coverages
            for start, stop in coverage.ranges(point)
            if start < spans[point][1]
        )
        positions, *others = zip(*found, strict=True) if found else [[]] * 6
        columns = {name: points[name].take(pa.array(positions, pa.int64())) for name in points.column_names}
        names = [free_name(name, columns) for name in ("start", "stop", "code", "since", "note")]
        return pa.table(columns | dict(zip(names, map(list, others), strict=True))).to_pandas()

    def summary(self) -> "pd.DataFrame":
        """One row a point: parameters, `realizations`, and each measure with `_low` and `_high`.

        Numbers are in rising order. Texts and `points=` are in the order given. A list's cells are arrays.
        """
        return self._summary.copy()

    def by_position(self) -> "pd.DataFrame":
        """The summary of the list outputs, with one row for each point and `position`."""
        import pandas as pd

        summary, lists = self._summary, self.lists
        if not lists:
            raise InputError(f"{self.folder} has no output that is a list; use the summary")
        lengths = np.max([summary[name].map(len) for name in lists], axis=0).astype(int)
        naming = [
            name
            for name in (*self.manifest.parameters, "realizations", FAILURES)
            if name in summary and name not in self.measures
        ]
        table = summary[naming].iloc[np.arange(len(summary)).repeat(lengths)].reset_index(drop=True)
        columns = {self.position: np.arange(lengths.sum()) - (np.cumsum(lengths) - lengths).repeat(lengths)}
        for name in (f"{name}{end}" for name in lists for end in ("", "_low", "_high", "_missing")):
            if name in summary:
                padded = [
                    np.append(cell, np.full(size - len(cell), np.nan))
                    for cell, size in zip(summary[name], lengths, strict=True)
                ]
                columns[name] = np.concatenate([[], *padded])
        return pd.concat([table, pd.DataFrame(columns)], axis=1)

    @property
    def position(self) -> str:
        """What `by_position` calls its column of positions: "position", unless that is taken."""
        return free_name("position", [*self.manifest.parameters, *self.measures])

    def compare(self, measure: str, first: Mapping[str, Any], second: Mapping[str, Any]) -> "pd.DataFrame":
        """`measure` at `first` less that at `second`, paired by realization, wherever the rest agree."""
        measures = self.measures
        if measure in self.lists:
            raise InputError(
                f"{measure} is a list; compare an output that is one number, such as its last value"
            )
        if self.failed:
            logger.warning("%s realizations failed, and their pairs are left out.", f"{self.failed:,}")
        return compare_points(
            self.parts, *self._points(), measures[check_choice("measure", measure, measures)], first, second
        )

    @cached_property
    def _summary(self) -> "pd.DataFrame":
        points, spans = self._points()
        for field in self.manifest.outputs(self.parts.schema):
            if not is_numeric(field.type):
                kind = "text" if "text" in described(field.type) else "dates"
                logger.warning(
                    "%s holds %s, so it has no summary. A missing number is best given as None.",
                    field.name,
                    kind,
                )
        totals = Totals(list(self.measures.values()), list(spans))
        totals.add(self.parts, spans)
        columns = {name: points[name] for name in points.column_names} | {"realizations": totals.rows}
        failed = np.zeros(len(spans), np.int64)
        if self.manifest.definition["records_failures"]:
            columns[FAILURES] = failed = np.array(
                [self.parts.failed.count(point, stop) for point, (_, stop) in spans.items()]
            )
        return pa.table(columns | totals.columns()).filter(totals.rows + failed > 0).to_pandas()

    def _points(self, *, as_given: bool = True) -> tuple[pa.Table, Spans]:
        """The parameters of the points in view, sorted, and their realizations in the same order."""
        positions = {point: position for position, point in enumerate(self.manifest.points)}
        table = self.manifest.points_table().take([positions[point] for point in self._counts])
        ids = np.array(list(self._counts))
        keys = {
            name: pc.index_in(values, values.unique()) if as_given and values.type == pa.string() else values
            for name, values in zip(table.column_names, table.columns, strict=True)
            if values.type != pa.null() and not (as_given and self.manifest.definition["is_listed"])
        }
        order = (
            pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys]).to_numpy()
            if keys
            else np.arange(len(ids))
        )
        return table.take(order), {point: (0, self._counts[point]) for point in ids[order].tolist()}


def free_name(name: str, taken: Collection[str]) -> str:
    return free_name(f"{name}_", taken) if name in taken else name


def _with_parameters(tables: Sequence[pa.Table], points: pa.Table, outputs: Sequence[str]) -> pa.Table:
    if not tables:
        return pa.schema(
            [*points.schema, (REALIZATION, pa.int64()), *[(ERROR, pa.string())] * (ERROR in outputs)]
        ).empty_table()
    table = pa.concat_tables(tables).sort_by([(POINT, "ascending"), (REALIZATION, "ascending")])
    parameters = {name: points[name].take(table[POINT]) for name in points.column_names}
    return pa.table(parameters | {name: table[name] for name in outputs}).combine_chunks()
