"""Rebuild a history with 50 sources from its last snapshot, in the setting of DITTO (Qiu et al., KDD 2023).

python -m benchmarks.snapshot_histories [--outbreaks 20] [--infer]
"""

import argparse
import logging
import time
from typing import Any

import numpy as np

from benchmarks import snapshot_outbreaks as outbreaks
from benchmarks.timing import duration, show, verdict
from raysim import BarabasiAlbert, Rumour, Snapshot, locate

NODES, SOURCES, BETA, STEPS = 1000, 50, 0.1, 10
TARGETS = {"SI": (0.0, 0.84), "SIR": (0.1, 0.78)}


def macro_f1(truth: np.ndarray, guess: np.ndarray) -> float:
    pairs = [(truth == state, guess == state) for state in np.unique(truth)]
    return float(np.mean([2 * (ours & theirs).sum() / (ours.sum() + theirs.sum()) for ours, theirs in pairs]))


def measured(name: str, sources: int | None, count: int, seed: int) -> list[Any]:
    (gamma, target), rng, rows = TARGETS[name], np.random.default_rng(seed), []
    steps = np.arange(STEPS + 1)[:, None]
    for number in range(count):
        network = BarabasiAlbert(NODES, mean_degree=8).draw(seed + number)
        first = rng.choice(NODES, SOURCES, replace=False)
        past = outbreaks.rumour(rng, network.to_scipy(), first, STEPS, BETA, gamma)
        snapshot, began = (
            Snapshot(dict(enumerate(outbreaks.letters(past, STEPS))), STEPS),
            time.process_time(),
        )
        location = locate(
            network, snapshot, process=Rumour(BETA, gamma=gamma), sources=sources, method="posterior"
        )
        answer, spent = location.evidence.posterior, time.process_time() - began
        reached, times, recovered, recoveries = answer.history
        rebuilt = (
            np.where(reached > 0.5, times + STEPS, np.inf),
            np.where(recovered > 0.5, recoveries + STEPS, np.inf),
        )
        score = macro_f1(outbreaks.letters(past, steps), outbreaks.letters(rebuilt, steps))
        rows.append([score, answer.probabilities.sum(), answer.convergence.passed, spent])
    (score, found, converged, spent), error = np.mean(rows, axis=0), np.std(rows, axis=0)[0] / count**0.5
    known = "given" if sources else f"inferred: {found:.0f}"
    return [
        name,
        known,
        f"{score:.3f} ± {error:.3f}",
        target,
        f"{converged:.0%}",
        duration(spent),
        verdict(score >= target),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--outbreaks", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--infer", action="store_true", help="do not give the number of sources")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    sources = None if arguments.infer else SOURCES
    rows = (measured(name, sources, arguments.outbreaks, arguments.seed) for name in TARGETS)
    show("Histories", ["Process", "Sources", "Macro F1", "Target", "Converged", "Time", ""], rows)
