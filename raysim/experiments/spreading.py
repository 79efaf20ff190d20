"""What the experiments on outbreaks share: a network, a process and its conditions, all set by name.

A sweep's rows have a column for each name that it sets. If it names no `process`, the settings tell which is
meant, and the rows have all of that one's settings.
"""

import copy
import functools
import os
from collections.abc import Mapping, Sequence, Set
from typing import Any

from estimators.errors import InputError, check_choice, check_flag, check_integer
from estimators.graph.convert import is_graph, with_any_weights
from estimators.graph.network import Network
from estimators.names import name_of
from estimators.plugins import check_function
from estimators.process.conditions import Conditions
from estimators.process.interface import Process
from estimators.process.recipes import Recipe, kind_with, kinds, process_of
from estimators.process.varying import Varying
from estimators.seeds.cache import SharedDraws
from estimators.seeds.streams import Streams
from estimators.settings import Configurable, optional
from raysim.engine.definition.experiment import REQUIRED, Experiment, Given, Parameter, Point
from raysim.experiments.scene import NetworkChoice, Scene, Spreading, check_shuffling, part_in_use
from raysim.networks.bursty_contacts import BurstyContacts
from raysim.networks.erdos_renyi import ErdosRenyi
from raysim.networks.model import NetworkModel


def _check_source(_name: str, value: Any) -> Any:
    """Several labels as a tuple, so that points with the same ones share an outbreak."""
    if isinstance(value, set | frozenset):
        return tuple(sorted(value, key=repr))
    is_list = isinstance(value, list | range) or hasattr(value, "tolist")
    return tuple(value.tolist() if hasattr(value, "tolist") else value) if is_list else value


TINY = ErdosRenyi(4, 3)
"""A network to compile kernels on."""
_OPTIONAL = {
    "shuffled": Parameter(check_flag, False),
    "source": Parameter(_check_source, None),
    "sources": Parameter(optional(functools.partial(check_integer, low=1)), None),
    "start": Parameter(default=None),
    "until": Parameter(default=None),
}
_TITLES = {
    "size": "final size",
    "sources": "number of sources",
    "shuffled": "times shuffled",
    "until": "end time",
}


def parameters_of(part: type[Configurable]) -> dict[str, Parameter]:
    return {name: Parameter(one.check, one.default) for name, one in part.settings().items()}


def titles_of(part: type[Configurable]) -> dict[str, str]:
    return {name: one.title for name, one in part.settings().items()}


class SpreadingExperiment(Experiment):
    """A subclass lists only its own `parameters`, `titles` and `declared` versions."""

    _kind: type[Process] | None = None
    """The process, if the sweep names none."""
    _settings: Sequence[str] = ()
    """The process's settings that are parameters."""

    def for_sweep(self, given: Given) -> "SpreadingExperiment":
        bound, own = copy.copy(self), type(self)
        always, if_set = self._own_parameters(given)
        if_set = _OPTIONAL | dict(if_set)
        general = ["network", "directed", "process", *if_set, *always]
        bound._settings = [name for name in given.values if name not in general]
        if "process" in given.values:
            recipes = [Recipe.of(process) for process in given.values["process"]]
            process = _named_processes(recipes, bound._settings, given, general)
        else:
            _check_known(bound._settings, general)
            bound._kind = kind_with(bound._settings)
            recipes, process = [Recipe.of(bound._kind)], parameters_of(bound._kind)
            bound._settings, bound.declared = list(process), recipes[0].declared() | dict(own.declared)
        optional_ones = {name: parameter for name, parameter in if_set.items() if name in given.values}
        bound.parameters = _network_parameters(given) | process | optional_ones | dict(always)
        bound.shared = [name for name in NetworkChoice._fields if name in bound.parameters]
        titles = [titles_of(recipe.kind) for recipe in recipes if not recipe.is_function]
        bound.titles = {
            name: title for each in (_TITLES, *titles, own.titles) for name, title in each.items()
        }
        return bound

    def _own_parameters(self, given: Given) -> tuple[Mapping[str, Parameter], Mapping[str, Parameter]]:
        """Those that rows always have, and those that they have only if the sweep sets them."""
        return type(self).parameters, {}

    def check(self, point: Point) -> None:
        choice, (process, conditions) = self.network_of(point), self.spreading_of(point)
        if isinstance(choice.network, Network):
            network = part_in_use(choice.network, choice)
            _check_in_component(conditions.source, choice.network, network)
            process.check_labels(choice.network)
            process.check_network(network)
            conditions.run_on(network, SharedDraws(0), 0)
        elif isinstance(choice.network, NetworkModel):
            check_shuffling(choice.network, choice)
            process.check_network(choice.network)
            conditions.check_model(choice.network)
            if conditions.source is not None or conditions.sources is not None:
                conditions._replace(start=None, until=None).run_on(
                    _example_of(choice.network), SharedDraws(0), 0
                )

    def network_of(self, point: Point) -> NetworkChoice:
        return NetworkChoice(point["network"], point.get("directed"), point.get("shuffled", False))

    def spreading_of(self, point: Point) -> Spreading:
        conditions = Conditions._make(map(point.get, Conditions._fields))
        if self._kind:
            return Spreading(
                process_of(self._kind, {name: point[name] for name in self._settings}), conditions
            )
        settings = {name: point[name] for name in self._settings if point[name] is not None}
        return Spreading(point["process"].make(settings), conditions)

    def warm_up(self, points: Sequence[Point]) -> None:
        """Compile each process that has a kernel, on a network of the kind that it will get."""
        examples = {}
        for point in points:
            recipe = point.get("process")
            if not (recipe and recipe.is_function):
                examples[recipe and recipe.kind, getattr(point["network"], "timed", False)] = point
        for (_, timed), point in examples.items():
            tiny = BurstyContacts(TINY, slots=4, contacts=2) if timed else TINY
            process = self.spreading_of(point).process
            # What depends on the real network, or on a user's code, gives way to a number.
            settings = {
                name: 0.5 if isinstance(value, Varying | str) else value
                for name, value in process.chosen().items()
                if name != "weighted"
            }
            Scene(NetworkChoice(tiny), Streams(0, 0)).spread(
                Spreading(type(process)(**settings), Conditions())
            )


