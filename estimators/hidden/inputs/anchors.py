"""The points that stand for people in feature space (step 2), and smoothing between points."""

import warnings

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import cdist
from scipy.special import softmax

from estimators.jit import kernel

METHODS = ("kmeans", "sample", "all")

_PEOPLE_A_CENTRE = 200  # k-means runs on a sample: more people move the centres very little
_ROUNDS = 15


def choose_anchors(points: np.ndarray, count: int, method: str, rng: np.random.Generator) -> np.ndarray:
    """At most `count` distinct anchors, each the nearest one to somebody."""
    if method == "all":
        return np.unique(points, axis=0).astype(np.float64)
    size = min(len(points), _PEOPLE_A_CENTRE * count)
    sample = points[rng.choice(len(points), size, replace=False)].astype(np.float64)
    # The first of each distinct row, still in random order.
    distinct = sample[np.sort(np.unique(sample, axis=0, return_index=True)[1])]
    if method == "sample" or len(distinct) <= count:
        return distinct[:count]
    with warnings.catch_warnings(action="ignore"):  # an empty cluster is dropped below
        centres, _ = kmeans2(sample, _spread_out(distinct, count, rng), iter=_ROUNDS, minit="matrix")
    return centres[np.unique(nearest_anchor(sample, centres))]


def nearest_anchor(points: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """The index of each point's nearest anchor; among equals, the first."""
    return _nearest(np.ascontiguousarray(points, np.float32), np.ascontiguousarray(anchors.T, np.float32))


def default_bandwidth(count: int, dimensions: int) -> float:
    """The paper's rule of thumb, n^(−1/(d+4)), for smoothing `count` values."""
    return float(count ** (-1 / (dimensions + 4)))


def log_kernel(points: np.ndarray, centres: np.ndarray, bandwidth: float) -> np.ndarray:
    """Points × centres: the logarithm of the Gaussian kernel, up to a constant."""
    return cdist(points, centres, "sqeuclidean") / (-2 * bandwidth**2)


def smoother(
    points: np.ndarray, centres: np.ndarray, bandwidth: float, values: np.ndarray | None = None
) -> np.ndarray:
    """The Nadaraya–Watson mean of the centres' `values` at each point; or its weights, points × centres."""
    smooth = np.empty((len(points), len(centres) if values is None else values.shape[1]))
    for start in range(0, len(points), 20_000):
        rows = slice(start, start + 20_000)
        weights = softmax(log_kernel(points[rows], centres, bandwidth), axis=1)
        smooth[rows] = weights if values is None else weights @ values
    return smooth


def cluster(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """The k-means cluster of each of a few points, from one random start."""
    with warnings.catch_warnings(action="ignore"):  # a start may have an empty cluster
        return kmeans2(points, _spread_out(points, count, rng), iter=8, minit="matrix")[1]


def _spread_out(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """k-means++ (Arthur and Vassilvitskii 2007). SciPy's own divides by zero when points repeat."""
    chosen, distances = [int(rng.integers(len(points)))], np.full(len(points), np.inf)
    for _ in range(count - 1):
        offsets = points - points[chosen[-1]]
        distances = np.minimum(distances, np.einsum("ij,ij->i", offsets, offsets))
        totals = distances.cumsum()
        chosen.append(int(np.searchsorted(totals, rng.random() * totals[-1])))
    return points[chosen]


@kernel
def _nearest(points: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
    """`points` is people × dimensions, and `coordinates` dimensions × anchors."""
    anchors = coordinates.shape[1]
    nearest = np.empty(len(points), np.int32)
    distances = np.empty(anchors, np.float32)
    for person in range(len(points)):
        for anchor in range(anchors):
            distances[anchor] = 0
        for dimension in range(len(coordinates)):
            value = points[person, dimension]
            for anchor in range(anchors):
                offset = value - coordinates[dimension, anchor]
                distances[anchor] += offset * offset
        best, least = 0, distances[0]
        for anchor in range(1, anchors):
            if distances[anchor] < least:
                best, least = anchor, distances[anchor]
        nearest[person] = best
    return nearest
