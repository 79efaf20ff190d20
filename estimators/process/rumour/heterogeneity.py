"""Rates that are drawn around a given mean."""

import functools

import numpy as np

_LEVELS = 1024
_NEGLIGIBLE = 1e-12


def drawn_rates(mean: float, heterogeneity: float, uniforms: np.ndarray) -> np.ndarray:
    """The level of `beta_levels` that each uniform number falls in."""
    return beta_levels(mean, heterogeneity)[(uniforms * _LEVELS).astype(np.intp)]


@functools.lru_cache(maxsize=8192)
def beta_levels(mean: float, heterogeneity: float) -> np.ndarray:
    """The beta distribution of this mean m and variance h·m(1 − m), as the means of equally likely slices.

    Looking a level up is a thousand times quicker than inverting the distribution, and keeps the mean.
    """
    from scipy import special

    shares = np.linspace(0, 1, _LEVELS + 1)
    if heterogeneity < 1e-8:  # too narrow for the functions below, and to matter
        return np.full(_LEVELS, mean)
    if heterogeneity == 1:
        below = (shares - 1 + mean).clip(0)
    else:
        a, b = mean * (1 / heterogeneity - 1), (1 - mean) * (1 / heterogeneity - 1)
        # E[X; X ≤ x] = m·I_x(a + 1, b). Near 1, where x would round, the same is worked out for 1 − X.
        cuts, rests = special.betaincinv(a, b, shares), special.betaincinv(b, a, 1 - shares)
        lower = mean * special.betainc(a + 1, b, cuts)
        upper = mean - (1 - shares) + (1 - mean) * special.betainc(b + 1, a, rests)
        below = np.where(cuts <= 0.5, lower, upper)
    levels = (np.diff(below) * _LEVELS).clip(0, 1)
    # A rarer event would come after more steps than a float can count one by one.
    return np.where(levels < _NEGLIGIBLE, 0.0, levels)
