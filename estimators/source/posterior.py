"""What a locator offers if it gives probabilities as well as scores."""

from typing import Protocol

import numpy as np


class Posterior(Protocol):
    """Of one outbreak of some `Observations`. Times are in steps since its first report."""

    @property
    def probabilities(self) -> np.ndarray:
        """Each node's chance of being the source."""

    @property
    def is_calibrated(self) -> bool:
        """Whether its sets and intervals have been tried on simulated outbreaks."""

    @property
    def notices(self) -> list[str]:
        """What a user should know before relying on it, a sentence each."""

    @property
    def estimated_beta(self) -> float:
        """The β per step that the times suggest."""

    def credible(self, level: float) -> np.ndarray:
        """Which nodes are in the smallest set that holds the source at this level."""

    def start(self, share: float) -> float:
        """A quantile of the time at which the outbreak began."""
