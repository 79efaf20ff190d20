"""Maximizes a likelihood that has an analytic gradient, within bounds."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import Bounds, OptimizeResult, minimize

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]

_LEAST_GAIN = 1e-4  # of log-likelihood


def maximize(
    objective: Objective, start: np.ndarray, upper: np.ndarray, units: np.ndarray, steps: int = 3000
) -> tuple[np.ndarray, float, bool]:
    """The best point from 0 to `upper` by L-BFGS-B, its value, and whether it converged.

    `units` are the entries' usual sizes. It has converged when a step gains next to nothing: SciPy's own
    test is relative to the value, and so would be slacker the more people there are.
    """
    free = upper > 0
    point, losses = np.where(free, np.minimum(start, upper), 0.0), [np.inf, np.inf]

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        point[free] = scaled * units[free]
        value, gradient = objective(point)
        return -value, -(gradient * units)[free]

    def stop_if_level(intermediate_result: OptimizeResult) -> None:
        losses.append(intermediate_result.fun)
        if losses[-2] - losses[-1] < _LEAST_GAIN:
            raise StopIteration

    result = minimize(
        loss,
        (point / units)[free],
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(0, (upper / units)[free]),
        callback=stop_if_level,
        options={"maxiter": steps, "ftol": 0, "gtol": 1e-4, "maxls": 40},
    )
    point[free] = result.x * units[free]
    converged = result.success or losses[-2] - losses[-1] < _LEAST_GAIN
    return np.minimum(point, upper), -float(result.fun), bool(converged)


def rate_units(size: int) -> np.ndarray:
    """Flat rates' usual sizes, over the mean link. An outside rate acts on everybody at full strength."""
    return np.tile(np.append(np.ones(size), 0.1 / size), size)
