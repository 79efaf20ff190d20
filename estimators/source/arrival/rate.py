"""The β at which SI outbreaks from the best candidate are as wide as the one that was seen."""

import math
from statistics import NormalDist

import numpy as np

from estimators.source.answer import Interval
from estimators.source.arrival.clocks import BETAS, SLOWEST
from estimators.source.arrival.pooling import Fit
from estimators.source.arrival.setting import Setting
from estimators.source.arrival.widths import log_ratio, matching_beta, width_of

_BETAS = (0.05, SLOWEST, *BETAS, 1.0)
"""Below the first, the width goes as 1/β."""
_TRIALS = 32
_MORE_VARIANCE = 1.7
"""The factor for not knowing the source. It was set so that the interval covers on clean outbreaks."""


def fitted_beta(setting: Setting, fit: Fit, level: float) -> Interval:
    """The interval inverts the scatter of the simulated outbreaks' widths, which is about log-normal."""
    source, pile, reports = int(fit.scores.argmax()), fit.seen.pile, len(fit.seen.rising)
    width = width_of(fit.seen.rising[None], pile, reports)
    if pile and not width:
        return Interval(math.nan, 0.0, 1.0)

    def width_at(beta: float) -> float:
        return width_of(setting.pace(beta, source, _TRIALS).times, pile, reports)

    def matching(width: float) -> float:
        beta = matching_beta(width_at, width, _BETAS)
        return beta * min(width_at(beta) / width, 1.0) if beta == _BETAS[0] and width else beta

    estimate = matching(width)
    nearest = setting.pace(min(_BETAS[:-1], key=lambda beta: abs(beta - estimate)), source, _TRIALS).times
    scatter = np.std([log_ratio(width_of(own[None], pile, reports), 1.0) for own in nearest], ddof=1)
    factor = math.exp(
        NormalDist().inv_cdf(min(0.5 + level / 2, 1 - 1e-9))
        * scatter
        * math.sqrt(_MORE_VARIANCE + 1 / len(nearest))
    )
    return Interval(
        estimate, min(matching(width * factor), estimate), max(matching(width / factor), estimate)
    )
