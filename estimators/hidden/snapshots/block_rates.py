"""A block network as the paper fits it: g is the smooth of free memberships at the anchors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from estimators.hidden.inputs.smoothing import default_bandwidth, smoother
from estimators.hidden.optimize.constraints import Constraints
from estimators.hidden.optimize.estimate import Estimate
from estimators.hidden.optimize.grouping import groupings
from estimators.hidden.optimize.intervals import Quadratic, held_at_bounds
from estimators.hidden.optimize.quasi_newton import maximize, rate_units
from estimators.hidden.snapshots.function_rates import SnapshotEdges
from estimators.hidden.snapshots.likelihood import SnapshotLikelihood
from estimators.hidden.study import Study


class SnapshotBlocks:
    """Steps 4 to 6 with E = gᵀ B g. A person's block follows from their features alone."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.variants = study.variants()
        self.constraints = study.constraints("weak")
        self.bandwidth = study.settings.bandwidth or default_bandwidth(*study.anchors.shape)
        self.smoother = smoother(study.anchors, study.anchors, self.bandwidth)
        self.likelihood = SnapshotLikelihood(study)

    def fit_sample(self, weights: np.ndarray, rng: np.random.Generator) -> list[Estimate]:
        sample = self.likelihood.resampled(weights)
        others, left_out = sample.restricted(weights == 0), np.count_nonzero(weights == 0)
        constraints = self.constraints.for_share(weights.mean())
        choices, estimates = self.study.outside_choices(), []
        for blocks in self.study.fitted_blocks:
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
        by_rates, rates = SnapshotEdges(self.likelihood, self.smoother @ estimate.memberships), estimate.rates
        upper = self.constraints.upper(estimate.blocks, estimate.outside)
        free = np.flatnonzero(upper)
        gradient = held_at_bounds(rates.ravel(), by_rates(rates)[1].ravel(), upper)[free]
        quadratic = Quadratic(rates.ravel()[free], gradient, by_rates.curvature(rates, free), upper[free])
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
        study = self.study
        rates = study.mean_rate * np.column_stack([(1 + np.eye(blocks)) / 2, np.full(blocks, 0.01)])
        starts = groupings(likelihood.initial.T, study.anchors, blocks, study.settings.starts, rng)
        guesses = (Estimate(rates=rates, memberships=groups, outside=outside) for groups in starts)
        climbs = (self._climb(likelihood, constraints, guess, outside, 15) for guess in guesses)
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
