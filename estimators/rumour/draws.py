"""Random numbers that are a hash of a key and a counter, and so can be drawn in any order."""

import math
from typing import Any

import numpy as np

from estimators.jit import kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
"""Draw number k of a key has the state key + k × GOLDEN."""


@kernel
def mixed(state: Any) -> Any:
    """The output of SplitMix64 (Steele, Lea and Flood, 2014)."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel
def uniform_from(state: Any) -> float:
    return np.int64(mixed(state) >> np.uint64(11)) * 2.0**-53


@kernel
def wait(uniform: float, chance: float) -> float:
    """The geometric number of steps to an event. It is 1 just when `uniform < chance`."""
    if chance <= 0:
        return math.inf
    return 1.0 if uniform < chance else max(2.0, np.floor(math.log1p(-uniform) / math.log1p(-chance)) + 1)


@kernel
def happens(uniform: float, chance: float, steps: float) -> bool:
    """Whether an event with this chance a step comes within `steps`."""
    return uniform < chance if steps == 1 else wait(uniform, chance) <= steps
