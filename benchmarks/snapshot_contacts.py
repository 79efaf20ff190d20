"""`posterior` on an office's timed contacts, against every snapshot method on their aggregate.

python -m benchmarks.snapshot_contacts FOLDER [--outbreaks 30]

FOLDER has workplace_InVS15_tij.dat.gz. A contact passes it on with chance 0.1, and the mean infectious period
is half of the record. All states are seen a day after the start, and at least ten people were reached.
"""

import argparse
import logging
import math
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import snapshot_outbreaks as outbreaks
from benchmarks.timing import duration, show
from raysim import Epidemic, Snapshot, locate, read_contacts

SLOT, CHANCE, AGE, FEWEST = 20, 0.1, 86_400, 10


def table(folder: Path, count: int, seed: int) -> Iterator[list[Any]]:
    path, rng = folder / "workplace_InVS15_tij.dat.gz", np.random.default_rng(seed)
    contacts, rows = read_contacts(path, duration=SLOT), np.loadtxt(path, np.int64)
    rows[:, 1:] = np.searchsorted(contacts.labels.astype(np.int64), rows[:, 1:])
    process, weighted = (
        Epidemic(-math.log(1 - CHANCE) / SLOT, 2 / contacts.span),
        contacts.aggregated(contacts.span),
    )
    rivals = {
        "posterior, on the contacts": (contacts, {"method": "posterior", "process": process}),
        "posterior, weighted aggregate": (weighted, {"method": "posterior", "process": process}),
        "the same, without rates": (weighted, {"method": "posterior"}),
    }
    for method in ("jordan", "netsleuth", "lpsi", "rumour-centrality"):
        rivals[f"{method}, aggregate"] = weighted.unweighted, {"method": method}
        if method != "rumour-centrality":
            rivals[f"{method}, weighted aggregate"] = weighted, {"method": method}

    def draw() -> tuple[int, float, np.ndarray]:
        source, start = (
            int(rng.integers(contacts.nodes)),
            SLOT * rng.integers(rows[0, 0] // SLOT, (rows[-1, 0] - AGE) // SLOT),
        )
        periods = rng.exponential(contacts.span / 2, contacts.nodes)
        past = outbreaks.on_contacts(rng, rows, SLOT, source, start, CHANCE, periods)
        return source, float(start + AGE), outbreaks.letters(past, start + AGE)

    results = defaultdict(list)
    for _ in range(count):
        source, moment, letters = outbreaks.until(lambda drawn: (drawn[2] != "S").sum() >= FEWEST, draw)
        states = dict(zip(contacts.labels.tolist(), letters, strict=True))
        for name, (network, settings) in rivals.items():
            snapshot, began = (
                Snapshot(states, AGE, time=moment),
                time.process_time(),
            )
            location = locate(network, snapshot, **settings)
            row = [
                outbreaks.rank_of(rng, location.scores, source),
                time.process_time() - began,
                *[math.nan] * 3,
            ]
            if location.evidence:
                inside = (answer := location.evidence.posterior).credible(0.9)
                row[2:] = inside[source], inside.sum(), answer.convergence.passed
            results[name].append(row)
    for name, measures in results.items():
        ranks, spent, holds, sizes, converged = np.transpose(measures)
        sets = [f"{holds.mean():.0%}", f"{np.median(sizes):g}", f"{converged.mean():.0%}"]
        yield [
            name,
            f"{np.median(ranks):g}",
            f"{np.mean(ranks == 1):.0%}",
            duration(spent.mean()),
            *([""] * 3 if math.isnan(sizes[0]) else sets),
        ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--outbreaks", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    columns = ["Method", "Median rank", "First", "Time", "90% set holds it", "Median set", "Converged"]
    show("Office contacts", columns, table(arguments.folder, arguments.outbreaks, arguments.seed))
