"""One fitted model, as a replicate hands it back."""

import math
from dataclasses import dataclass, field, replace

import numpy as np


def _nothing() -> np.ndarray:
    return np.empty((0, 0))


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimate:
    """`rates` are per span, Q × (Q + 1): the link matrix or an edge function's weights, then the outside.

    A block network also has `memberships`, anchors × Q, and under the tracked likelihood `outcomes`, each
    block's chance of each outcome. `held_out` is the mean log-likelihood of the people left out of the fit.
    A fit that is not `settled` is a maximum only for exposures that were held fixed.
    """

    rates: np.ndarray
    outside: bool
    log_likelihood: float = math.nan
    converged: bool = False
    settled: bool = True
    memberships: np.ndarray = field(default_factory=_nothing)
    outcomes: np.ndarray = field(default_factory=_nothing)
    held_out: float = math.nan

    @property
    def blocks(self) -> int:
        return len(self.rates)

    def relabelled(self, order: np.ndarray) -> "Estimate":
        """The same model, with block `order[q]` called q."""
        return replace(
            self,
            rates=np.ascontiguousarray(self.rates[order][:, [*order, self.blocks]]),
            memberships=np.ascontiguousarray(self.memberships[:, order]),
            outcomes=np.ascontiguousarray(self.outcomes[:, order]) if self.outcomes.size else self.outcomes,
        )
