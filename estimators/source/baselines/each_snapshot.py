"""Lay out the scores of locators that take one snapshot at a time."""

from collections.abc import Callable

import numpy as np

from estimators.observe.snapshot import Tests
from estimators.source.observations import Scores, Snapshots


def each_snapshot(snapshots: Snapshots, score: Callable[[Tests], tuple[np.ndarray, ...]]) -> Scores:
    """`score` gives the nodes that have a score, their scores, and perhaps their tiebreaks."""
    values = np.full((len(snapshots.tests), snapshots.network.nodes), -np.inf)
    tiebreak = np.zeros_like(values)
    for outbreak, tests in enumerate(snapshots.tests):
        nodes, *found = score(tests)
        for table, row in zip((values, tiebreak), found, strict=False):
            table[outbreak, nodes] = row
    return Scores(values, tiebreak)
