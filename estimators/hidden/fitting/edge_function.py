"""Fits the nonparametric edge function."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from estimators.errors import InputError
from estimators.hidden.fitting.aggregation import bic
from estimators.hidden.fitting.bootstrap import Bootstrap, RunReplicates
from estimators.hidden.fitting.description import DRAWS, describe
from estimators.hidden.inputs.anchors import choose_anchors, default_bandwidth, nearest_anchor, smoother
from estimators.hidden.networks.edge_function import EdgeNetwork, rates_between, smoothed
from estimators.hidden.optimize.constraints import Constraints
from estimators.hidden.optimize.estimate import Estimate
from estimators.hidden.optimize.intervals import inverse
from estimators.hidden.optimize.quasi_newton import curvature, maximize, rate_units
from estimators.hidden.snapshots.likelihood import SnapshotLikelihood
from estimators.hidden.study import Study, stream
from estimators.hidden.tracked.edge_function import EdgeLikelihood

DEFAULT_PAIRS = 400
FOLDS = 5
# The penalties that cross-validation tries, as a normal prior's standard deviation over the mean rate.
PRIOR_WIDTHS = (0.02, 0.1, 0.2, 0.35, 0.6, 1.0, 2.0, 4.0, 10.0)
# The weaker a penalty, the noisier its score. Each step down the list must gain this much ℓ.
_STEP_COST = 1.5
# A penalty stands for a prior, so the one that suits this many people suits more of them too.
_PEOPLE_TO_VALIDATE = 30_000


class OnAnchors:
    """The paper's likelihood as a function of the weights alone."""

    def __init__(self, likelihood: SnapshotLikelihood, basis: np.ndarray) -> None:
        self.likelihood, self.basis = likelihood, basis

    def restricted(self, weights: np.ndarray) -> Self:
        return type(self)(self.likelihood.restricted(weights), self.basis)

    def resampled(self, weights: np.ndarray) -> Self:
        return type(self)(self.likelihood.resampled(weights), self.basis)

    def __call__(self, rates: np.ndarray) -> tuple[float, np.ndarray]:
        return self.likelihood(rates, self.basis)[:2]


