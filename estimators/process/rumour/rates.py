"""The rates of the rumour model as its kernels take them: one number each, or one an edge and a node."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload


class Rates(NamedTuple):
    """Either all floats, or `beta` with one entry a slot and `alpha` and `gamma` with one a node."""

    beta: Any
    alpha: Any
    gamma: Any
    coupling: float


def rate_at(rate: Any, index: Any) -> float:
    return rate[index] if isinstance(rate, np.ndarray) else rate


@overload(rate_at, strict=False)
def _compiled_rate_at(rate: Any, index: Any) -> Any:
    if isinstance(rate, types.Array):
        return lambda rate, index: rate[index]
    return lambda rate, index: rate
