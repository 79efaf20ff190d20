"""Limited Pinto–Thiran–Vetterli (section 3.1): the Gaussian likelihood on every candidate's own tree."""

import numpy as np

from estimators.jit import kernel
from estimators.source.contrasts import Pruning, gaussian_scores, prune, start_pruning
from estimators.source.observations import Observations, Scores
from estimators.source.routes import Routes, find_routes
from estimators.source.trees import Tree, as_targets, empty_tree, grow_tree


def lptv(observations: Observations) -> Scores:
    """−½ (d − μ_s)ᵀ Λ_s⁻¹ (d − μ_s) − ½ ln|Λ_s|, up to a constant."""
    likelihood, tiebreak, _ = observations.once(_both_scores)
    return Scores(likelihood, tiebreak)


def lptv_linear(observations: Observations) -> Scores:
    """Eq. 2 as printed, μ_sᵀ Λ_s⁻¹ (d − μ_s/2)."""
    return Scores(observations.once(_both_scores)[2])


def _both_scores(observations: Observations) -> np.ndarray:
    network = observations.network
    reported = ~np.isnan(observations.times).all(axis=0)
    observers = observations.observers[reported]
    routes = find_routes(network.adjacency, observers)
    pruning = start_pruning(network.nodes, observations.times.compress(reported, axis=1), observations.beta)
    targets = as_targets(np.ones(len(observers), bool))
    return _score_all(routes, targets, empty_tree(network.nodes, len(observers)), pruning)


@kernel
def _score_all(routes: Routes, targets: np.ndarray, tree: Tree, pruning: Pruning) -> np.ndarray:
    scores = np.empty((3, len(pruning.beta), len(routes.observer_at)))
    for candidate in range(len(routes.observer_at)):
        prune(tree, grow_tree(routes, targets, candidate, tree), routes.observer_at, pruning)
        for outbreak in range(len(pruning.beta)):
            likelihood, tiebreak, linear = gaussian_scores(pruning, outbreak)
            scores[0, outbreak, candidate] = likelihood
            scores[1, outbreak, candidate] = tiebreak
            scores[2, outbreak, candidate] = linear
    return scores