@functools.lru_cache(maxsize=1)
def _example_of(model: NetworkModel) -> Network:
    """All of a model's networks have the same nodes."""
    return model.draw(0)


def _check_known(names: Sequence[str], general: Sequence[str]) -> None:
    if not kind_with(()).settings().keys() >= set(names):
        known = dict.fromkeys([*general, *(name for kind in kinds().values() for name in kind.settings())])
        for name in names:
            check_choice("parameter", name, known)


def _named_processes(
    recipes: Sequence[Recipe], names: Sequence[str], given: Given, general: Sequence[str]
) -> dict[str, Parameter]:
    """A setting is None at a point that leaves it to the process."""
    check = functools.partial(_check_process, everywhere=given.everywhere)
    parameters = {"process": Parameter(check, declared=Recipe.declared)}
    for name in names:
        takers = [recipe for recipe in recipes if recipe.takes([name])]
        if not takers:
            theirs = [name for recipe in recipes if not recipe.is_function for name in recipe.kind.settings()]
            check_choice("parameter", name, dict.fromkeys([*theirs, *general]))
        if any(recipe.is_function for recipe in takers):
            parameters[name] = Parameter(default=None)
        else:
            parameters[name] = Parameter(optional(takers[0].kind.settings()[name].check), None)
    return parameters


def _check_process(_name: str, value: Any, *, everywhere: Set[str]) -> Recipe:
    return Recipe.of(value, without=everywhere)


def _network_parameters(given: Given) -> dict[str, Parameter]:
    """With one value of `directed`, networks are read so, and rows stored without it count as having it."""
    if "directed" not in given.values:
        return {"network": Parameter(check_network)}
    values = {check_flag("directed", value) for value in given.values["directed"]}
    default = any(values) if len(values) == 1 and "directed" in given.everywhere else REQUIRED
    return {
        "network": Parameter(functools.partial(check_network, directed=any(values))),
        "directed": Parameter(check_flag, default),
    }


def check_network(name: str, value: Any, *, directed: bool | None = None) -> Any:
    """A model, a function from a generator to a graph, a graph, timed contacts, or the path of a file."""
    if isinstance(value, str | os.PathLike):
        from raysim.files.networks import read_network

        return read_network(value, directed=directed)
    if is_graph(value):
        return with_any_weights(value, directed=directed)
    if isinstance(value, NetworkModel):
        return value
    if callable(value) and not isinstance(value, type):
        check_function("network model", value, ("rng",))
        return value
    raise InputError(
        f"{name} is {name_of(value)}; give a model such as BarabasiAlbert(1000, mean_degree=8), "
        "a graph, a file's path, or a function from a random generator to a graph"
    )


def _check_in_component(source: Any, whole: Network, component: Network) -> None:
    for label in source if isinstance(source, tuple) and not whole.has(source) else [source]:
        if label is not None and whole.has(label) and not component.has(label):
            raise InputError(
                f"source {label!r} is outside the largest component of {whole}, on which sweeps run; "
                "give another, or that node's component as the network"
            )
