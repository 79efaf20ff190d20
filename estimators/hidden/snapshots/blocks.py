"""A block network as the paper fits it: g is the smooth of free memberships at the anchors."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from estimators.hidden.inputs.anchors import default_bandwidth, smoother
from estimators.hidden.optimize.constraints import Constraints
from estimators.hidden.optimize.estimate import Estimate
from estimators.hidden.optimize.intervals import Quadratic, held_at_bounds
from estimators.hidden.optimize.quasi_newton import curvature, maximize, rate_units
from estimators.hidden.snapshots.likelihood import SnapshotLikelihood
from estimators.hidden.study import Study
from estimators.hidden.tracked.em import group_anchors


class SnapshotBlocks:
    """Steps 4 to 6 with E = gᵀ B g. A person's block follows from their features alone."""

    def __init__(self, study: Study, candidates: Sequence[int]) -> None:
        self.study, self.candidates = study, candidates
        self.variants = list(itertools.product(candidates, study.outside_choices()))
        self.constraints = study.constraints("weak")
        self.bandwidth = study.settings.bandwidth or default_bandwidth(*study.anchors.shape)
        self.smoother = smoother(study.anchors, study.anchors, self.bandwidth)
        self.likelihood = study.snapshot_likelihood()

    def fit_sample(self, weights: np.ndarray, rng: np.random.Generator) -> list[Estimate]:
        sample = self.likelihood.resampled(weights)
        others, left_out = sample.restricted(weights == 0), np.count_nonzero(weights == 0)
        constraints = self.constraints.for_share(weights.mean())
        choices, estimates = self.study.outside_choices(), []
        for blocks in self.candidates:
            estimate = self._search(sample, constraints, blocks, choices[0], rng)
            for outside in choices:
                estimate = self._climb(sample, constraints, estimate, outside)
                held_out = others(estimate.rates, self.smoother @ estimate.memberships)[0]
                estimates.append(replace(estimate, held_out=held_out / left_out if left_out else np.nan))
        return estimates

    def search(self, blocks: int, outside: bool, rng: np.random.Generator) -> Estimate:
        return self._search(self.likelihood, self.constraints, blocks, outside, rng)

    def refine(self, starts: Sequence[Estimate], outside: bool) -> Estimate:
        climbs = [self._climb(self.likelihood, self.constraints, start, outside, 10) for start in starts]
        best = max(climbs, key=lambda estimate: estimate.log_likelihood)
        return self._climb(self.likelihood, self.constraints, best, outside)

    def posteriors(self, estimate: Estimate, people: np.ndarray | slice) -> np.ndarray:
        return smoother(self.study.points[people], self.study.anchors, self.bandwidth, estimate.memberships)

    def for_new_people(self, estimate: Estimate) -> Estimate:
        return estimate

    def parameters(self, estimate: Estimate) -> int:
        return estimate.blocks * (estimate.blocks + estimate.outside)

    def quadratics(self, estimate: Estimate) -> tuple[Quadratic, Quadratic]:
        def by_rates(flat: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient, _ = self.likelihood(flat.reshape(estimate.rates.shape), basis)
            return value, gradient.ravel()

        basis, rates = self.smoother @ estimate.memberships, estimate.rates.ravel()
        upper = self.constraints.upper(estimate.blocks, estimate.outside)
        free = np.flatnonzero(upper)
        gradient = held_at_bounds(rates, by_rates(rates)[1], upper)[free]
        quadratic = Quadratic(
            rates[free], gradient, curvature(by_rates, rates, free, self.study.mean_rate), upper[free]
        )
        return quadratic, quadratic

    def objective(
        self, likelihood: SnapshotLikelihood, constraints: Constraints, blocks: int, flat: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """Penalized ℓ and its gradient. `flat` has the rates, then memberships, not yet normalized."""
        rates, memberships, totals = _unpacked(flat, blocks)
        value, by_rates, by_basis = likelihood(rates, self.smoother @ memberships)
        penalty, by_penalty = constraints.penalize(rates)
        by_memberships = self.smoother.T @ by_basis
        by_free = (by_memberships - (by_memberships * memberships).sum(axis=1, keepdims=True)) / totals
        return value - penalty, np.concatenate([(by_rates - by_penalty).ravel(), by_free.ravel()])

    def _search(
        self,
        likelihood: SnapshotLikelihood,
        constraints: Constraints,
        blocks: int,
        outside: bool,
        rng: np.random.Generator,
    ) -> Estimate:
        rates = self.study.mean_rate * np.column_stack([(1 + np.eye(blocks)) / 2, np.full(blocks, 0.01)])
        climbs = []
        for start in range(self.study.settings.starts if blocks > 1 else 1):
            groups = group_anchors(
                self.study.anchors if start % 3 == 1 else likelihood.initial.T, blocks, rng
            )
            guess = Estimate(
                rates=rates, memberships=groups, outside=outside, log_likelihood=np.nan, converged=False
            )
            climbs.append(self._climb(likelihood, constraints, guess, outside, 15))
        return max(climbs, key=lambda estimate: estimate.log_likelihood)

    def _climb(
        self,
        likelihood: SnapshotLikelihood,
        constraints: Constraints,
        start: Estimate,
        outside: bool,
        steps: int = 3000,
    ) -> Estimate:
        blocks, ones = start.blocks, np.ones(start.memberships.size)
        best, value, converged = maximize(
            lambda flat: self.objective(likelihood, constraints, blocks, flat),
            np.concatenate([start.rates.ravel(), start.memberships.ravel()]),
            np.concatenate([constraints.upper(blocks, outside), ones]),
            np.concatenate([self.study.mean_rate * rate_units(blocks), ones]),
            steps,
        )
        rates, memberships, _ = _unpacked(best, blocks)
        value += constraints.penalize(rates)[0]
        return Estimate(
            rates=rates, memberships=memberships, outside=outside, log_likelihood=value, converged=converged
        )


def _unpacked(flat: np.ndarray, blocks: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rates, free = np.split(flat, [blocks * (blocks + 1)])
    free = free.reshape(-1, blocks) + 1e-6
    totals = free.sum(axis=1, keepdims=True)
    return rates.reshape(blocks, -1), free / totals, totals
