"""What stopping on precision saves, whether its intervals still cover, and what pairing gains.

python -m benchmarks.stopping [--out DIR]
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.timing import show, verdict
from raysim import BarabasiAlbert, Results, Sweep, Until, localization
from raysim.analysis.measures import wilson_interval
from sweeps.figure3 import figure3

RULE = Until("precision", width=0.05)
STUDY = Sweep(
    localization,
    grid={"beta": [tenths / 10 for tenths in range(1, 11)]},
    fixed={"network": BarabasiAlbert(1000, mean_degree=8), "methods": ["pearson"]},
    realizations=20_000,
    seed=1,
)
REPEATS = 1000


def stopping(out: Path) -> Iterator[list[str]]:
    stopped = STUDY.with_settings(until=RULE).run(out / "study", workers=1).summary()
    pool = STUDY.run(out / "study", workers=1).rows().to_pandas()
    counts, widest = stopped["realizations"], (stopped["precision_high"] - stopped["precision_low"]).max()
    fixed = len(counts) * _count_for(widest, pool.groupby("beta")["precision"].mean().to_numpy())
    yield [
        "Realizations",
        f"{counts.sum():,} ({counts.min()} to {counts.max():,} a point) against {fixed:,} fixed",
        "",
    ]

    coverage = {beta: _coverage(rows.to_numpy()) for beta, rows in pool.groupby("beta")["precision"]}
    mean = np.mean(list(coverage.values()))
    yield ["Coverage, over all points", f"{mean:.1%}", verdict(0.93 <= mean <= 0.97)]
    yield ["Coverage by β", ", ".join(f"{beta}: {share:.1%}" for beta, share in coverage.items()), ""]


def _count_for(width: float, shares: np.ndarray) -> int:
    """The smallest fixed count whose widest interval is that narrow."""
    counts = np.arange(1, STUDY.realizations)
    low, high = wilson_interval(shares[:, None], counts)
    return int(counts[(high - low).max(axis=0) <= width][0])


def _coverage(pool: np.ndarray) -> float:
    """Repeat the study on draws from a point's 20,000 real rows, whose mean is then the truth."""
    checkpoints = np.array(list(RULE.checkpoints(3000)))
    draws = np.random.default_rng(0).choice(pool, (REPEATS, checkpoints[-1]))
    low, high = wilson_interval(draws.cumsum(axis=1)[:, checkpoints - 1] / checkpoints, checkpoints)
    stop = np.arange(REPEATS), np.argmax(high - low <= RULE.width, axis=1)
    return float(np.mean((low[stop] <= pool.mean()) & (pool.mean() <= high[stop])))


def pairing(results: Results) -> Iterator[list[str]]:
    summary = results.summary()
    summary["width"] = summary["precision_high"] - summary["precision_low"]
    for name, first, second in (
        ("alpha", 0, 0.1),
        ("alpha", 0, 1),
        ("method", "pearson", "gmla"),
        ("method", "lptv", "lptv-linear"),
    ):
        paired = results.compare("precision", {name: first}, {name: second})
        width = (paired["difference_high"] - paired["difference_low"]).mean()
        unpaired = np.hypot(
            *(summary["width"][summary[name] == side].to_numpy() for side in (first, second))
        ).mean()
        yield [
            f"{name} {first} against {second}",
            f"{width:.4f}",
            f"{unpaired:.4f}",
            f"{(unpaired / width) ** 2:.1f}×",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, help="keep the rows here")
    with tempfile.TemporaryDirectory() as scratch:
        out = parser.parse_args().out or Path(scratch)
        show("Stopping at a width of 0.05", ["", "Measured", "Target 93–97%"], list(stopping(out)))
        columns = ["Difference in precision", "Paired width", "Unpaired width", "Realizations saved"]
        show("Pairing on Figure 3", columns, list(pairing(figure3.run(out / "figure3", workers=1))))


if __name__ == "__main__":
    main()
