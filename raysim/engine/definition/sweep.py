"""A sweep's definition."""

import copy
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

from estimators.errors import InputError, check_choice, check_integer, check_number, check_positive
from raysim.analysis.charts import Chart
from raysim.analysis.measures import Measure, name_in_summary
from raysim.analysis.summary import FAILURES
from raysim.cluster.session import MAX_WORKERS
from raysim.engine.definition.experiment import Experiment, Given, Point
from raysim.engine.definition.function import as_experiment
from raysim.engine.definition.points import MAX_POINTS, Points, expand
from raysim.engine.definition.stopping import Until
from raysim.store.columns import ERROR

MAX_REALIZATIONS = 10**9
_SETTINGS = (
    "realizations",
    "seed",
    "until",
    "measures",
    "charts",
    "name",
    "on_error",
    "timeout",
    "cpus",
    "memory",
    "unrepeatable",
)


@dataclass(frozen=True, eq=False)
class Definition:
    """A `Sweep`, checked and expanded into points. It is all that the engine is given."""

    experiment: Any
    _: KW_ONLY
    grid: Mapping[str, Any] = field(default_factory=dict)
    points: Any = None
    fixed: Mapping[str, Any] = field(default_factory=dict)
    realizations: int = 1000
    seed: int = 0
    until: Until | None = None
    measures: Sequence[Measure] = ()
    charts: Sequence[Chart] = ()
    name: str | None = None
    on_error: str = "raise"
    timeout: float | None = None
    cpus: int = 1
    memory: float | None = None
    unrepeatable: Sequence[str] = ()
    given: set[str] = field(init=False, repr=False)
    protocol: Experiment = field(init=False, repr=False)
    expanded: Points = field(init=False, repr=False)

    def __post_init__(self) -> None:
        grid = {
            name: _listed(f"grid[{name!r}]", values) for name, values in by_name("grid", self.grid).items()
        }
        records = self.points.to_dict("records") if hasattr(self.points, "to_dict") else self.points
        listed = [{}] if records is None else _listed("points", records)
        points, fixed = [by_name("a point", point) for point in listed], by_name("fixed", self.fixed)
        given = _given(grid, points, fixed)
        protocol = as_experiment(self.experiment, given.values).for_sweep(given)
        vars(self).update(
            grid=grid,
            points=points,
            given=set(given.values),
            protocol=protocol,
            expanded=expand(protocol, grid, points, fixed),
        )
        self._check_settings()

    def with_settings(self, **changes: Any) -> Self:
        """The same points with other settings: any argument from `realizations` on."""
        changed = copy.copy(self)
        for setting, value in changes.items():
            vars(changed)[check_choice("setting", setting, _SETTINGS)] = value
        changed._check_settings()
        return changed

    def _check_settings(self) -> None:
        vars(self).update(
            realizations=check_integer("realizations", self.realizations, 1, MAX_REALIZATIONS),
            seed=check_integer("seed", self.seed, 0, 2**128 - 1),
            on_error=check_choice("on_error", self.on_error, ("raise", "record")),
            timeout=None if self.timeout is None else check_positive("timeout", self.timeout),
            cpus=check_integer("cpus", self.cpus, 1, MAX_WORKERS),
            memory=None if self.memory is None else _checked_memory(self.memory),
        )
        _check_kinds("unrepeatable", self.unrepeatable, str, '["seconds"]')
        if self.on_error == "record" and (taken := {ERROR, FAILURES}.intersection(self.expanded.columns)):
            raise InputError(f'a parameter is called {taken.pop()}, which on_error="record" uses; rename it')
        if isinstance(self.until, int | float):
            raise InputError(
                f'until is {self.until}; give a rule for stopping, as in until=Until("x", width=0.1), '
                "or set an experiment's own until in fixed"
            )
        _check_kinds("until", [] if self.until is None else [self.until], Until, 'Until("x", width=0.1)')
        _check_kinds("measures", self.measures, Measure, '[Quantile("x", 0.9)]')
        _check_kinds("charts", self.charts, Chart, '[Chart("x")]')
        for chart in self.charts:
            for parameter in chart.parameters():
                check_choice("parameter", parameter, self.expanded.columns)
        if self.protocol.measures:  # a function's outputs are not known until it has run
            known = [name_in_summary(measure) for measure in (*self.protocol.measures, *self.measures)]
            for user in filter(None, (self.until, *self.charts)):
                check_choice("measure", user.measure, known)


def _given(grid: Mapping[str, list[Any]], points: Sequence[Point], fixed: Point) -> Given:
    values = {name: list(axis) for name, axis in grid.items()}
    for point in (*points, fixed):
        for name, value in point.items():
            values.setdefault(name, []).append(value)
    return Given(
        values, {name for name in values if name in grid or name in fixed or len(values[name]) == len(points)}
    )


def _checked_memory(value: Any) -> float:
    if check_number("memory", value) < 1e6:
        raise InputError(
            f"memory is {value}, and is counted in bytes; give a million or more, such as 4e9 for 4 GB"
        )
    return float(value)


def by_name(role: str, value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping | None):
        raise InputError(
            f"{role} is a {type(value).__name__}; give a dict with the parameters' names as keys"
        )
    return value or {}


def _listed(role: str, values: Any) -> list[Any]:
    if (
        isinstance(values, str | Mapping)
        or not isinstance(values, Iterable)
        or hasattr(values, "edges")
        or hasattr(values, "columns")
    ):
        raise InputError(
            f"{role} is a single {type(values).__name__}; give a list, or put the value in fixed"
        )
    # One more than a sweep may have is enough to refuse an endless or enormous range.
    listed = list(itertools.islice(values, MAX_POINTS + 1))
    if not listed:
        raise InputError(f"{role} is empty; give at least one value")
    return listed


def _check_kinds(role: str, values: Any, kind: Any, example: str) -> None:
    if (
        isinstance(values, str)
        or not isinstance(values, Sequence)
        or not all(isinstance(value, kind) for value in values)
    ):
        raise InputError(f"{role} has the wrong form; give it as in {role}={example}")
