"""Fits the tracked likelihood by expectation–maximization, accelerated.

The state is the expected number of people of each block at each anchor and then with each outcome. Given
those *counts*, memberships and seeds have closed forms and the rates a concave likelihood.
"""

from dataclasses import replace

import numpy as np

from estimators.hidden.optimize.constraints import Constraints
from estimators.hidden.optimize.estimate import Estimate
from estimators.hidden.optimize.newton import Newton
from estimators.hidden.tracked import mixture
from estimators.hidden.tracked.exposures import exposures_of
from estimators.hidden.tracked.histories import Histories
from estimators.hidden.tracked.mixture import TRACE, expect

MAX_STEPS = 3000


class Ascent:
    """EM for one model on one set of people. `exposures`, if given, stand in for those people's own."""

    def __init__(
        self,
        histories: Histories,
        blocks: int,
        outside: bool,
        constraints: Constraints,
        exposures: np.ndarray | None = None,
    ) -> None:
        self.histories, self.outside, self.exposures = histories, outside, exposures
        self.floor = mixture.hazard_floor(histories.people)
        self.constraints, self.newton = constraints, Newton(constraints, blocks, outside)

    def climb(self, start: Estimate, tolerance: float, steps: int = MAX_STEPS) -> Estimate:
        """Climb until a step moves the counts' square roots by less than `tolerance` in all, or until
        thirty steps along a ridge have hardly changed the likelihood.

        Every third step extrapolates the two before it (SQUAREM; Varadhan and Roland 2008).
        """
        roots, estimate = np.sqrt(expect(self.histories, start).counts), start
        reach, heights = 4.0, []
        for _ in range(0, steps, 3):
            estimate, once = self._step(roots, estimate.rates)
            move = once - roots
            heights.append(self._height(estimate))
            level = len(heights) >= 10 and max(heights[-10:]) - min(heights[-10:]) < 5 * tolerance
            if level or np.vdot(move, move) < tolerance**2:
                return replace(estimate, converged=True)
            estimate, twice = self._step(once, estimate.rates)
            bend = twice - once - move
            length = min(max(np.sqrt(np.vdot(move, move) / (np.vdot(bend, bend) + 1e-300)), 1.0), reach)
            leap, landed = self._step(np.abs(roots + 2 * length * move + length**2 * bend), estimate.rates)
            # The exposures move with the counts, so even a plain step can lose a little likelihood.
            if self._height(leap) > self._height(estimate) - 1:
                estimate, roots, reach = leap, landed, reach * 2 if length == reach else reach
            else:
                roots, reach = twice, max(1.0, length / 4)
        return estimate

    def start_from(self, memberships: np.ndarray) -> Estimate:
        """The model that fits best if blocks follow `memberships`, whatever people's times."""
        blocks = memberships.shape[1]
        rates, outcomes = np.ones((blocks, blocks + 1)), np.ones((len(self.histories.layout.widths), blocks))
        flat = Estimate(rates=rates, outside=self.outside, memberships=memberships, outcomes=outcomes)
        return self._maximize(expect(self.histories, flat).counts, rates)

    def _maximize(self, counts: np.ndarray, rates: np.ndarray) -> Estimate:
        """The best parameters for these counts, with `rates` as the first guess."""
        anchors, layout = self.histories.anchors, self.histories.layout
        at_anchors, outcomes = counts[:anchors] + TRACE, counts[anchors:]
        exposures = exposures_of(layout, outcomes, rates) if self.exposures is None else self.exposures
        rates = self.newton.maximize(
            lambda trial: mixture.rate_likelihood(layout, outcomes, exposures, trial, self.floor), rates, 0.05
        )[0]
        rates[rates <= 1e-6 * self.floor] = 0
        totals = np.add.reduceat(outcomes, layout.starts[:-1])
        seeded = (outcomes[layout.starts[:-1]] + TRACE) / (totals + 2 * TRACE)
        return Estimate(
            rates=rates,
            outside=self.outside,
            memberships=at_anchors / at_anchors.sum(axis=1, keepdims=True),
            outcomes=mixture.outcome_chances(layout, exposures, rates, seeded, self.floor),
        )

    def _height(self, estimate: Estimate) -> float:
        return estimate.log_likelihood - self.constraints.penalize(estimate.rates)[0]

    def _step(self, roots: np.ndarray, rates: np.ndarray) -> tuple[Estimate, np.ndarray]:
        estimate = self._maximize(roots * roots, rates)
        log_likelihood, counts, *_ = expect(self.histories, estimate)
        return replace(estimate, log_likelihood=log_likelihood), np.sqrt(counts)
