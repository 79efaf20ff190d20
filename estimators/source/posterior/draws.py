"""Draws from a posterior, however they were made."""

from typing import NamedTuple

import numpy as np

TOLERANCE = 0.1
"""The Monte Carlo error up to which an answer has converged: no set's chance is off by more on average."""


class Draws(NamedTuple):
    probabilities: np.ndarray
    """(nodes,): each node's chance of being a source, from all the work and not only from the rows below."""
    members: np.ndarray
    """The nodes that may have been reached."""
    times: np.ndarray
    recoveries: np.ndarray
    """(draws, members), since the horizon, and inf for what had not happened by then."""
    marks: np.ndarray
    """Likewise: sums of `SOURCE`, `IMPORTED` and `MISDATED`."""
    starts: np.ndarray
    rates: dict[str, np.ndarray]
    """The unknown settings of the process, (draws,) each."""
    effort: str
    """What was done, as in "4 chains of 800 sweeps"."""
    error: float
    """See `monte_carlo_error`."""
    doubt: float
    """The same, but with any further chains that were run because the first did not agree."""
    unsettled: tuple[str, ...] = ()
    """The names of the numbers on which the chains disagree."""

    @property
    def has_converged(self) -> bool:
        return self.error <= TOLERANCE and not self.unsettled


def monte_carlo_error(estimates: np.ndarray) -> float:
    """The expected total variation between the mean of independent rows of probabilities and the truth.

    It is a share of the expected number of sources.
    """
    mean, count = estimates.mean(axis=0), len(estimates)
    return float(np.abs(estimates - mean).sum() / count / np.sqrt(count - 1) / (2 * mean.sum()))


def scale_reduction(series: np.ndarray) -> float:
    """The split R̂ of Gelman and Rubin, on ranks (Vehtari et al. 2021). `series` is (chains, draws)."""
    _, places, counts = np.unique(series, return_inverse=True, return_counts=True)
    if len(counts) == 1:
        return 1.0
    ranks = (np.cumsum(counts) - counts / 2)[places].reshape(series.shape)
    halves = ranks[:, : series.shape[1] // 2 * 2].reshape(2 * len(series), -1)
    within = halves.var(axis=1).mean()
    return float(np.sqrt(1 + halves.mean(axis=1).var(ddof=1) / within)) if within else np.inf
