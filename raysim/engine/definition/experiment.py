"""The protocol through which the engine sees every experiment."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple

from estimators.seeds.streams import Streams
from raysim.analysis.charts import Chart
from raysim.analysis.measures import Measure
from raysim.engine.definition.replay import Replay, only_row

REQUIRED: Any = Ellipsis

Point = Mapping[str, Any]
Columns = Mapping[str, Any]


def _as_given(_name: str, value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Parameter:
    """One parameter of an experiment."""

    check: Callable[[str, Any], Any] = _as_given
    """Takes the name and a value. Returns the value as the experiment wants it, or raises `InputError`."""
    default: Any = REQUIRED
    label: str | None = None
    """If set, the value is a list with a row for each item. Rows and points carry it under this name."""
    declared: Callable[[Any], Mapping[str, str]] | None = None
    """For a checked value that names code, that code's version, as in `Experiment.declared`."""


class Given(NamedTuple):
    """What a sweep sets, before any of it is checked."""

    values: Mapping[str, Sequence[Any]]
    """Those of each name in its grid, its points and its fixed values."""
    everywhere: Set[str]
    """The names that every point has a value for."""


class Experiment(ABC):
    """One realization of a study, for several points at once.

    A row may depend on the streams and on its own point only, never on the other points of its batch.
    """

    name: str
    parameters: Mapping[str, Parameter]
    declared: Mapping[str, str] = MappingProxyType({})
    """Versions of code that no fingerprint sees, such as {"the solver": "version 2"}."""
    shared: Sequence[str] = ()
    """The parameters on which shared work depends. All points of a batch agree on them."""
    measures: Sequence[Measure] = ()
    """What a summary holds. If there are none, it holds the mean of each numeric column."""
    charts: Sequence[Chart] = ()
    """What is drawn for a sweep that names no charts of its own. If there are none, each measure is."""
    titles: Mapping[str, str] = MappingProxyType({})
    """What figures call the parameters and measures."""

    def for_sweep(self, given: Given) -> "Experiment":
        """The experiment that a sweep runs. Return a copy if its parameters depend on what the sweep sets."""
        return self

    def check(self, point: Point) -> None:  # noqa: B027
        """Raise `InputError` if the values of a point do not go together."""

    def prepare(self, points: Sequence[Point]) -> Any:
        """Turn points into the batch that `run` gets: the place for work that all realizations share."""
        return points

    @abstractmethod
    def run(self, streams: Streams, batch: Any) -> Columns:
        """Map each output's name to an array or list with one value, which may be a list, for each point."""

    def replay(self, streams: Streams, point: Point) -> Replay:
        """One row's outputs again. Return a subclass of `Replay` to show what lay behind them too."""
        return Replay(row=only_row(self.run(streams, self.prepare([point]))))

    def warm_up(self, points: Sequence[Point]) -> None:  # noqa: B027
        """Compile the kernels that these points need, on a tiny input. One worker a machine does it."""
