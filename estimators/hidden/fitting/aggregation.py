"""From the replicates to one block network: labels matched, B averaged, and Q chosen by BIC."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.optimize import linear_sum_assignment

from estimators.hidden.fitting.bootstrap import Bootstrap, Model
from estimators.hidden.optimize.constraints import Constraints
from estimators.hidden.optimize.estimate import Estimate
from estimators.hidden.optimize.intervals import Quadratic
from estimators.hidden.study import stream

_PEOPLE_TO_MATCH = 5000


class BlockModel(Model, Protocol):
    """A likelihood for block networks. A `bandwidth` of 0 gives people their nearest anchor's memberships."""

    bandwidth: float
    constraints: Constraints

    def search(self, blocks: int, outside: bool, rng: np.random.Generator) -> Estimate:
        """A good start on the whole table."""

    def refine(self, starts: Sequence[Estimate], outside: bool) -> Estimate:
        """The whole table's maximum, from the most promising start."""

    def posteriors(self, estimate: Estimate, people: np.ndarray | slice) -> np.ndarray:
        """These people's chances of being in each block."""

    def for_new_people(self, estimate: Estimate) -> Estimate:
        """The estimate with memberships that suit people who were not fitted."""

    def parameters(self, estimate: Estimate) -> int:
        """BIC's k: the rates, and the shares of seeds if they are fitted."""

    def quadratics(self, estimate: Estimate) -> tuple[Quadratic, Quadratic]:
        """The likelihood of the free rates, with the memberships unknown and with them given."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """One number of blocks, with or without outside rates. Its replicates have the estimate's labels."""

    estimate: Estimate
    replicates: list[Estimate]
    bic: float


def aggregate(
    model: BlockModel, bootstrap: Bootstrap, replicates: Sequence[Sequence[Estimate]]
) -> list[Candidate]:
    """Each candidate's estimate, with its blocks in order of falling size."""
    study = model.study
    rng = stream(study.settings.seed, "search")
    people = rng.choice(bootstrap.people, min(bootstrap.people, _PEOPLE_TO_MATCH), replace=False)
    candidates: list[Candidate] = []
    for fits in zip(*replicates, strict=True):
        best = max(fits, key=lambda fit: np.nan_to_num(fit.held_out, nan=-np.inf))
        estimate = average(matched(model, best, fits, people))
        if bootstrap.refines:
            starts = [estimate, best]
            if bootstrap.resamples_whole:
                own = stream(study.settings.seed, "search", best.blocks)
                starts.append(model.search(best.blocks, best.outside, own))
            starts += [other.estimate for other in candidates if other.estimate.blocks == best.blocks]
            estimate, fitted = model.refine(starts, best.outside), bootstrap.people
        else:
            fitted = bootstrap.size
        estimate = estimate.relabelled(
            np.argsort(-model.posteriors(estimate, slice(None)).sum(axis=0), kind="stable")
        )
        at_anchors = np.bincount(study.anchor_of, minlength=len(study.anchors)) * fitted / bootstrap.people
        score = bic(estimate.log_likelihood, model.parameters(estimate), fitted) - membership_cost(
            estimate.memberships, at_anchors
        )
        candidates.append(Candidate(estimate, matched(model, estimate, fits, people), score))
    return candidates


def bic(log_likelihood: float, parameters: int, people: int) -> float:
    """ℓ − (k/2) ln N."""
    return log_likelihood - parameters / 2 * math.log(people)


def membership_cost(memberships: np.ndarray, at_anchors: np.ndarray) -> float:
    """M1 ln Q for naming each anchor's block, and ½ for each further block with a person at an anchor.

    A free parameter gains a half from noise. Without that term, blends of true blocks win on one cascade.
    """
    present = np.count_nonzero(memberships * at_anchors[:, None] >= 1, axis=1)
    return len(memberships) * math.log(memberships.shape[1]) + float(np.maximum(present - 1, 0).sum()) / 2


def matched(
    model: BlockModel, reference: Estimate, fits: Sequence[Estimate], people: np.ndarray
) -> list[Estimate]:
    """The fits, relabelled so that each puts as many of `people` as it can in the reference's blocks."""
    target = model.posteriors(reference, people).T
    overlaps = (target @ model.posteriors(fit, people) for fit in fits)
    return [
        fit.relabelled(linear_sum_assignment(overlap, maximize=True)[1])
        for fit, overlap in zip(fits, overlaps, strict=True)
    ]


def average(fits: Sequence[Estimate]) -> Estimate:
    """The mean of fits whose labels match."""
    return Estimate(
        rates=np.mean([fit.rates for fit in fits], axis=0),
        memberships=np.mean([fit.memberships for fit in fits], axis=0),
        outcomes=np.mean([fit.outcomes for fit in fits], axis=0),
        outside=fits[0].outside,
        log_likelihood=float(np.mean([fit.log_likelihood for fit in fits])),
        converged=all(fit.converged for fit in fits),
    )
