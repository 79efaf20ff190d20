"""From a sweep's grid, points and fixed values to the checked list of what it runs."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np

from estimators.errors import InputError, check_choice
from estimators.names import name_of
from raysim.engine.definition.experiment import REQUIRED, Experiment, Point
from raysim.engine.fingerprints.fingerprint import Fingerprint
from raysim.store.code import Names
from raysim.store.columns import POINT, REALIZATION, column, is_plain, point_id

MAX_POINTS = 1_000_000
_RESERVED = (POINT, REALIZATION, "realizations")

_Choice = dict[str, tuple[Any, Any]]
"""For some columns, the value that the experiment gets and the plain value that is stored."""


@dataclass(frozen=True)
class Points:
    """Points by id. A labelled parameter is unrolled, so each point has one row a realization."""

    columns: list[str]
    values: dict[int, Point]
    stored: dict[int, list[Any]]
    inputs: dict[str, Any]
    """The values that are stored by name, under "column name"."""
    declared: dict[str, Names] = field(default_factory=dict)
    """The versions of the values that name our own code, under the same keys."""

    def grouped(self, columns: Iterable[str]) -> list[tuple[int, ...]]:
        """The ids of the points that agree on these columns, a tuple for each set of values."""
        positions = [self.columns.index(column) for column in columns]
        groups: dict[str, list[int]] = {}
        for point, stored in self.stored.items():
            groups.setdefault(repr([stored[position] for position in positions]), []).append(point)
        return list(map(tuple, groups.values()))

    def dates(self) -> list[str]:
        """The columns that hold nothing but dates."""
        dated = {key for key, value in self.inputs.items() if _is_date(value)}
        return [
            name
            for position, name in enumerate(self.columns if dated else ())
            if (
                keys := {
                    f"{name} {each[position]}" for each in self.stored.values() if each[position] is not None
                }
            )
            and keys <= dated
        ]


def expand(
    experiment: Experiment, grid: Mapping[str, Sequence[Any]], points: Sequence[Point], fixed: Point
) -> Points:
    """Cross `points` with `grid`, add `fixed` and the defaults, and check every value."""
    _check_names(experiment, grid, points, fixed)
    _check_count(len(points) * math.prod(map(len, grid.values())))
    checker = _Checker(experiment)
    columns = [parameter.label or name for name, parameter in experiment.parameters.items()]
    unset = {name: parameter.default for name, parameter in experiment.parameters.items() if name not in grid}
    axes = [
        [choice for value in values for choice in checker.choices(name, value)]
        for name, values in grid.items()
    ]
    expanded = Points(columns, {}, {}, checker.inputs, checker.declared)
    count = 0
    for explicit in points:
        settings = {**unset, **fixed, **explicit}
        if missing := [name for name, value in settings.items() if value is REQUIRED]:
            raise InputError(
                f"{experiment.name} needs {' and '.join(missing)}; set it in grid, points or fixed"
            )
        options = [*axes, *itertools.starmap(checker.choices, settings.items())]
        count += math.prod(map(len, options))
        _check_count(count)
        for combination in itertools.product(*options):
            chosen = {column: pair for choice in combination for column, pair in choice.items()}
            stored = [chosen[column][1] for column in columns]
            point = point_id(columns, stored)
            if point not in expanded.values:  # a point that is listed twice is run once
                expanded.values[point] = {column: chosen[column][0] for column in columns}
                expanded.stored[point] = stored
                experiment.check(expanded.values[point])
    checker.check_distinct()
    return expanded


class _Checker:
    """Checks each distinct object once, and names those that a column cannot hold."""

    def __init__(self, experiment: Experiment) -> None:
        self.inputs: dict[str, Any] = {}
        self.declared: dict[str, Names] = {}
        self._parameters = experiment.parameters
        self._checked: dict[tuple[str, int], tuple[Any, _Choice]] = {}
        self._names: dict[tuple[str, str], dict[str, str]] = {}

    def choices(self, name: str, value: Any) -> list[_Choice]:
        if self._parameters[name].label is None:
            return [self._choice(name, value)]
        items = list(value) if isinstance(value, list | tuple | np.ndarray) else [value]
        if not items:
            raise InputError(f"{name} is empty; give at least one")
        return [self._choice(name, item) for item in items]

    def check_distinct(self) -> None:
        """Refuse different values that one column would hold as the same, such as False and 0."""
        by_column: dict[str, list[Any]] = {}
        for _, choice in self._checked.values():
            for name, (_, stored) in choice.items():
                by_column.setdefault(name, []).append(stored)
        for name, values in by_column.items():
            check_stored_apart(name, values)

    def _choice(self, name: str, given: Any) -> _Choice:
        if (name, id(given)) not in self._checked:
            parameter = self._parameters[name]
            column = parameter.label or name
            value = parameter.check(column, as_python(given))
            stored = value if is_plain(value) else self._name(column, value)
            if parameter.declared and (declared := parameter.declared(value)):
                self.declared[f"{column} {stored}"] = dict(declared)
            self._checked[name, id(given)] = (
                given,
                {column: (value, stored)},
            )  # holding `given` keeps its id unique
        return self._checked[name, id(given)][1]

    def _name(self, column: str, value: Any) -> str:
        """Different values of one name are told apart by a number, in the order given."""
        name, content = name_of(value), Fingerprint(value)
        namesakes = self._names.setdefault((column, name), {})
        numbered = f"{name} ({len(namesakes) + 1})" if namesakes else name
        name = namesakes.setdefault(content.text if content.is_whole else str(id(value)), numbered)
        self.inputs.setdefault(f"{column} {name}", value)
        return name


def as_python(value: Any) -> Any:
    """A NumPy scalar as Python's. Left to NumPy, a time in nanoseconds would become an integer."""
    if not isinstance(value, np.generic):
        return value
    if value.dtype.kind in "mM" and isinstance(value.item(), int):
        import pandas as pd

        return pd.Timestamp(value) if value.dtype.kind == "M" else pd.Timedelta(value)
    return value.item()


