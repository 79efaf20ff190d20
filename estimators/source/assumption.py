"""What a user tells `locate` of the process, and what that means for the network's weights."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from estimators.errors import InputError, check_flag
from estimators.graph.convert import as_network
from estimators.graph.network import Network
from estimators.graph.weights import edge_weights
from estimators.process.interface import Knowledge, Process
from estimators.process.recipes import Recipe, kind_with, process_of
from estimators.process.simulate import network_for
from estimators.seeds.cache import SharedDraws

_PLAIN = {float, int, bool, str}
_ANY_RATE = 0.5
"""In the place of an unknown rate, so that the other settings can be checked."""


class Assumption(NamedTuple):
    told: Process | Recipe | None
    """As in `Observed.processes`."""
    process: Process | None
    """That with defaults for the settings that it lacks. None if it lacks one that has no default."""
    example: Process | None
    """A process that takes the same networks, and reads their weights alike."""

    @property
    def given(self) -> Mapping[str, Any]:
        """The settings that are known."""
        if isinstance(self.told, Process):
            return {name: getattr(self.told, name) for name in self.told.settings()}
        return {} if self.told is None else self.told.settings

    @property
    def as_chances(self) -> bool:
        return self.example is not None and self.example.weights_are_chances

    def weights_on(self, network: Network) -> np.ndarray | None:
        return network.weights if self.example is None else self.example.weights_on(network)

    def knowledge(self, network: Network, draws: SharedDraws) -> Knowledge:
        known = _UNKNOWN if self.process is None else self.process.knowledge(network, draws)
        if not isinstance(self.told, Recipe):
            return known
        gamma = self.told.settings.get("gamma")
        return Knowledge(*known[:3], gamma if isinstance(gamma, float) else None, known.process)


def assume(graph: Any, process: Any, settings: dict[str, Any]) -> tuple[Network, Assumption]:
    """The network, and the assumption. `process` may be None, a process, its class or name, or a function.

    A process or a function decides for itself whether it uses the weights. Otherwise they are used on a
    `Network` that was given weights, unless `weighted` is among the settings and says otherwise.
    """
    if process is not None and not isinstance(process, type | str):
        made = process_of(process, settings)
        return network_for(made, graph), Assumption(made, made, made)
    weighted, as_chances = settings.pop("weighted", None), isinstance(settings.get("beta"), str)
    if weighted is None:
        weighted = isinstance(graph, Network) and graph.weights is not None and graph.weights_wanted
    else:
        weighted = check_flag("weighted", weighted)
    if process is None and not settings:
        assumption = _NOTHING
    else:
        settings |= {"weighted": True} if weighted and not as_chances else {}
        assumption = partly_known(process, settings)
    if weighted or as_chances:
        network = as_network(graph, weights=True)
        edge_weights(network, as_chances=as_chances)
    else:
        network = (graph if isinstance(graph, Network) else as_network(graph)).unweighted
    if assumption.example is not None:
        assumption.example.check_labels(network)
        assumption.example.check_network(network)
    return network, assumption


def partly_known(kind: Any, settings: Mapping[str, Any]) -> Assumption:
    """A class of process or its name, or with None the one that has these settings, and no other rate."""
    is_plain = _PLAIN.issuperset(map(type, settings.values()))
    return (_remembered if is_plain else _partly_known)(kind, **settings)


def _partly_known(kind: Any, /, **settings: Any) -> Assumption:
    recipe = Recipe.of(kind_with(settings) if kind is None else kind)
    process = None
    try:
        process = example = recipe.make(settings)
    except InputError:  # a process's first setting is its rate of spreading
        example = recipe.make({next(iter(recipe.kind.settings())): _ANY_RATE} | settings)
    return Assumption(
        Recipe(recipe.kind, {name: getattr(example, name) for name in settings}), process, example
    )


_remembered = functools.lru_cache(maxsize=4096, typed=True)(_partly_known)
_UNKNOWN = Knowledge()
_NOTHING = Assumption(None, None, None)
