"""A user's modules, for code that imports one as it runs in another process."""

import importlib.abc
import importlib.util
import pickle
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path, PurePath
from types import CodeType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from raysim.cluster.ownership import users_modules

_SINGLE = (type(None), bool, int, float, complex, str, bytes, range, PurePath, np.number, np.bool_)
_PLAIN_HOMES = ("builtins", "pathlib", "numpy")
_MOST_VALUES = 100_000
"""In one variable that is sent. A larger one is data that the module loads for itself."""


class _Module(NamedTuple):
    file: str
    text: bytes
    folders: list[str] | None
    """Where its submodules are, if it is a package."""
    variables: dict[str, bytes]


class Sources(importlib.abc.MetaPathFinder):
    """Each module's text, and its plain variables as they are now, since a script may have set them."""

    def __init__(self) -> None:
        self._modules: dict[str, _Module] = {}
        for module in users_modules():
            members = vars(module)
            file, folders = members.get("__file__") or "", members.get("__path__")
            if not module.__name__.startswith("__") and (Path(file).is_file() or folders):
                variables = {
                    name: pickle.dumps(value)
                    for name, value in members.items()
                    if not name.startswith("__") and _is_plain_data(value)
                }
                text = Path(file).read_bytes() if Path(file).is_file() else b""
                self._modules[module.__name__] = _Module(file, text, folders and list(folders), variables)

    def install(self) -> None:
        """Take the place of an earlier run's sources, and of the user's modules that it left imported."""
        for module in users_modules():
            if module.__name__ in self._modules or isinstance(vars(module).get("__loader__"), _Loader):
                del sys.modules[module.__name__]
        sys.meta_path[:] = [self, *(finder for finder in sys.meta_path if not isinstance(finder, Sources))]

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if (module := self._modules.get(name)) is None:
            return None
        loader = _Loader(name, module)
        return importlib.util.spec_from_file_location(
            name, loader.path, loader=loader, submodule_search_locations=module.folders
        )


class _Loader(SourceFileLoader):
    def __init__(self, name: str, module: _Module) -> None:
        super().__init__(name, module.file or f"{(module.folders or [''])[0]}/__init__.py")
        self._module = module

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._module.text, self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        members = vars(module)
        for name, content in self._module.variables.items():
            # One that is as the text made it stays the same object, since others may refer to it.
            if (
                name not in members
                or not _is_plain_data(members[name])
                or pickle.dumps(members[name]) != content
            ):
                members[name] = pickle.loads(content)


def _is_plain_data(value: Any) -> bool:
    """Numbers, text, paths and arrays, alone or in the built-in containers."""
    waiting, count = [value], 0
    while waiting and count <= _MOST_VALUES:
        value, count = waiting.pop(), count + 1
        if type(value) is np.ndarray and not value.dtype.hasobject:
            count += value.size
        elif type(value) in (list, tuple, set, frozenset, dict):
            if len(value) > _MOST_VALUES:
                return False
            waiting += [*value, *value.values()] if type(value) is dict else value
        elif not isinstance(value, _SINGLE) or type(value).__module__.partition(".")[0] not in _PLAIN_HOMES:
            return False
    return count <= _MOST_VALUES
