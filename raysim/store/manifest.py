"""What made a folder, so that it can be read without that code and is never extended by other code."""

import dataclasses
import json
import logging
import platform
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from estimators.errors import InputError
from raysim.store.folder import Folder

logger = logging.getLogger(__name__)

FORMAT = 1
MANIFEST = "manifest.json"
_PACKAGES = ("raysim-rumours", "numpy", "scipy", "igraph", "numba", "pyarrow", "ray")


def _versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{package: version(package) for package in _PACKAGES}}


@dataclass(kw_only=True)
class Manifest:
    """The content of manifest.json. Which rows exist is not in it: the parts say that."""

    format: int = FORMAT
    experiment: str
    code: list[str]
    """Fingerprints of the experiment's code. It has several if running it changes its own global data."""
    seed: int
    parameters: list[str]
    inputs: dict[str, list[str]] = field(default_factory=dict)
    """The same for each parameter value that is stored by its name, such as a network."""
    points: dict[int, list[Any]] = field(default_factory=dict)
    """Every point ever asked for here: its id, and its value of each parameter."""
    targets: dict[int, int] = field(default_factory=dict)
    """The realizations that the latest run wanted of each of its points."""
    definition: dict[str, Any] = field(default_factory=dict)
    """The rest of the latest run's definition."""
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    versions: list[dict[str, str]] = field(default_factory=lambda: [_versions()])
    """Each set of package versions that has run here."""

    @classmethod
    def read(cls, folder: Folder) -> "Manifest":
        if not folder.has(MANIFEST):
            raise InputError(
                f"{folder} holds no results (it has no {MANIFEST}); give the --out folder of a run"
            )
        try:
            stored = json.loads(folder.read(MANIFEST))
            if stored["format"] > FORMAT:
                raise InputError(
                    f"{folder} has format {stored['format']}, from a newer raysim; upgrade to read it"
                )
            for by_id in ("points", "targets"):
                stored[by_id] = {int(point): value for point, value in stored[by_id].items()}
            return cls(**stored)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(
                f"{MANIFEST} in {folder} is damaged or is not raysim's; restore it, or choose another folder"
            ) from None

    def write(self, folder: Folder) -> None:
        """One key a line, with the long ones last."""
        entries = sorted(vars(self).items(), key=lambda entry: entry[0] in ("points", "targets"))
        lines = [f" {json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in entries]
        folder.write(MANIFEST, ("{\n" + ",\n".join(lines) + "\n}\n").encode())

    def continuing(self, folder: Folder, *, has_rows: bool) -> "Manifest":
        """This manifest joined with the folder's. Raises if rows made under the two could differ."""
        if not folder.has(MANIFEST):
            if has_rows:
                raise InputError(f"{folder} has rows but no {MANIFEST}; restore it, or choose another folder")
            return self
        old = Manifest.read(folder)
        if not has_rows:
            return self
        if difference := self._difference(old):
            raise InputError(
                f"{folder} was made with {difference}; change that back, or choose another folder"
            )
        new_versions = [versions for versions in self.versions if versions not in old.versions]
        if new_versions:
            logger.warning(
                "Package versions have changed since %s was begun; its manifest lists both.", folder
            )
        order = [self.parameters.index(name) for name in old.parameters]
        points = {point: [values[i] for i in order] for point, values in self.points.items()}
        if twin := _near_twin(points, old.points):
            logger.warning(
                "%s has the point %s, which differs from %s by rounding alone; both are kept.", folder, *twin
            )
        return dataclasses.replace(
            old,
            inputs=self.inputs | old.inputs,
            points=old.points | points,
            targets=self.targets,
            definition=self.definition,
            versions=old.versions + new_versions,
        )

    def _difference(self, old: "Manifest") -> str | None:
        if old.experiment != self.experiment:
            return f"the experiment {old.experiment}, not {self.experiment}"
        if old.seed != self.seed:
            return f"seed {old.seed}, not {self.seed}"
        if not set(old.code) & set(self.code):
            then, now = old.versions[0]["python"], self.versions[0]["python"]
            cause = f" (or Python {then}, not {now})" if then.split(".")[:2] != now.split(".")[:2] else ""
            return f"other code for the experiment {self.experiment}{cause}"
        if set(old.parameters) != set(self.parameters):
            return f"the parameters {', '.join(old.parameters)}, not {', '.join(self.parameters)}"
        changed = [name for name, now in self.inputs.items() if not set(old.inputs.get(name, now)) & set(now)]
        if changed and any(key.endswith(" (2)") for key in self.inputs):
            return f"other content or code for {changed[0]} (values of one name are numbered in their order)"
        return f"other content or code for {changed[0]}" if changed else None


def _near_twin(points: dict[int, list[Any]], old: dict[int, list[Any]]) -> tuple[list[Any], list[Any]] | None:
    """An old point and a new one that would print alike, as 0.3 and the third of `arange(0.1, 1, 0.1)` do."""

    def rounded(values: list[Any]) -> tuple[Any, ...]:
        return tuple(float(f"{value:.13g}") if isinstance(value, float) else value for value in values)

    new = {rounded(values): values for point, values in points.items() if point not in old}
    if not new:
        return None
    return next(((values, new[key]) for values in old.values() if (key := rounded(values)) in new), None)
