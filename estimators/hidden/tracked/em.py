"""Fits the tracked likelihood by expectation–maximization, accelerated, from several starts.

The state is the expected number of people of each block at each anchor and then with each outcome. Given
those *counts*, memberships and seeds have closed forms and the rates a concave likelihood.
"""

from dataclasses import replace

import numpy as np

from estimators.hidden.inputs.anchors import cluster
from estimators.hidden.optimize.constraints import Constraints, best_within
from estimators.hidden.optimize.estimate import Estimate
from estimators.hidden.tracked import mixture
from estimators.hidden.tracked.exposures import exposures_of
from estimators.hidden.tracked.histories import Histories

MAX_STEPS = 3000

# A hundredth of a person in every count keeps each chance above 0, from which EM could not return.
TRACE = 0.01
_NO_POSTERIORS = np.empty((0, 0))


def hazard_floor(histories: Histories) -> float:
    """A hazard that infects a trace of a person in a cascade, so that no event is impossible."""
    return TRACE / histories.people


def expect(
    histories: Histories, estimate: Estimate, posteriors: np.ndarray = _NO_POSTERIORS
) -> tuple[float, np.ndarray]:
    """The log-likelihood and the counts. Fills `posteriors`, histories × Q, if it is given."""
    anchors, layout = histories.anchors, histories.layout
    table = np.empty((anchors + len(layout.first), estimate.blocks))
    table[:anchors] = estimate.memberships
    mixture.sighting_chances(layout, estimate.outcomes, table[anchors:])
    sighted = np.zeros_like(table)
    log_likelihood = mixture.block_posteriors(histories.cells, histories.weights, table, sighted, posteriors)
    counts = np.zeros((anchors + len(layout.widths), estimate.blocks))
    counts[:anchors] = sighted[:anchors]
    mixture.share_out(layout, estimate.outcomes, table[anchors:], sighted[anchors:], counts[anchors:])
    return log_likelihood, counts


def posteriors_of(histories: Histories, estimate: Estimate) -> np.ndarray:
    """Histories × Q: the chance of each block, given the anchor and the times."""
    posteriors = np.empty((len(histories.cells), estimate.blocks))
    expect(histories, estimate, posteriors)
    return posteriors