def check_stored_apart(name: str, values: Sequence[Any]) -> None:
    """1 and 1.0 are one value. 1, True and "1" are three, which one column cannot tell apart."""
    if len(set(map(type, values)) - {type(None)}) < 2:
        return
    seen: dict[Any, Any] = {}
    for value, stored in zip(values, column(values).to_pylist(), strict=True):
        for key in {stored, value}:
            first = seen.setdefault(key, value)
            if type(first) is not type(value) and {type(first), type(value)} != {int, float}:
                raise InputError(
                    f"{name} has both {first!r} and {value!r}, which its column cannot tell apart; "
                    "give one of them another value, such as None or a word"
                )


def _is_date(value: Any) -> bool:
    return (
        isinstance(value, date) and not getattr(value, "tzinfo", None) and not getattr(value, "nanosecond", 0)
    )


def _check_names(
    experiment: Experiment, grid: Mapping[str, Any], points: Sequence[Point], fixed: Point
) -> None:
    in_points = dict.fromkeys(name for point in points for name in point)
    for name in (*grid, *in_points, *fixed):
        check_choice("parameter", name, experiment.parameters)
        places = [
            place
            for place, names in (("grid", grid), ("points", in_points), ("fixed", fixed))
            if name in names
        ]
        if len(places) > 1:
            raise InputError(f"{name} is set in both {places[0]} and {places[1]}; keep one")
    for name in _RESERVED:
        if name in experiment.parameters:
            raise InputError(f"a parameter is called {name}, which the results use; give it another name")


def _check_count(points: int) -> None:
    if points > MAX_POINTS:
        raise InputError(
            f"the sweep has {points:,} points or more; at most {MAX_POINTS:,} are allowed, so thin the grid"
        )
