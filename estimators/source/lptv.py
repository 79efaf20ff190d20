"""Limited Pinto–Thiran–Vetterli (section 3.1): the Gaussian likelihood on every candidate's own tree."""

import numpy as np

from estimators.jit import kernel
from estimators.lanes import empty_rows, in_lanes, load
from estimators.source.contrasts import ROWS, SUMS, as_reports, log_likelihood, prune
from estimators.source.observations import Observations, Scores
from estimators.source.routes import Routes, find_routes
from estimators.source.trees import Tree, as_targets, empty_tree, grow_tree


def lptv(observations: Observations) -> Scores:
    """−½ (d − μ_s)ᵀ Λ_s⁻¹ (d − μ_s) − ½ ln|Λ_s|, up to a constant."""
    # One outbreak runs fastest without lanes. With several, `lptv-linear` may as well use the same trees.
    alone = len(observations.beta) == 1
    scores = _likelihoods(observations, [1.0]) if alone else observations.once(_with_and_without_delay)
    return Scores(scores[0, 0], scores[1, 0])


def lptv_linear(observations: Observations) -> Scores:
    """Eq. 2 as printed, μ_sᵀ Λ_s⁻¹ (d − μ_s/2): the quadratic term, less what it would be with μ_s = 0."""
    with_delay, without = observations.once(_with_and_without_delay)[2]
    return Scores(np.where(observations.beta[:, None] > 0, with_delay - without, -np.inf))


def _with_and_without_delay(observations: Observations) -> np.ndarray:
    return _likelihoods(observations, [1.0, 0.0])


def _likelihoods(observations: Observations, scales: list[float]) -> np.ndarray:
    """The results of `log_likelihood` with μ_s times each scale: (3, scales, outbreaks, nodes)."""
    network, beta = observations.network, observations.beta
    reported = ~np.isnan(observations.times).all(axis=0)
    observers = observations.observers[reported]
    reports = np.concatenate([as_reports(observations.times[:, reported])] * len(scales))
    mean_delay = np.concatenate([scale / np.where(beta > 0, beta, 1) for scale in scales])
    mean_delay = in_lanes(mean_delay)
    lanes = mean_delay.shape[1:]
    scores = _score_all(
        find_routes(network.adjacency, observers, everywhere=True),
        as_targets(np.ones(len(observers), bool)),
        empty_tree(network.nodes, len(observers)),
        in_lanes(reports),
        mean_delay,
        np.concatenate([beta] * len(scales)),
        empty_rows((ROWS * network.nodes,), lanes),
        empty_rows((SUMS,), lanes),
    )
    return scores.reshape(3, len(scales), len(beta), network.nodes)


@kernel
def _score_all(
    routes: Routes,
    targets: np.ndarray,
    tree: Tree,
    reports: np.ndarray,
    mean_delay: np.ndarray,
    beta: np.ndarray,
    vertices: np.ndarray,
    sums: np.ndarray,
) -> np.ndarray:
    """Each tree is grown once, and pruned for each block of outbreaks that fills the lanes."""
    scores = np.empty((3, len(beta), len(routes.observer_at)))
    by_lane = sums.reshape(SUMS, -1)
    lanes = by_lane.shape[1]
    for candidate in range(len(routes.observer_at)):
        size = grow_tree(routes, targets, candidate, tree)
        for block in range(len(reports)):
            prune(tree, size, routes.observer_at, reports[block], load(mean_delay, block), vertices, sums)
            for lane in range(min(lanes, len(beta) - block * lanes)):
                outbreak = block * lanes + lane
                found = log_likelihood(by_lane[0, lane], by_lane[1, lane], by_lane[2, lane], beta[outbreak])
                for kind in range(3):
                    scores[kind, outbreak, candidate] = found[kind]
    return scores
