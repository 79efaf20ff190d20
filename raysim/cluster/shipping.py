"""Pickle a user's code and data so that they behave in another process as they do in this one."""

import copyreg
import functools
import io
import pickle
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.reduction import ForkingPickler
from types import FunctionType
from typing import Any

import numpy as np

from estimators.seeds.generators import global_generator, is_global_generator
from raysim.cluster.ownership import is_users_definition, is_users_module, users_modules

COPIED_BYTES = 2**28
"""Each worker gets its own writable copy of arrays up to this much in all, and shares the rest read-only."""


def mended_reducers() -> dict[type, Callable[[Any], Any]]:
    """For what pickle would change. SciPy 1.17's `Normal(mu=2, sigma=1)` comes back as a standard normal."""
    normal = getattr(sys.modules.get("scipy.stats"), "Normal", None)
    return {normal: lambda law: (object.__new__, (normal,), vars(law))} if normal else {}


@contextmanager
def users_code_by_value() -> Iterator[None]:
    """Inside this, Ray sends a user's functions and classes themselves, not their names."""
    from ray import cloudpickle

    already = cloudpickle.cloudpickle.list_registry_pickle_by_value()
    modules = [module for module in users_modules() if module.__name__ not in already]
    reducers: dict[Any, Callable[[Any], Any]] = {
        type(functools.cache(len)): _reduce_cached,
        random.Random: _reduce_generator,
        np.random.RandomState: _reduce_generator,
        random.SystemRandom: lambda _: (random.SystemRandom, ()),
        np.ndarray: _array_reducer(),
        np.lib.npyio.NpzFile: _reduce_archive,
        **mended_reducers(),
    }
    before = dict(copyreg.dispatch_table)
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    copyreg.dispatch_table.update(reducers)
    try:
        yield
    finally:
        for kind in reducers.keys() - before.keys():
            del copyreg.dispatch_table[kind]
        copyreg.dispatch_table.update(before)
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def pickled_by_value(value: Any) -> bytes:
    from ray import cloudpickle

    with users_code_by_value():
        return cloudpickle.dumps(value)


def let_multiprocessing_send_by_value() -> None:
    """It sends a function by its name, and one that came by value cannot be found under that."""

    def reduce(_pickler: Any, value: Any) -> Any:
        if isinstance(value, FunctionType | type) and is_users_definition(value):
            return pickle.loads, (pickled_by_value(value),)
        return NotImplemented

    ForkingPickler.reducer_override = reduce  # type: ignore[method-assign]


def _reduce_cached(cached: Any) -> Any:
    """Left alone, a function under `functools.cache` goes by its name, which a worker does not know."""
    module = sys.modules.get(cached.__module__)
    if module is not None and not is_users_module(module):
        return cached.__reduce__()
    return _cache_again, (cached.__wrapped__, cached.cache_parameters())


def _cache_again(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _reduce_generator(generator: Any) -> Any:
    """`random.random`, `numpy.random.normal` and a SciPy distribution each hold a global generator.

    A copy of it would never be seeded, and all workers would draw the same numbers from theirs.
    """
    if is_global_generator(generator):
        return global_generator, (int(generator is global_generator(1)),)
    return generator.__reduce__()


def _array_reducer() -> Callable[[np.ndarray], Any]:
    """Protocol 5 leaves an array in Ray's object store, where it is read-only, and protocol 4 copies it."""
    room = COPIED_BYTES

    def reduce(array: np.ndarray) -> Any:
        nonlocal room
        is_copied = array.flags.writeable and array.nbytes <= room
        room -= array.nbytes * is_copied
        return array.__reduce_ex__(4 if is_copied else 5)

    return reduce


def _reduce_archive(archive: Any) -> Any:
    """What `numpy.load` gives for an .npz file keeps that file open."""
    content = io.BytesIO()
    np.savez(content, **archive)
    return np.load, (io.BytesIO(content.getvalue()), None, archive.allow_pickle)
