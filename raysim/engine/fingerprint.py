"""A hash of what code would do, so that rows made by other code are never taken for its own.

A user's function is followed into its constants, defaults, closure and the globals that it names. Our own
code counts by its source, with all that it imports. Other libraries count by name alone.
"""

import ast
import dis
import functools
import hashlib
import importlib
import io
import sys
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import raysim
from raysim.cluster.shipping import OWN_PACKAGES, is_users_module

_CLASS_BOOKKEEPING = {"__module__", "__doc__", "__dict__", "__weakref__", "__firstlineno__", "__slotnames__"}
_CLASS_BOOKKEEPING |= {"_abc_impl", "__annotations__", "__annotate_func__", "__annotations_cache__"}
_CLASS_BOOKKEEPING |= {"__dataclass_fields__", "__dataclass_params__"}


def fingerprint(value: Any) -> str:
    """The same in every process for the same code and data. Comments and line numbers do not count."""
    hasher = _Hasher()
    hasher.add(value)
    return hasher.digest.hexdigest()[:16]


class _Hasher:
    def __init__(self) -> None:
        self.digest = hashlib.sha256()
        self._open: list[int] = []
        self._code_seen: dict[int, Any] = {}

    def add(self, *values: Any) -> None:
        for value in values:
            if value is None or type(value) in (bool, int, float, complex, str):
                self.digest.update(f"{value!r};".encode(errors="backslashreplace"))
            elif id(value) in self._open or id(value) in self._code_seen:
                self.add("again", getattr(value, "__qualname__", None))
            else:
                self._open.append(id(value))
                self._add_object(value)
                self._open.pop()

    def _add_object(self, value: Any) -> None:
        kind = type(value)
        if kind in (bytes, bytearray):
            self.add(hashlib.sha256(value).hexdigest())
        elif kind in (list, tuple):
            self.add(kind.__name__, len(value), *value)
        elif kind in (dict, types.MappingProxyType):
            self.add("dict", list(value.items()))
        elif kind in (set, frozenset):
            self.add("set", *sorted(map(fingerprint, value)))
        elif isinstance(value, np.ndarray):
            self.add(
                str(value.dtype), value.shape, value.tolist() if value.dtype.hasobject else value.tobytes()
            )
        elif isinstance(value, types.ModuleType):
            self.add(value.__name__)
        elif isinstance(value, types.CodeType):
            self._add_code(value)
        elif isinstance(value, type | types.FunctionType):
            self._code_seen[id(value)] = value
            self._add_definition(value)
        elif isinstance(value, property | functools.cached_property):
            self.add(value.fget if isinstance(value, property) else value.func)
        elif callable(getattr(value, "__wrapped__", None)):  # Numba's, functools' and other decorators
            self.add(kind.__name__, value.__wrapped__)
        elif hasattr(kind, "fingerprint") and isinstance(value.fingerprint, str):
            self.add(value.fingerprint)
        else:
            self._add_state(value)

    def _add_state(self, value: Any) -> None:
        """Any other object counts as what pickle would store of it."""
        if isinstance(value, io.IOBase | np.random.RandomState) or type(value).__module__ == "random":
            self.add(type(value))  # their state moves by itself, and the global generators are seeded anyway
            return
        if type(value).__module__.startswith("networkx"):  # its graphs keep views that appear on first use
            self.add(
                type(value), {key: item for key, item in vars(value).items() if key in ("_node", "_adj")}
            )
            return
        try:
            reduced = value.__reduce_ex__(4)
        except Exception:  # a lock, a socket and the like: nothing in it decides a row
            reduced = ()
        parts = [reduced] if isinstance(reduced, str) else reduced
        self.add(type(value), *(list(part) if isinstance(part, Iterator) else part for part in parts))

    def _add_definition(self, value: Any) -> None:
        module = getattr(value, "__module__", None) or ""
        if module.partition(".")[0] in OWN_PACKAGES and "<locals>" not in value.__qualname__:
            self.add(module, value.__qualname__, *map(_source_hash, sorted(_modules_used_by(module))))
        elif module in sys.modules and not is_users_module(sys.modules[module]) and _is_importable(value):
            self.add(module, value.__qualname__)
        elif isinstance(value, type):
            members = {name: member for name, member in vars(value).items() if name not in _CLASS_BOOKKEEPING}
            self.add(value.__name__, value.__bases__, sorted(members.items()))
        else:
            self._add_function(value)

    def _add_function(self, function: types.FunctionType) -> None:
        code = function.__code__
        cells = [cell.cell_contents for cell in function.__closure__ or () if cell != types.CellType()]
        self._add_code(code)
        self.add(function.__defaults__, function.__kwdefaults__)
        steps = list(_all_instructions(code))
        loaded = sorted({step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")})
        imported = [_users_module(step.argval) for step in steps if step.opname == "IMPORT_NAME"]
        names = sorted({step.argval for step in steps if step.opcode in dis.hasname})
        for value in [*cells, *map(function.__globals__.get, loaded), *imported]:
            self._add_reached(value, names)

    def _add_reached(self, value: Any, names: list[str], depth: int = 0) -> None:
        """A value and, if it is a module of ours or of the user's, those of its members that are named."""
        self.add(value)
        if not isinstance(value, types.ModuleType) or depth > 4:
            return
        if value.__name__ in OWN_PACKAGES:
            self.add(*(getattr(value, name) for name in names if name in getattr(value, "__all__", ())))
        elif is_users_module(value):
            for name in names:
                self._add_reached(vars(value).get(name), names, depth + 1)

    def _add_code(self, code: types.CodeType) -> None:
        # Constants are listed by their use, so a docstring neither counts nor shifts the others.
        self.add(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount], code.co_exceptiontable)
        for step in dis.get_instructions(code):
            self.add(
                step.opname, code.co_consts[step.arg or 0] if step.opcode in dis.hasconst else step.argval
            )


def _all_instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _all_instructions(constant)


def _is_importable(value: Any) -> bool:
    return "<" not in value.__qualname__


def _users_module(name: str) -> types.ModuleType | None:
    """A module that a function imports as it runs, unless it is a library's."""
    try:
        module = importlib.import_module(name)
    except (ImportError, ValueError):
        return None
    return module if is_users_module(module) or name in OWN_PACKAGES else None


def _modules_used_by(module: str) -> set[str]:
    found, waiting = set(), [module]
    while waiting:
        name = waiting.pop()
        if name not in found and _source(name):
            found.add(name)
            waiting += _imports(name)
    return found


@functools.cache
def _source(module: str) -> ast.Module | None:
    path = Path(raysim.__file__).parent.parent.joinpath(*module.split(".")).with_suffix(".py")
    return ast.parse(path.read_bytes()) if path.is_file() else None


@functools.cache
def _imports(module: str) -> list[str]:
    imports = [node for node in ast.walk(_source(module) or ast.Pass()) if isinstance(node, ast.ImportFrom)]
    named = [
        f"{node.module}{member}" for node in imports for member in ("", *(f".{a.name}" for a in node.names))
    ]
    # How results are read, summarized or drawn does not change a row.
    apart = ("raysim.files", "raysim.plots", "raysim.store", "raysim.engine.measures", "raysim.engine.charts")
    return [name for name in named if name.partition(".")[0] in OWN_PACKAGES and not name.startswith(apart)]


@functools.cache
def _source_hash(module: str) -> str:
    words = []
    for node in ast.walk(_source(module) or ast.Pass()):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None  # a docstring
        # Unlike ast.dump, this is the same in every version of Python.
        fields = [len(item) if isinstance(item, list) else item for _, item in ast.iter_fields(node) if item]
        words.append((type(node).__name__, [item for item in fields if not isinstance(item, ast.AST)]))
    return hashlib.sha256(repr(words).encode()).hexdigest()
