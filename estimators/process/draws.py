"""Random numbers that are a hash of a key and a counter, and the geometric waits that they stand for.

One uniform number u settles a whole wait. With the chance p a step, the event comes in this step if u < p.
If it does not, (u − p) / (1 − p) is uniform again, and serves for the next step, whose chance may differ.
"""

import math
from typing import Any

import numpy as np

from estimators.jit import borrowing, kernel
from estimators.lanes import multiply_add

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_BITS_OF_ONE, _BITS_OF_LAST_DIGIT = np.array([1, 2.0**-53]).view(np.uint64)
_BELOW_ONE = 1 - 2.0**-53
_ROOT_OF_HALF = np.float64(math.sqrt(0.5)).view(np.int64)


@borrowing
def drawn(key: Any, counter: Any) -> Any:
    """Output number `counter` of SplitMix64 (Steele, Lea and Flood, 2014)."""
    state = np.uint64(key) + np.uint64(counter) * _GOLDEN
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@borrowing
def uniform_of(key: Any, counter: Any) -> float:
    """From the upper 53 bits of `drawn`. They are laid into floats, as AVX2 cannot convert such integers."""
    bits = drawn(key, counter)
    leading = np.uint64(bits >> np.uint64(12) | _BITS_OF_ONE).view(np.float64) - 1
    return leading + np.uint64((bits >> np.uint64(11) & np.uint64(1)) * _BITS_OF_LAST_DIGIT).view(np.float64)


@borrowing
def keys_of(seed: int) -> tuple[Any, Any, Any]:
    """The keys of each slot's wait to transmit, and of each node's waits to recover and to be infectious."""
    return drawn(seed, 1), drawn(seed, 2), drawn(seed, 5)


@kernel
def any_source(seed: int, nodes: int) -> Any:
    """A uniformly drawn node. Setting up one of NumPy's generators would take half as long as a small run."""
    return np.int64(drawn(seed, 3) % np.uint64(nodes))


@kernel
def any_moment(seed: int) -> float:
    """A uniform number for the start of an outbreak on timed contacts."""
    return uniform_of(seed, 4)


@borrowing
def recycled(uniform: float, chance: float) -> float:
    """The number for the next step. After the event it is all but 1, so that the event does not repeat."""
    rest = (uniform - chance) * (1 / (1 - chance))
    return rest if (rest >= 0) & (rest < 1) else _BELOW_ONE


@borrowing
def within(steps: float, chance: float) -> float:
    """The chance that an event comes in so many steps."""
    return min(chance, 1.0) if steps == 1 or chance >= 1 else -math.expm1(steps * math.log1p(-chance))


@borrowing
def wait(uniform: float, chance: float) -> float:
    """The number of steps until the event, or inf."""
    steps = np.floor(hazard(uniform, False) * (1 / hazard(chance, False))) + 1
    return 1.0 if chance >= 1 else steps if chance > 0 else math.inf


@borrowing
def hazard(chance: float, fused: bool) -> float:
    """−ln(1 − chance), by the series of artanh. Unlike the C library's logarithm, it runs in vectors.

    `fused` is quicker and rounds otherwise, so a process cannot change it without a new version.
    """
    bits = np.float64(1 - chance).view(np.int64)
    exponent = (bits - _ROOT_OF_HALF) >> 52
    excess = np.int64(bits - (exponent << 52)).view(np.float64) - 1 if exponent else -chance
    ratio, series = excess / (2 + excess), 0.0
    for power in range(21, 0, -2):
        series = (
            multiply_add(series, ratio * ratio, 2 / power) if fused else series * (ratio * ratio) + 2 / power
        )
    return -(ratio * series + np.int32(exponent) * math.log(2))
