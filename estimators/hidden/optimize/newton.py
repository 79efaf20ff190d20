"""Newton's method for a concave likelihood of rates, which lie between 0 and an upper bound."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import lsq_linear, nnls

from estimators.hidden.optimize.constraints import Constraints

Likelihood = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]
"""ℓ of Q × (Q + 1) rates, its gradient, and minus its Hessian by the flattened rates."""


class Newton:
    """Maximizes penalized likelihoods of the links between `size` groups, and of outside rates if asked."""

    def __init__(self, constraints: Constraints, size: int, outside: bool) -> None:
        self.constraints, upper = constraints, constraints.upper(size, outside)
        self.free = np.flatnonzero(upper)
        self.upper, self.square = upper[self.free], np.ix_(self.free, self.free)
        # Only the weak penalty's curvature changes with the rates.
        self.bend = (
            None if constraints.penalty == "weak" else constraints.curvature(np.zeros((size, size + 1)))
        )

    def maximize(
        self, likelihood: Likelihood, start: np.ndarray, least_gain: float
    ) -> tuple[np.ndarray, float, bool]:
        """The best rates, their penalized ℓ, and whether a step came to promise less than `least_gain`."""

        def objective(point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            rates.flat[self.free] = point
            (value, gradient, curvature), (penalty, pull) = (
                likelihood(rates),
                self.constraints.penalize(rates),
            )
            return (
                value - penalty,
                (gradient.ravel() - pull.ravel())[self.free],
                (curvature + bend)[self.square],
            )

        bend = self.constraints.curvature(start) if self.bend is None else self.bend
        rates, point = np.zeros(start.shape), np.minimum(start.ravel()[self.free], self.upper)
        value, gradient, curvature = objective(point)
        for _ in range(60):
            # A rate that the step would zero keeps a little, or the logarithm's pole would trap it.
            move = np.maximum(best_within(point, gradient, curvature, self.upper), point * 1e-2) - point
            promised = gradient @ move
            for _ in range(30):
                trial = objective(point + move)
                if trial[0] >= value - 1e-6:
                    point, (value, gradient, curvature) = point + move, trial
                    break
                move /= 2
            if promised < least_gain:
                break
        rates.flat[self.free] = point
        return rates, value, bool(promised < least_gain)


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
