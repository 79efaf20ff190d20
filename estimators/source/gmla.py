"""The gradient maximum likelihood algorithm (section 3.2): climb LPTV's score on the earliest reports."""

import math

import numpy as np

from estimators.jit import kernel
from estimators.source.contrasts import gaussian_scores, prune, start_pruning
from estimators.source.observations import Observations, Scores
from estimators.source.ranking import outranks
from estimators.source.routes import Routes, find_routes
from estimators.source.trees import Tree, as_targets, empty_tree, grow_tree


def gmla(observations: Observations) -> Scores:
    """The `lptv` score of the nodes that the walk looked at, and -inf for the rest."""
    network, times = observations.network, observations.times
    by_time = np.argsort(times, axis=1, kind="stable")  # NaN sorts last, and equal times by label
    nearest = (np.argsort(by_time, axis=1) < observations.nearest_observers[:, None]) & ~np.isnan(times)
    used = nearest.any(axis=0)
    observers = observations.observers[used]
    scores, tiebreak = _climb_all(
        find_routes(network.adjacency, observers),
        empty_tree(network.nodes, len(observers)),
        np.where(nearest, times, np.nan).compress(used, axis=1),
        observations.beta,
        observations.observers[by_time[:, 0]],
    )
    return Scores(scores, tiebreak)


@kernel
def _climb_all(
    routes: Routes, tree: Tree, times: np.ndarray, beta: np.ndarray, earliest: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    offsets, neighbours = routes.adjacency
    nodes = len(routes.observer_at)
    scores, tiebreak = np.full((len(times), nodes), -math.inf), np.zeros((len(times), nodes))
    for outbreak in range(len(times)):
        if beta[outbreak] == 0:
            continue
        score, second = scores[outbreak], tiebreak[outbreak]
        targets = as_targets(~np.isnan(times[outbreak]))
        pruning = start_pruning(nodes, times[outbreak : outbreak + 1], beta[outbreak : outbreak + 1])
        current = earliest[outbreak]
        prune(tree, grow_tree(routes, targets, current, tree), routes.observer_at, pruning)
        score[current], second[current], _ = gaussian_scores(pruning, 0)
        while True:
            best = -1
            for slot in range(offsets[current], offsets[current + 1]):
                node = np.int64(neighbours[slot])
                if score[node] == -math.inf:
                    prune(tree, grow_tree(routes, targets, node, tree), routes.observer_at, pruning)
                    score[node], second[node], _ = gaussian_scores(pruning, 0)
                    if best < 0 or outranks(score[node], second[node], score[best], second[best]):
                        best = node
            has_moved = current != earliest[outbreak]
            if best < 0 or (
                has_moved and outranks(score[current], second[current], score[best], second[best])
            ):
                break
            current = best
    return scores, tiebreak
