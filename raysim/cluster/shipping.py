"""Tell a user's own code from installed code, and send the former to workers that cannot import it."""

import functools
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

OWN_PACKAGES = ("raysim", "estimators")


def is_users_module(module: ModuleType) -> bool:
    """A script, a notebook, or a Python file that is neither ours nor installed."""
    attributes = vars(module)
    name, file = attributes.get("__name__", ""), attributes.get("__file__")
    if name == "__main__":
        return True
    if not isinstance(file, str) or name.partition(".")[0] in OWN_PACKAGES:
        return False
    return file.endswith(".py") and not file.startswith(_library_folders()) and "-packages" not in file


@contextmanager
def users_code_by_value() -> Iterator[None]:
    """Inside this, Ray sends a user's functions and classes themselves, not their names."""
    from ray import cloudpickle

    already = cloudpickle.cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType)
        and is_users_module(module)
        and module.__name__ == name
        and name not in already
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


@functools.cache
def _library_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return tuple({str(form) for folder in folders for form in (folder, Path(folder).resolve())})
