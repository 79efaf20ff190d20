"""What prevalence curves can say about the links at best (section 3.6)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from estimators.errors import check_positive
from estimators.hidden.dynamics.given import check_fractions, check_rates, check_shares
from estimators.hidden.dynamics.mean_field import solve_blocks


class Identifiability(NamedTuple):
    """Whether prevalence curves identify B (section 3.6), and how narrowly.

    `wronskian` is the size of the paper's determinant at t = 0, or with several cascades the root of the sum
    of squares of all such minors. `independence` is the curves' least singular value over their greatest:
    1 if they are orthogonal, and 0 if they are dependent. Errors in B grow as its inverse.
    """

    identified: bool
    wronskian: float
    independence: float


def identifiability(matrix: ArrayLike, shares: ArrayLike, initial: ArrayLike, end: float) -> Identifiability:
    """The Wronskian test, for cascades that start from the rows of `initial` and are followed to `end`."""
    matrix, _ = check_rates(matrix)
    weights = check_shares(shares, len(matrix))
    starts = np.array(
        [check_fractions("initial", row, len(matrix)) for row in np.atleast_2d(np.asarray(initial))]
    )
    times = np.linspace(0, check_positive("end", end), 20 * len(matrix))
    curves = np.array([solve_blocks(matrix, weights, start, times) for start in starts])
    derivatives = np.concatenate([_derivatives(matrix * weights, start) * weights for start in starts])
    # A cascade says nothing about the row of a block that is wholly infected from the start.
    least = min(_independence(np.concatenate([0 * curves[0], *curves[risk]])) for risk in (starts < 1).T)
    return Identifiability(least > 1e-8, float(np.linalg.svd(derivatives, compute_uv=False).prod()), least)


def _independence(curves: np.ndarray) -> float:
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
