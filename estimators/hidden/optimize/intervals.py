"""Intervals for rates that have bounds and may lie along a ridge of the likelihood."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from estimators.hidden.optimize.newton import best_within

Z95 = 1.959963984540054


@dataclass(frozen=True, eq=False)
class Quadratic:
    """A log-likelihood near its maximum `point`, between 0 and `upper`. At a bound its gradient is not 0."""

    point: np.ndarray
    gradient: np.ndarray
    curvature: np.ndarray
    upper: np.ndarray

    def profile_intervals(self) -> tuple[np.ndarray, np.ndarray]:
        """For each rate, the values that a likelihood-ratio test at 5% accepts, the others being free."""
        limits = [[self._limit(index, side) for index in range(len(self.point))] for side in (-1, 1)]
        return np.array(limits[0]), np.array(limits[1])

    def draws(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Rates that other data might have given: the maxima under gradients with sampling noise."""
        scale = np.sqrt(self.curvature.diagonal() + 1e-30)
        values, vectors = np.linalg.eigh(self.curvature / scale / scale[:, None])
        noise = rng.standard_normal((count, len(scale))) @ (vectors * np.sqrt(np.abs(values))).T * scale
        return np.array(
            [best_within(self.point, self.gradient + row, self.curvature, self.upper) for row in noise]
        )

    def _limit(self, index: int, side: int) -> float:
        others = np.arange(len(self.point)) != index
        among, across = self.curvature[np.ix_(others, others)], self.curvature[others, index]

        def excess(distance: float) -> float:
            alone = np.where(others, 0.0, side * distance)
            move = alone.copy()
            if others.any():
                gradient = self.gradient[others] - across * move[index]
                best = best_within(self.point[others], gradient, among, self.upper[others])
                move[others] = best - self.point[others]
            # Where the curvature is singular, rounding can make the others' move worse than none.
            drop = min(step @ self.curvature @ step - 2 * self.gradient @ step for step in (alone, move))
            return float(np.sqrt(max(drop, 0)) - Z95)

        room = self.point[index] if side < 0 else self.upper[index] - self.point[index]
        near = 0.0
        far = min(room, 2 / (np.sqrt(self.curvature[index, index]) + abs(self.gradient[index]) + 1e-30))
        while excess(far) < 0:
            if far == room:
                return 0.0 if side < 0 else float(self.upper[index])
            near, far = far, min(room, 8 * far)
        return float(self.point[index] + side * brentq(excess, near, far, xtol=1e-30, rtol=1e-4))


def inverse(matrix: np.ndarray) -> np.ndarray:
    """The inverse of a symmetric matrix that should be positive definite, but may be nearly singular."""
    scale = np.sqrt(np.abs(matrix.diagonal()) + 1e-30)
    values, vectors = np.linalg.eigh(matrix / scale / scale[:, None])
    root = vectors / np.sqrt(np.maximum(values, 1e-14)) / scale[:, None]
    return root @ root.T


def held_at_bounds(point: np.ndarray, gradient: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """The gradient where a bound stops it, and elsewhere 0, as it would be at the exact maximum."""
    falling = (gradient < 0) & (point * -gradient < 1e-2)
    return np.where(falling | (gradient > 0) & (point >= upper), gradient, 0.0)


def determined(estimate: np.ndarray, low: np.ndarray, high: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Whether each link's interval is narrower than its estimate, or than the mean link between two people.

    That mean is of the intervals' low ends, so that one wild estimate cannot make the others look precise.
    """
    return high - low < np.maximum(estimate, shares @ low @ shares)
