"""The tracked likelihood of an edge function E(x, y) = φ(x)ᵀ W φ(y), where φ smooths over a few points.

Someone who is seen uninfected is infected by their next sighting with chance 1 − exp(−Λ), where
Λ = φ(x)ᵀ (W ∫ P dt + a Δt) and P is the mean of φ × status. That is concave in W and a.
"""

import copy
import math

import numpy as np
from scipy import sparse

from estimators.hidden.inputs.flows import Flows
from estimators.hidden.tracked.em import TRACE
from estimators.hidden.tracked.exposures import exposures_of
from estimators.hidden.tracked.histories import outcome_layout
from estimators.jit import reordered


class EdgeLikelihood:
    """ℓ of P × (P + 1) rates: W, then the outside rates. `basis` is φ, people × P.

    `pilot` are rough rates, by which P may be carried from one snapshot to the next.
    """

    def __init__(self, basis: np.ndarray, flows: Flows, pilot: np.ndarray) -> None:
        self.basis, self.floor = basis, TRACE / flows.people
        layout = outcome_layout(flows)
        counts = []
        for cascade in flows.cascades:
            weights = basis[cascade.people]
            infected = np.nan_to_num(cascade.infected_share(weights))
            counts.append(np.diff(infected, axis=0, prepend=0, append=1) * weights.sum(axis=0))
        overlaps = basis.T @ basis
        exposures = exposures_of(
            layout, np.concatenate(counts), overlaps @ pilot / overlaps.sum(axis=1)[:, None]
        )
        self.cumulative = np.concatenate(
            [part.cumsum(axis=0) for part in np.split(exposures, layout.starts[1:-1])]
        )

        watched, infections = [], []
        for offset, cascade in zip(layout.starts, flows.cascades, strict=False):
            entry = np.zeros_like(cascade.before) if cascade.seen is None else cascade.seen.argmax(axis=1)
            at_risk = cascade.before >= 0
            caught = at_risk & (cascade.after <= cascade.intervals)
            watched.append(
                [cascade.people[at_risk], offset + entry[at_risk], offset + cascade.before[at_risk]]
            )
            infections.append(
                [cascade.people[caught], offset + cascade.before[caught], offset + cascade.after[caught]]
            )
        person, entered, left = np.concatenate(watched, axis=1)
        shape, ones = (len(exposures), flows.people), np.ones(len(person))
        self.spared = sparse.csr_array((ones, (left, person)), shape) - sparse.csr_array(
            (ones, (entered, person)), shape
        )
        self.all_infected, before, after = np.concatenate(infections, axis=1)
        windows, self.all_windows = np.unique(before * len(exposures) + after, return_inverse=True)
        self.windows = self.cumulative[windows % len(exposures)] - self.cumulative[windows // len(exposures)]
        self._count(np.ones(flows.people))

    def restricted(self, weights: np.ndarray) -> "EdgeLikelihood":
        """With each person's terms counted `weights` times. The exposures remain those of everybody."""
        other = copy.copy(self)
        other._count(weights.astype(np.float64))
        return other

    resampled = restricted

    def __call__(self, rates: np.ndarray) -> tuple[float, np.ndarray]:
        """ℓ and its gradient."""
        hazards = self.windows @ rates.T + self.floor * self.windows[:, -1:]
        value, by_hazards = infection_likelihood(
            self.basis, self.infected, self.window, self.weights, hazards
        )
        return value - float(np.vdot(self.survived, rates)), by_hazards.T @ self.windows - self.survived

    def _count(self, weights: np.ndarray) -> None:
        kept = weights[self.all_infected] > 0
        self.infected, self.window, self.weights = self.all_infected[kept], self.all_windows[kept], weights
        self.survived = (self.spared @ sparse.diags_array(weights) @ self.basis).T @ self.cumulative


@reordered
def infection_likelihood(
    basis: np.ndarray, infected: np.ndarray, window: np.ndarray, weights: np.ndarray, hazards: np.ndarray
) -> tuple[float, np.ndarray]:
    """Σ log(1 − exp(−Λ)) over infections, with Λ = basis[person] · hazards[window]; and its gradient."""
    value, by_hazards = 0.0, np.zeros(hazards.shape)
    for event in range(len(infected)):
        person, row = infected[event], window[event]
        hazard = 0.0
        for point in range(basis.shape[1]):
            hazard += basis[person, point] * hazards[row, point]
        chance = -math.expm1(-hazard)
        value += weights[person] * math.log(chance)
        pull = weights[person] * (1 - chance) / chance
        for point in range(basis.shape[1]):
            by_hazards[row, point] += pull * basis[person, point]
    return value, by_hazards
