"""The default locator on outbreaks whose origin is accepted, beside the effective distances.

python -m benchmarks.arrival_real FOLDER

The folder has NAME_arrivals.csv for each of `OUTBREAKS`, their networks, and the Athens metro's two files.
"""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.timing import show
from raysim import locate, read_arrivals, read_network

AIR = "covid19_air_edges.csv"
OUTBREAKS = {
    "covid19": (AIR, "CN"),
    "h1n1": (AIR, "MX"),
    "sars": (AIR, "CN"),
    "beta_variant": (AIR, "ZA"),
    "ebola": ("ebola_edges.csv", "Gueckedou"),
}
RIVALS = ("effective-distance", "effective-distance-walk")


def rows(folder: Path) -> Iterator[list[Any]]:
    for name, (file, origin) in OUTBREAKS.items():
        weighted = read_network(folder / file, weights=True)
        arrivals, node = read_arrivals(folder / f"{name}_arrivals.csv", weighted), weighted.position(origin)
        for network in (weighted, weighted.unweighted):
            found = locate(network, arrivals)
            members = found.credible_set()
            yield [
                name,
                "no" if network.weights is None else "yes",
                found.ranks[node],
                f"{'yes' if origin in members else 'NO'} ({len(members)} of {network.nodes})",
                ", ".join(str(locate(network, arrivals, method=rival).ranks[node]) for rival in RIVALS),
                ", ".join(check.name for check in found.checks if not check.passed),
            ]


def athens(folder: Path) -> list[str]:
    network, found = read_network(folder / "athens_edges.csv"), []
    for source, rows in pd.read_csv(folder / "athens_arrivals.csv").groupby("source"):
        location = locate(network, rows.set_index("node")["time"])
        members = location.credible_set()
        found.append([location.best == [source], source in members, len(members)])
    (first, held, _), size = np.mean(found, axis=0), np.median(found, axis=0)[2]
    return [
        f"Athens, {len(found)} delays",
        "no",
        f"first in {first:.0%}",
        f"{held:.0%} ({size:.0f} of {network.nodes})",
        "",
        "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    logging.disable(logging.WARNING)
    columns = ["Outbreak", "Weights", "Rank", "In the 95% set", "Effective distances", "Failed checks"]
    show("Real outbreaks", columns, [*rows(folder), athens(folder)])


if __name__ == "__main__":
    main()
