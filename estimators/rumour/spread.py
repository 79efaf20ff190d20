"""One run of the rumour model (Paluch et al., section 2).

Each slot and each node has one random number, a hash of the run's seed, which settles its wait. So runs with
one seed but other rates meet the same luck on every edge, which pairs them, and a run comes out the same
whether it is taken step by step or as shortest paths.
"""

import numpy as np

from estimators.graph.adjacency import Adjacency
from estimators.rumour.passage import first_passage
from estimators.rumour.run import Rates
from estimators.rumour.steps import step_by_step


def spread(adjacency: Adjacency, source: int, seed: int, rates: Rates) -> tuple[np.ndarray, np.ndarray]:
    """Each node's arrival time (NaN for never) and who infected it (-1 for nobody).

    Of several neighbours that succeed in one step, a uniformly chosen one counts as the infector.
    """
    times, infectors, finished = step_by_step(adjacency, source, seed, rates, True)
    return (times, infectors) if finished else first_passage(adjacency, source, seed, rates)
