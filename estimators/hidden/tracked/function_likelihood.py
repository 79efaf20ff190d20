"""The tracked likelihood of an edge function E(x, y) = φ(x)ᵀ W φ(y), where φ smooths over a few points.

Someone who is seen uninfected is infected by their next sighting with chance 1 − exp(−Λ), where
Λ = φ(x)ᵀ (W ∫ P dt + a Δt) and P is the mean of φ × status. That is concave in W and a.
"""

import copy
import math
from typing import Self

import numpy as np
import pandas as pd

from estimators.hidden.inputs.flows import Flows
from estimators.hidden.inputs.tally import tally
from estimators.hidden.tracked.exposures import exposures_of
from estimators.hidden.tracked.histories import outcome_layout
from estimators.hidden.tracked.mixture import hazard_floor
from estimators.jit import reordered


class TrackedEdges:
    """ℓ of P × (P + 1) rates: W, then the outside rates. `basis` is φ, people × P.

    A *window* is the time from a sighting of someone uninfected to their first as infected.
    """

    def __init__(self, basis: np.ndarray, flows: Flows, pilot: np.ndarray) -> None:
        self.basis, self.floor, self.layout = basis, hazard_floor(flows.people), outcome_layout(flows)
        self.counts = np.concatenate([each.outcome_counts(each.rows_of(basis)) for each in flows.cascades])
        watched, infections, windows, taken = [], [], [], 0
        for offset, cascade in zip(self.layout.starts.tolist(), flows.cascades, strict=False):
            at_risk, size = cascade.before >= 0, cascade.intervals + 1
            caught = at_risk & (cascade.after < size)
            watched.append(
                np.compress(
                    at_risk, [cascade.people, offset + cascade.first_seen(), offset + cascade.before], 1
                )
            )
            window, ends = pd.factorize(cascade.before[caught] * size + cascade.after[caught])
            infections.append(np.array([cascade.people[caught], taken + window], np.int32))
            windows.append(offset + np.array(np.divmod(ends, size)))
            taken += len(ends)
        self.watched, self.all_infections, self.ends = map(np.hstack, (watched, infections, windows))
        self.weights = np.ones(flows.people)
        self.expose(pilot)

    def expose(self, pilot: np.ndarray) -> None:
        """Set the exposures. With many cascades, these rough rates carry P from one snapshot to the next."""
        overlaps = self.basis.T @ self.basis
        exposures = exposures_of(self.layout, self.counts, overlaps @ pilot / overlaps.sum(axis=1)[:, None])
        by_cascade = np.split(exposures, self.layout.starts[1:-1])
        self.cumulative = np.concatenate([part.cumsum(axis=0) for part in by_cascade])
        self.windows = self.cumulative[self.ends[1]] - self.cumulative[self.ends[0]]
        self._count()

    def restricted(self, weights: np.ndarray) -> Self:
        """With each person's terms counted `weights` times. The exposures remain those of everybody."""
        other = copy.copy(self)
        other.weights = weights.astype(np.float64)
        other._count()
        return other

    resampled = restricted

    def __call__(self, rates: np.ndarray) -> tuple[float, np.ndarray]:
        """ℓ and its gradient."""
        return self._evaluate(rates, np.empty((0, 0, 0)))

    def with_curvature(self, rates: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """ℓ, its gradient, and minus its Hessian by the flattened rates."""
        size, windows = len(rates), self.windows
        bends = np.zeros((len(windows), size, size))
        value, gradient = self._evaluate(rates, bends)
        by_pairs = np.tensordot(bends, windows[:, :, None] * windows[:, None, :], (0, 0))
        return value, gradient, by_pairs.transpose(0, 2, 1, 3).reshape(rates.size, rates.size)

    def curvature(self, rates: np.ndarray, free: np.ndarray) -> np.ndarray:
        """Minus the Hessian by the flattened rates at `free`."""
        return self.with_curvature(rates)[2][np.ix_(free, free)]

    def _evaluate(self, rates: np.ndarray, bends: np.ndarray) -> tuple[float, np.ndarray]:
        hazards = self.windows @ rates.T + self.floor * self.windows[:, -1:]
        pulls = np.zeros(hazards.shape)
        value = _infection_likelihood(self.basis, self.infections, self.weights, hazards, pulls, bends)
        return value - float(np.vdot(self.survived, rates)), pulls.T @ self.windows - self.survived

    def _count(self) -> None:
        """The infections that count, and `survived`: Σ φ × the exposure that did not infect a person."""
        self.infections = self.all_infections
        if not self.weights.all():
            self.infections = self.infections.compress((self.weights > 0)[self.infections[0]], axis=1)
        person, *times = self.watched
        entered, left = (tally(at, len(self.cumulative), self.basis, person, self.weights) for at in times)
        self.survived = (left - entered).T @ self.cumulative


@reordered
def _infection_likelihood(
    basis: np.ndarray,
    infections: np.ndarray,
    weights: np.ndarray,
    hazards: np.ndarray,
    pulls: np.ndarray,
    bends: np.ndarray,
) -> float:
    """Σ log(1 − exp(−Λ)) over the (person, window) of `infections`, Λ = basis[person] · hazards[window].

    Adds its gradient by `hazards` to `pulls`, and minus each window's Hessian to `bends` if that has room.
    """
    value, points = 0.0, basis.shape[1]
    for event in range(infections.shape[1]):
        person, window = np.uint32(infections[0, event]), np.uint32(infections[1, event])
        hazard = 0.0
        for point in range(points):
            hazard += basis[person, point] * hazards[window, point]
        chance = -math.expm1(-hazard)
        value += weights[person] * math.log(chance)
        pull = weights[person] * (1 - chance) / chance
        for point in range(points):
            pulls[window, point] += pull * basis[person, point]
        if len(bends):
            for point in range(points):
                if basis[person, point] > 1e-9:  # most points are far from a person
                    bend = pull / chance * basis[person, point]
                    for other in range(points):
                        bends[window, point, other] += bend * basis[person, other]
    return value
