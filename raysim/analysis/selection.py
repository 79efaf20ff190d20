"""Find the points at which a parameter has a value that a user names."""

import math
from typing import Any

import numpy as np
import pyarrow as pa

from estimators.errors import InputError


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
