"""Time and peak memory at large sizes, each in a process of its own, beside a tenth of the size.

python -m benchmarks.scale
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks import peers
from benchmarks.timing import cpu_seconds, duration, python, show, verdict
from estimators import locate
from raysim import BarabasiAlbert, Experiment, Parameter, Results, Sweep, simulate


class Cheap(Experiment):
    """Rows that cost next to nothing, so that the store is what is measured."""

    name = "cheap"
    parameters = {"p": Parameter()}  # noqa: RUF012

    def run(self, streams: Any, batch: Any) -> dict[str, np.ndarray]:
        rng = streams.rng()
        return {"x": rng.random(len(batch)), "rank": rng.integers(1000, size=len(batch))}


def locating(nodes: int, observers: int, methods: list[str]) -> dict[str, float]:
    for size, count in ((100, 10), (nodes, observers)):  # the first round loads the kernels
        network = BarabasiAlbert(size, mean_degree=8).draw(1)
        chosen = np.random.default_rng(0).choice(size, count, replace=False)
        timed = {"simulate": cpu_seconds(partial(simulate, network, beta=0.5, seed=1), repeats=3)}
        if "lptv" not in methods:
            timed["Dijkstra"] = cpu_seconds(peers.spreaders(network, 0.5, 0.0)["SciPy Dijkstra"])
        arrivals = simulate(network, beta=0.5, seed=1).arrivals(chosen)
        for method in methods:  # the default K0 grows with the network, and so would GMLA's work
            call = partial(locate, network, arrivals, method=method, beta=0.5, nearest_observers=count)
            timed[method] = cpu_seconds(call)
    return timed


def storing(folder: str, points: int, realizations: int, workers: int | None) -> dict[str, float]:
    sweep = Sweep(Cheap(), grid={"p": range(points)}, realizations=realizations)
    timed = {"resume": cpu_seconds(lambda: sweep.run(folder, workers=workers, progress=False))}
    if workers is None and "ray" in sys.modules:
        raise AssertionError("a run with nothing to do loaded Ray")
    return timed | {"summary": cpu_seconds(lambda: Results(folder).summary())}


def listing(folder: str, length: int, realizations: int) -> dict[str, float]:
    sweep = Sweep(lambda rng: {"curve": rng.random(length).cumsum()}, realizations=realizations)
    timed = {"run": cpu_seconds(lambda: sweep.run(folder, workers=1, progress=False))}
    return timed | {"summary": cpu_seconds(lambda: Results(folder).summary())}


def _measure(job: str, *arguments: Any) -> tuple[str, float]:
    process = python("-m", "benchmarks.scale", job, json.dumps(arguments))
    return ", ".join(
        f"{name} {duration(seconds)}" for name, seconds in json.loads(process.output).items()
    ), process.gigabytes


def rows() -> Iterator[list[str]]:
    sizes = [(10**5, 1000), (10**6, 100), (10**6, 1000)]
    jobs = [(*size, ["pearson", "gmla"]) for size in sizes] + [
        (10**4, 1000, ["lptv"]),
        (10**5, 100, ["lptv"]),
        (10**5, 1000, ["lptv"]),
    ]
    for nodes, observers, methods in jobs:
        times, gigabytes = _measure("locating", nodes, observers, methods)
        yield [
            f"BA, n = {nodes:,}, {observers:,} observers",
            times,
            f"{gigabytes:.2f} GB",
            "2 GB",
            verdict(gigabytes < 2),
        ]
    for points, realizations in ((1000, 1000), (1000, 10_000), (10_000, 1000)):
        with tempfile.TemporaryDirectory() as folder:
            filling = _measure("storing", folder, points, realizations, 1)[1]
            times, gigabytes = _measure("storing", folder, points, realizations, None)
        peak = max(filling, gigabytes)
        yield [
            f"A store of {points:,} points × {realizations:,}",
            times,
            f"{peak:.2f} GB",
            "1 GB",
            verdict(peak < 1),
        ]
    for realizations in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            times, peak = _measure("listing", folder, 1000, realizations)
        yield [f"{realizations:,} lists of 1,000 floats", times, f"{peak:.2f} GB", "1 GB", verdict(peak < 1)]


def main() -> None:
    show("Scale", ["Work", "CPU time", "Peak memory", "Target", ""], rows())


if __name__ == "__main__":
    if len(sys.argv) == 3:
        jobs = {"locating": locating, "storing": storing, "listing": listing}
        print(json.dumps(jobs[sys.argv[1]](*json.loads(sys.argv[2]))))
    else:
        main()
