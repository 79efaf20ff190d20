"""How much the tracked likelihood knows about the rates, with the doubt about people's blocks carried in.

The scores' outer product gives the information about rates, seeds and memberships together. The exposures are
not data but expectations over the latent blocks: they move with the parameters, and they differ from the true
ones by chance. A sandwich estimate adds both effects. Every quantity is a table over anchors and outcomes ×
blocks, with a last axis of directions in the space of parameters.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, gmres

from estimators.hidden.footprint import SCORE_VALUES
from estimators.hidden.optimize.estimate import Estimate
from estimators.hidden.tracked import mixture
from estimators.hidden.tracked.exposures import exposures_of
from estimators.hidden.tracked.histories import Histories
from estimators.hidden.tracked.mixture import TRACE, expect, hazard_floor
from estimators.jit import kernel


class Information:
    """The tracked likelihood near its maximum."""

    def __init__(self, histories: Histories, estimate: Estimate) -> None:
        self.histories, self.estimate = histories, estimate
        anchors, layout = histories.anchors, histories.layout
        _, self.counts, sighted, chances, self.posteriors = expect(histories, estimate, posteriors=True)
        self.sighted, self.shares = sighted.ravel(), self._outcome_shares(chances)
        self.exposures = exposures_of(layout, self.counts[anchors:], estimate.rates)
        floor = hazard_floor(histories.people)
        _, self.gradient, self.known_blocks = mixture.rate_likelihood(
            layout, self.counts[anchors:], self.exposures, estimate.rates, floor
        )
        hazards = self.exposures @ estimate.rates.T + floor * layout.widths[:, None]
        with np.errstate(divide="ignore", over="ignore"):
            self.odds = np.where(hazards > 0, 1 / np.expm1(hazards), 0.0)
        self.cascades = [slice(*ends) for ends in zip(layout.starts, layout.starts[1:], strict=False)]

    def covariance(self, free: np.ndarray) -> np.ndarray:
        """The covariance of the flattened rates at the positions `free`."""
        scores = np.concatenate([self._rate_scores()[..., free], self._share_scores()], axis=2)
        product = self._moments(scores, centred=False)
        information = _inner(scores, product)
        # In directions of unit information, the solver's tolerance means the same for every parameter.
        scale = np.sqrt(information.diagonal() + 1e-18)
        values, vectors = np.linalg.eigh(information / scale / scale[:, None])
        whitening = vectors / np.sqrt(np.maximum(values, 1e-12)) / scale[:, None]
        scores, product = scores @ whitening, product @ whitening
        felt = self._through_exposures(product)
        if felt.any():
            felt = self._with_feedback(felt)
        spread = self._moments(felt, centred=True)
        identity = np.eye(len(scale))
        inverse = np.linalg.pinv(identity + _inner(spread, scores))
        values, vectors = np.linalg.eigh(inverse @ (identity + _inner(spread, felt)) @ inverse.T)
        # Doubt about the exposures may widen an interval, and is never allowed to narrow one.
        root = whitening[: len(free)] @ vectors * np.sqrt(np.maximum(values, 1.0))
        return root @ root.T

    def _rate_scores(self) -> np.ndarray:
        """The derivatives of each outcome's log-chance by the rates."""
        blocks = self.estimate.blocks
        scores = np.zeros((len(self.counts), blocks, blocks, blocks + 1))
        for cascade in self.cascades:
            exposures = self.exposures[cascade]
            survived = exposures.cumsum(axis=0) - exposures
            for block in range(blocks):
                by_outcome = self.odds[cascade, block, None] * exposures - survived
                scores[self.histories.anchors :][cascade, block, block] = by_outcome
        return scores.reshape(len(scores), blocks, -1)

    def _share_scores(self) -> np.ndarray:
        """The same by the log-odds of the memberships and the seeds, less those that are held as they are.

        Those at 0 are held. So are the smallest, past a tenth of the people: an outer product over people
        cannot tell more parameters apart, and would find every rate confounded.
        """
        anchors, memberships = self.histories.anchors, self.estimate.memberships
        rows = np.concatenate([np.arange(anchors), anchors + self.histories.layout.starts[:-1]])
        people = self.counts[rows]
        people[np.arange(anchors), memberships.argmax(axis=1)] = 0
        most = min(
            int(np.count_nonzero(people > 10 * TRACE)),
            self.histories.people / 10,
            SCORE_VALUES / self.counts.size,
        )
        chosen = np.argsort(-people, axis=None, kind="stable")[: int(most)]
        scores = np.zeros((*self.counts.shape, len(chosen)))
        for column, (row, block) in enumerate(zip(*np.unravel_index(chosen, people.shape), strict=True)):
            if row < anchors:
                scores[row, :, column] = -memberships[row, block]
            else:
                outcomes = self.cascades[row - anchors]
                scores[anchors:][outcomes, block, column] = -self.estimate.outcomes[outcomes.start, block]
            scores[rows[row], block, column] += 1
        return scores

    def _outcome_shares(self, chances: np.ndarray) -> sparse.csr_array:
        """(Anchors and sightings × Q) by (anchors and outcomes × Q): how each one's people are shared out."""
        layout, blocks = self.histories.layout, self.estimate.blocks
        lengths = layout.last - layout.first + 1
        sighting = np.repeat(np.arange(len(lengths)), lengths)
        outcome = np.arange(len(sighting)) + (layout.first - lengths.cumsum() + lengths)[sighting]
        rows, columns = (
            (cells[:, None] * blocks + np.arange(blocks)).ravel() for cells in (sighting, outcome)
        )
        shares = sparse.coo_array(
            ((self.estimate.outcomes[outcome] / chances[sighting]).ravel(), (rows, columns)),
            shape=(chances.size, self.estimate.outcomes.size),
        )
        return sparse.block_diag([sparse.eye_array(self.histories.anchors * blocks), shares], format="csr")

    def _moments(self, table: np.ndarray, *, centred: bool) -> np.ndarray:
        """`table` times Σ_i E[n_i] E[n_i]ᵀ, or if `centred` times Σ_i Cov[n_i], for person i's counts n_i."""
        flat = table.reshape(-1, table.shape[2])
        by_sighting = self.shares @ flat
        product = np.zeros_like(by_sighting)
        shape = (-1, *table.shape[1:])
        histories = self.histories
        posterior_moments(
            histories.cells,
            histories.weights,
            self.posteriors,
            by_sighting.reshape(shape),
            centred,
            product.reshape(shape),
        )
        if not centred:
            return (self.shares.T @ product).reshape(table.shape)
        # A sighting of several outcomes also leaves open which of them it was.
        result = self.shares.T @ (product - self.sighted[:, None] * by_sighting)
        return (result + self.counts.reshape(-1, 1) * flat).reshape(table.shape)

    def _through_exposures(self, table: np.ndarray) -> np.ndarray:
        """The derivative by the counts, through the exposures, of Σ `table` × the outcomes' log-chances."""
        anchors, links = self.histories.anchors, self.estimate.rates[:, :-1]
        result = np.zeros_like(table)
        for cascade in self.cascades:
            weights = table[anchors:][cascade]
            by_hazard = self.odds[cascade, :, None] * weights - _later(weights)
            scale = self.histories.layout.widths[cascade] / self.counts[anchors:][cascade].sum()
            by_prevalence = links.T @ by_hazard * scale[:, None, None]
            result[anchors:][cascade] = by_prevalence / 2 + _later(by_prevalence)
        return result

    def _with_feedback(self, felt: np.ndarray) -> np.ndarray:
        """Other exposures give other posteriors, which give other exposures: sums that series."""

        def less_echo(flat: np.ndarray) -> np.ndarray:
            table = flat.reshape(felt.shape)
            return (table - self._through_exposures(self._moments(table, centred=True))).ravel()

        operator = LinearOperator((felt.size, felt.size), less_echo, dtype=np.float64)
        return gmres(operator, felt.ravel(), rtol=0.03, restart=12, maxiter=1)[0].reshape(felt.shape)


