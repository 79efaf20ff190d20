"""Fits a block network: the bootstrap, the choice of Q, the intervals and everyone's block."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from estimators.hidden.fitting.aggregation import Candidate, aggregate
from estimators.hidden.fitting.bootstrap import Bootstrap, RunReplicates
from estimators.hidden.fitting.description import describe
from estimators.hidden.networks.block_network import BlockNetwork
from estimators.hidden.networks.hidden_network import DRAWS, EVERYONE, ceiling
from estimators.hidden.optimize.intervals import Z95, Quadratic, determined
from estimators.hidden.snapshots.block_rates import SnapshotBlocks
from estimators.hidden.study import Study, stream
from estimators.hidden.tracked.block_likelihood import TrackedBlocks

_EVERYBODY = slice(None)


def fit_blocks(study: Study, table: pd.DataFrame, run_replicates: RunReplicates) -> BlockNetwork:
    model = (TrackedBlocks if study.settings.likelihood == "tracked" else SnapshotBlocks)(study)
    bootstrap = Bootstrap(model)
    candidates = aggregate(model, bootstrap, run_replicates(bootstrap))
    # Of those with one number of blocks, the last to be listed is kept: that with the greatest BIC.
    best = {each.estimate.blocks: each for each in sorted(candidates, key=lambda candidate: candidate.bic)}
    tried = [best[count] for count in study.blocks]
    chosen = max(tried, key=lambda candidate: candidate.bic)
    estimate, span, notes = chosen.estimate, study.flows.span, _range_notes(study.blocks, chosen, best[1])

    posteriors = model.posteriors(estimate, _EVERYBODY)
    if not bootstrap.refines:
        posteriors = sum((model.posteriors(fit, _EVERYBODY) for fit in chosen.replicates), 0 * posteriors)
        posteriors /= bootstrap.count
    members, votes = posteriors.argmax(axis=1), np.zeros(len(posteriors))
    for fit in chosen.replicates:
        votes += model.posteriors(fit, _EVERYBODY).argmax(axis=1) == members

    notes += _feature_notes(estimate.memberships.argmax(axis=1)[study.anchor_of], members)

    replicates = np.array([fit.rates for fit in chosen.replicates])
    free = model.constraints.upper(estimate.blocks, estimate.outside).reshape(estimate.rates.shape) > 0
    unknown_blocks, known_blocks = model.quadratics(estimate)
    low, high = _intervals(bootstrap, unknown_blocks, replicates, free, posteriors.mean(axis=0))
    draws = np.zeros((DRAWS, *free.shape))
    draws[:, free] = known_blocks.draws(DRAWS, stream(study.settings.seed, "draws"))
    # The bound was rounded on its way into spans.
    bound = ceiling(estimate.blocks, study.settings.max_rate or math.inf)
    intervals = np.minimum(np.array([estimate.rates, low, high]) / span, bound)
    shared = describe(
        bootstrap, table, BlockNetwork.group, posteriors, intervals, estimate, chosen.replicates, notes
    )
    outcomes = estimate.outcomes if estimate.outcomes.size else _outcomes(shared["curves"], estimate.blocks)
    return BlockNetwork(
        **shared,
        selection=_selection(tried, chosen, best[1]),
        replicates=replicates / span,
        draws=draws / span,
        probability=posteriors.max(axis=1),
        support=votes / bootstrap.count,
        anchors=study.anchors,
        memberships=model.for_new_people(estimate).memberships,
        bandwidth=model.bandwidth,
        outcomes=outcomes,
    )


def _range_notes(wanted: Sequence[int], chosen: Candidate, one_block: Candidate) -> list[str]:
    count = chosen.estimate.blocks
    if one_block.bic > chosen.bic:
        return [f"One block has a greater BIC than {count}, so the data do not support these blocks."]
    if len(wanted) > 1 and count == wanted[-1]:
        return [f"The best number of blocks, {count}, is at the top of the range tried; more may fit better."]
    if len(wanted) > 1 and count == wanted[0] > 2:
        return [
            f"The best number of blocks, {count}, is at the bottom of the range tried; fewer may fit better."
        ]
    return []


def _feature_notes(by_features: np.ndarray, members: np.ndarray) -> list[str]:
    """Whether the features tell the blocks much better than a guess of the largest block does."""
    told, guessed = np.mean(by_features == members), np.bincount(members).max() / len(members)
    if told >= guessed + (1 - guessed) / 3:
        return []
    return [
        f"Features alone give the block of only {told:.0%} of the people, and the largest block has "
        f"{guessed:.0%}. The blocks rest mostly on people's own times, so they may be early and late waves, "
        "not kinds of people."
    ]


def _intervals(
    bootstrap: Bootstrap, likelihood: Quadratic, replicates: np.ndarray, free: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The likelihood's interval or the bootstrap's, whichever reaches further on each side."""
    spread = replicates.std(axis=0, ddof=1)[free]
    if bootstrap.refines:
        margin = Z95 * spread * bootstrap.error_per_spread
    else:  # the mean of a few subsamples has an error of its own, on top of the table's
        variance = bootstrap.error_per_spread**2 + 1 / bootstrap.count
        margin = stdtrit(bootstrap.count - 1, 0.975) * spread * math.sqrt(variance)
        likelihood = replace(
            likelihood, curvature=likelihood.curvature * bootstrap.error_per_spread**2 / variance
        )
    rates, low, high = np.zeros((3, *free.shape))
    rates[free] = likelihood.point
    # On a ridge, noise in the memberships decides which bound holds a rate, so its pull is then no evidence.
    for gradient in (likelihood.gradient, 0 * likelihood.gradient):
        least, most = replace(likelihood, gradient=gradient).profile_intervals()
        low[free] = np.maximum(np.minimum(least, likelihood.point - margin), 0)
        high[free] = np.minimum(np.maximum(most, likelihood.point + margin), likelihood.upper)
        if bootstrap.refines and determined(rates[:, :-1], low[:, :-1], high[:, :-1], shares).all():
            break
    return low, high


def _selection(tried: Sequence[Candidate], chosen: Candidate, one_block: Candidate) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "blocks": candidate.estimate.blocks,
            "outside": candidate.estimate.outside,
            "log_likelihood": candidate.estimate.log_likelihood,
            "bic": candidate.bic,
            "held_out": np.mean([fit.held_out for fit in candidate.replicates]),
            "held_out_one_block": np.mean([fit.held_out for fit in one_block.replicates]),
            "converged": candidate.estimate.converged,
            "chosen": candidate is chosen,
        }
        for candidate in tried
    )


def _outcomes(curves: pd.DataFrame, blocks: int) -> np.ndarray:
    """The outcomes' chances along the fitted curves."""
    by_cascade = curves[curves["block"] != EVERYONE].groupby("cascade", sort=False)["fitted"]
    chances = [
        np.diff(fitted.to_numpy().reshape(blocks, -1), prepend=0, append=1).T for _, fitted in by_cascade
    ]
    return np.maximum(np.concatenate(chances), 1e-12)
