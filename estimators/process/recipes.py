"""Make a process from what a user gives: a process, its class or a function, and settings by name."""

import functools
import importlib
import pkgutil
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from estimators.errors import InputError, check_choice
from estimators.names import name_of
from estimators.process.interface import Process
from estimators.process.own import OwnProcess, settings_named_by
from estimators.process.rumour.model import Rumour
from estimators.settings import call_text

_PLAIN = {float, int, bool, type(None)}


@functools.cache
def kinds() -> dict[str, type[Process]]:
    """The processes that this package defines, by their names in lower case. `Rumour` is the first."""
    for found in pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}."):
        importlib.import_module(found.name)
    ours = [kind for kind in Process.__subclasses__() if kind.__module__.startswith(f"{__package__}.")]
    return {"rumour": Rumour} | {kind.__name__.lower(): kind for kind in ours if kind is not OwnProcess}


def kind_with(names: Collection[str]) -> type[Process]:
    """The first process that has all of these settings."""
    if Rumour.settings().keys() >= set(names):  # without loading the others
        return Rumour
    for kind in kinds().values():
        if kind.settings().keys() >= set(names):
            return kind
    owners = {name: kind.__name__ for kind in reversed(kinds().values()) for name in kind.settings()}
    listed = ", ".join(f"{name} ({owners[check_choice('setting', name, owners)]})" for name in names)
    raise InputError(f"no process has all of the settings {listed}; keep those of one")


@dataclass(frozen=True, eq=False)
class Recipe:
    """A class of process, or a user's function, and the settings that are chosen so far."""

    kind: Any
    settings: dict[str, Any]

    def __str__(self) -> str:
        return call_text(name_of(self.kind), self.settings)

    @staticmethod
    def of(process: Any, without: Collection[str] = ()) -> "Recipe":
        """`without` are the settings that will be given by name."""
        if isinstance(process, Recipe):
            return process
        if isinstance(process, Process):
            chosen = process.chosen()
            return Recipe(type(process), {name: chosen[name] for name in chosen if name not in without})
        if isinstance(process, str):
            return Recipe(kinds()[check_choice("process", process.lower(), kinds())], {})
        if not callable(process) or (isinstance(process, type) and not issubclass(process, Process)):
            raise InputError(
                f"the process is {name_of(process):.40}; give one such as Epidemic(rate=1, recovery=0.5), "
                "or a function (rng, network, sources)"
            )
        return Recipe(process, {})

    @property
    def is_function(self) -> bool:
        return not isinstance(self.kind, type)

    def takes(self, names: Collection[str]) -> list[str]:
        """Those of `names` that are its settings."""
        if self.is_function:
            return settings_named_by(self.kind, names)
        return [name for name in names if name in self.kind.settings()]

    def declared(self) -> dict[str, str]:
        """Nothing for a user's function, which is known by its code."""
        if self.is_function:
            return {}
        return {f"the {self.kind.__name__.lower()} process": f"version {self.kind.version}"}

    def make(self, settings: Mapping[str, Any]) -> Process:
        """The process, with these settings in the place of its own."""
        for name in settings.keys() - set(self.takes(settings)):
            known = "" if self.is_function else f", or use {', '.join(self.kind.settings())}"
            raise InputError(f"{name_of(self.kind)} has no setting {name}; leave it out{known}")
        settings = self.settings | dict(settings)
        if self.is_function:
            return OwnProcess(self.kind, settings)
        for name, one in self.kind.settings().items():
            if one.default is ... and name not in settings:
                raise InputError(f"{self.kind.__name__} needs {name}; give it, or another process")
        return self.kind(**settings)


def process_of(process: Any, settings: Mapping[str, Any]) -> Process:
    """With no `process`, the settings' names tell which is meant."""
    if not settings and isinstance(process, Process):
        return process
    # The checks would take a fifth of a small run's time, and plain numbers cannot change.
    if (process is None or isinstance(process, type)) and _PLAIN.issuperset(map(type, settings.values())):
        return _remembered(process, **settings)
    return _made(process, **settings)


def _made(process: Any, /, **settings: Any) -> Process:
    return Recipe.of(kind_with(settings) if process is None else process).make(settings)


_remembered = functools.lru_cache(maxsize=4096, typed=True)(_made)
