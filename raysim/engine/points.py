"""From a sweep's grid, points and fixed values to the checked list of what it runs."""

import hashlib
import itertools
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from estimators.errors import InputError, check_choice
from raysim.engine.experiment import REQUIRED, Experiment, Point
from raysim.engine.fingerprint import Fingerprint
from raysim.engine.names import name_of
from raysim.store.columns import is_plain
from raysim.store.parts import POINT, REALIZATION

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

    def grouped(self, columns: Iterable[str]) -> list[tuple[int, ...]]:
        """The ids of the points that agree on these columns, a tuple for each set of values."""
        positions = [self.columns.index(column) for column in columns]
        groups: dict[str, list[int]] = {}
        for point, stored in self.stored.items():
            groups.setdefault(repr([stored[position] for position in positions]), []).append(point)
        return list(map(tuple, groups.values()))

    def describe(self, point: int) -> str:
        pairs = zip(self.columns, self.stored[point], strict=True)
        return ", ".join(f"{name}={value}" for name, value in pairs) or "the only point"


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
    expanded = Points(columns, {}, {}, checker.inputs)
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
    return expanded


def point_id(columns: Sequence[str], stored: Sequence[Any]) -> int:
    """A hash of a point's stored values, in which 1, 1.0 and True are one value."""
    whole = [int(value) if type(value) in (float, bool) and value % 1 == 0 else value for value in stored]
    text = json.dumps(sorted(zip(columns, whole, strict=True)))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little") >> 1


class _Checker:
    """Checks each distinct object once, and names those that a column cannot hold."""

    def __init__(self, experiment: Experiment) -> None:
        self.inputs: dict[str, Any] = {}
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

    def _choice(self, name: str, given: Any) -> _Choice:
        if (name, id(given)) not in self._checked:
            parameter = self._parameters[name]
            column = parameter.label or name
            value = parameter.check(column, given.item() if isinstance(given, np.generic) else given)
            stored = value if is_plain(value) else self._name(column, value)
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
