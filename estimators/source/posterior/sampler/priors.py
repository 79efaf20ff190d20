"""What is believed beforehand of the number of sources, the age and the parameters. All are logarithms."""

import math
from typing import Any

from estimators.jit import borrowing

SEVERAL_SOURCES = 0.01
"""The chance of more than one source: small enough that clean data seldom suggest a second."""


@borrowing
def log_count_prior(count: Any) -> float:
    """Past one it falls as 1 / (k(k − 1)), so that fifty sources are a surprise but no miracle."""
    return math.log(1 - SEVERAL_SOURCES if count == 1 else SEVERAL_SOURCES / (count * (count - 1.0)))


@borrowing
def log_odds_of_another(count: Any, candidates: float) -> float:
    """Of one set of `count` + 1 sources among so many candidates, against one set of `count`."""
    return log_count_prior(count + 1) - log_count_prior(count) + math.log((count + 1) / (candidates - count))


@borrowing
def log_sources_prior(model: Any) -> float:
    """Of a set of as many sources as there are, against one source."""
    logs = 0.0
    for count in range(1, model.sources):
        logs += log_odds_of_another(count, model.all_candidates)
    return logs


@borrowing
def log_start_prior(model: Any, start: float) -> float:
    """Uniform over a record of contacts. Elsewhere the age is log-logistic, with the median `age_scale`."""
    if not model.earliest_start <= start <= model.horizon:
        return -math.inf
    return 0.0 if model.timed else -2 * math.log(model.age_scale + model.horizon - start)


@borrowing
def log_parameter_prior(value: float, centre: float) -> float:
    """The logistic density of its logarithm: 95% lies within a factor of 39 of the centre."""
    return math.log(value / centre) - 2 * math.log1p(value / centre)
