"""The Gaussian likelihood of Pinto, Thiran and Vetterli on a tree, without its matrix.

Delays on a tree are Brownian motion, so Felsenstein's pruning (Am. J. Hum. Genet. 25, 471, 1973) splits the
paper's d and μ_s (Eq. 3) into independent contrasts, in one pass from the leaves. With M = Λ_s/σ², each
contrast adds one term to a quadratic form in M⁻¹ and one factor to |M|.
"""

import math
from typing import NamedTuple

import numpy as np

from estimators.jit import inlined, kernel
from estimators.source.trees import Tree

# A vertex with no report at or below it has this variance, and so no weight. It takes the place of a branch.
_UNSEEN = 1e100
_SEEN_BELOW = 1e50
_TIME, _HOPS, _VARIANCE = 0, 1, 2
_RESIDUAL, _LINEAR, _FACTORS, _LOG_DETERMINANT = 0, 1, 2, 3


class Pruning(NamedTuple):
    """The last axis of every array runs over outbreaks, which share the tree and fill the vector lanes."""

    reports: np.ndarray
    """(observers + 1, 3, outbreaks): how a vertex starts. The last entry is for nodes that do not observe."""
    beta: np.ndarray
    mean_delay: np.ndarray
    vertices: np.ndarray
    """(vertices, 3, outbreaks): the weighted mean time of the reports below, their hops, the variance."""
    sums: np.ndarray


@kernel
def start_pruning(nodes: int, times: np.ndarray, beta: np.ndarray) -> Pruning:
    """Scratch for `times` (outbreaks, observers), in which NaN is a silent observer."""
    outbreaks, observers = times.shape
    reports = np.zeros((observers + 1, 3, outbreaks))
    for observer in range(observers + 1):
        for outbreak in range(outbreaks):
            if observer == observers or math.isnan(times[outbreak, observer]):
                reports[observer, _VARIANCE, outbreak] = _UNSEEN
            else:
                reports[observer, _TIME, outbreak] = times[outbreak, observer]
    mean_delay = np.empty(outbreaks)
    for outbreak in range(outbreaks):
        mean_delay[outbreak] = 1 / beta[outbreak]
    return Pruning(reports, beta, mean_delay, np.empty((nodes, 3, outbreaks)), np.empty((4, outbreaks)))


@kernel
def prune(tree: Tree, size: int, observer_at: np.ndarray, pruning: Pruning) -> None:
    """Sum the contrasts of one tree, for `gaussian_scores` to read."""
    if len(pruning.beta) == 1:
        _prune(tree, size, observer_at, pruning, 1)
    else:
        _prune(tree, size, observer_at, pruning, len(pruning.beta))


@inlined
def _prune(tree: Tree, size: int, observer_at: np.ndarray, pruning: Pruning, outbreaks: int) -> None:
    reports, vertices, sums = pruning.reports.ravel(), pruning.vertices.ravel(), pruning.sums
    lanes = np.uint64(outbreaks)
    width = np.uint64(3) * lanes
    for vertex in range(np.uint64(size)):
        report = np.uint64(observer_at[tree.node[vertex]])
        for entry in range(width):
            vertices[vertex * width + entry] = reports[report * width + entry]
    for lane in range(lanes):
        sums[_RESIDUAL, lane] = sums[_LINEAR, lane] = sums[_LOG_DETERMINANT, lane] = 0.0
        sums[_FACTORS, lane] = 1.0

    for step in range(1, size):
        vertex = np.uint64(size - step)
        child, parent, length = vertex * width, tree.parent[vertex] * width, np.float64(tree.length[vertex])
        for lane in range(lanes):
            time, hops, variance = lane, lane + lanes, lane + lanes + lanes
            below, above = vertices[child + variance] + length, vertices[parent + variance]
            total = below + above
            weight = 1 / total
            delay = vertices[child + time] - vertices[parent + time]
            extra_hops = vertices[child + hops] + length - vertices[parent + hops]
            expected = pruning.mean_delay[lane] * extra_hops
            seen = total < _SEEN_BELOW
            counted = weight if seen else 0.0
            sums[_RESIDUAL, lane] += (delay - expected) * (delay - expected) * counted
            sums[_LINEAR, lane] += expected * (delay - 0.5 * expected) * counted
            sums[_FACTORS, lane] *= total if seen else 1.0
            share = above * weight
            vertices[parent + time] += delay * share
            vertices[parent + hops] += extra_hops * share
            vertices[parent + variance] = below * share
        if step % 16 == 0:  # 16 more factors cannot overflow a product that is below 1e150
            for lane in range(lanes):
                if sums[_FACTORS, lane] > 1e150:
                    sums[_LOG_DETERMINANT, lane] += math.log(sums[_FACTORS, lane])
                    sums[_FACTORS, lane] = 1.0


@inlined
def gaussian_scores(pruning: Pruning, outbreak: int) -> tuple[float, float, float]:
    """The log-likelihood, its tiebreak, and the paper's Eq. 2, of the tree last pruned.

    At β = 1 the variance σ² is 0. Both scores are then given times σ², and the determinant breaks ties.
    """
    beta, sums = pruning.beta[outbreak], pruning.sums
    volume = -0.5 * (sums[_LOG_DETERMINANT, outbreak] + math.log(sums[_FACTORS, outbreak]))
    misfit, linear = 0.0 - 0.5 * sums[_RESIDUAL, outbreak], sums[_LINEAR, outbreak]
    if beta == 1:
        return misfit, volume, linear
    if beta == 0:
        return -math.inf, 0.0, -math.inf
    precision = beta * beta / (1 - beta)
    return misfit * precision + volume, 0.0, linear * precision
