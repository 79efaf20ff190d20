"""Limited Pinto–Thiran–Vetterli (section 3.1): the Gaussian likelihood on every candidate's own tree."""

import numpy as np

from estimators.graph.bits import as_words
from estimators.jit import kernel
from estimators.lanes import empty_rows, in_lanes, load
from estimators.source.contrasts import ROWS, SUMS, as_reports, log_likelihood, prune
from estimators.source.observations import Observations, Scores
from estimators.source.routes import Routes, find_routes
from estimators.source.trees import Tree, empty_tree, grow_tree


def lptv(observations: Observations) -> Scores:
    """−½ (d − μ_s)ᵀ Λ_s⁻¹ (d − μ_s) − ½ ln|Λ_s|, up to a constant."""
    # One outbreak runs fastest without lanes. With several, `lptv-linear` may as well use the same trees.
    alone = len(observations.times) == 1
    scores = _likelihoods(observations, [1.0]) if alone else observations.once(_with_and_without_delay)
    return observations.of_candidates(Scores(scores[0, 0], scores[1, 0]))


def lptv_linear(observations: Observations) -> Scores:
    """Eq. 2 as printed, μ_sᵀ Λ_s⁻¹ (d − μ_s/2): the quadratic term, less what it would be with μ_s = 0."""
    with_delay, without = observations.once(_with_and_without_delay)[2]
    transmits = observations.known("precision")[:, None] > 0
    return observations.of_candidates(Scores(np.where(transmits, with_delay - without, -np.inf)))


def _with_and_without_delay(observations: Observations) -> np.ndarray:
    return _likelihoods(observations, [1.0, 0.0])


def _likelihoods(observations: Observations, scales: list[float]) -> np.ndarray:
    """The results of `log_likelihood` with μ_s times each scale: (3, scales, outbreaks, nodes)."""
    network, precision = observations.network, observations.known("precision")
    reported = ~np.isnan(observations.times).all(axis=0)
    observers = observations.observers[reported]
    reports = np.concatenate([as_reports(observations.times.compress(reported, axis=1))] * len(scales))
    means = np.where(precision > 0, observations.known("mean_delay"), 1)
    mean_delay = in_lanes(np.concatenate([scale * means for scale in scales]))
    lanes = mean_delay.shape[1:]
    scores = _score_all(
        find_routes(network, observers, everywhere=True),
        as_words(np.ones(len(observers), bool)),
        empty_tree(network.nodes, len(observers)),
        in_lanes(reports),
        mean_delay,
        np.concatenate([precision] * len(scales)),
        empty_rows((ROWS * network.nodes,), lanes),
        empty_rows((SUMS,), lanes),
    )
    return scores.reshape(3, len(scales), len(precision), network.nodes)


@kernel
def _score_all(
    routes: Routes,
    targets: np.ndarray,
    tree: Tree,
    reports: np.ndarray,
    mean_delay: np.ndarray,
    precision: np.ndarray,
    vertices: np.ndarray,
    sums: np.ndarray,
) -> np.ndarray:
    """Each tree is grown once, and pruned for each block of outbreaks that fills the lanes."""
    scores = np.empty((3, len(precision), len(routes.observer_at)))
    by_lane = sums.reshape(SUMS, -1)
    lanes = by_lane.shape[1]
    for candidate in range(len(routes.observer_at)):
        size = grow_tree(routes, targets, candidate, tree)
        for block in range(len(reports)):
            prune(tree, size, routes.observer_at, reports[block], load(mean_delay, block), vertices, sums)
            for lane in range(min(lanes, len(precision) - block * lanes)):
                outbreak = block * lanes + lane
                found = log_likelihood(
                    by_lane[0, lane], by_lane[1, lane], by_lane[2, lane], precision[outbreak]
                )
                for kind in range(3):
                    scores[kind, outbreak, candidate] = found[kind]
    return scores
