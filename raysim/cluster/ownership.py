"""Tell a user's own code from raysim's and from installed libraries."""

import functools
import os
import site
import sys
import sysconfig
from pathlib import Path
from types import ModuleType
from typing import Any

OWN_PACKAGES = ("raysim", "estimators")


def is_users_module(module: ModuleType) -> bool:
    """A script, a notebook, or a Python file that is neither ours nor installed."""
    attributes = vars(module)
    name = attributes.get("__name__", "")
    # A folder without an __init__.py has no file of its own.
    file = attributes.get("__file__") or next(
        (f"{path}/.py" for path in attributes.get("__path__") or ()), None
    )
    if name == "__main__":
        return True
    if not isinstance(file, str) or name.partition(".")[0] in OWN_PACKAGES:
        return False
    return file.endswith(".py") and is_users_file(file)


def is_users_definition(definition: Any) -> bool:
    """Whether a function or a class comes from such a module."""
    module = sys.modules.get(getattr(definition, "__module__", None) or "")
    return module is None or is_users_module(module)


@functools.lru_cache(maxsize=2**14)
def is_users_file(path: str) -> bool:
    installed = {"site-packages", "dist-packages"} & set(path.split(os.sep))
    return not (installed or path.startswith((*_library_folders(), "<frozen")))


def users_modules() -> list[ModuleType]:
    """Those that are imported now."""
    return [
        module
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType) and is_users_module(module) and module.__name__ == name
    ]


@functools.cache
def _library_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    own = [str(Path(__file__).parents[2] / package) for package in OWN_PACKAGES]
    return tuple(
        {os.path.join(form, "") for folder in (*folders, *own) for form in (folder, Path(folder).resolve())}
    )
