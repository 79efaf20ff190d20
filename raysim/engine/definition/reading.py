"""All that reading a sweep's code and inputs tells of it."""

import sys
from dataclasses import dataclass, field
from typing import Any

from raysim.cluster.ownership import OWN_PACKAGES, is_users_file
from raysim.engine.definition.experiment import Experiment
from raysim.engine.definition.function import FunctionExperiment
from raysim.engine.definition.points import Points
from raysim.engine.fingerprints.files import file_hash
from raysim.engine.fingerprints.fingerprint import Fingerprint
from raysim.store.code import EXPERIMENT, Names

MODULE = "the module "


@dataclass
class Reading:
    """The fields are those of `Fingerprint`, over the experiment and all of its inputs."""

    experiment: str
    fingerprints: dict[str, Names]
    declared: set[str] = field(default_factory=set)
    """The names in them that are declared, and not found by reading."""
    values: dict[str, Any] = field(default_factory=dict)
    hints: Names = field(default_factory=dict)
    clocks: set[str] = field(default_factory=set)
    generators: list[tuple[str, Any]] = field(default_factory=list)
    modules: set[str] = field(default_factory=set)
    is_ours: bool = True

    def add(self, key: str, value: Any, name: str) -> None:
        found = Fingerprint(value, name)
        self.fingerprints[key] |= found.names
        self.hints |= found.hints | {clock: found.names[clock] for clock in found.clocks}
        self.values |= found.values
        self.clocks |= found.clocks
        self.generators += found.generators
        self.modules |= found.modules
        self.is_ours &= found.is_ours


def read_code(experiment: Experiment, points: Points, *, with_modules: bool = True) -> Reading:
    """What raysim itself brings counts by its declared versions."""
    reading = Reading(experiment.name, {EXPERIMENT: dict(experiment.declared)})
    if isinstance(experiment, FunctionExperiment):
        reading.add(EXPERIMENT, experiment.function, f"the experiment {experiment.name}")
    elif not is_bundled(experiment):
        reading.add(EXPERIMENT, experiment, f"the experiment {experiment.name}")
    reading.fingerprints |= {
        key: dict(points.declared.get(key, {})) for key in (*points.declared, *points.inputs)
    }
    reading.declared = {*experiment.declared, *(name for names in points.declared.values() for name in names)}
    for key, value in points.inputs.items():
        reading.add(key, value, f"the {key}")
    if with_modules and not reading.is_ours:
        reading.hints |= _module_hashes()
    return reading


def is_bundled(experiment: Experiment) -> bool:
    return type(experiment).__module__.partition(".")[0] in OWN_PACKAGES


def _module_hashes() -> Names:
    """Of the user's modules that are imported now, compiled ones too."""
    files = {
        name: vars(module).get("__file__")
        for name, module in list(sys.modules.items())
        if type(module) is type(sys) and not name.startswith("__")
    }
    return {
        f"{MODULE}{name}": text
        for name, file in files.items()
        if isinstance(file, str) and is_users_file(file) and (text := file_hash(file))
    }
