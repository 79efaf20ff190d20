"""A block network under the tracked likelihood."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from estimators.hidden.optimize.constraints import Constraints
from estimators.hidden.optimize.estimate import Estimate
from estimators.hidden.optimize.grouping import groupings
from estimators.hidden.optimize.intervals import Quadratic, held_at_bounds, inverse
from estimators.hidden.study import Study
from estimators.hidden.tracked.em import Ascent
from estimators.hidden.tracked.exposures import exposures_of
from estimators.hidden.tracked.histories import Histories, adoption_curves, distinct_histories
from estimators.hidden.tracked.information import Information
from estimators.hidden.tracked.mixture import expect, for_new_people

_LOOSE, _TIGHT = 2e-2, 3e-3


class TrackedBlocks:
    """Each person takes their nearest anchor's memberships as a prior, and their own times as evidence."""

    bandwidth = 0.0

    def __init__(self, study: Study) -> None:
        self.study = study
        self.variants = study.variants()
        self.constraints = study.constraints("weak")
        self.histories, self.history_of = distinct_histories(study.flows, study.anchor_of, len(study.anchors))

    def fit_sample(self, weights: np.ndarray, rng: np.random.Generator) -> list[Estimate]:
        sample, others = self._histories(weights), self._histories(weights == 0)
        constraints = self.constraints.for_share(sample.people / self.histories.people)
        choices, estimates = self.study.outside_choices(), []
        for blocks in self.study.fitted_blocks:
            own = self._search(sample, constraints, blocks, choices[0], rng)
            for outside in choices:
                own = Ascent(sample, blocks, outside, constraints).climb(own, _LOOSE, steps=300)
                held_out = expect(others, for_new_people(sample, own)).log_likelihood / (
                    others.people or np.nan
                )
                # People are exposed to everybody. The sample's own prevalence is only a noisy copy of that.
                ascent = Ascent(sample, blocks, outside, constraints, self.exposures(own))
                estimates.append(replace(ascent.climb(own, _LOOSE), held_out=held_out))
        return estimates

    def search(self, blocks: int, outside: bool, rng: np.random.Generator) -> Estimate:
        return self._search(self.histories, self.constraints, blocks, outside, rng)

    def refine(self, starts: Sequence[Estimate], outside: bool) -> Estimate:
        ascent = Ascent(self.histories, starts[0].blocks, outside, self.constraints)
        climbs = [ascent.climb(start, _LOOSE, steps=12) for start in starts]
        best = ascent.climb(max(climbs, key=lambda estimate: estimate.log_likelihood), _TIGHT, steps=900)
        if best.converged:
            return best
        # Blocks and exposures can chase each other round in circles. With the latter held, EM only climbs.
        held = Ascent(self.histories, best.blocks, outside, self.constraints, self.exposures(best))
        return replace(held.climb(best, _TIGHT), settled=False)

    def posteriors(self, estimate: Estimate, people: np.ndarray | slice) -> np.ndarray:
        histories, rows = self.histories, self.history_of[people]
        if len(rows) < len(histories.cells):
            histories = replace(histories, cells=histories.cells[rows], weights=np.ones(len(rows)))
            rows = np.arange(len(rows))
        return expect(histories, estimate, posteriors=True).posteriors[rows]

    def for_new_people(self, estimate: Estimate) -> Estimate:
        return for_new_people(self.histories, estimate)

    def parameters(self, estimate: Estimate) -> int:
        return estimate.blocks * (estimate.blocks + estimate.outside + len(self.study.flows.cascades))

    def quadratics(self, estimate: Estimate) -> tuple[Quadratic, Quadratic]:
        upper = self.constraints.upper(estimate.blocks, estimate.outside)
        free, information = np.flatnonzero(upper), Information(self.histories, estimate)
        point, upper = estimate.rates.ravel()[free], upper[free]
        gradient = held_at_bounds(point, information.gradient[free], upper)
        return (
            Quadratic(point, gradient, inverse(information.covariance(free)), upper),
            Quadratic(point, gradient, information.known_blocks[np.ix_(free, free)], upper),
        )

    def exposures(self, estimate: Estimate) -> np.ndarray:
        """What the whole table exposes people to, if its blocks are as this estimate has them."""
        counts = expect(self.histories, estimate).counts[self.histories.anchors :]
        return exposures_of(self.histories.layout, counts, estimate.rates)

    def _search(
        self,
        histories: Histories,
        constraints: Constraints,
        blocks: int,
        outside: bool,
        rng: np.random.Generator,
    ) -> Estimate:
        """The best of several short climbs."""
        ascent, study = Ascent(histories, blocks, outside, constraints), self.study
        starts = groupings(adoption_curves(histories), study.anchors, blocks, study.settings.starts, rng)
        climbs = (ascent.climb(ascent.start_from(memberships), 0.1, steps=15) for memberships in starts)
        return max(climbs, key=lambda estimate: estimate.log_likelihood)

    def _histories(self, weights: np.ndarray) -> Histories:
        return self.histories.weighted(np.bincount(self.history_of, weights, len(self.histories.weights)))
