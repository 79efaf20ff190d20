"""Over hundreds of steps, delays add up to a line in the distance, and that line is the whole score."""

import math

import numpy as np

from estimators.source.arrival.explanations import Explanation
from estimators.source.arrival.readings import Reading, log_prior, log_sum
from estimators.source.arrival.regression import (
    Correlation,
    hop_correlations,
    line_score,
    mean_delays,
    slope_score,
)
from estimators.source.arrival.setting import Setting

_BLOCK = 16
"""Observers whose distances are held at once."""
_LEAST_DOUBT = 0.03
"""The line is never believed to predict a time better than to this share of the reports' spread."""


def read_line(setting: Setting, seen: Explanation, beta: float) -> Reading:
    """The start is in the reports' own time.

    A few reports lie on a line from many nodes. Then β, if it is known, says how steep the line should be.
    """
    kept = seen.times >= 0
    observers, times = setting.observers[kept], seen.times[kept]
    if setting.contacts is None:
        correlations = hop_correlations(setting, seen.kept[None])[0]
    else:
        line = Correlation(setting.network.nodes, times)
        for first in range(0, len(times), _BLOCK):
            block = slice(first, first + _BLOCK)
            line.add(block, mean_delays(setting, observers[block]))
        correlations = line.values()
    scores = line_score(correlations, len(times), misfit=1e-9) + log_prior(setting, seen)
    if beta > 0 and len(times) <= _BLOCK:
        scores += slope_score(setting, observers, times, beta)
    distances = mean_delays(setting, np.array([scores.argmax()]), outward=True)[0, setting.observers]
    slope = times.std() / distances[kept].std() if distances[kept].std() else 0.0
    fitted = times.mean() + slope * (distances - distances[kept].mean())
    chance = 1.0
    if len(seen.wrong) and times.std():  # Student's law with two degrees of freedom, over one width
        doubt = max((times - fitted[kept]).std(), _LEAST_DOUBT * times.std())
        chance = (
            times.std() / doubt * math.hypot(math.sqrt(2), (fitted[seen.wrong[-1]] + seen.gap) / doubt) ** -3
        )
    starts = np.full(len(scores), slope * distances[kept].mean() - times.mean())
    return Reading(scores - log_sum(scores), starts, 0.0, 0.0, float(chance), None)
