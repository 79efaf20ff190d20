"""The weights of an edge function, under either likelihood and a cross-validated penalty."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from estimators.errors import InputError
from estimators.hidden.fitting.aggregation import bic
from estimators.hidden.inputs.anchors import choose_anchors
from estimators.hidden.inputs.smoothing import default_bandwidth, smoother
from estimators.hidden.optimize import quasi_newton
from estimators.hidden.optimize.constraints import Constraints
from estimators.hidden.optimize.estimate import Estimate
from estimators.hidden.optimize.intervals import inverse
from estimators.hidden.optimize.newton import Newton
from estimators.hidden.snapshots.function_rates import SnapshotEdges
from estimators.hidden.snapshots.likelihood import SnapshotLikelihood
from estimators.hidden.study import Study, stream
from estimators.hidden.tracked.exposures import MANY_CASCADES
from estimators.hidden.tracked.function_likelihood import TrackedEdges

Likelihood = TrackedEdges | SnapshotEdges

FOLDS = 5
# The penalties that cross-validation tries, as a normal prior's standard deviation over the mean rate.
PRIOR_WIDTHS = (0.02, 0.1, 0.2, 0.35, 0.6, 1.0, 2.0, 4.0, 10.0)
# The weaker a penalty, the noisier its score. Each step down the list must gain this much ℓ.
_STEP_COST = 1.5
# A penalty stands for a prior, so the one that suits this many people suits more of them too.
_PEOPLE_TO_VALIDATE = 30_000


class EdgeModel:
    """The whole table's fits, whose outside rates and penalty the replicates then keep."""

    def __init__(self, study: Study) -> None:
        self.study, settings = study, study.settings
        self.points = choose_anchors(study.points, settings.points, "kmeans", stream(settings.seed, "points"))
        size, dimensions = self.points.shape
        self.bandwidth = settings.bandwidth or default_bandwidth(size**2, 2 * dimensions)
        self.units = study.mean_rate * quasi_newton.rate_units(size)
        distances = cdist(self.points, self.points)
        standardized = (distances - distances.mean()) / (distances.std() or 1)
        self.constraints = replace(study.constraints("trend"), distances=standardized)
        self.likelihood: Likelihood
        if settings.likelihood == "tracked":
            self.likelihood = self._tracked_likelihood()
        else:
            self.likelihood = SnapshotEdges(
                SnapshotLikelihood(study), smoother(study.anchors, self.points, self.bandwidth)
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
            self.estimate = self.fit_weights(
                self.likelihood, self.constraints, self.estimate.outside, self.estimate.rates
            )
        self.variants = [(size, self.estimate.outside)]

    def fit_sample(self, weights: np.ndarray, rng: np.random.Generator) -> list[Estimate]:
        sample, left_out = self.likelihood.resampled(weights), weights == 0
        fit = self.fit_weights(
            sample, self.constraints.for_share(weights.mean()), self.estimate.outside, self.estimate.rates
        )
        return [replace(fit, held_out=sample.restricted(left_out)(fit.rates)[0] / (left_out.sum() or np.nan))]

    def covariances(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the flat weights: under a prior at least as wide as the mean rate, and under the fit's penalty.

        Cross-validation picks a strong penalty when the data say little, which must not pass for precision.
        """
        rates = self.estimate.rates
        free = np.flatnonzero(self.constraints.upper(len(rates), self.estimate.outside))
        information = self.likelihood.curvature(rates, free)
        weak = min(self.constraints.strength, 0.5 / self.study.mean_rate**2)
        covariances = np.zeros((2, rates.size, rates.size))
        for covariance, strength in zip(covariances, (weak, self.constraints.strength), strict=True):
            prior = replace(self.constraints, strength=strength).curvature(rates)[np.ix_(free, free)]
            covariance[np.ix_(free, free)] = inverse(
                information + prior + np.diag(1e-4 / self.units[free] ** 2)
            )
        return covariances[0], covariances[1]

    def fit_weights(
        self, likelihood: Likelihood, constraints: Constraints, outside: bool, start: np.ndarray | None = None
    ) -> Estimate:
        size, guess = len(self.points), self.units if start is None else start.ravel()
        upper = constraints.upper(size, outside)

        def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
            rates = flat.reshape(size, -1)
            (value, gradient), (penalty, by_penalty) = likelihood(rates), constraints.penalize(rates)
            return value - penalty, (gradient - by_penalty).ravel()

        # With more people L-BFGS-B needs more steps, and Newton's own cost a step comes to matter less.
        if isinstance(likelihood, TrackedEdges) and likelihood.infections.shape[1] > len(upper) ** 2:
            newton = Newton(constraints, size, outside)
            best, value, converged = newton.maximize(likelihood.with_curvature, guess.reshape(size, -1), 0.01)
        else:
            best, value, converged = quasi_newton.maximize(objective, guess, upper, self.units)
        rates = best.reshape(size, -1)
        value += constraints.penalize(rates)[0]
        return Estimate(rates=rates, outside=outside, log_likelihood=value, converged=converged)

    def _tracked_likelihood(self) -> TrackedEdges:
        """Pilot rates matter only within an interval, so a few rounds of fitting give them."""
        study, pilot = self.study, self.units.reshape(len(self.points), -1)
        likelihood = TrackedEdges(smoother(study.points, self.points, self.bandwidth), study.flows, pilot)
        for _ in range(3 if len(study.flows.cascades) >= MANY_CASCADES else 0):
            pilot = self.fit_weights(likelihood, self.constraints, study.outside_choices()[0], pilot).rates
            likelihood.expose(pilot)
        return likelihood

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
