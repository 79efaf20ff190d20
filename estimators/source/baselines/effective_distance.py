"""Brockmann and Helbing (Science, 2013): arrival times rise linearly with the effective distance."""

import numpy as np

from estimators.source.baselines.correlation import correlation
from estimators.source.baselines.lengths import ShortestPaths, delays_of, strengths_of
from estimators.source.observations import Observations, Observed, Scores


def effective_distance(observations: Observations) -> Scores:
    """The correlation of the times with the shortest effective paths from the candidate."""
    return correlation(observations, ShortestPaths(observations.network, effective_lengths(observations)).to)


def effective_lengths(observed: Observed) -> np.ndarray:
    """(slots,): 1 − ln P, where P is the edge's share of the weight that leaves its tail."""
    strengths, tails = strengths_of(observed), observed.network.tails
    leaving = np.bincount(tails, strengths)
    return 1 + np.log(delays_of(strengths) * np.where(leaving > 0, leaving, 1)[tails])
