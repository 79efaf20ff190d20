"""The points that stand for people in feature space (step 2)."""

import numpy as np

from estimators.hidden.inputs.tally import tally
from estimators.jit import kernel

METHODS = ("kmeans", "sample", "all")

_ROUNDS = 15


def sample_size(people: int, anchors: int) -> int:
    """k-means runs on a sample: more people move the centres very little."""
    return min(people, 200 * anchors, 100_000)


def choose_anchors(points: np.ndarray, count: int, method: str, rng: np.random.Generator) -> np.ndarray:
    """At most `count` distinct anchors, each the nearest one to somebody."""
    if method == "all":
        return np.unique(points, axis=0).astype(np.float64)
    size = sample_size(len(points), count)
    sample = points[rng.choice(len(points), size, replace=False)].astype(np.float64)
    # The first of each distinct row, still in random order.
    distinct = sample[np.sort(np.unique(sample, axis=0, return_index=True)[1])]
    if method == "sample" or len(distinct) <= count:
        return distinct[:count]
    centres, labels = kmeans(sample, spread_out(distinct, count, rng), _ROUNDS)
    return centres[np.unique(labels)]


def nearest_anchor(points: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """The index of each point's nearest anchor; among equals, the first."""
    return _nearest(np.ascontiguousarray(points, np.float32), np.ascontiguousarray(anchors.T, np.float32))


def kmeans(points: np.ndarray, centres: np.ndarray, rounds: int) -> tuple[np.ndarray, np.ndarray]:
    """The centres after Lloyd's rounds, and each point's. SciPy's would hold points × centres floats."""
    single = points.astype(np.float32)
    labels = nearest_anchor(single, centres)
    for _ in range(rounds):
        sizes = np.bincount(labels, minlength=len(centres))[:, None]
        centres = np.where(sizes > 0, tally(labels, len(centres), points) / np.maximum(sizes, 1), centres)
        labels, earlier = nearest_anchor(single, centres), labels
        if np.array_equal(labels, earlier):
            break
    return centres, labels


def spread_out(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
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
