"""Aggregate stored rows point by point, a piece at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from estimators.errors import InputError, check_choice
from raysim.engine.measures import Estimate, Mean, Measure, from_json, name_in_summary
from raysim.store.manifest import Manifest
from raysim.store.parts import POINT, REALIZATION, Parts, Spans


class Totals:
    """The measures of some points, over whichever of their rows have been added."""

    def __init__(self, measures: Sequence[Measure], points: Sequence[int]) -> None:
        self.measures = measures
        self.rows = np.zeros(len(points), np.int64)
        self._position = {point: position for position, point in enumerate(points)}
        self._tallies = {need: need[0](len(points)) for measure in measures for need in measure.needs()}

    def add(self, parts: Parts, spans: Spans) -> None:
        positions = np.array([self._position[point] for point in spans], np.int64)
        for table in parts.tables(spans, [column for _, column in self._tallies]):
            points = positions[table[POINT].to_numpy()]
            self.rows += np.bincount(points, minlength=len(self.rows))
            for (_, column), tally in self._tallies.items():
                tally.add(points, as_floats(table[column]))

    def estimates(self) -> dict[str, Estimate]:
        return {name_in_summary(measure): measure.estimate(self._tallies) for measure in self.measures}

    def columns(self) -> dict[str, np.ndarray]:
        """A summary's columns. `x_missing` appears only if some row had no `x`."""
        columns: dict[str, np.ndarray] = {"realizations": self.rows}
        for name, (value, low, high, missing) in self.estimates().items():
            columns |= {name: value, f"{name}_low": low, f"{name}_high": high}
            if missing.any():
                columns[f"{name}_missing"] = missing
        return columns


def as_floats(column: Any) -> np.ndarray:
    """NaN where there is no value."""
    return column.cast(pa.float64(), safe=False).to_numpy()


def measures_of(manifest: Manifest, schema: pa.Schema) -> dict[str, Measure]:
    """By name: those declared, after each numeric output's mean if the experiment itself declares none."""
    outputs = [field for field in schema if field.name not in (POINT, REALIZATION, *manifest.parameters)]
    numeric = [field.name for field in outputs if field.type != pa.string()]
    measures: list[Measure] = [Mean(name) for name in numeric] if manifest.definition["mean_of_all"] else []
    for declared in map(from_json, manifest.definition["measures"]):
        for _, column in declared.needs() if outputs else ():
            check_choice("output", column, numeric)
        measures.append(declared)
    by_name = {name_in_summary(measure): measure for measure in measures}
    for name in by_name:
        others = {*by_name} - {name} | {*manifest.parameters, "realizations"}
        for taken in {name, f"{name}_low", f"{name}_high", f"{name}_missing"} & others:
            raise InputError(
                f"the summary of {name} needs a column {taken}, which is taken; rename one of them"
            )
    return by_name