class EdgeModel:
    """The whole table's fits, whose outside rates and penalty the replicates then keep."""

    def __init__(self, study: Study) -> None:
        self.study, settings = study, study.settings
        side = math.isqrt(settings.pairs or DEFAULT_PAIRS)
        self.points = choose_anchors(study.points, side, "kmeans", stream(settings.seed, "points"))
        size, dimensions = self.points.shape
        self.bandwidth = settings.bandwidth or default_bandwidth(size**2, 2 * dimensions)
        self.units = study.mean_rate * rate_units(size)
        distances = cdist(self.points, self.points)
        standardized = (distances - distances.mean()) / (distances.std() or 1)
        self.constraints = replace(study.constraints("trend"), distances=standardized)
        self.likelihood: EdgeLikelihood | OnAnchors
        if settings.likelihood == "tracked":
            self.likelihood = self._tracked_likelihood()
        else:
            self.likelihood = OnAnchors(
                study.snapshot_likelihood(), smoother(study.anchors, self.points, self.bandwidth)
            )
        self.fits = [
            self.fit_weights(self.likelihood, self.constraints, outside)
            for outside in study.outside_choices()
        ]
        self.scores = [
            bic(fit.log_likelihood, size * (size + fit.outside), study.flows.people) for fit in self.fits
        ]
        self.estimate = self.fits[int(np.argmax(self.scores))]
        if settings.strength is None and self.constraints.strength:
            self.constraints = self._cross_validated()
            self.estimate = self.fit_weights(self.likelihood, self.constraints, self.estimate.outside)
        self.variants = [(size, self.estimate.outside)]

    def fit_sample(self, weights: np.ndarray, rng: np.random.Generator) -> list[Estimate]:
        sample, left_out = self.likelihood.resampled(weights), weights == 0
        fit = self.fit_weights(
            sample, self.constraints.for_share(weights.mean()), self.estimate.outside, self.estimate.rates
        )
        return [replace(fit, held_out=sample.restricted(left_out)(fit.rates)[0] / max(left_out.sum(), 1))]

    def covariances(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the flat weights: under a prior at least as wide as the mean rate, and under the fit's penalty.

        Cross-validation picks a strong penalty when the data say little, which must not pass for precision.
        """
        rates = self.estimate.rates
        free = np.flatnonzero(self.constraints.upper(len(rates), self.estimate.outside))
        information = curvature(
            self._objective(self.likelihood, Constraints()), rates.ravel(), free, self.study.mean_rate
        )
        weak = min(self.constraints.strength, 0.5 / self.study.mean_rate**2)
        covariances = np.zeros((2, rates.size, rates.size))
        for covariance, strength in zip(covariances, (weak, self.constraints.strength), strict=True):
            prior = replace(self.constraints, strength=strength).curvature(rates)[np.ix_(free, free)]
            covariance[np.ix_(free, free)] = inverse(
                information + prior + np.diag(1e-4 / self.units[free] ** 2)
            )
        return covariances[0], covariances[1]

    def _tracked_likelihood(self) -> EdgeLikelihood:
        """Its pilot rates come from a few rounds of fitting, since they matter only within an interval."""
        basis = smoother(self.study.points, self.points, self.bandwidth)
        pilot = self.units.reshape(len(self.points), -1)
        for _ in range(3):
            likelihood = EdgeLikelihood(basis, self.study.flows, pilot)
            pilot = self.fit_weights(
                likelihood, self.constraints, self.study.outside_choices()[0], pilot
            ).rates
        return EdgeLikelihood(basis, self.study.flows, pilot)

    def _objective(self, likelihood: Any, constraints: Constraints) -> Any:
        def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
            rates = flat.reshape(len(self.points), -1)
            (value, gradient), (penalty, by_penalty) = likelihood(rates), constraints.penalize(rates)
            return value - penalty, (gradient - by_penalty).ravel()

        return objective

    def fit_weights(
        self, likelihood: Any, constraints: Constraints, outside: bool, start: np.ndarray | None = None
    ) -> Estimate:
        size = len(self.points)
        guess = self.units if start is None else start.ravel()
        best, value, converged = maximize(
            self._objective(likelihood, constraints), guess, constraints.upper(size, outside), self.units
        )
        rates = best.reshape(size, -1)
        return Estimate(
            rates=rates,
            outside=outside,
            log_likelihood=value + constraints.penalize(rates)[0],
            converged=converged,
        )

    def _cross_validated(self) -> Constraints:
        """The penalty under which people left out of the fit are likeliest, with a lean to strong ones."""
        study = self.study
        if study.flows.people < FOLDS:
            raise InputError(
                f"there are only {study.flows.people} people; give a strength, or {FOLDS} or more"
            )
        order = stream(study.settings.seed, "folds").permutation(study.flows.people)
        used = order < _PEOPLE_TO_VALIDATE
        fold_of = np.where(used, order % FOLDS, -1)
        samples = [self.likelihood.resampled(used & (fold_of != fold)) for fold in range(FOLDS)]
        folds = [(sample, sample.restricted(fold_of == fold)) for fold, sample in enumerate(samples)]
        starts: list[np.ndarray | None] = [None] * FOLDS
        tried: list[tuple[float, Constraints]] = []
        for width in PRIOR_WIDTHS:
            constraints, score = replace(self.constraints, strength=0.5 / (width * study.mean_rate) ** 2), 0.0
            for fold, (fitted, left_out) in enumerate(folds):
                starts[fold] = rates = self.fit_weights(
                    fitted, constraints, self.estimate.outside, starts[fold]
                ).rates
                score += left_out(rates)[0]
            tried.append((score - _STEP_COST * len(tried), constraints))
            if tried[-1][0] < max(score for score, _ in tried) - 8:
                break
        return max(tried, key=lambda trial: trial[0])[1]


def fit_edge_function(study: Study, table: pd.DataFrame, run_replicates: RunReplicates) -> EdgeNetwork:
    model = EdgeModel(study)
    bootstrap = Bootstrap(model)
    fits = [fit for (fit,) in run_replicates(bootstrap)]
    estimate, span = model.estimate, study.flows.span
    weights, replicates = estimate.rates / span, np.array([fit.rates for fit in fits]) / span
    covariance, penalized = (covariance / span**2 for covariance in model.covariances())
    basis = smoother(model.points, model.points, model.bandwidth)
    scaled_replicates = replicates * bootstrap.error_per_spread
    rates, low, high = smoothed(basis, weights, covariance, scaled_replicates)
    rng = stream(study.settings.seed, "draws")
    draws = rng.multivariate_normal(weights.ravel(), penalized, DRAWS, check_valid="ignore", method="eigh")
    chosen = np.array([fit.outside == estimate.outside for fit in model.fits])
    selection = pd.DataFrame(
        {
            "pairs": len(basis) ** 2,
            "outside": [fit.outside for fit in model.fits],
            "log_likelihood": [fit.log_likelihood for fit in model.fits],
            "bic": model.scores,
            "held_out": np.where(chosen, np.mean([fit.held_out for fit in fits]), np.nan),
            "converged": [fit.converged for fit in model.fits],
            "chosen": chosen,
        }
    )
    groups = np.eye(len(basis), dtype=bool)[nearest_anchor(study.points, model.points)]
    strength = model.constraints.strength * span**2
    notes = [f"The penalty is {model.constraints.penalty!r}, at strength {strength:.3g}."] if strength else []
    return EdgeNetwork(
        **describe(bootstrap, table, EdgeNetwork.group, groups, (rates, low, high), estimate, fits, notes),
        selection=selection,
        replicates=rates_between(basis, replicates),
        draws=np.maximum(rates_between(basis, draws.reshape(-1, *weights.shape)), 0),
        points=model.points,
        bandwidth=model.bandwidth,
        weights=weights,
        covariance=covariance,
        replicate_weights=scaled_replicates,
        strength=strength,
    )
