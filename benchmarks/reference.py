"""Check the simulator and the locators against three tables from separate implementations.

python -m benchmarks.reference FOLDER --email FILE [--out DIR]

FOLDER holds rumour_size.csv, localization.csv and ciolek.csv, and FILE is KONECT's out.arenas-email.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.timing import show, verdict
from raysim import BarabasiAlbert, ErdosRenyi, Sweep, localization, read_network, rumour_size
from raysim.cluster.private import private_ray
from raysim.cluster.session import local_workers
from sweeps.figure3 import BEST_NEAREST_OBSERVERS

REALIZATIONS = 4000


def beside(
    table: pd.DataFrame, networks: dict[str, Any], experiment: Any, folder: Path, **fixed: Any
) -> pd.DataFrame:
    """The table's rows, with raysim's summary of the same points in columns that end in `_ours`."""
    settings = [name for name in ("beta", "alpha", "nearest_observers") if name in table]
    points = table[["network", *settings]].drop_duplicates().to_dict("records")
    points = [point | {"network": networks[point["network"]]} for point in points]
    summary = (
        Sweep(experiment, points=points, fixed=fixed, realizations=REALIZATIONS, seed=2).run(folder).summary()
    )
    keys = ["network", *settings, *(["method"] if "method" in table else [])]
    ours = summary.rename(columns=lambda name: name if name in keys else f"{name}_ours")
    both = table.assign(network=table["network"].map(networks).map(str)).merge(ours, on=keys, validate="1:1")
    assert len(both) == len(table)
    return both


def within_sampling_error(title: str, both: pd.DataFrame, name: str, rounding: float) -> list[Any]:
    """Each gap in standard errors, against the largest that so many should reach one time in a hundred."""
    ours = (both[f"{name}_high_ours"] - both[f"{name}_low_ours"]) / (2 * 1.96)
    gaps = ((both[f"{name}_ours"] - both[name]).abs() - rounding).clip(0) / np.hypot(ours, both[f"{name}_se"])
    allowed = stats.norm.isf(0.005 / len(both))
    return [
        title,
        len(both),
        f"{gaps.max():.2f} standard errors",
        f"{allowed:.2f}",
        verdict(gaps.max() <= allowed),
    ]


def checks(tables: Path, email: Path, out: Path) -> Iterator[list[Any]]:
    models = {"ba": BarabasiAlbert(1000, mean_degree=6), "er": ErdosRenyi(1000, mean_degree=6)}
    both = beside(pd.read_csv(tables / "rumour_size.csv"), models, rumour_size, out / "size", gamma=0.5)
    yield within_sampling_error("Final size", both, "size", 0.00005)

    models = dict(zip(("ba", "er"), BEST_NEAREST_OBSERVERS, strict=True))
    table = pd.read_csv(tables / "localization.csv")
    table["nearest_observers"] = [
        BEST_NEAREST_OBSERVERS[models[row.network]][row.beta] for row in table.itertuples()
    ]
    both = beside(table, models, localization, out / "localization", methods=list(table["method"].unique()))
    yield within_sampling_error("Precision", both, "precision", 0.0005)
    apart = (both["css95_low"] > both["css95_high_ours"]) | (both["css95_low_ours"] > both["css95_high"])
    # Two 95% intervals of one quantity miss each other about one time in 180.
    allowed = int(stats.binom.ppf(0.99, len(both), 1 / 180))
    yield [
        "0.95-CSS",
        len(both),
        f"{apart.sum()} pairs of intervals apart",
        allowed,
        verdict(apart.sum() <= allowed),
    ]

    networks = {"ba": models["ba"], "email": read_network(email)}
    both = beside(pd.read_csv(tables / "ciolek.csv"), networks, localization, out / "ciolek")
    gap = (both["precision_ours"] - both["precision"]).abs().max()
    yield ["Precision in Ciołek's thesis", len(both), f"{gap:.3f}", 0.05, verdict(gap <= 0.05)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--email", type=Path, required=True)
    parser.add_argument("--out", type=Path, help="keep the rows here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, private_ray(local_workers(None)):
        rows = list(checks(arguments.tables, arguments.email, arguments.out or Path(scratch)))
    show("Against the reference tables", ["Measure", "Points", "Largest gap", "Allowed", ""], rows)
    sys.exit(any(row[-1] != verdict(True) for row in rows))


if __name__ == "__main__":
    main()
