"""The Gaussian likelihood of Pinto, Thiran and Vetterli on a tree, without its matrix.

Delays on a tree are Brownian motion, so Felsenstein's pruning splits the paper's d − μ_s (Eq. 3) into
independent contrasts, in one pass from the leaves. With M = Λ_s/σ², each contrast adds one term to the
quadratic form in M⁻¹ and one factor to |M|.

Each vertex has two rows: when the reports at or below it say that the rumour was there, and the variance of
that time. A row is one float, or `LANES` of them for as many outbreaks.
"""

import math
from typing import Any

import numpy as np

from estimators.graph.bits import HALF, ONE
from estimators.jit import borrowing, kernel
from estimators.lanes import if_below, load, store
from estimators.source.trees import Tree

ROWS = 2
SUMS = 3

# A vertex with no report at or below it has this variance, and so no weight. It takes the place of a branch.
_UNSEEN, _SEEN_BELOW = 1e100, 1e50
_LARGE = 2.0**500
_ROWS, _SIXTEEN = np.uint64(ROWS), np.uint64(16)


@kernel
def as_reports(times: np.ndarray) -> np.ndarray:
    """How each observer's vertex starts, and then how any other does: (outbreaks, 2 × (observers + 1))."""
    reports = np.empty((len(times), ROWS * (times.shape[1] + 1)))
    for outbreak in range(len(times)):
        for observer in range(times.shape[1] + 1):
            time = times[outbreak, observer] if observer < times.shape[1] else math.nan
            reports[outbreak, ROWS * observer] = 0.0 if math.isnan(time) else time
            reports[outbreak, ROWS * observer + 1] = _UNSEEN if math.isnan(time) else 0.0
    return reports


@borrowing
def prune(
    tree: Tree,
    size: Any,
    observer_at: np.ndarray,
    reports: np.ndarray,
    mean_delay: Any,
    vertices: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Fill the rows of `sums` for `log_likelihood`. `vertices` is scratch."""
    for vertex in range(size):
        report = _ROWS * observer_at[tree.node[vertex]]
        time, variance = load(reports, report), load(reports, report + ONE)
        store(vertices, _ROWS * vertex, time)
        store(vertices, _ROWS * vertex + ONE, variance)

    squares = rescalings = 0 * mean_delay  # zeros, of the rows' type
    factors = squares + 1
    for step in range(ONE, size):
        link = tree.link[size - step]
        child, parent, length = _ROWS * (size - step), _ROWS * np.uint32(link), np.int32(link >> HALF)
        time, above = load(vertices, parent), load(vertices, parent + ONE)
        contrast = load(vertices, child) - mean_delay * length - time
        below = load(vertices, child + ONE) + length
        total = below + above
        weight = 1 / total
        store(vertices, parent, time + contrast * (above * weight))
        store(vertices, parent + ONE, below * (above * weight))
        squares = squares + contrast * contrast * weight
        factors = factors * if_below(total, _SEEN_BELOW, total, 1.0)
        if step % _SIXTEEN == 0:  # 16 more factors cannot overflow a product that is below _LARGE
            rescalings = rescalings + if_below(factors, _LARGE, 0.0, 1.0)
            factors = factors * if_below(factors, _LARGE, 1.0, 1 / _LARGE)
    store(sums, 0, if_below(squares, 1 / _SEEN_BELOW, 0.0, squares))
    store(sums, 1, factors)
    store(sums, 2, rescalings)


@kernel
def log_likelihood(
    squares: float, factors: float, rescalings: float, precision: float
) -> tuple[float, float, float]:
    """From one outbreak's sums: the score, its tiebreak, and the quadratic term of the score.

    `precision` is 1/σ². Where σ² is 0, as at β = 1, the score is the quadratic term times σ², and the
    determinant breaks ties.
    """
    if precision == 0:
        return -math.inf, 0.0, 0.0
    volume = -0.5 * (math.log(factors) + rescalings * math.log(_LARGE))
    misfit = 0.0 - 0.5 * squares * (1 if precision == math.inf else precision)
    return (misfit, volume, misfit) if precision == math.inf else (misfit + volume, 0.0, misfit)
