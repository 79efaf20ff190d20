"""What the two ways of running the model share: the rates, the luck, and who gets the credit."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from estimators.graph.bits import HALF, ONE
from estimators.jit import borrowing, kernel
from estimators.rumour.draws import drawn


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


@borrowing
def keys_of(seed: int) -> tuple[Any, Any]:
    """The key of each slot's wait to pass the rumour on, and that of each node's wait to stop."""
    return drawn(seed, 1), drawn(seed, 2)


@kernel
def any_source(seed: int, nodes: int) -> Any:
    """A uniformly drawn node. Setting up one of NumPy's generators would take half as long as a small run."""
    return np.int64(drawn(seed, 3) % np.uint64(nodes))


@borrowing
def claim_of(tell_key: Any, slot: Any, teller: Any) -> Any:
    """(luck, teller + 1). Of the contacts that reach a node in the same step, the highest claim wins."""
    return drawn(tell_key, slot) << HALF | np.uint64(teller) + ONE


@kernel
def as_infectors(claims: np.ndarray) -> np.ndarray:
    """Turn each node's winning claim into its teller, in place, and no claim into -1."""
    infectors = claims.view(np.int64)
    for node in range(len(infectors)):
        infectors[node] = np.int64(np.uint32(infectors[node])) - 1
    return infectors
