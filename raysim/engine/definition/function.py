"""A plain function as an experiment."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from estimators.errors import InputError
from estimators.names import name_of
from estimators.seeds.streams import Streams
from raysim.engine.definition.arguments import fresh_arguments
from raysim.engine.definition.experiment import REQUIRED, Columns, Experiment, Parameter, Point
from raysim.engine.definition.outputs import as_row


class FunctionExperiment(Experiment):
    """`function(rng, **point)` returns a row, or several. `given` are the names that the sweep sets."""

    def __init__(self, function: Callable[..., Mapping[str, Any]], given: Collection[str]) -> None:
        self.function = function
        self.name = name_of(function)
        arguments = list(inspect.signature(function).parameters.values())
        positional = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
        if not arguments or arguments[0].kind not in positional or arguments[0].name in given:
            raise InputError(f"{self.name} must take the random generator first, as in def trial(rng, *, p)")
        self.parameters = {}
        for argument in arguments[1:]:
            if argument.kind is argument.VAR_KEYWORD:
                self.parameters |= {
                    name: Parameter() for name in sorted(given) if name not in self.parameters
                }
            elif argument.kind is not argument.VAR_POSITIONAL:
                default = REQUIRED if argument.default is argument.empty else argument.default
                self.parameters[argument.name] = Parameter(default=default)
        self.shared = tuple(self.parameters)  # nothing is shared, so each point is a batch of its own

    def prepare(self, points: Sequence[Point]) -> Callable[[], Point]:
        return fresh_arguments(points[0])

    def run(self, streams: Streams, batch: Callable[[], Point]) -> Columns:
        row = self.function(streams.rng_for_user(), **batch())
        return {
            name: (value,)
            for name, value in (row if type(row) is dict and row else as_row(self.name, row)).items()
        }


def as_experiment(experiment: Any, given: Collection[str]) -> Experiment:
    """An experiment as it is, and a function wrapped."""
    if isinstance(experiment, Experiment):
        return experiment
    if isinstance(experiment, type) and issubclass(experiment, Experiment):
        return experiment()
    if callable(experiment):
        return FunctionExperiment(experiment, given)
    raise InputError(f"the experiment is {experiment!r}; give a function, or one such as raysim.localization")
