"""Find the points at which a parameter has a value that a user names."""

import math
from typing import Any

import numpy as np
import pyarrow as pa

from estimators.errors import InputError
from raysim.engine.identity.fingerprint import Fingerprint
from raysim.engine.names import name_of
from raysim.engine.points import as_python
from raysim.store.columns import is_plain
from raysim.store.manifest import Manifest


def as_stored(manifest: Manifest, name: str, value: Any) -> Any:
    """What the rows call a value. An object is known by its content first: all lambdas have one name."""
    value = as_python(value)
    if is_plain(value):
        return value
    known, content = manifest.fingerprints(), list(Fingerprint(value).names.values())
    for key, names in known.items():
        if key.startswith(f"{name} ") and content == list(names.values()):
            return key.removeprefix(f"{name} ")
    called = name_of(value, as_in_format_1=manifest.first_format == 1)
    if f"{name} {called} (2)" in known:
        raise InputError(f"several values of {name} are called {called}; name one as the summary does")
    return called


def matches(values: pa.ChunkedArray, name: str, wanted: Any) -> np.ndarray:
    """Where a parameter's column has a plain value, given as itself or as text."""
    known = values.unique().to_pylist()
    texts = {str(wanted), f"{wanted} 00:00:00"}  # a day is stored as its midnight
    same = [value for value in known if value == wanted or str(value) in texts]
    if not same:
        try:
            same = [value for value in known if math.isclose(float(value), float(wanted))]
        except (TypeError, ValueError):
            same = []
    if not same:
        shown = ", ".join(map(str, known[:12])) + ", ..." * (len(known) > 12)
        raise InputError(f"no point has {name} = {wanted}; choose from {shown}")
    return np.array([value == same[0] for value in values.to_pylist()])
