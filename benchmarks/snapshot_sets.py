"""`posterior` on the three test sets of Sterchi, Brack and Hilfiker (arXiv:2512.20657).

python -m benchmarks.snapshot_sets FOLDER [--every 10] [--own]

FOLDER has NAME_edges.csv and NAME_cases.csv.gz. With --own the outbreaks are drawn anew, as for tuning.
"""

import argparse
import logging
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import snapshot_outbreaks as outbreaks
from benchmarks.cases import Case
from benchmarks.timing import cpu_seconds, show, verdict
from raysim import BarabasiAlbert, Epidemic, Network, Snapshot, locate

SETS = {
    "karate": (1.3, 0.85, 73.3, 0.55, 9.4),
    "iceland": (5.1, 0.34, 58.2, 0.44, 18.0),
    "fraternity": (0.073, 3.5, 57.1, 0.50, 16.6),
}
"""The rate and the age, and their best top 5 in percent, reciprocal rank and size of the 90% set."""
COLUMNS = ["Set", "Cases", "Top 5", "Expected", "Theirs", "Reciprocal rank", "Theirs", "90% set", "Theirs"]
COLUMNS += ["Coverage", "Converged", "Any alarm", "Units a case", "With checks", ""]


def measured(folder: Path, name: str, every: int, is_own: bool) -> list[Any]:
    (rate, age, top, reciprocal, size), rng = SETS[name], np.random.default_rng(0)
    edges = pd.read_csv(folder / f"{name}_edges.csv").to_numpy()
    network, process = Network.from_edges(range(edges.max() + 1), *edges.T), Epidemic(rate, 1)
    cases, usual = (
        pd.read_csv(folder / f"{name}_cases.csv.gz")[::every],
        Case(BarabasiAlbert(1000, 8).draw(1), 100),
    )
    locate(network, Snapshot(dict(enumerate(cases["states"].iloc[0])), age), process=process)
    rows, units = [], []
    for number, (source, states) in enumerate(cases.itertuples(index=False)):
        if is_own:
            past = outbreaks.epidemic(
                rng, network.to_scipy(), [source], rate, rng.exponential(size=network.nodes)
            )
            states = outbreaks.letters(past, age)
        if number % 50 == 0:
            units.append(min(cpu_seconds(usual.unit) for _ in range(3)))
        began = time.process_time()
        location = locate(
            network, Snapshot(dict(enumerate(states)), age), process=process, method="posterior"
        )
        spent, inside = time.process_time() - began, location.credible_set(0.9)
        alarms, checked = not all(check.passed for check in location.checks), time.process_time() - began
        rank, expected = (
            outbreaks.rank_of(rng, location.scores, source),
            np.sort(location.probabilities)[-5:].sum(),
        )
        converged = location.evidence.posterior.convergence.passed
        rows.append(
            [rank <= 5, expected, 1 / rank, len(inside), source in inside, converged, spent, checked, alarms]
        )
    ours = np.mean(rows, axis=0)
    cost = ours[6] / np.median(units)
    is_met = 100 * ours[0] >= top - 0.7 and ours[3] <= size and ours[4] >= 0.9 and cost <= 10
    accuracy = [
        f"{ours[0]:.2%}",
        f"{ours[1]:.1%}",
        f"{top}%",
        f"{ours[2]:.3f}",
        reciprocal,
        f"{ours[3]:.1f}",
        size,
    ]
    return [
        name,
        len(rows),
        *accuracy,
        f"{ours[4]:.1%}",
        f"{ours[5]:.1%}",
        f"{ours[8]:.1%}",
        f"{cost:.1f}",
        f"{ours[7] / np.median(units):.1f}",
        verdict(is_met),
    ]


def table(folder: Path, every: int, is_own: bool) -> Iterator[list[Any]]:
    ours, theirs = 0.0, np.mean([setting[2] for setting in SETS.values()])
    for name in SETS:
        yield (row := measured(folder, name, every, is_own))
        ours += float(row[2].rstrip("%")) / len(SETS)
    yield ["mean", "", f"{ours:.2f}%", "", f"{theirs:.2f}%", *[""] * 9, verdict(ours >= theirs)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take one case in so many")
    parser.add_argument("--own", action="store_true")
    logging.disable(logging.WARNING)
    arguments = parser.parse_args()
    show("The snapshot benchmark", COLUMNS, table(arguments.folder, arguments.every, arguments.own))