def shrunk(histories: Histories, estimate: Estimate) -> Estimate:
    """With one average person added at each anchor, so that no block is ruled out for a new person."""
    people = np.bincount(histories.cells[:, 0], histories.weights, histories.anchors)[:, None]
    counts = people * estimate.memberships
    return replace(estimate, memberships=(counts + counts.sum(axis=0) / people.sum()) / (people + 1))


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
        self.floor = hazard_floor(histories)
        upper = constraints.upper(blocks, outside)
        self.free = np.flatnonzero(upper)
        self.upper, self.square = upper[self.free], np.ix_(self.free, self.free)
        self.constraints = constraints
        # Only the weak penalty's curvature changes with the rates.
        self.bend = (
            None if constraints.penalty == "weak" else constraints.curvature(np.zeros((blocks, blocks + 1)))
        )

    def climb(self, start: Estimate, tolerance: float, steps: int = MAX_STEPS) -> Estimate:
        """Climb until a step moves the counts' square roots by less than `tolerance` in all, or until
        thirty steps along a ridge have hardly changed the likelihood.

        Every third step extrapolates the two before it (SQUAREM; Varadhan and Roland 2008).
        """
        roots, estimate = np.sqrt(expect(self.histories, start)[1]), start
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

    def maximize(self, counts: np.ndarray, rates: np.ndarray) -> Estimate:
        """The best parameters for these counts, with `rates` as the first guess."""
        anchors, layout = self.histories.anchors, self.histories.layout
        at_anchors, outcomes = counts[:anchors] + TRACE, counts[anchors:]
        exposures = exposures_of(layout, outcomes, rates) if self.exposures is None else self.exposures
        rates = self._best_rates(outcomes, exposures, rates)
        totals = np.add.reduceat(outcomes, layout.starts[:-1])
        seeded = (outcomes[layout.starts[:-1]] + TRACE) / (totals + 2 * TRACE)
        return Estimate(
            rates=rates,
            outside=self.outside,
            memberships=at_anchors / at_anchors.sum(axis=1, keepdims=True),
            outcomes=mixture.outcome_chances(layout, exposures, rates, seeded, self.floor),
            log_likelihood=np.nan,
            converged=False,
        )

    def _height(self, estimate: Estimate) -> float:
        return estimate.log_likelihood - self.constraints.penalize(estimate.rates)[0]

    def _step(self, roots: np.ndarray, rates: np.ndarray) -> tuple[Estimate, np.ndarray]:
        estimate = self.maximize(roots * roots, rates)
        log_likelihood, counts = expect(self.histories, estimate)
        return replace(estimate, log_likelihood=log_likelihood), np.sqrt(counts)

    def _best_rates(self, counts: np.ndarray, exposures: np.ndarray, guess: np.ndarray) -> np.ndarray:
        """Newton's method within the bounds."""

        def objective(point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            rates.flat[self.free] = point
            value, gradient, curvature = mixture.rate_likelihood(
                self.histories.layout, counts, exposures, rates, self.floor
            )
            penalty, pull = self.constraints.penalize(rates)
            return value - penalty, (gradient - pull.ravel())[self.free], (curvature + bend)[self.square]

        bend = self.constraints.curvature(guess) if self.bend is None else self.bend
        rates = np.zeros(guess.shape)
        point = np.minimum(guess.ravel()[self.free], self.upper)
        value, gradient, curvature = objective(point)
        for _ in range(60):
            # A rate that Newton's step would zero keeps a little, or the logarithm's pole would trap it.
            move = np.maximum(best_within(point, gradient, curvature, self.upper), point * 1e-2) - point
            promised = gradient @ move
            for _ in range(30):
                trial = objective(point + move)
                if trial[0] >= value - 1e-6:
                    point, (value, gradient, curvature) = point + move, trial
                    break
                move /= 2
            if promised < 0.05:
                break
        rates.flat[self.free] = np.where(point > 1e-6 * self.floor, point, 0.0)
        return rates


def search(
    histories: Histories,
    anchors: np.ndarray,
    blocks: int,
    outside: bool,
    constraints: Constraints,
    starts: int,
    rng: np.random.Generator,
) -> Estimate:
    """The best of several short climbs. Each starts from anchors grouped by their curves or their place."""
    ascent = Ascent(histories, blocks, outside, constraints)
    curves, climbs = adoption_curves(histories), []
    for start in range(starts if blocks > 1 else 1):
        groups = group_anchors(curves if start % 3 != 1 else anchors, blocks, rng)
        climbs.append(ascent.climb(grouped(ascent, groups), 0.1, steps=15))
    return max(climbs, key=lambda estimate: estimate.log_likelihood)


def group_anchors(points: np.ndarray, blocks: int, rng: np.random.Generator) -> np.ndarray:
    """Anchors × Q: memberships that lean to the anchor's k-means cluster, the tightest of three tries."""

    def scatter(groups: np.ndarray) -> float:
        return -float(np.sum(np.square(groups.T @ points).sum(axis=1) / np.maximum(groups.sum(axis=0), 1)))

    groups = min((np.eye(blocks)[cluster(points, blocks, rng)] for _ in range(3)), key=scatter)
    return 0.95 * groups + 0.05 / blocks


def adoption_curves(histories: Histories) -> np.ndarray:
    """Anchors × outcomes: roughly the share infected by each time, on a scale of even variance."""
    layout, anchors = histories.layout, histories.anchors
    size = len(layout.widths)
    counts = np.zeros((anchors, size))
    for sightings in histories.cells[:, 1:].T - anchors:
        middle = (layout.first[sightings] + layout.last[sightings]) // 2
        cells = histories.cells[:, 0].astype(np.int64) * size + np.maximum(middle, 0)
        counts += np.bincount(cells, histories.weights * (sightings > 0), counts.size).reshape(counts.shape)
    curves = []
    for cascade in np.split(counts, layout.starts[1:-1], axis=1):
        infected = (cascade + cascade.sum(axis=0) / max(cascade.sum(), 1) + 1e-9).cumsum(axis=1)
        curves.append(np.arcsin(np.sqrt(infected / infected[:, -1:])))
    return np.concatenate(curves, axis=1)


def grouped(ascent: Ascent, memberships: np.ndarray) -> Estimate:
    """The model that fits best if blocks follow `memberships`, whatever people's times."""
    blocks = memberships.shape[1]
    flat = Estimate(
        rates=np.ones((blocks, blocks + 1)),
        outside=ascent.outside,
        memberships=memberships,
        outcomes=np.ones((len(ascent.histories.layout.widths), blocks)),
        log_likelihood=np.nan,
        converged=False,
    )
    return ascent.maximize(expect(ascent.histories, flat)[1], flat.rates)
