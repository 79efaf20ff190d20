"""The memory that is foreseen. benchmarks/hidden_memory.py compares it with whole processes."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from estimators import InputError, infer_network, memory
from estimators.hidden import footprint
from estimators.hidden.fitting.bootstrap import run_here
from raysim.spreading.hidden_examples import thirds_example


@pytest.fixture
def _two_gigabytes(monkeypatch):
    monkeypatch.setattr(memory, "machine_memory", lambda: 2e9)


@pytest.mark.parametrize("settings", [{"blocks": 2}, {"model": "function", "pairs": 16, "strength": 1}])
def test_the_peak_is_a_little_below_what_was_foreseen(settings):
    def replicates(bootstrap):
        foreseen.append(bootstrap.study.footprint.total(0) - footprint.PROCESS)
        return run_here(bootstrap)

    data, foreseen = thirds_example(np.random.default_rng(0), people=200_000), []
    settings = settings | {"step": 1, "outside": False, "subsamples": 2, "run_replicates": replicates}
    infer_network(data.features[:200], data.times[:200], **settings)  # compiles
    tracemalloc.start()
    infer_network(data.features, data.times, **settings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert foreseen[1] / 4 < peak < foreseen[1]


@pytest.mark.usefixtures("_two_gigabytes")
@pytest.mark.parametrize(
    ("settings", "mend"),
    [
        ({"step": 0.001, "blocks": 20}, "give a longer step"),
        ({"step": 0.001, "subsamples": 10_000}, "fewer subsamples"),
        ({"likelihood": "snapshots", "dt": 1e-6, "solver": "fast"}, "give a longer dt"),
        ({"categorical": [f"feature{column}" for column in range(100)]}, "merge categories"),
    ],
)
def test_a_fit_that_is_too_large_is_refused_with_its_size_and_what_helps(settings, mend):
    features = pd.DataFrame(np.tile(np.arange(5000)[:, None] % 200, 100 if "categorical" in settings else 1))
    with pytest.raises(InputError, match=rf"would need about [\d,.]+ GB .* has 2.0 GB; .*{mend}"):
        infer_network(features, np.arange(5000) % 10, **settings)


@pytest.mark.usefixtures("_two_gigabytes")
def test_workers_on_this_machine_count():
    def replicates(bootstrap):
        pytest.fail("the work began")

    replicates.local_workers = 8
    with pytest.raises(InputError, match=r"on 8 workers would need about 2\.7 GB .* at most 4 workers"):
        infer_network(np.arange(50), np.arange(50) % 10, run_replicates=replicates)


@pytest.mark.usefixtures("_two_gigabytes")
@pytest.mark.parametrize("bytes_each", [1e3, 1e8, 2.5e8])
def test_the_most_workers_that_are_advised_are_the_most_that_are_allowed(bytes_each):
    fit = footprint.Footprint({"fit less": bytes_each}, {})
    fit.check(fit.most_workers())
    with pytest.raises(InputError, match="workers would need"):
        fit.check(fit.most_workers() + 1)
