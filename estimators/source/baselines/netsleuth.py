"""Prakash, Vreeken and Faloutsos (ICDM, 2012): the seeds lie deepest inside the reached nodes."""

from typing import NamedTuple

import numpy as np

from estimators.graph.adjacency import Adjacency, induced_adjacency
from estimators.jit import kernel
from estimators.observe.snapshot import Tests
from estimators.source.baselines.each_snapshot import each_snapshot
from estimators.source.baselines.lengths import strengths_of
from estimators.source.observations import Scores, Snapshots

_FIRST_STEPS, _MOST_STEPS = 32, 2**15
_RESIDUAL = 1e-12
"""Of the eigenvector, relative to the largest degree."""
_DIGITS = 9
"""Entries that agree to so many decimals tie. The rest is what the iteration leaves."""


class Laplacian(NamedTuple):
    """Some rows and columns of D − A. `degrees` count the edges to the other nodes too."""

    adjacency: Adjacency
    strengths: np.ndarray
    degrees: np.ndarray


def netsleuth(snapshots: Snapshots) -> Scores:
    """The lowest eigenvector of the Laplacian's rows and columns of the reached nodes, with 1 at its peak.

    For k sources, the peak is taken for a seed and counted as not reached, k − 1 times over. Those seeds
    score k down to 2.
    """
    network, strengths = snapshots.network, strengths_of(snapshots)
    degrees = np.bincount(network.tails, strengths, network.nodes)
    counts = iter([options.sources or 1 for options in snapshots.options])

    def score(tests: Tests) -> tuple[np.ndarray, ...]:
        heard, scores = tests.heard(network.nodes), np.empty(network.nodes)
        left = heard.copy()
        for remaining in range(min(next(counts), int(heard.sum())), 0, -1):
            adjacency, slots = induced_adjacency(network.adjacency, left)
            scores[left] = vector = _lowest_eigenvector(Laplacian(adjacency, strengths[slots], degrees[left]))
            seed = np.flatnonzero(left)[vector.argmax()]
            scores[seed], left[seed] = remaining, False
        return np.flatnonzero(heard), scores[heard]

    return each_snapshot(snapshots, score)


def _lowest_eigenvector(matrix: Laplacian) -> np.ndarray:
    """By Lanczos' method, begun again from its own result with twice the steps until that is an eigenvector.

    It starts from a constant vector, so nodes that the network cannot tell apart get equal entries.
    """
    from scipy.linalg.lapack import dstebz, dstein

    vector, steps, small = np.ones(len(matrix.degrees)), _FIRST_STEPS, _RESIDUAL * matrix.degrees.max()
    while steps <= _MOST_STEPS:
        diagonal, beside, _ = _lanczos(matrix, vector, np.zeros(steps), small)
        if len(diagonal) == 1:
            break
        _, lowest, blocks, splits, _ = dstebz(diagonal, beside[:-1], 2, 0, 0, 1, 1, 0, "B")
        mixture = dstein(diagonal, beside[:-1], lowest[:1], blocks, splits)[0].ravel()
        vector, steps = _lanczos(matrix, vector, mixture, small)[2], 2 * steps
    return np.round(np.abs(vector) / np.abs(vector).max(), _DIGITS)


@kernel
def _lanczos(
    matrix: Laplacian, start: np.ndarray, mixture: np.ndarray, small: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The two diagonals of the tridiagonal matrix, and the sum of the basis vectors weighted by `mixture`.

    It takes a step for each entry of `mixture`, or stops once no more than `small` is left to span.
    """
    (offsets, neighbours), strengths, degrees = matrix
    diagonal, beside = np.zeros(len(mixture)), np.zeros(len(mixture))
    current, other = start / np.sqrt((start * start).sum()), np.zeros(len(start))
    mixed, norm = np.zeros(len(start)), 0.0
    for step in range(len(mixture)):
        along = 0.0
        for node in range(len(start)):
            product = degrees[node] * current[node] - norm * other[node]
            for slot in range(offsets[node], offsets[node + 1]):
                product -= strengths[slot] * current[neighbours[slot]]
            other[node], along = product, along + product * current[node]
        squares = 0.0
        for node in range(len(start)):
            mixed[node] += mixture[step] * current[node]
            other[node] -= along * current[node]
            squares += other[node] * other[node]
        norm = np.sqrt(squares)
        diagonal[step], beside[step] = along, norm
        if norm <= small:
            return diagonal[: step + 1], beside[: step + 1], mixed
        other *= 1 / norm
        current, other = other, current
    return diagonal, beside, mixed
