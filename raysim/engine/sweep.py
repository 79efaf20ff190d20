"""A sweep's definition."""

import copy
import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from estimators.errors import InputError, check_choice, check_integer, check_number, check_positive
from raysim.cluster.session import MAX_WORKERS, Session
from raysim.engine.charts import Chart
from raysim.engine.experiment import Experiment
from raysim.engine.function import as_experiment
from raysim.engine.measures import Measure, name_in_summary
from raysim.engine.opening import WayOn
from raysim.engine.plan import Plan, plan_sweep
from raysim.engine.points import MAX_POINTS, Points, expand
from raysim.engine.replay import Replay
from raysim.engine.rerun import replay_row
from raysim.engine.results import Results
from raysim.engine.runner import run_sweep
from raysim.engine.stopping import Until
from raysim.engine.summary import FAILURES
from raysim.store.columns import ERROR
from raysim.store.folder import Folder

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
class Sweep:
    """An experiment, the points at which to run it, and how often. Mistakes are refused at once.

    `points` is a list of dicts or a DataFrame, each is crossed with `grid`, and `fixed` holds everywhere.
    With `until`, `realizations` is a cap. `measures` add to the experiment's, and `charts` replace its own.

    With `on_error="record"`, a realization that fails is stored with its error, and the run goes on. One that
    runs for more than `timeout` seconds is ended, and has failed. `cpus` and `memory`, in bytes, are what Ray
    reserves for a realization. `unrepeatable` names outputs that may differ when a row is made again.
    """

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
            name: _listed(f"grid[{name!r}]", values) for name, values in _named("grid", self.grid).items()
        }
        records = self.points.to_dict("records") if hasattr(self.points, "to_dict") else self.points
        listed = [{}] if records is None else _listed("points", records)
        points, fixed = [_named("a point", point) for point in listed], _named("fixed", self.fixed)
        given = {*grid, *fixed, *(name for point in points for name in point)}
        protocol = as_experiment(self.experiment, given)
        vars(self).update(
            grid=grid,
            points=points,
            given=given,
            protocol=protocol,
            expanded=expand(protocol, grid, points, fixed),
        )
        self._check_settings()

    def with_settings(self, **changes: Any) -> "Sweep":
        """The same points with other settings: any argument from `realizations` on."""
        changed = copy.copy(self)
        for setting, value in changes.items():
            vars(changed)[check_choice("setting", setting, _SETTINGS)] = value
        changed._check_settings()
        return changed

    def run(
        self,
        out: str | os.PathLike[str],
        *,
        workers: int | None = None,
        address: str | None = None,
        progress: bool = True,
        accept_changes: bool = False,
        redo: Mapping[str, Any] | None = None,
        retry_failed: bool = False,
    ) -> Results:
        """Compute the rows that the folder `out` lacks, and return this sweep's results.

        It runs on the Ray at `address`, or on the one that this process has started, or else on a private
        one with `workers` cores (by default all). `workers=1` stays in this process, and so by default does
        a sweep of a few seconds that runs none of your own code.

        A folder that other code made is refused. With `accept_changes`, stored rows are made again for up to
        a minute, and the run goes on if they come out the same. `redo={"method": "mine"}` sets aside the rows
        that have these values, and makes them again. `retry_failed` does that for recorded failures.
        """
        way_on = WayOn(accept_changes=accept_changes, redo=_named("redo", redo), retry_failed=retry_failed)
        with Session(workers=workers, address=address) as session:
            return run_sweep(self, Folder(out), session, way_on, progress=progress)

    def plan(self, out: str | os.PathLike[str] | Folder | None = None, *, workers: int | None = None) -> Plan:
        """A dry run: the points, the rows, and the time that those missing from `out` would take."""
        return plan_sweep(self, None if out is None else Folder(out), workers, WayOn())

    def replay(
        self,
        out: str | os.PathLike[str] | Folder | Results,
        row: Mapping[str, Any] | None = None,
        /,
        *,
        check: bool = True,
        **values: Any,
    ) -> Replay:
        """Make one row of the folder `out` again, in this process, and raise unless it is as stored.

        Name it by a `row` of the results, or by `realization` and the parameters that vary, as in
        `sweep.replay("results", realization=7, beta=0.5, method="gmla")`. With `check=False` the row may
        differ or be absent, as one that failed is.
        """
        return replay_row(self, out if isinstance(out, Results) else Results(out), row, values, check=check)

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


def _checked_memory(value: Any) -> float:
    if check_number("memory", value) < 1e6:
        raise InputError(
            f"memory is {value}, and is counted in bytes; give a million or more, such as 4e9 for 4 GB"
        )
    return float(value)


def _named(role: str, value: Any) -> Mapping[str, Any]:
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
