"""The Nadaraya–Watson mean under a Gaussian kernel."""

import numpy as np
from scipy.spatial.distance import cdist

CHUNK = 1_000_000  # values of the kernel at a time


def default_bandwidth(count: int, dimensions: int) -> float:
    """The paper's rule of thumb, n^(−1/(d+4)), for smoothing `count` values."""
    return float(count ** (-1 / (dimensions + 4)))


def log_kernel(points: np.ndarray, centres: np.ndarray, bandwidth: float) -> np.ndarray:
    """Points × centres: the logarithm of the Gaussian kernel, up to a constant."""
    return cdist(points, centres, "sqeuclidean") / (-2 * bandwidth**2)


def smoother(
    points: np.ndarray,
    centres: np.ndarray,
    bandwidth: float,
    values: np.ndarray | None = None,
    dtype: type = np.float64,
) -> np.ndarray:
    """The smooth of the centres' `values` at each point; or its weights, points × centres."""
    smooth: np.ndarray = np.empty((len(points), len(centres) if values is None else values.shape[1]), dtype)
    step = CHUNK // len(centres)
    for start in range(0, len(points), step):
        logs = log_kernel(points[start : start + step], centres, bandwidth)
        # Smaller weights would be subnormal numbers, which are slow to multiply.
        weights = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -70))
        weights /= weights.sum(axis=1, keepdims=True)
        smooth[start : start + step] = weights if values is None else weights @ values
    return smooth
