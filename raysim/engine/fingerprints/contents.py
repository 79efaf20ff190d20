"""What counts of an object in a fingerprint: as a rule, what pickle would store of it."""

import copyreg
import ctypes
import dataclasses
import functools
import hashlib
import inspect
import io
import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import PurePath
from types import GeneratorType, MethodType
from typing import Any

import numpy as np

from estimators.seeds.generators import is_global_generator
from raysim.cluster.ownership import OWN_PACKAGES, is_users_definition
from raysim.engine.fingerprints.files import file_hash

PLAIN = {type(None), bool, int, float, complex, str}


def parts_of(value: Any) -> Sequence[Any] | None:
    """The values that make up an object other than code or a set. None if it cannot be looked into."""
    kind = type(value)
    if kind in (bytes, bytearray):
        return [hashlib.sha256(value).hexdigest()]
    if kind in (list, tuple):
        return [repr(value)] if set(map(type, value)) <= PLAIN else [kind.__name__, *value]
    if kind is dict:
        return ["dict", list(value), list(value.values())]
    if kind is np.ndarray:
        return [str(value.dtype), value.shape, value.tolist() if value.dtype.hasobject else value.tobytes()]
    if issubclass(kind, PurePath):
        return [str(value)]
    if issubclass(kind, MethodType):
        return [value.__func__, value.__self__]
    if issubclass(kind, functools.partial):
        return [value.func, value.args, value.keywords]
    if issubclass(kind, property):
        return [value.fget, value.fset, value.fdel]
    if issubclass(kind, functools.cached_property):
        return [value.func]
    if kind is GeneratorType and value.gi_frame:
        return [value.gi_code, value.gi_frame.f_lasti, dict(value.gi_frame.f_locals)]
    if issubclass(kind, ctypes.CDLL):
        return [file_hash(str(value._name)) or value._name]
    if issubclass(kind, io.IOBase | logging.Logger) or is_global_generator(value):
        return [kind]  # they decide no row, and the global generators are seeded for each
    if inspect.getattr_static(value, "__wrapped__", None) is not None and not is_users_definition(kind):
        return [kind.__name__, value.__wrapped__]  # Numba's, functools' and other libraries' decorators
    return _without_caches(value) or _as_pickled(value)


def _without_caches(value: Any) -> Sequence[Any] | None:
    """Of objects whose private state changes with the version, or as they are merely read."""
    kind = type(value)
    library = kind.__module__.partition(".")[0]
    if library in OWN_PACKAGES and hasattr(kind, "fingerprint"):
        return [value.fingerprint]
    if library == "raysim" and kind.__name__ in ("Sweep", "Results"):  # they lie beside the code in a module
        return [kind.__name__]
    if library in OWN_PACKAGES and dataclasses.is_dataclass(kind):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(kind)}
        return [kind, {name: item for name, item in fields.items() if item is not None}]
    if library == "networkx" and hasattr(value, "adjacency"):
        return [kind, value.graph, list(value.nodes(data=True)), list(value.edges(data=True))]
    if library == "networkx" and hasattr(kind, "__iter__"):
        return [kind, list(value.items() if issubclass(kind, Mapping) else value)]
    if kind.__module__.startswith("scipy.sparse") and hasattr(value, "tocsr"):
        matrix = value.tocsr(copy=True)
        matrix.sum_duplicates()
        return [kind, matrix.shape, matrix.indptr, matrix.indices, matrix.data]
    if issubclass(kind, np.lib.npyio.NpzFile):
        return [kind, dict(value)]
    if kind.__module__ == "igraph.seq":
        return [kind, [(item.index, item.attributes()) for item in value]]
    return None


def _as_pickled(value: Any) -> Sequence[Any] | None:
    kind = type(value)
    try:
        reducer = copyreg.dispatch_table.get(kind)
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception:  # pickle's refusals have no one type
        if not issubclass(kind, Collection):  # as a view is, and a lock or a socket is not
            return None
        return [kind, list(value.items() if issubclass(kind, Mapping) else value)]
    parts: Any = [reduced] if isinstance(reduced, str) else reduced
    return [kind, *(list(part) if issubclass(type(part), Iterator) else part for part in parts)]
