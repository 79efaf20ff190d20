"""Tell a user's own code from installed code, and send the former to workers that cannot import it."""

import copyreg
import functools
import importlib.abc
import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

OWN_PACKAGES = ("raysim", "estimators")
_Cached = type(functools.cache(len))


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


@contextmanager
def users_code_by_value() -> Iterator[None]:
    """Inside this, Ray sends a user's functions and classes themselves, not their names."""
    from ray import cloudpickle

    already = cloudpickle.cloudpickle.list_registry_pickle_by_value()
    modules = [module for module in users_modules() if module.__name__ not in already]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    copyreg.pickle(_Cached, _reduce_cached)
    try:
        yield
    finally:
        del copyreg.dispatch_table[_Cached]
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _reduce_cached(cached: Any) -> Any:
    """Left alone, a function under `functools.cache` goes by its name, which a worker does not know."""
    module = sys.modules.get(cached.__module__)
    if module is not None and not is_users_module(module):
        return cached.__reduce__()
    return _cache_again, (cached.__wrapped__, cached.cache_parameters())


def _cache_again(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


class Sources(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """The text of the user's modules, for code that imports one as it runs on a machine that lacks it."""

    def __init__(self) -> None:
        self._texts: dict[str, tuple[str, bytes]] = {}
        for module in users_modules():
            file = vars(module).get("__file__") or ""
            if module.__name__ != "__main__" and Path(file).is_file():
                self._texts[module.__name__] = (file, Path(file).read_bytes())
        self._packages = {
            name.rsplit(".", up)[0] for name in self._texts for up in range(1, name.count(".") + 1)
        }

    def install(self) -> None:
        """Take the place of an earlier run's sources, and of the modules that came from them."""
        for name, module in list(sys.modules.items()):
            if isinstance(module, ModuleType) and isinstance(vars(module).get("__loader__"), Sources):
                del sys.modules[name]
        sys.meta_path[:] = [*(finder for finder in sys.meta_path if not isinstance(finder, Sources)), self]

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._texts and name not in self._packages:
            return None
        return ModuleSpec(name, self, is_package=name in self._packages)

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ in self._texts:  # else it is a folder without an __init__.py
            module.__file__, text = self._texts[module.__name__]
            exec(compile(text, module.__file__, "exec"), vars(module))


@functools.cache
def _library_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return tuple({os.path.join(form, "") for folder in folders for form in (folder, Path(folder).resolve())})
