"""A block network under the tracked likelihood."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from estimators.hidden.optimize.estimate import Estimate
from estimators.hidden.optimize.intervals import Quadratic, held_at_bounds, inverse
from estimators.hidden.study import Study
from estimators.hidden.tracked.em import Ascent, expect, posteriors_of, search, shrunk
from estimators.hidden.tracked.exposures import exposures_of
from estimators.hidden.tracked.histories import Histories, distinct_histories
from estimators.hidden.tracked.information import Information

_LOOSE, _TIGHT = 2e-2, 3e-3


class TrackedBlocks:
    """Each person takes their nearest anchor's memberships as a prior, and their own times as evidence."""

    bandwidth = 0.0

    def __init__(self, study: Study, candidates: Sequence[int]) -> None:
        self.study, self.candidates = study, candidates
        self.variants = list(itertools.product(candidates, study.outside_choices()))
        self.constraints = study.constraints("weak")
        self.histories, self.kind_of = distinct_histories(study.flows, study.anchor_of, len(study.anchors))

    def fit_sample(self, weights: np.ndarray, rng: np.random.Generator) -> list[Estimate]:
        sample, others = self._histories(weights), self._histories(weights == 0)
        constraints = self.constraints.for_share(sample.people / self.histories.people)
        choices, estimates = self.study.outside_choices(), []
        for blocks in self.candidates:
            starts = self.study.settings.starts
            own = search(sample, self.study.anchors, blocks, choices[0], constraints, starts, rng)
            for outside in choices:
                own = Ascent(sample, blocks, outside, constraints).climb(own, _LOOSE, steps=300)
                held_out = expect(others, shrunk(sample, own))[0] / others.people if others.people else np.nan
                # People are exposed to everybody. The sample's own prevalence is only a noisy copy of that.
                ascent = Ascent(sample, blocks, outside, constraints, self.exposures(own))
                estimates.append(replace(ascent.climb(own, _LOOSE), held_out=held_out))
        return estimates

    def search(self, blocks: int, outside: bool, rng: np.random.Generator) -> Estimate:
        starts = self.study.settings.starts
        return search(self.histories, self.study.anchors, blocks, outside, self.constraints, starts, rng)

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
        if isinstance(people, slice):
            return posteriors_of(self.histories, estimate)[self.kind_of[people]]
        chosen = replace(
            self.histories, cells=self.histories.cells[self.kind_of[people]], weights=np.ones(len(people))
        )
        return posteriors_of(chosen, estimate)

    def for_new_people(self, estimate: Estimate) -> Estimate:
        return shrunk(self.histories, estimate)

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
        counts = expect(self.histories, estimate)[1][self.histories.anchors :]
        return exposures_of(self.histories.layout, counts, estimate.rates)

    def _histories(self, weights: np.ndarray) -> Histories:
        return self.histories.weighted(np.bincount(self.kind_of, weights, len(self.histories.weights)))
