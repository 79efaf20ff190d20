"""What made a folder, so that it can be read without that code and is never extended by other code."""

import dataclasses
import functools
import json
import platform
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, TypedDict

import pyarrow as pa

from estimators.errors import InputError
from raysim.store.code import Code, Names, now
from raysim.store.columns import DATE, ERROR, POINT, REALIZATION, column, point_id
from raysim.store.folder import Folder
from raysim.store.migration import from_format_1

FORMAT = 2
MANIFEST = "manifest.json"
_PACKAGES = ("raysim-rumours", "numpy", "scipy", "igraph", "numba", "pyarrow", "ray")


@functools.cache
def package_versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{package: version(package) for package in _PACKAGES}}


class StoredDefinition(TypedDict):
    """What a reader of the rows needs of the sweep, besides its points."""

    name: str
    realizations: int
    until: dict[str, Any] | None
    labels: list[str]
    """The parameters that were given as a list with a row for each item, such as `method`."""
    defaulted: list[str]
    is_listed: bool
    """Whether `points=` gave the points an order."""
    records_failures: bool
    mean_of_all: bool
    measures: list[dict[str, Any]]
    charts: list[dict[str, Any]]
    titles: dict[str, str]


@dataclass(kw_only=True)
class Manifest:
    """The content of manifest.json. Which rows exist is not in it: the parts say that."""

    format: int = FORMAT
    first_format: int = FORMAT
    """The format in which the folder was begun, which decides what its rows call an object."""
    experiment: str
    seed: int
    parameters: list[str]
    dates: list[str] = field(default_factory=list)
    """The parameters whose values are dates. `points` has them as text."""
    added: dict[str, Any] = field(default_factory=dict)
    """The parameters that the experiment gained later, each with its value in the earlier rows."""
    unrepeatable: list[str] = field(default_factory=list)
    """The outputs that differ when a row is made again, and so are left out of every comparison."""
    scratch: list[str] = field(default_factory=list)
    """The values that the experiment itself changes as it runs, such as caches. They do not count."""
    definition: StoredDefinition
    """The rest of the latest run's definition."""
    created: str = field(default_factory=now)
    versions: list[dict[str, str]] = field(default_factory=lambda: [package_versions()])
    """Each set of package versions that has run here."""
    row_seconds: float | None = None
    """What the quickest realization that was timed took."""
    code: list[Code] = field(default_factory=list)
    """In order. A part counts only if one of these made it."""
    points: dict[int, list[Any]] = field(default_factory=dict)
    """Every point ever asked for here: its id, and its value of each parameter."""
    targets: dict[int, int] = field(default_factory=dict)
    """The realizations that the latest run wanted of each of its points."""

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
            if stored["format"] == 1:
                stored = from_format_1(stored)
            for by_id in ("points", "targets"):
                stored[by_id] = {int(point): value for point, value in stored[by_id].items()}
            return cls(**stored | {"code": [Code(**code) for code in stored["code"]]})
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(
                f"{MANIFEST} in {folder} is damaged or is not raysim's; restore it, or choose another folder"
            ) from None

    def write(self, folder: Folder) -> None:
        """One key a line."""
        entries = {one.name: getattr(self, one.name) for one in dataclasses.fields(self)}
        lines = [
            f" {json.dumps(key)}: {json.dumps(value, ensure_ascii=False, default=vars)}"
            for key, value in entries.items()
        ]
        folder.write(MANIFEST, ("{\n" + ",\n".join(lines) + "\n}\n").encode(errors="backslashreplace"))

    def fingerprints(self) -> dict[str, Names]:
        """The latest of the experiment, and of each value that any run has used."""
        return {key: names for code in self.code for key, names in code.fingerprints.items()}

    def points_table(self) -> pa.Table:
        """The parameters of all the folder's points."""
        values = zip(self.parameters, zip(*self.points.values(), strict=True), strict=True)
        return pa.table(
            {
                name: column(stored).cast(DATE) if name in self.dates else column(stored)
                for name, stored in values
            }
        )

    def unset(self) -> set[str]:
        """The parameters that are at their default everywhere, which messages leave out."""
        return {
            name
            for position, name in enumerate(self.parameters)
            if name in self.definition["defaulted"]
            and len({each[position] for each in self.points.values()}) == 1
        }

    def ids_by_value(self) -> dict[int, int]:
        """From the hash of each point's values to its id. They differ once a parameter has been added."""
        return {point_id(self.parameters, values): point for point, values in self.points.items()}

    def outputs(self, schema: pa.Schema) -> list[pa.Field]:
        """The columns that the experiment returned."""
        ours = {POINT, REALIZATION, *self.parameters, *[ERROR] * self.definition["records_failures"]}
        return [field for field in schema if field.name not in ours]


def in_order(old: dict[int, list[Any]], new: dict[int, list[Any]]) -> dict[int, list[Any]]:
    """The points of both. Those that `new` has too change places to take its order, and the rest follow."""
    if old.keys() <= new.keys():
        return {point: old.get(point, values) for point, values in new.items()}
    shared = (point for point in new if point in old)
    order = [next(shared) if point in new else point for point in old]
    return {point: old[point] for point in order} | {point: new[point] for point in new if point not in old}
