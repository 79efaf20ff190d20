"""A node's infector: of the neighbours that reach it at the same time, a uniformly chosen one."""

import math
from typing import Any

import numpy as np

from estimators.graph.bits import HALF, ONE
from estimators.jit import borrowing, kernel
from estimators.process.draws import drawn


@borrowing
def claim_of(key: Any, slot: Any, infector: Any) -> Any:
    """A random number in the upper half and infector + 1 in the lower. The highest claim wins."""
    return drawn(key, slot) << HALF | np.uint64(infector) + ONE


@kernel
def settle(times: np.ndarray, claims: np.ndarray, until: float) -> np.ndarray:
    """In place: turn times after `until` into NaN, and each winning claim into its infector, or -1."""
    infectors = claims.view(np.int64)
    for node in range(len(infectors)):
        is_reached = times[node] <= until
        times[node] = times[node] if is_reached else math.nan
        infectors[node] = np.int64(np.uint32(infectors[node])) - 1 if is_reached else -1
    return infectors
