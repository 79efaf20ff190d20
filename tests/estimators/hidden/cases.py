"""Small snapshots, for comparing likelihoods with their twins."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from estimators import Flows

SEEDS = st.integers(0, 2**32)
TIMES = np.array([0, 0.25, 0.5, 1.0])
few = settings(max_examples=8)


def snapshots(rng, cascades=1, people=40):
    """Statuses with a third missing, and everybody seen at least once."""
    statuses = 1.0 * (rng.uniform(-0.4, 1.5, (cascades, people, 1)) <= TIMES)
    kept = rng.integers(4, size=(cascades, people, 1)) == np.arange(4)
    statuses[~kept & (rng.random(statuses.shape) < 0.4)] = np.nan
    return statuses, Flows.from_snapshots(statuses, TIMES)
