"""What `arrival` costs: one call in units, a sweep's share of it, calibration, and large networks.

python -m benchmarks.arrival_speed
"""

import argparse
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
    setting = watched(case.network, rng)
    times = since_first_report(
        np.vstack([rumours(setting, rng, 1, 0.5, tenths / 10).times for tenths in range(11)])
    )
    timed = side_by_side(
        {
            "unit": case.unit,
            "told": lambda: [locate(case.network, own, beta=0.5) for own in case.outbreaks],
            "blind": lambda: [locate(case.network, own) for own in case.outbreaks],
            "shared": lambda: fit_all(
                Setting(setting.network, setting.observers, None), times, np.full(11, 0.5)
            ),
            "calibrated": lambda: locate(case.network, case.outbreaks[0], beta=0.5).credible_set(),
        }
    )
    told, blind = (timed[key] / len(case.outbreaks) / timed["unit"] for key in ("told", "blind"))
    units = (f"{value:.1f}" for value in (told, blind, timed["shared"] / 11 / timed["unit"]))
    return [
        name,
        duration(timed["unit"]),
        *units,
        duration(timed["calibrated"]),
        verdict(max(told, blind) <= 4),
    ]


def one_large(nodes: int, observers: int) -> None:
    ends = np.random.default_rng(1).integers(nodes, size=(2, 4 * nodes))
    network = Network.from_edges(range(nodes), *ends).largest_component()
    setting = watched(network, np.random.default_rng(2), observers / network.nodes)
    times = setting.simulate(0, 1, 0.5)
    arrivals = dict(zip(network.labels[setting.observers].tolist(), times.tolist(), strict=True))
    print(
        *(
            cpu_seconds(lambda method=method: locate(network, arrivals, method=method))
            for method in ("pearson", "arrival")
        )
    )


def large() -> Iterator[list[Any]]:
    for nodes, observers in [(10**4, 200), (10**5, 200), (10**6, 1000)]:
        process = python("-m", "benchmarks.arrival_speed", "--large", nodes, observers)
        seconds = map(duration, map(float, process.output.split()))
        yield [f"{nodes:,}", observers, *seconds, f"{process.gigabytes:.2f}", verdict(process.gigabytes < 2)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, nargs=2, metavar=("NODES", "OBSERVERS"), help="time only this")
    if size := parser.parse_args().large:
        return one_large(*size)
    columns = ["network", "unit", "one call", "without β", "each of 11 α", "with calibration", "4 units"]
    show("n = 1000, 100 observers, in units", columns, map(usual, MODELS))
    return show("Large networks", ["nodes", "observers", "`pearson`", "`arrival`", "GB", "2 GB"], large())


if __name__ == "__main__":
    main()
