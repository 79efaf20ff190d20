"""A hash of what code would do, so that rows made by other code are never taken for its own.

A user's function is followed into its defaults, its closure and the globals that it uses, and an object into
what pickle would store of it. Our own code counts by its source, and other libraries' by name alone.
"""

import copyreg
import functools
import hashlib
import inspect
import io
import logging
import math
import random
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from raysim.cluster.shipping import OWN_PACKAGES, is_users_file, is_users_module
from raysim.engine.bytecode import reached_by, steps_of
from raysim.engine.own_source import source_hash

_PLAIN = {type(None), bool, int, float, complex, str}
_BOOKKEEPING = ("__module__", "__doc__", "__dict__", "__weakref__", "__firstlineno__", "__slotnames__")
_BOOKKEEPING_PREFIXES = ("_abc_", "__annotat", "__dataclass_", "__wrapped__", "__signature__")


def fingerprint(value: Any) -> str:
    """The same in every process for the same code and data. Comments and line numbers do not count."""
    return Fingerprint(value).text


class Fingerprint:
    """`is_whole` is False if some part could not be looked into, so that unequal values may hash alike.

    `is_ours` is whether all the code in it is raysim's own.
    """

    def __init__(self, value: Any, limit: float = math.inf) -> None:
        self.is_whole, self.is_ours, self._limit = True, True, limit
        self._glances: dict[int, tuple[str, Any]] = {}
        digest, waiting, count = hashlib.sha256(), [value], 0
        visited: dict[int, tuple[int, Any]] = {}  # holding an object keeps its id from being reused
        while waiting and (count := count + 1) <= limit:
            value = waiting.pop()
            if type(value) in _PLAIN:
                word = repr(value)
            elif id(value) in visited:
                word = f"again {visited[id(value)][0]}"
            else:
                if not isinstance(value, tuple | frozenset | bytes | np.dtype | np.generic):
                    visited[id(value)] = len(visited), value  # whether equal constants are shared is chance
                parts = self._parts(value)
                word = f"{len(parts)} parts"
                waiting += reversed(parts)
            digest.update(f"{word};".encode(errors="backslashreplace"))
        self.text = digest.hexdigest()[:16]

    def _parts(self, value: Any) -> Sequence[Any]:
        kind = type(value)
        if kind in (bytes, bytearray):
            return [hashlib.sha256(value).hexdigest()]
        if kind in (list, tuple):
            return [repr(value)] if set(map(type, value)) <= _PLAIN else [kind.__name__, *value]
        if kind is dict:
            return ["dict", list(value), list(value.values())]
        if kind in (set, frozenset):
            return ["set", self._in_order(value)]
        if kind is np.ndarray:
            return [
                str(value.dtype),
                value.shape,
                value.tolist() if value.dtype.hasobject else value.tobytes(),
            ]
        if issubclass(kind, ModuleType):
            members = vars(value).items() if is_users_module(value) else ()
            return [value.__name__, {name: member for name, member in members if not name.startswith("__")}]
        if kind is CodeType:
            return steps_of(value)
        if issubclass(kind, type | FunctionType):
            self.is_ours &= str(value.__module__).partition(".")[0] in (*OWN_PACKAGES, "copyreg")
            return _definition(value)
        if issubclass(kind, MethodType):
            return [value.__func__, value.__self__]
        if issubclass(kind, functools.partial):
            return [value.func, value.args, value.keywords]
        if issubclass(kind, property | functools.cached_property):
            return [value.fget if isinstance(value, property) else value.func]
        return self._parts_of_instance(value)

    def _parts_of_instance(self, value: Any) -> Sequence[Any]:
        kind = type(value)
        library = kind.__module__.partition(".")[0]
        if library in OWN_PACKAGES and hasattr(kind, "fingerprint"):
            return [value.fingerprint]
        if library == "raysim" and kind.__name__ in (
            "Sweep",
            "Results",
        ):  # they lie beside the code in a module
            return [kind.__name__]
        if inspect.getattr_static(value, "__wrapped__", None) is not None and not _is_users(kind):
            return [kind.__name__, value.__wrapped__]  # Numba's, functools' and other libraries' decorators
        if (
            isinstance(value, io.IOBase | logging.Logger)
            or value is random._inst
            or value is np.random.mtrand._rand
        ):
            return [kind]  # they decide no row, and the global generators are seeded for each
        # These keep caches and flags that change as they are merely read.
        if library == "networkx" and hasattr(value, "adjacency"):
            return [kind, value.graph, list(value.nodes(data=True)), list(value.edges(data=True))]
        if library == "networkx" and hasattr(kind, "__iter__"):
            return [kind, list(value.items() if isinstance(value, Mapping) else value)]
        if kind.__module__.startswith("scipy.sparse") and hasattr(value, "tocsr"):
            matrix = value.tocsr(copy=True)
            matrix.sum_duplicates()
            return [kind, matrix.shape, matrix.indptr, matrix.indices, matrix.data]
        try:
            reducer = copyreg.dispatch_table.get(kind)
            reduced = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception:  # pickle's refusals have no one type
            return [kind, self._contents(value)]
        parts = [reduced] if isinstance(reduced, str) else reduced
        return [kind, *(list(part) if isinstance(part, Iterator) else part for part in parts)]

    def _contents(self, value: Any) -> Any:
        """Of what cannot be pickled: a view's items, or nothing for a lock, a socket and the like."""
        if type(value).__module__ == "igraph.seq":
            return [(item.index, item.attributes()) for item in value]
        if isinstance(value, Collection):
            return list(value.items() if isinstance(value, Mapping) else value)
        self.is_whole = False
        return None

    def _in_order(self, members: Collection[Any]) -> list[Any]:
        """A set's own order differs between processes. A glance at each member gives one that does not."""
        if self._limit < math.inf and not set(map(type, members)) <= _PLAIN:
            return [len(members)]
        return sorted(
            members, key=lambda member: repr(member) if type(member) in _PLAIN else self._glance(member)
        )

    def _glance(self, value: Any) -> str:
        if id(value) not in self._glances:
            self._glances[id(value)] = Fingerprint(value, limit=200).text, value
        return self._glances[id(value)][0]


def _is_users(definition: Any) -> bool:
    module = sys.modules.get(getattr(definition, "__module__", None) or "")
    return module is None or is_users_module(module)


def _definition(value: Any) -> Sequence[Any]:
    module, is_named = getattr(value, "__module__", None) or "", "<" not in value.__qualname__
    if is_named and module.partition(".")[0] in OWN_PACKAGES:
        return [module, value.__qualname__, source_hash(module)]
    if is_named and not _is_users(value):
        return [module, value.__qualname__]
    members = {
        name: member
        for name, member in sorted(vars(value).items())
        if name not in _BOOKKEEPING and not name.startswith(_BOOKKEEPING_PREFIXES)
    }
    if isinstance(value, type):
        return [value.__name__, value.__bases__, members]
    # A library's decorator counts by what it encloses and not by its code.
    if not is_users_file(value.__code__.co_filename):
        enclosed = [cell.cell_contents for cell in value.__closure__ or () if cell != CellType()]
        return [value.__code__.co_qualname, value.__defaults__, enclosed]
    return [value.__code__, value.__defaults__, value.__kwdefaults__, members, list(reached_by(value))]
