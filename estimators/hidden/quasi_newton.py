"""Maximizes a likelihood that has an analytic gradient, within bounds, and measures its curvature."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import Bounds, minimize

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]


def maximize(
    objective: Objective, start: np.ndarray, upper: np.ndarray, scale: np.ndarray | float, steps: int = 3000
) -> tuple[np.ndarray, bool]:
    """The best point from 0 to `upper` by L-BFGS-B, and whether it converged. `scale` is a usual size."""
    free = upper > 0
    units = np.broadcast_to(scale, start.shape)[free]
    point = np.where(free, np.minimum(start, upper), 0.0)

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        point[free] = scaled * units
        value, gradient = objective(point)
        return -value, -gradient[free] * units

    # It stops when a step gains a ten-thousandth of a unit of log-likelihood, however many people there are.
    size = max(abs(objective(point)[0]), 1.0)
    options = {"maxiter": steps, "ftol": 1e-4 / size, "gtol": 1e-4, "maxls": 40}
    bounds = Bounds(0, upper[free] / units)
    result = minimize(loss, point[free] / units, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    point[free] = result.x * units
    return np.minimum(point, upper), bool(result.success)


def curvature(objective: Objective, point: np.ndarray, free: np.ndarray, scale: float) -> np.ndarray:
    """Minus the Hessian at the positions `free`, by differences of the gradient, less any negative part."""
    step, gradient, rows = 1e-6 * scale, objective(point)[1][free], []
    for position in free:
        moved = point.copy()
        moved[position] += step
        rows.append((gradient - objective(moved)[1][free]) / step)
    values, vectors = np.linalg.eigh((np.array(rows) + np.array(rows).T) / 2)
    return (vectors * np.maximum(values, 0)) @ vectors.T


def rate_units(size: int) -> np.ndarray:
    """Flat rates' usual sizes, over the mean link. An outside rate acts on everybody at full strength."""
    return np.tile(np.append(np.ones(size), 0.1 / size), size)
