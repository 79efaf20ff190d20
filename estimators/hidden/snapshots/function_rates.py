"""An edge function as the paper fits it: the snapshot likelihood, by the weights alone."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from estimators.hidden.snapshots.likelihood import SnapshotLikelihood


@dataclass(frozen=True, eq=False)
class SnapshotEdges:
    """ℓ of P × (P + 1) rates, of which `basis` (anchors × P) makes the edges between anchors."""

    likelihood: SnapshotLikelihood
    basis: np.ndarray

    def restricted(self, weights: np.ndarray) -> Self:
        return replace(self, likelihood=self.likelihood.restricted(weights))

    def resampled(self, weights: np.ndarray) -> Self:
        return replace(self, likelihood=self.likelihood.resampled(weights))

    def __call__(self, rates: np.ndarray) -> tuple[float, np.ndarray]:
        """ℓ and its gradient."""
        return self.likelihood(rates, self.basis)[:2]

    def curvature(self, rates: np.ndarray, free: np.ndarray) -> np.ndarray:
        """Minus the Hessian by the flattened rates at `free`: by differences, less any negative part."""
        gradient, step = self(rates)[1], 1e-6 * self.likelihood.study.mean_rate
        moves = step * np.eye(rates.size)[free].reshape(-1, *rates.shape)
        rows = np.array([(gradient - self(rates + move)[1]).ravel()[free] for move in moves]) / step
        values, vectors = np.linalg.eigh((rows + rows.T) / 2)
        return (vectors * np.maximum(values, 1e-12 * values[-1].clip(0))) @ vectors.T
