"""A network as a user gives it: a matrix of rates or an edge function, and shares of people."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from estimators.errors import InputError

EdgeFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""E(x, y), the influence of y on x, for two arrays with one row of features a pair."""

MAX_POINTS = 10_000


def edge_matrix(edge: EdgeFunction, features: ArrayLike) -> np.ndarray:
    """E(x_i, x_j) for all pairs of rows of `features`."""
    points = np.asarray(features)
    if len(points) > MAX_POINTS:
        raise InputError(
            f"there are {len(points):,} points; an edge function is evaluated on all pairs of at most "
            f"{MAX_POINTS:,}, so take a sample or use blocks"
        )
    matrix = np.empty((len(points), len(points)))
    for start in range(0, len(points), 200):
        rows = matrix[start : start + 200]
        receivers, senders = np.indices(rows.shape).reshape(2, -1)
        weights = np.asarray(edge(points[start + receivers], points[senders]))
        if weights.shape not in ((), (rows.size,)):
            raise InputError(
                f"the edge function returned shape {weights.shape} for {rows.size:,} pairs; "
                "return one weight for each row of its two arguments"
            )
        rows.flat[:] = weights
    return matrix


def check_rates(matrix: ArrayLike, outside: ArrayLike = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """A square matrix of rates and an outside rate for each row, as arrays."""
    matrix, outside = np.asarray(matrix, np.float64), np.asarray(outside, np.float64)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"the matrix has shape {matrix.shape}; give a square one, rows 'to' and columns 'from'"
        )
    if outside.shape not in ((), (len(matrix),)):
        raise InputError(f"outside has shape {outside.shape}; give one rate, or {len(matrix)}")
    for rates in (matrix, outside):
        if len(wrong := rates[~(np.isfinite(rates) & (rates >= 0))]):
            raise InputError(f"a rate is {wrong[0]:g}; give finite rates of 0 or more")
    return matrix, np.full(len(matrix), outside)


def check_shares(shares: ArrayLike, count: int) -> np.ndarray:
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
