"""What `arrival` costs: one call in units, a sweep's share of it, calibration, and large networks.

python -m benchmarks.arrival_speed
"""

import argparse
import logging
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.arrival_cases import MODELS, rumours, watched
from benchmarks.cases import Case
from benchmarks.timing import cpu_seconds, duration, python, show, side_by_side, verdict
from estimators import Network, locate
from estimators.source.arrival.score import fit_all
from estimators.source.arrival.setting import Setting
from estimators.source.observations import since_first_report


def usual(name: str) -> list[Any]:
    case, rng = Case(MODELS[name].draw(1), observers=100), np.random.default_rng(1)
    setting, some = watched(case.network, rng), case.outbreaks[:4]
    times = since_first_report(
        np.vstack([rumours(setting, rng, 1, 0.5, tenths / 10).times for tenths in range(11)])
    )
    timed = side_by_side(
        {
            "unit": case.unit,
            "quick": lambda: [locate(case.network, own, method="arrival") for own in some],
            "shared": lambda: fit_all(Setting(setting.network, setting.observers), times, 0.5),
            "refined": lambda: [locate(case.network, own) for own in some],
            "whole": lambda: [locate(case.network, own).credible_set() for own in some],
        }
    )
    quick, refined, whole = (timed[key] / len(some) / timed["unit"] for key in ("quick", "refined", "whole"))
    units = (f"{value:.3g}" for value in (quick, timed["shared"] / 11 / timed["unit"], refined, whole))
    return [name, duration(timed["unit"]), *units, verdict(quick <= 5 and whole <= 250)]


def one_large(nodes: int, observers: int) -> None:
    locate(MODELS["BA"].draw(1), {node: node % 5 for node in range(30)}).credible_set()  # loads the kernels
    ends = np.random.default_rng(1).integers(nodes, size=(2, 4 * nodes))
    network = Network.from_edges(range(nodes), *ends).largest_component()
    setting = watched(network, np.random.default_rng(2), observers / network.nodes)
    times = setting.simulate(0, 1, 0.5)
    arrivals = dict(zip(network.labels[setting.observers].tolist(), times.tolist(), strict=True))
    located = cpu_seconds(lambda: locate(network, arrivals, method="arrival"))
    print(
        located, cpu_seconds(lambda: locate(network, arrivals).credible_set()) if nodes < 10**6 else math.nan
    )


def large() -> Iterator[list[Any]]:
    unit = side_by_side({"unit": Case(MODELS["BA"].draw(1), observers=100).unit})["unit"]
    for nodes, observers, target in [(10**4, 500, 1250), (10**5, 500, 15_000), (10**6, 1000, math.inf)]:
        process = python("-m", "benchmarks.arrival_speed", "--large", nodes, observers)
        quick, whole = (float(seconds) / unit for seconds in process.output.split())
        met = not whole > target and process.gigabytes < 2.1
        yield [
            f"{nodes:,}",
            observers,
            f"{quick:,.0f}",
            f"{whole:,.0f}",
            f"{process.gigabytes:.2f}",
            verdict(met),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, nargs=2, metavar=("NODES", "OBSERVERS"), help="time only this")
    logging.disable(logging.WARNING)
    if size := parser.parse_args().large:
        return one_large(*size)
    columns = [
        "network",
        "unit",
        "`arrival`",
        "each of 11 α",
        "refined",
        "with sets and checks",
        "5 and 250 units",
    ]
    show("n = 1000, 100 observers, in units", columns, map(usual, MODELS))
    return show(
        "Large networks, in units",
        ["nodes", "observers", "`arrival`", "the default with sets", "GB", ""],
        large(),
    )


if __name__ == "__main__":
    main()
