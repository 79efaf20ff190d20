"""Calibrated probabilities, as a mixture of the raw ones raised to several powers and normalized."""

import numpy as np

from estimators.jit import reordered
from estimators.single import ZERO, Single, exp

POWERS = np.array([0, *2.0 ** np.arange(-4, 3.5, 0.5)])
USUAL_SHARES = np.isin(POWERS, [0.125, 0.25, 0.5, 1]) / 4
"""With nothing simulated, the mixture errs on the side of doubt."""
_EM_ROUNDS, _TILT_VARIANCE = 30, 1.0


def under_powers(scores: np.ndarray, own: float) -> tuple[np.ndarray, np.ndarray]:
    """For each power: the probability of a node with the score `own`, and of all that score higher."""
    top, scores = scores.max(), scores[scores > -np.inf]
    return _under_powers((scores - top).astype(Single), Single(own - top))


@reordered
def _under_powers(scores: np.ndarray, own: np.float32) -> tuple[np.ndarray, np.ndarray]:
    probabilities, above = np.empty(len(POWERS)), np.empty(len(POWERS))
    for index, power in enumerate(POWERS.astype(Single)):
        total = higher = ZERO
        for node in range(len(scores)):
            weight = exp(power * scores[node])
            total, higher = total + weight, higher + (weight if scores[node] > own else ZERO)
        probabilities[index], above[index] = exp(power * own) / total, higher / total
    return probabilities, above


def mixed(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """A node whose score is -inf gets 0."""
    possible, probabilities = scores > -np.inf, np.zeros(len(scores))
    behind = scores[possible] - scores.max()
    for power, share in zip(POWERS, shares, strict=True):
        weights = np.exp(np.maximum(power * behind, -100))
        probabilities[possible] += share * weights / weights.sum()
    return probabilities


def likeliest_shares(own: np.ndarray, differences: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mixtures under which the trials' sources are likeliest, by EM: each trial's, and last the user's.

    `own` is (trials, powers). `differences` is (trials, looks), from the user's outbreak. The shares are a
    multinomial logit, in which each look tilts them towards higher or lower powers.
    """
    looks = np.vstack([differences, np.zeros(differences.shape[1])]) / (differences.std(axis=0) + 0.1)
    tilts, places = np.zeros(looks.shape[1]), np.linspace(-1, 1, len(POWERS))
    levels, doubt = np.ones(len(POWERS)), np.eye(len(tilts)) / _TILT_VARIANCE
    for _ in range(_EM_ROUNDS):
        shares = levels * np.exp(np.outer(looks @ tilts, places).clip(-20, 20))
        shares /= shares.sum(axis=1, keepdims=True)
        before, after = shares[:-1], shares[:-1] * own
        after /= after.sum(axis=1, keepdims=True)
        variances = weights * (before @ places**2 - (before @ places) ** 2)
        slope = (after - before) @ places * weights @ looks[:-1] - doubt @ tilts
        tilts += np.linalg.solve((looks[:-1].T * variances) @ looks[:-1] + doubt, slope).clip(-1, 1)
        levels *= (weights @ after + 1 / len(POWERS)) / (weights @ before + 1 / len(POWERS))
    return shares


def mass_above(scores: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """For each node, the probability of those that score higher."""
    order = np.argsort(-scores)
    running = np.concatenate([[0], np.cumsum(probabilities[order])])
    return running[np.searchsorted(-scores[order], -scores)]
