"""Newton's method for a concave likelihood of rates, which lie between 0 and an upper bound."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import lsq_linear, nnls

Objective = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]
"""The value at a point, its gradient, and minus its Hessian."""


def maximize(
    objective: Objective, start: np.ndarray, upper: np.ndarray, least_gain: float
) -> tuple[np.ndarray, float, bool]:
    """The best point, its value, and whether a step came to promise less than `least_gain`."""
    point = np.minimum(start, upper)
    value, gradient, curvature = objective(point)
    for _ in range(60):
        # A rate that the step would zero keeps a little, or the logarithm's pole would trap it.
        move = np.maximum(best_within(point, gradient, curvature, upper), point * 1e-2) - point
        promised = gradient @ move
        for _ in range(30):
            trial = objective(point + move)
            if trial[0] >= value - 1e-6:
                point, (value, gradient, curvature) = point + move, trial
                break
            move /= 2
        if promised < least_gain:
            return point, value, True
    return point, value, False


def best_within(
    point: np.ndarray, gradient: np.ndarray, curvature: np.ndarray, upper: np.ndarray
) -> np.ndarray:
    """The x from 0 to `upper` that maximizes gradient·δ − δ·curvature·δ / 2, where δ = x − point."""
    scale = np.sqrt(curvature.diagonal() + 1e-6 * gradient**2 + 1e-30)
    matrix = curvature / scale / scale[:, None]
    matrix.flat[:: len(point) + 1] += 1e-11 + 1e-9 * (gradient / scale) ** 2
    root, failed = lapack.dpotrf(matrix, clean=True)
    if failed:  # rounding has left it a little short of positive definite
        matrix.flat[:: len(point) + 1] += 1e-9 - 2 * np.linalg.eigvalsh(matrix)[0]
        root = np.linalg.cholesky(matrix).T
    target = root @ (point * scale) + lapack.dtrtrs(root, gradient / scale, trans=True)[0]
    best = nnls(root, target, maxiter=100 * len(point))[0] / scale
    if (best > upper).any():
        best = lsq_linear(root, target, (0, upper * scale), method="bvls").x / scale
    return np.minimum(np.maximum(best, 0), upper)
