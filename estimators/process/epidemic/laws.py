"""A length of time that is random: any SciPy distribution that gives no negative times."""

import functools
import math
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from estimators.errors import InputError, check_number
from estimators.names import name_of
from estimators.process.epidemic.quantiles import (
    CONSTANT,
    EXPONENTIAL,
    Quantiles,
    as_polynomials,
    as_steps,
    uniforms,
)
from estimators.process.varying import is_distribution, quantile_of, support_of

_MOST_STEPS, _NEGLIGIBLE = 10**5, 1e-25
"""A discrete law has a table if its masses become negligible within so many values."""


@dataclass(frozen=True, eq=False)
class Law:
    name: str
    distribution: Any

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return Law, (self.name, self.distribution)

    @functools.cached_property
    def quantiles(self) -> Quantiles | None:
        """None for a law with kinks, gaps or very many values. SciPy finds its quantiles in each run."""
        law, family = self.distribution, getattr(self.distribution, "dist", self.distribution)
        if type(family).__name__ == "expon_gen" and law.support()[0] == 0:
            return Quantiles(EXPONENTIAL, float(law.mean()))
        values = law.support()[0] + np.arange(_MOST_STEPS)
        if hasattr(law, "pmf") and (masses := law.pmf(values)).any():
            values = values[: np.flatnonzero(masses > _NEGLIGIBLE).max(initial=0) + 1]
            is_whole = len(values) < _MOST_STEPS and abs(masses.sum() - 1) < 1e-12
            return as_steps(law.cdf(values), values) if is_whole else None
        return as_polynomials(quantile_of(law), getattr(law, "iccdf", None) or law.isf)

    def quantiles_of_run(self, key: Any, count: int) -> Quantiles:
        """Exact at the numbers that this key gives the first `count` counters."""
        levels = np.sort(uniforms(key, max(count, 1)))
        return as_steps(np.nextafter(levels, 1), np.maximum(quantile_of(self.distribution)(levels), 0))

    @functools.cached_property
    def moments(self) -> tuple[float, float]:
        """The mean and the variance."""
        law = self.distribution
        return float(law.mean()), float((getattr(law, "variance", None) or law.var)())


def check_law(name: str, value: Any) -> float | Law | None:
    """A SciPy distribution, a constant time, or None."""
    if value is None or isinstance(value, Law):
        return value
    if isinstance(value, numbers.Number):
        return math.inf if value == math.inf else check_number(name, value, 0)
    if not is_distribution(value):
        raise InputError(
            f"{name} is {name_of(value):.40}; give a time of 0 or more, or a SciPy distribution such as "
            "scipy.stats.gamma(2, scale=1.5)"
        )
    if (lowest := support_of(name, value, "gamma(2, scale=1.5)")[0]) < 0:
        raise InputError(
            f"{name} is {name_of(value)}, which can give negative times, down to {lowest:g}; "
            "give a distribution that starts at 0 or later, such as scipy.stats.gamma or lognorm"
        )
    return _catalogued(value) or Law(name_of(value), value)


def of_rate(rate: float) -> Quantiles:
    """The exponential wait for an event of this rate."""
    return Quantiles(EXPONENTIAL, 1 / rate) if rate else Quantiles(CONSTANT, math.inf)


def _catalogued(value: Any) -> Law | None:
    """Equal distributions from SciPy's catalogue share a `Law`, whose table takes some 10 ms to make."""
    from scipy import stats

    family = getattr(getattr(value, "dist", None), "name", "")
    if not hasattr(stats, family) or type(getattr(stats, family)) is not type(value.dist):
        return None
    if not all(isinstance(item, numbers.Real) for item in (*value.args, *value.kwds.values())):
        return None
    return _law_of(name_of(value), family, value.args, tuple(value.kwds.items()))


@functools.lru_cache(maxsize=256)
def _law_of(name: str, family: str, arguments: tuple[Any, ...], keywords: tuple[Any, ...]) -> Law:
    from scipy import stats

    return Law(name, getattr(stats, family)(*arguments, **dict(keywords)))
