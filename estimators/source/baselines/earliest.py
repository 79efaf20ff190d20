"""The simplest guess: the source is the observer that reported first."""

import numpy as np

from estimators.source.observations import Observations, Scores


def earliest(observations: Observations) -> Scores:
    """Minus the steps since the first report, for the observers that reported, and -inf for the rest."""
    times = observations.times
    scores = np.full((len(times), observations.network.nodes), -np.inf)
    scores[:, observations.observers] = np.where(np.isnan(times), -np.inf, 0 - times)
    return Scores(scores)
