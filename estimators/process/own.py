"""A user's function as a process."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from estimators.errors import InputError
from estimators.plugins import check_function, described, function_name, lent, returned_numbers
from estimators.process.interface import Process, Run
from estimators.process.outbreak import Outbreak
from estimators.seeds.generators import global_state_kept
from estimators.settings import call_text

_POSITIONAL = ("rng", "network", "sources")
_OF_THE_RUN = ("start", "until")


@dataclass(frozen=True, eq=False, repr=False)
class OwnProcess(Process):
    """`function(rng, network, sources)` returns each node's time, with NaN or inf for never.

    `sources` are node indices. The function also gets its `arguments`, and `start` and `until` if it names
    them.
    """

    takes_contacts = True
    weighted = False  # the function sees any weights, but what they mean is its own affair

    function: Callable[..., Any]
    arguments: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        named = check_function("process", self.function, _POSITIONAL, [*_OF_THE_RUN, *self.arguments])
        vars(self)["_of_the_run"] = [name for name in _OF_THE_RUN if name in named]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OwnProcess) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[Any, ...]:
        """So that the points of a sweep that differ in their locator alone share an outbreak."""
        return id(self.function), *((name, id(value)) for name, value in self.arguments.items())

    def __repr__(self) -> str:
        return call_text(function_name(self.function), self.arguments)

    def spread(self, run: Run) -> Outbreak:
        network, sources, name = run.network, run.sources, function_name(self.function)
        extras = {key: getattr(run, key) for key in vars(self)["_of_the_run"]}
        with global_state_kept():
            rng = run.draws.streams.rng_for_user("process")
            returned = self.function(rng, lent(network), sources.copy(), **extras, **self.arguments)
        times = returned_numbers(returned, network.nodes)
        if times is None or np.asarray(returned).dtype.kind == "b":
            raise InputError(
                f"the process {name} returned {described(returned)}; return an array with a time for each of "
                f"the {network.nodes:,} nodes, in their order, and NaN for never"
            )
        start = times[sources[0]]
        if not np.isfinite(start) or (times[sources] != start).any() or (times < start).any():
            raise InputError(
                f"the process {name} gave its sources the times {times[sources[:3]].tolist()}, and the "
                f"earliest node {np.fmin.reduce(times):g}; give all sources one time, "
                "and no node an earlier one"
            )
        times[np.isinf(times) | (times > max(run.until, start))] = np.nan
        return Outbreak(network, times, np.full(network.nodes, -1), sources, run.until)


def settings_named_by(function: Callable[..., Any], names: Collection[str]) -> list[str]:
    """Those of `names` that the function takes as settings of its own."""
    try:
        arguments = list(inspect.signature(function).parameters.values())
    except ValueError:  # a compiled function need not have a signature
        return []
    takes_any = any(argument.kind is argument.VAR_KEYWORD for argument in arguments)
    own = {argument.name for argument in arguments[len(_POSITIONAL) :]}
    return [name for name in names if (takes_any or name in own) and name not in _OF_THE_RUN]
