import numpy as np
import pandas as pd
import pytest

from estimators.hidden.dynamics.process import simulate_blocks


@pytest.fixture(scope="session")
def people():
    """600 people in two blocks by longitude, with whole-day times in two cascades."""
    rng = np.random.default_rng(0)
    east = (rng.random(600) < 0.35).astype(int)
    table = {"user": [f"u{row}" for row in range(600)], "lat": rng.normal(size=600).round(3)}
    table["lon"] = (rng.normal(size=600) + 8 * east).round(3)
    for block, name in enumerate(("first", "second")):
        seeds = (east == block) & (rng.random(600) < 0.2)
        table[name] = np.ceil(simulate_blocks([[1.2, 0.1], [0.5, 0.4]], east, seeds, 8, rng))
    return pd.DataFrame(table | {"east": east})
