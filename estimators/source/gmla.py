"""The gradient maximum likelihood algorithm (section 3.2): climb LPTV's score on the earliest reports."""

import math

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.graph.bits import as_words
from estimators.graph.distances import distances_to
from estimators.graph.network import Network
from estimators.jit import kernel
from estimators.source.contrasts import ROWS, SUMS, as_reports, log_likelihood, prune
from estimators.source.observations import Observations, Scores
from estimators.source.ranking import outranks
from estimators.source.routes import Routes, find_routes
from estimators.source.trees import Tree, empty_tree, grow_tree

_NONE_BARRED = np.empty((0, 0), np.int32)


def gmla(observations: Observations) -> Scores:
    """The `lptv` score of the nodes that the walk looked at, and -inf for the rest.

    On a directed network the walk takes edges either way, and keeps to the nodes that can reach all reports.
    """
    network, times = observations.network, observations.times
    by_time = times.argsort(axis=1, kind="stable")  # NaN sorts last, and equal times by label
    nearest = (by_time.argsort(axis=1) < observations.nearest_observers[:, None]) & ~np.isnan(times)
    used = nearest.any(axis=0)
    observers = observations.observers[used]
    earliest, unreachable = observations.observers[by_time[:, 0]], observations.unreachable
    if unreachable is not None:
        earliest = np.array(
            [_nearest_candidate(network, *pair) for pair in zip(earliest, unreachable, strict=True)]
        )
    scores, tiebreak = _climb_all(
        find_routes(network, observers),
        network.both_ways,
        empty_tree(network.nodes, len(observers)),
        nearest.compress(used, axis=1),
        as_reports(np.where(nearest, times, np.nan).compress(used, axis=1)),
        observations.known("mean_delay"),
        observations.known("precision"),
        earliest,
        _NONE_BARRED if unreachable is None else unreachable,
    )
    return Scores(scores, tiebreak)


def _nearest_candidate(network: Network, observer: int, unreachable: np.ndarray) -> int:
    """Of the nodes that can reach all reports, the one with the fewest hops to this observer."""
    if not unreachable[observer]:
        return observer
    return int(np.where(unreachable, network.nodes, distances_to(network, np.array([observer]))[0]).argmin())


@kernel
def _climb_all(
    routes: Routes,
    both_ways: Adjacency,
    tree: Tree,
    nearest: np.ndarray,
    reports: np.ndarray,
    mean_delay: np.ndarray,
    precision: np.ndarray,
    earliest: np.ndarray,
    unreachable: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    offsets, neighbours = both_ways
    nodes = len(routes.observer_at)
    scores, tiebreak = np.full((len(precision), nodes), -math.inf), np.zeros((len(precision), nodes))
    vertices, sums = np.empty(ROWS * nodes), np.empty(SUMS)
    for outbreak in range(len(precision)):
        score, second, targets = scores[outbreak], tiebreak[outbreak], as_words(nearest[outbreak])
        current, moves = earliest[outbreak], -1
        while precision[outbreak] > 0:
            best = np.int64(-1)
            # Before the first move there is a round with the earliest observer alone.
            for slot in range(offsets[current], offsets[current + 1] if moves >= 0 else offsets[current] + 1):
                node = np.int64(neighbours[slot]) if moves >= 0 else current
                if score[node] == -math.inf and not (len(unreachable) and unreachable[outbreak, node]):
                    size = grow_tree(routes, targets, node, tree)
                    prune(
                        tree,
                        size,
                        routes.observer_at,
                        reports[outbreak],
                        mean_delay[outbreak],
                        vertices,
                        sums,
                    )
                    score[node], second[node], _ = log_likelihood(
                        sums[0], sums[1], sums[2], precision[outbreak]
                    )
                    if best < 0 or outranks(score[node], second[node], score[best], second[best]):
                        best = node
            if best < 0 or (
                moves > 0 and outranks(score[current], second[current], score[best], second[best])
            ):
                break
            current, moves = best, moves + 1
    return scores, tiebreak
