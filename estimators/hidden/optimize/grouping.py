"""First guesses at the anchors' blocks. The likelihoods have local maxima, so each fit tries several."""

from collections.abc import Iterator

import numpy as np

from estimators.hidden.inputs.anchors import kmeans, spread_out


def groupings(
    curves: np.ndarray, places: np.ndarray, blocks: int, count: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Anchors × Q memberships that lean to k-means clusters of the anchors' curves or of their places."""
    if curves.shape[1] > 2 * len(curves):  # the same distances, in fewer dimensions
        values, vectors = np.linalg.eigh(curves @ curves.T)
        curves = vectors * np.sqrt(np.maximum(values, 0))
    for start in range(count if blocks > 1 else 1):
        yield (
            0.95 * np.eye(blocks)[_clusters(places if start % 3 == 1 else curves, blocks, rng)]
            + 0.05 / blocks
        )


def _clusters(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each point's cluster, in the tightest of three tries."""
    tries = [kmeans(points, spread_out(points, count, rng), 8) for _ in range(3)]
    return min(tries, key=lambda found: np.square(points - found[0][found[1]]).sum())[1]
