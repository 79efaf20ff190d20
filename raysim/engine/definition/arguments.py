"""Hand each call of a user's function its own arguments, so that no row depends on the calls before it."""

import copyreg
import io
import pickle
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from estimators.seeds.generators import is_generator, is_global_generator
from raysim.cluster.ownership import OWN_PACKAGES
from raysim.cluster.shipping import mended_reducers
from raysim.engine.definition.experiment import Point
from raysim.store.columns import is_plain


def fresh_arguments(point: Point) -> Callable[[], Point]:
    """Arrays are lent read-only, code and our own objects as they are, and all else is copied each time."""
    lent, copiers = dict(point), {}
    for name, value in point.items():
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            lent[name] = value.view()
            lent[name].flags.writeable = False
        elif not is_plain(value) and not _is_shared(value):
            copiers[name] = _copier(value)
    return (lambda: lent | {name: copy() for name, copy in copiers.items()}) if copiers else lambda: lent


def _is_shared(value: Any) -> bool:
    """A copy of a random generator would give every realization the same numbers."""
    if is_generator(value) or is_global_generator(value):
        return True
    library = type(value).__module__.partition(".")[0]
    is_decorated = library == "numba" or type(value).__name__ == "_lru_cache_wrapper"
    return isinstance(value, type | FunctionType | ModuleType) or library in OWN_PACKAGES or is_decorated


def _copier(value: Any) -> Callable[[], Any]:
    """Unpickling is several times quicker than `copy.deepcopy`."""
    shared: list[Any] = []

    class Packer(pickle.Pickler):
        dispatch_table = copyreg.dispatch_table | mended_reducers()

        def persistent_id(self, part: Any) -> int | None:
            if not _is_shared(part):
                return None
            shared.append(part)
            return len(shared) - 1

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, position: int) -> Any:
            return shared[position]

    packed = io.BytesIO()
    try:
        Packer(packed, pickle.HIGHEST_PROTOCOL).dump(value)
    except (TypeError, pickle.PicklingError, RecursionError):  # it cannot go to a worker either
        return lambda: value
    content = packed.getvalue()
    return lambda: Unpacker(io.BytesIO(content)).load()
