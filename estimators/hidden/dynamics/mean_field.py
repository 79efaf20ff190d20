"""The mean-field equation (Eq. 1): its solution and its equilibrium.

    ∂r(x, t)/∂t = (1 − r(x, t)) (∫ E(x, y) r(y, t) dF(y) + a(x))

F is given as points or blocks with `shares`, E as a matrix whose rows are "to", and a is the outside rate.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import solve_ivp

from estimators.errors import InputError
from estimators.hidden.dynamics.given import (
    EdgeFunction,
    check_fractions,
    check_rates,
    check_shares,
    edge_matrix,
)


def solve_blocks(
    matrix: ArrayLike, shares: ArrayLike, initial: ArrayLike, times: ArrayLike, *, outside: ArrayLike = 0.0
) -> np.ndarray:
    """Times × blocks: the share of each block that is infected, from `initial` at the first time."""
    matrix, outside = check_rates(matrix, outside)
    pressure = matrix * check_shares(shares, len(matrix))
    start, times = check_fractions("initial", initial, len(matrix)), np.asarray(times, np.float64)
    if times.ndim != 1 or len(times) < 2 or not np.isfinite(times).all() or (np.diff(times) <= 0).any():
        raise InputError("times must be two or more numbers in rising order")
    span = times[-1] - times[0]

    # Solved for the cumulative hazard, which no rate can push out of range.
    def hazards(_: float, cumulative: np.ndarray) -> np.ndarray:
        return span * (pressure @ (start - (1 - start) * np.expm1(-np.maximum(cumulative, 0))) + outside)

    elapsed = (times - times[0]) / span
    solution = solve_ivp(hazards, (0, 1), 0 * start, "DOP853", elapsed, rtol=1e-10, atol=1e-14)
    return start - (1 - start) * np.expm1(-np.maximum(solution.y.T, 0))


def solve(
    edge: EdgeFunction,
    points: ArrayLike,
    initial: ArrayLike,
    times: ArrayLike,
    *,
    shares: ArrayLike | None = None,
) -> np.ndarray:
    """Times × points: r for any edge function, with F on `points`, which by default have equal shares."""
    matrix = edge_matrix(edge, points)
    return solve_blocks(matrix, np.ones(len(matrix)) if shares is None else shares, initial, times)


def equilibrium(matrix: ArrayLike, initial: ArrayLike, *, outside: ArrayLike = 0.0) -> np.ndarray:
    """Proposition 1: a block that links reach from an infected one ends wholly infected; others stay."""
    matrix, outside = check_rates(matrix, outside)
    start = check_fractions("initial", initial, len(matrix))
    reached = outside > 0
    while True:
        further = reached | (matrix[:, reached | (start > 0)] > 0).any(axis=1)
        if (further == reached).all():
            return np.where(reached, 1.0, start)
        reached = further
