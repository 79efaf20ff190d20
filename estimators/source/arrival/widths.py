"""How wide an outbreak's reports lie, and the β at which simulated outbreaks are as wide."""

import math
from collections.abc import Callable

import numpy as np

from estimators.jit import kernel

_WIDTH_FLOOR = 0.1
"""In steps. It is added to both widths of a ratio, since at β = 1 a width may be 0."""


@kernel
def width_of(rising: np.ndarray, pile: int, reports: int) -> float:
    """The standard deviation of so many earliest reports, pooled over the rows.

    The first `pile` count as at the last of them. The last tenth is left out, as its tail would swamp all.
    """
    count, variance = reports - reports // 10, 0.0
    first = min(max(pile, 1), count) - 1
    for row in rising:
        total = squares = 0.0
        for time in row[first:count]:
            total, squares = total + time - row[first], squares + (time - row[first]) ** 2
        variance += max(squares / count - (total / count) ** 2, 0.0)
    return math.sqrt(variance / len(rising))


def log_ratio(width: float, other: float) -> float:
    return math.log((width + _WIDTH_FLOOR) / (other + _WIDTH_FLOOR))


def matching_beta(width_at: Callable[[float], float], width: float, betas: tuple[float, ...]) -> float:
    """Walk from the middle of `betas` until the simulated width passes the observed one, and interpolate."""
    index = len(betas) // 2
    here = log_ratio(width_at(betas[index]), width)
    direction = 1 if here > 0 else -1
    while here and 0 <= index + direction < len(betas):
        there = log_ratio(width_at(betas[index + direction]), width)
        if here * there < 0:
            return betas[index] * (betas[index + direction] / betas[index]) ** (here / (here - there))
        index, here = index + direction, there
    return betas[index]
