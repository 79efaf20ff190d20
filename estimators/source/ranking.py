"""From scores to ranks and to the paper's measures. Scores that are equal up to rounding are ties."""

import math
from typing import NamedTuple

import numpy as np

from estimators.jit import inlined, kernel
from estimators.source.observations import Scores

# Some thousands of roundings. Real differences stay above it even between neighbours on a very long path.
TOLERANCE = 1e-12


class Quality(NamedTuple):
    """How well each outbreak's scores found the source. Of several sources, the best ranked counts."""

    precision: np.ndarray
    """The share of sources among the nodes that tie for the top."""
    rank: np.ndarray
    """The number of nodes that score at least as high as the source."""
    error_distance: np.ndarray
    """Hops from the best node to the source; the mean over the best nodes, if they tie."""
    unscored: np.ndarray
    """Whether the source got no score."""


@inlined
def _exceeds(first: float, second: float) -> bool:
    return first - TOLERANCE * max(1.0, abs(first)) > second


@inlined
def outranks(score: float, tiebreak: float, other_score: float, other_tiebreak: float) -> bool:
    """Whether one node ranks strictly above another."""
    level = not _exceeds(other_score, score)
    return _exceeds(score, other_score) | (level & _exceeds(tiebreak, other_tiebreak))


def quality(scores: Scores, sources: np.ndarray, hops: np.ndarray) -> Quality:
    """Judge every outbreak's scores against its sources. `hops` are each node's to the nearest of them."""
    tiebreak = np.zeros_like(scores.values) if scores.tiebreak is None else scores.tiebreak
    return Quality(*_quality(scores.values, tiebreak, sources, hops))


def ranks(scores: Scores) -> np.ndarray:
    """For each node of the first outbreak, the number of nodes that score at least as high."""
    values = scores.values[0]
    rank = _ranks(values, values.argsort())
    if scores.tiebreak is not None and np.count_nonzero(tiebreak := scores.tiebreak[0]):
        rank = _ranks_within(rank, tiebreak, np.lexsort((tiebreak, -rank)))
    return rank


@kernel
def _ranks(values: np.ndarray, rising: np.ndarray) -> np.ndarray:
    rank = np.empty(len(values), np.int64)
    beaten = 0
    for node in rising:
        while _exceeds(values[node], values[rising[beaten]]):
            beaten += 1
        rank[node] = len(values) - beaten
    return rank


@kernel
def _ranks_within(tied: np.ndarray, tiebreak: np.ndarray, rising: np.ndarray) -> np.ndarray:
    rank = np.empty(len(tied), np.int64)
    beaten = 0
    for node in rising:
        while tied[node] < tied[rising[beaten]] or _exceeds(tiebreak[node], tiebreak[rising[beaten]]):
            beaten += 1
        rank[node] = len(tied) - beaten
    return rank


@kernel
def _quality(
    scores: np.ndarray, tiebreaks: np.ndarray, sources: np.ndarray, hops: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    outbreaks, nodes = scores.shape
    precision, distance = np.empty(outbreaks), np.empty(outbreaks)
    rank, unscored = np.empty(outbreaks, np.int64), np.empty(outbreaks, np.bool_)
    for outbreak in range(outbreaks):
        score, tiebreak = scores[outbreak], tiebreaks[outbreak]
        top, top_tiebreak = -math.inf, -math.inf
        for node in range(nodes):
            top = max(top, score[node])
        for node in range(nodes):
            if not _exceeds(top, score[node]):
                top_tiebreak = max(top_tiebreak, tiebreak[node])
        own, own_tiebreak, found = score[sources[0]], tiebreak[sources[0]], 0
        for source in sources:
            found += not outranks(top, top_tiebreak, score[source], tiebreak[source])
            if outranks(score[source], tiebreak[source], own, own_tiebreak):
                own, own_tiebreak = score[source], tiebreak[source]
        beaten, best, best_hops = 0, 0, 0
        for node in range(nodes):
            beaten += outranks(own, own_tiebreak, score[node], tiebreak[node])
            is_best = not outranks(top, top_tiebreak, score[node], tiebreak[node])
            best += is_best
            best_hops += is_best * hops[node]
        precision[outbreak] = found / best
        rank[outbreak], distance[outbreak], unscored[outbreak] = (
            nodes - beaten,
            best_hops / best,
            own == -math.inf,
        )
    return precision, rank, distance, unscored
