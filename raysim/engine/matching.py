"""Find the points at which a parameter has a value that a user names."""

import math
from typing import Any

import numpy as np
import pyarrow as pa

from estimators.errors import InputError
from raysim.engine.fingerprint import fingerprint
from raysim.engine.names import name_of
from raysim.store.columns import is_plain
from raysim.store.manifest import Manifest


def as_stored(manifest: Manifest, name: str, value: Any) -> Any:
    """What the rows call a value. An object is known by its content first: all lambdas have one name."""
    value = value.item() if isinstance(value, np.generic) else value
    if is_plain(value):
        return value
    content = fingerprint(value)
    for key, contents in manifest.inputs.items():
        if key.startswith(f"{name} ") and content in contents:
            return key.removeprefix(f"{name} ")
    if f"{name} {name_of(value)} (2)" in manifest.inputs:
        raise InputError(
            f"several values of {name} are called {name_of(value)}; name one as the summary does"
        )
    return name_of(value)


def matches(values: pa.ChunkedArray, name: str, wanted: Any) -> np.ndarray:
    """Where a parameter's column has a plain value, given as itself or as text."""
    known = values.unique().to_pylist()
    same = [value for value in known if value == wanted or str(value) == str(wanted)]
    if not same:
        try:
            same = [value for value in known if math.isclose(float(value), float(wanted))]
        except (TypeError, ValueError):
            same = []
    if not same:
        shown = ", ".join(map(str, known[:12])) + ", ..." * (len(known) > 12)
        raise InputError(f"no point has {name} = {wanted}; choose from {shown}")
    return np.array([value == same[0] for value in values.to_pylist()])
