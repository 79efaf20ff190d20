"""Rising, piecewise linear curves: a law's cumulative hazard, or a pair's time in contact so far.

A curve is the rows `first` to `last` of one table of knots (x, y). It is 0 before them and level after.
"""

import math
from typing import Any

import numpy as np

from estimators.graph.bits import ONE
from estimators.jit import borrowing

X, Y = 0, 1


@borrowing
def first_knot_from(curves: np.ndarray, axis: int, first: Any, last: Any, value: float) -> Any:
    """The first row whose coordinate is `value` or more, or `last`."""
    row, size = np.uint64(first), np.uint64(last) - np.uint64(first)
    while size > ONE:
        half = size >> ONE
        row, size = row + half * np.uint64(curves[row + half - ONE, axis] < value), size - half
    return row + np.uint64(curves[row, axis] < value)


@borrowing
def height_and_slope(curves: np.ndarray, first: Any, last: Any, x: float) -> tuple[float, float]:
    """Both from the left."""
    row = first_knot_from(curves, X, first, last, x)
    if row == first:
        return 0.0, 0.0
    if row == last:
        return curves[row - ONE, Y], 0.0
    slope = (curves[row, Y] - curves[row - ONE, Y]) / (curves[row, X] - curves[row - ONE, X])
    return curves[row - ONE, Y] + slope * (x - curves[row - ONE, X]), slope


@borrowing
def inverse(curves: np.ndarray, first: Any, last: Any, y: float) -> float:
    """The least x at which the curve reaches y, or inf."""
    row = first_knot_from(curves, Y, first, last, y)
    if row == last:
        return math.inf
    if row == first:
        return curves[row, X]
    share = (curves[row, Y] - y) / (curves[row, Y] - curves[row - ONE, Y])
    return curves[row, X] - share * (curves[row, X] - curves[row - ONE, X])
