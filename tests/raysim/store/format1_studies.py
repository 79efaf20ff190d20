"""The studies whose folders, as version 0.1.0 wrote them, are in format1_function/ and format1_bootstrap/."""

import numpy as np
from scipy import stats

from estimators import infer_network
from raysim import Replicates, Sweep
from raysim.spreading.hidden_examples import thirds_example

SHARED = {f"setting_{number}": number for number in range(12)}


def trial(rng, *, law, options):
    return {"x": law.rvs(random_state=rng) * options["scale"]}


def function_sweep(realizations, experiment=trial):
    """Both of its parameters had other names in format 1."""
    grid = {"law": [stats.expon(), stats.norm()], "options": [SHARED | {"scale": scale} for scale in (1, 2)]}
    return Sweep(experiment, grid=grid, realizations=realizations)


def fit(out, subsamples, **changes):
    data = thirds_example(np.random.default_rng(0), people=300, cascades=3)
    settings = {"blocks": [1, 2], "anchors": 6, "subsamples": subsamples} | changes
    features, times = np.round(data.features, 3), np.round(data.times, 3)  # the same on any processor
    return infer_network(features, times, run_replicates=Replicates(out, workers=1), **settings)
