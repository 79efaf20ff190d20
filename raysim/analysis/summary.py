"""Aggregate stored rows point by point, a piece at a time."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from estimators.errors import InputError, check_choice
from estimators.memory import check_memory
from raysim.analysis.measures import Interval, Mean, Measure, from_json, name_in_summary
from raysim.analysis.tally import Moments
from raysim.store.columns import POINT, flattened, is_numeric
from raysim.store.manifest import Manifest
from raysim.store.parts import Parts, Spans

FAILURES = "failures"
"""The summary's count of failed realizations, in a sweep that records them."""
_AT_ONCE = 2**21
_BYTES_A_POSITION = 800


class Totals:
    """The measures of some points, over whichever of their results have been added.

    A list has a tally for each position: that of point p and position i is number i × points + p.
    """

    def __init__(self, measures: Sequence[Measure], points: Sequence[int]) -> None:
        self.measures = measures
        self.rows = np.zeros(len(points), np.int64)
        self._position = {point: position for position, point in enumerate(points)}
        self._tallies = {need: need[0](len(points)) for measure in measures for need in measure.needs()}
        self._lengths: dict[str, np.ndarray] = {}  # of each point's longest list

    def add(self, parts: Parts, spans: Spans) -> None:
        positions = np.array([self._position[point] for point in spans], np.int64)
        columns = list(dict.fromkeys(column for _, column in self._tallies if column in parts.schema.names))
        for column in columns:
            if pa.types.is_list(parts.schema.field(column).type):
                self._lengths.setdefault(column, np.zeros(len(self.rows), np.int64))
        for table in parts.tables(spans, columns, failed=False):
            points = positions[table[POINT].to_numpy()]
            self.rows += np.bincount(points, minlength=len(self.rows))
            for column in columns:
                slots, values = self._slots(column, points, table[column])
                for tally in (tally for (_, name), tally in self._tallies.items() if name == column):
                    for start in range(0, len(slots), _AT_ONCE):
                        tally.add(slots[start : start + _AT_ONCE], values[start : start + _AT_ONCE])

    def widths(self) -> dict[str, np.ndarray]:
        """Of each point's interval. For a list, the widest at the positions that two rows have."""
        widths = {}
        for measure in self.measures:
            estimate = self._estimate(measure)
            width = estimate.high - estimate.low
            if measure.column in self._lengths:
                width = np.fmax.reduce(
                    np.where(self._tallies[measure.needs()[0]].count > 1, width, np.nan).reshape(
                        -1, len(self.rows)
                    )
                )
            widths[name_in_summary(measure)] = width
        return widths

    def columns(self) -> dict[str, Any]:
        """A summary's columns. `x_missing` appears only if some row had no `x`, or none at a position."""
        columns: dict[str, Any] = {}
        for measure in self.measures:
            name, estimate = name_in_summary(measure), self._estimate(measure)
            has_gaps = bool(estimate.missing.any())
            if measure.column in self._lengths:
                estimate, has_gaps = self._by_position(measure, estimate)
            columns |= {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
            if has_gaps:
                columns[f"{name}_missing"] = estimate.missing
        return columns

    def _estimate(self, measure: Measure) -> Interval:
        """A list counts as 0s and 1s only if all of it is, and not where a curve merely starts at 0."""
        if measure.column in self._lengths and (moments := self._tallies.get((Moments, measure.column))):
            binary = moments.binary.reshape(-1, len(self.rows))
            binary &= binary.all(axis=0)
        return measure.estimate(self._tallies)

    def _by_position(self, measure: Measure, estimate: Interval) -> tuple[Interval, bool]:
        """Each of the estimate's arrays as a list for each point, and whether any value is missing."""
        lengths, points = self._lengths[measure.column], len(self.rows)
        count = self._tallies[measure.needs()[0]].count
        estimate = estimate._replace(missing=np.tile(self.rows, len(count) // points) - count)
        is_reached = np.arange(len(count) // points) < lengths[:, None]
        values = [array.reshape(-1, points).T[is_reached] for array in estimate]
        offsets = np.cumsum([0, *lengths])
        return Interval(*(pa.LargeListArray.from_arrays(offsets, each) for each in values)), bool(
            values[-1].any()
        )

    def _slots(
        self, column: str, points: np.ndarray, cells: pa.ChunkedArray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each value of a column, and the number of its tally."""
        if column not in self._lengths:
            return points, as_floats(cells)
        items, rows = flattened(cells)
        counts, lengths = np.bincount(rows, minlength=len(points)), self._lengths[column]
        before = max(1, lengths.max())
        np.maximum.at(lengths, points, counts)
        if (longest := int(lengths.max())) > before:
            job = f"a summary of {column} at {longest:,} positions of {len(lengths):,} points"
            check_memory(
                _BYTES_A_POSITION * longest * len(lengths), job, "query the Parquet files with DuckDB"
            )
            for tally in (tally for (_, name), tally in self._tallies.items() if name == column):
                tally.grow((longest - before) * len(lengths))
        places = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
        return places * len(lengths) + points[rows], as_floats(items)


def as_floats(column: Any) -> np.ndarray:
    """NaN where there is no value."""
    return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def measures_of(manifest: Manifest, schema: pa.Schema) -> dict[str, Measure]:
    """By name: those declared, after each numeric output's mean if the experiment itself declares none."""
    outputs = manifest.outputs(schema)
    numeric = {field.name: field.type for field in outputs if is_numeric(field.type)}
    measures = _measures(manifest, numeric)
    for measure in measures if outputs else ():
        kinds = {
            pa.types.is_list(numeric[check_choice("output", name, numeric)]) for _, name in measure.needs()
        }
        if len(measure.needs()) > 1 and True in kinds:
            raise InputError(
                f"the ceiling of {name_in_summary(measure)} does not go with a list; leave it out"
            )
    check_summary_names(manifest, schema)
    return {name_in_summary(measure): measure for measure in measures}


def check_summary_names(manifest: Manifest, schema: pa.Schema) -> None:
    """Raise if two things would need one column of the summary."""
    numeric = [field.name for field in manifest.outputs(schema) if is_numeric(field.type)]
    names = dict.fromkeys(map(name_in_summary, _measures(manifest, numeric)))
    fixed = {*manifest.parameters, "realizations", *[FAILURES] * manifest.definition["records_failures"]}
    for name in names:
        for taken in (name, f"{name}_low", f"{name}_high", f"{name}_missing"):
            if taken in fixed or (taken != name and taken in names):
                raise InputError(
                    f"the summary of {name} needs a column {taken}, which is taken; rename one of them"
                )


def _measures(manifest: Manifest, numeric: Iterable[str]) -> list[Measure]:
    means: list[Measure] = [Mean(name) for name in numeric] if manifest.definition["mean_of_all"] else []
    return [*means, *map(from_json, manifest.definition["measures"])]
