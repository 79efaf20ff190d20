"""Find the sweeps that a name or a file stands for."""

import importlib
import importlib.util
import pkgutil
import sys
import traceback
from collections.abc import Iterator
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any

from estimators.errors import InputError, check_choice
from raysim.files.scripts import run_script

if TYPE_CHECKING:
    from raysim.sweep import Sweep


def bundled() -> dict[str, str]:
    """Each bundled name and its module. A package offers its modules by the entry point `raysim.sweeps`."""
    modules = {}
    for entry in entry_points(group="raysim.sweeps"):
        spec = importlib.util.find_spec(entry.module)
        for found in pkgutil.iter_modules((spec and spec.submodule_search_locations) or []):
            modules[found.name.replace("_", "-")] = f"{entry.module}.{found.name}"
    return modules


def load_sweeps(source: str) -> list["Sweep"]:
    """The sweeps among a module's variables, each named after its variable unless it has a name."""
    from raysim.sweep import Sweep

    if source.endswith(".py") or Path(source).is_file():
        variables = _run_file(Path(source))
    else:
        modules = bundled()
        variables = vars(
            importlib.import_module(modules[check_choice("sweep", source.replace("_", "-"), modules)])
        )
    found: dict[Sweep, str] = {}
    for name, value in _public_values(variables):
        if isinstance(value, Sweep):
            found.setdefault(value, value.name or name)
    if not found:
        raise InputError(f"{source} defines no sweep; add one, as in sweep = Sweep(...)")
    names = list(found.values())
    for name in names if len(names) > 1 else ():
        if names.count(name) > 1 or name != Path(name).name or name.startswith("."):
            raise InputError(
                f"{source} has a sweep called {name!r}, which cannot be its own folder; rename it"
            )
    return [sweep.with_settings(name=name) for sweep, name in found.items()]


def _public_values(variables: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Variables first, and then the members of those that are lists or dicts."""
    public = {name: value for name, value in variables.items() if not name.startswith("_")}
    yield from public.items()
    for name, value in public.items():
        if isinstance(value, dict | list | tuple):
            members = value.items() if isinstance(value, dict) else enumerate(value, 1)
            yield from ((f"{name}-{key}", member) for key, member in members)


def _run_file(path: Path) -> dict[str, Any]:
    from raysim.sweep import loading_file

    if not path.is_file():
        raise InputError(f"there is no file {path}; give a Python file or one of {', '.join(bundled())}")
    sys.path.insert(0, str(path.resolve().parent))  # as for a script, so that it can import its neighbours
    loading = loading_file.set(path)
    try:
        return run_script(str(path.absolute()), "__sweep__")
    except InputError:
        raise
    except Exception as error:
        lines = [
            frame.lineno
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename == str(path.absolute())
        ]
        where = f", line {lines[-1]}" if lines else ""
        raise InputError(f"{path}{where}: {type(error).__name__}: {error}") from None
    finally:
        loading_file.reset(loading)
