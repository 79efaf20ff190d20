"""NPSML with one size at a time made larger: CPU time, peak memory, and the memory that was foreseen.

python -m benchmarks.hidden_memory [WORD ...]

With words, only the cases whose names hold one of them are run.
"""

import json
import sys
import time
from typing import Any

import numpy as np

from benchmarks.timing import python, show
from estimators import infer_network
from estimators.hidden.fitting.bootstrap import Bootstrap, run_here
from raysim.spreading.hidden_examples import twitter_example

USUAL = {"people": 20_000, "cascades": 4, "features": 5, "step": 1}
_BLOCKS, _FUNCTION = {"blocks": 4}, {"model": "function"}
_SNAPSHOTS = {"blocks": 2, "likelihood": "snapshots", "people": 2000, "subsamples": 2, "outside": False}
CASES: dict[str, dict[str, Any]] = {
    "blocks": _BLOCKS,
    "blocks, 200,000 people": _BLOCKS | {"people": 200_000},
    "blocks, 2,000,000 people": _BLOCKS | {"people": 2_000_000},
    "blocks, 40 cascades": _BLOCKS | {"cascades": 40},
    "blocks, 400 cascades": _BLOCKS | {"cascades": 400},
    "blocks, 1,000 intervals": _BLOCKS | {"step": 0.1},
    "blocks, 10,000 intervals": _BLOCKS | {"step": 0.01},
    "blocks, 50 features": _BLOCKS | {"features": 50},
    "blocks, 200 features": _BLOCKS | {"features": 200},
    "blocks, 1,000 anchors": _BLOCKS | {"anchors": 1000},
    "blocks, 100 subsamples": _BLOCKS | {"subsamples": 100},
    "blocks, Q = 12": {"blocks": 12},
    "function": _FUNCTION,
    "function, 200,000 people": _FUNCTION | {"people": 200_000},
    "function, 2,000,000 people": _FUNCTION | {"people": 2_000_000},
    "function, 40 cascades": _FUNCTION | {"cascades": 40},
    "function, 10,000 intervals": _FUNCTION | {"step": 0.01},
    "function, 2,500 pairs": _FUNCTION | {"pairs": 2500},
    "snapshots": _SNAPSHOTS,
    "snapshots, 20,000 people": _SNAPSHOTS | {"people": 20_000, "anchors": 45},
    "snapshots, 1,000 intervals": _SNAPSHOTS | {"step": 0.1},
    "snapshots, 450 anchors": _SNAPSHOTS | {"anchors": 450},
}


def fit(people: int, cascades: int, features: int, **settings: Any) -> None:
    """Prints its CPU time and its foreseen bytes."""

    def replicates(bootstrap: Bootstrap) -> Any:
        foreseen.append(bootstrap.study.footprint.total(0))
        return run_here(bootstrap)

    rng, foreseen = np.random.default_rng(0), []
    data = twitter_example(rng, people=people, cascades=cascades)
    table = np.hstack([data.features, rng.normal(size=(people, features - 5)) + data.features[:, :1]])
    began = time.process_time()
    infer_network(table, data.times, run_replicates=replicates, **settings)
    print(json.dumps([time.process_time() - began, *foreseen]))


def measure(name: str) -> tuple[str, ...]:
    process = python("-c", f"from benchmarks.hidden_memory import fit; fit(**{USUAL | CASES[name]})")
    seconds, foreseen = json.loads(process.output)
    return name, f"{seconds:.1f}", f"{process.gigabytes:.2f}", f"{foreseen / 1e9:.2f}"


if __name__ == "__main__":
    chosen = [name for name in CASES if any(word in name for word in sys.argv[1:] or [""])]
    show(f"From {USUAL}", ["Case", "CPU s", "Peak GB", "Foreseen GB"], map(measure, chosen))
