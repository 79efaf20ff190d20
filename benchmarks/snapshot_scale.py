"""`posterior` with 1,000 cases among 100,000 nodes, checks included.

python -m benchmarks.snapshot_scale [--outbreaks 5]
"""

import argparse
import logging
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks import snapshot_outbreaks as outbreaks
from benchmarks.timing import duration, show, verdict
from raysim import BarabasiAlbert, Epidemic, ErdosRenyi, Network, Snapshot, locate

NODES, CASES, LONGEST = 100_000, 1000, 60


def _outbreak(rng: np.random.Generator, network: Network) -> tuple[int, outbreaks.Past]:
    source = int(rng.integers(network.nodes))
    return source, outbreaks.epidemic(
        rng, network.to_scipy(), [source], 1.0, rng.exponential(size=network.nodes)
    )


def table(count: int, seed: int) -> Iterator[list[Any]]:
    for name, model in (("BA", BarabasiAlbert), ("ER", ErdosRenyi)):
        network = model(NODES, mean_degree=8).draw(1).largest_component()
        for is_known in (True, False):
            rng, rows = np.random.default_rng(seed), []
            for _ in range(count):
                source, past = outbreaks.until(
                    lambda drawn: np.isfinite(drawn[1][0]).sum() > CASES, partial(_outbreak, rng, network)
                )
                age = np.sort(past[0])[CASES - 1 : CASES + 1].mean()
                states, began = (
                    dict(zip(network.labels.tolist(), outbreaks.letters(past, age), strict=True)),
                    time.process_time(),
                )
                location = locate(
                    network,
                    Snapshot(states, age if is_known else None),
                    process=Epidemic(1, 1) if is_known else None,
                )
                inside, converged = location.credible_set(0.9), location.checks[0].passed
                rank = outbreaks.rank_of(rng, location.scores, source)
                rows.append(
                    [
                        time.process_time() - began,
                        converged,
                        rank,
                        network.labels[source] in inside,
                        len(inside),
                    ]
                )
            spent, converged, ranks, holds, sizes = np.transpose(rows)
            times = [duration(spent.mean()), duration(spent.max())]
            quality = [
                f"{converged.mean():.0%}",
                f"{np.median(ranks):g}",
                f"{holds.mean():.0%}",
                f"{np.median(sizes):g}",
            ]
            yield [name, "given" if is_known else "unknown", *times, *quality, verdict(spent.max() < LONGEST)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--outbreaks", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    columns = [
        "Network",
        "Rates and age",
        "Mean time",
        "Longest",
        "Converged",
        "Median rank",
        "90% set holds it",
        "Median set",
        "",
    ]
    show("Scale", columns, table(arguments.outbreaks, arguments.seed))
