"""What is asked of the rates besides fitting the data: a penalty, and bounds."""

import math
from dataclasses import dataclass, replace

import numpy as np

PENALTIES = ("none", "weak", "l2", "mean", "trend")

# Per span. A block that is infected at once has no finite best rate, and this one is as good.
HIGHEST_RATE = 1e7


@dataclass(frozen=True, eq=False, kw_only=True)
class Constraints:
    """A penalty on the links, which spares the outside rates, and their bound. All are in rates per span.

    "l2", "mean" and "trend" are `strength` × the sum of the squares of the links, of their gaps to their
    mean, and of their gaps to a line in `distances`, whose slope has a normal prior as wide as `mean_rate`.
    "weak" is a Cauchy prior five times as wide as `mean_rate`. It stops a rate that the data leave open from
    running off, and moves one that they determine by a small part of its standard error.
    """

    penalty: str = "none"
    strength: float = 0.0
    max_rate: float = math.inf
    mean_rate: float = 1.0
    distances: np.ndarray | float = 0.0
    """Between the points of each pair, standardized."""

    def for_share(self, share: float) -> "Constraints":
        """For a fit to this share of the people, which is then shrunk as far as the whole table's is."""
        return replace(self, strength=self.strength * share)

    def penalize(self, rates: np.ndarray) -> tuple[float, np.ndarray]:
        """The penalty of Q × (Q + 1) rates, and its gradient."""
        links, gradient = rates[:, :-1], np.zeros(rates.shape)
        if self.penalty == "weak":
            squares = (links / (5 * self.mean_rate)) ** 2
            gradient[:, :-1] = 2 * links / (5 * self.mean_rate) ** 2 / (1 + squares)
            return float(np.log1p(squares).sum()), gradient
        excess = links if self.penalty == "l2" else links - links.mean()
        gradient[:, :-1] = 2 * self.strength * excess
        if self.penalty == "trend":
            slope, held = np.mean(excess * self.distances), 0.5 / self.mean_rate**2 / links.size
            gradient[:, :-1] -= 2 * max(self.strength - held, 0) * slope * self.distances
        return float(np.vdot(gradient, rates)) / 2, gradient

    def curvature(self, rates: np.ndarray) -> np.ndarray:
        """The penalty's Hessian by the flattened rates; for "weak", that of a parabola above it."""
        if self.penalty == "weak":
            bends = 2 / ((5 * self.mean_rate) ** 2 + rates**2)
            bends[:, -1] = 0
            return np.diag(bends.ravel())
        return np.array(
            [self.penalize(unit)[1].ravel() for unit in np.eye(rates.size).reshape(-1, *rates.shape)]
        )

    def upper(self, blocks: int, outside: bool) -> np.ndarray:
        """The upper bounds of the flattened rates."""
        upper = np.full((blocks, blocks + 1), min(self.max_rate, HIGHEST_RATE))
        upper[:, -1] = HIGHEST_RATE if outside else 0.0
        return upper.ravel()
