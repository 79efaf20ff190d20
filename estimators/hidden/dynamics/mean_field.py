"""The mean-field equation (Eq. 1): its solution, its equilibrium, and what its curves can identify.

    ∂r(x, t)/∂t = (1 − r(x, t)) (∫ E(x, y) r(y, t) dF(y) + a(x))

F is given as points or blocks with `shares`, E as a matrix whose rows are "to", and a is the outside rate.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import solve_ivp

from estimators.errors import InputError, check_positive
from estimators.hidden.dynamics.process import EdgeFunction, check_rates, edge_matrix


class Identifiability(NamedTuple):
    """Whether prevalence curves identify B (section 3.6), and how narrowly.

    `wronskian` is the size of the paper's determinant at t = 0, or with several cascades the root of the sum
    of squares of all such minors. `independence` is the curves' least singular value over their greatest:
    1 if they are orthogonal, and 0 if they are dependent. Errors in B grow as its inverse.
    """

    identified: bool
    wronskian: float
    independence: float


def solve_blocks(
    matrix: ArrayLike, shares: ArrayLike, initial: ArrayLike, times: ArrayLike, *, outside: ArrayLike = 0.0
) -> np.ndarray:
    """Times × blocks: the share of each block that is infected, from `initial` at the first time."""
    matrix, outside = check_rates(matrix, outside)
    pressure = matrix * _shares(shares, len(matrix))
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


def identifiability(matrix: ArrayLike, shares: ArrayLike, initial: ArrayLike, end: float) -> Identifiability:
    """The Wronskian test, for cascades that start from the rows of `initial` and are followed to `end`."""
    matrix, _ = check_rates(matrix)
    weights = _shares(shares, len(matrix))
    starts = np.array(
        [check_fractions("initial", row, len(matrix)) for row in np.atleast_2d(np.asarray(initial))]
    )
    times = np.linspace(0, check_positive("end", end), 20 * len(matrix))
    curves = np.array([solve_blocks(matrix, weights, start, times) for start in starts])
    derivatives = np.concatenate([_derivatives(matrix * weights, start) * weights for start in starts])
    # A cascade says nothing about the row of a block that is wholly infected from the start.
    least = min(independence(np.concatenate([0 * curves[0], *curves[risk]])) for risk in (starts < 1).T)
    return Identifiability(least > 1e-8, float(np.linalg.svd(derivatives, compute_uv=False).prod()), least)


def independence(curves: np.ndarray) -> float:
    """The least singular value over the greatest, of times × blocks curves that are scaled to one length."""
    lengths = np.linalg.norm(curves, axis=0)
    if not lengths.all() or len(curves) < curves.shape[1]:
        return 0.0
    values = np.linalg.svd(curves / lengths, compute_uv=False)
    return float(values[-1] / values[0])


def _derivatives(pressure: np.ndarray, start: np.ndarray) -> np.ndarray:
    """r and its first Q − 1 derivatives at t = 0, by matching powers of t in Eq. 1."""
    taylor = [start]
    for order in range(len(start) - 1):
        product = sum(taylor[power] * (pressure @ taylor[order - power]) for power in range(order + 1))
        taylor.append((pressure @ taylor[order] - product) / (order + 1))
    return np.array([term * float(math.factorial(order)) for order, term in enumerate(taylor)])


def _shares(shares: ArrayLike, count: int) -> np.ndarray:
    values = np.asarray(shares, np.float64)
    if values.shape != (count,) or not (np.isfinite(values).all() and values.min() >= 0 < values.sum()):
        raise InputError(f"shares must be {count} numbers of 0 or more, one for each block or point")
    return values / values.sum()


def check_fractions(name: str, given: ArrayLike, count: int) -> np.ndarray:
    """One share from 0 to 1 for each of `count` blocks; a single number stands for all."""
    values = np.asarray(given, np.float64)
    if values.shape not in ((), (count,)) or not ((values >= 0) & (values <= 1)).all():
        raise InputError(f"{name} must be one share from 0 to 1, or {count} of them")
    return np.full(count, values)