def _inner(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.tensordot(left, right, ([0, 1], [0, 1]))


def _later(table: np.ndarray) -> np.ndarray:
    """For each row, the sum of the rows after it."""
    return table[::-1].cumsum(axis=0)[::-1] - table


@kernel
def posterior_moments(
    cells: np.ndarray,
    weights: np.ndarray,
    posteriors: np.ndarray,
    table: np.ndarray,
    centred: bool,
    product: np.ndarray,
) -> None:
    """Add `table` times the outer product, or the covariance, of people's cell × block indicators."""
    blocks, directions = table.shape[1:]
    totals, mean = np.empty((blocks, directions)), np.empty(directions)
    for history in range(len(cells)):
        for direction in range(directions):
            mean[direction] = 0.0
        for block in range(blocks):
            chance = posteriors[history, block]
            if chance > 1e-7:
                for direction in range(directions):
                    totals[block, direction] = 0.0
                for cell in cells[history]:
                    for direction in range(directions):
                        totals[block, direction] += table[cell, block, direction]
                for direction in range(directions):
                    mean[direction] += chance * totals[block, direction]
        for block in range(blocks):
            if posteriors[history, block] > 1e-7:
                people = weights[history] * posteriors[history, block]
                for direction in range(directions):
                    value = totals[block, direction] - mean[direction] if centred else mean[direction]
                    totals[block, direction] = people * value
                for cell in cells[history]:
                    for direction in range(directions):
                        product[cell, block, direction] += totals[block, direction]
