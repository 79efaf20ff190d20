"""`Epidemic` beside SciPy's Dijkstra and EoN, on timed contacts, and at large sizes.

python -m benchmarks.epidemic_speed [--data FOLDER]
"""

import argparse
import json
import math
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import igraph
import numpy as np
import pyarrow as pa
from pyarrow import csv
from scipy import stats
from scipy.sparse.csgraph import dijkstra

from benchmarks import peers
from benchmarks.cases import Case
from benchmarks.timing import cpu_seconds, duration, python, show, side_by_side, verdict
from raysim import BarabasiAlbert, Contacts, Epidemic, Network, Threshold, as_network, read_contacts, simulate

USUAL = BarabasiAlbert(1000, mean_degree=8)
RNG = np.random.default_rng(0)
Draw = Callable[..., np.ndarray]


def by_dijkstra(network: Network, delays: Draw, periods: Draw | None) -> Callable[[int], Any]:
    matrix, tails = network.to_scipy(), network.tails.astype(np.intp)

    def run(seed: int) -> np.ndarray:
        matrix.data = delays(size=len(tails))
        if periods:
            matrix.data[matrix.data > periods(size=network.nodes)[tails]] = np.inf
        return dijkstra(matrix, indices=seed * 7919 % network.nodes)

    return run


def by_eon(network: Network, delays: Draw, periods: Draw) -> Callable[[int], Any]:
    import EoN

    graph = network.to_igraph().to_networkx()
    times = {"trans_time_fxn": lambda *_: delays(), "rec_time_fxn": lambda _: periods()}
    return lambda seed: EoN.fast_nonMarkov_SIR(
        graph, **times, initial_infecteds=[seed * 7919 % network.nodes]
    )


def per_run(work: dict[str, Callable[[int], Any]], runs: int) -> dict[str, float]:
    """Outbreaks differ greatly in size, so each burst makes the same many."""

    def burst(run: Callable[[int], Any]) -> None:
        for seed in range(runs):
            run(seed)

    timed = side_by_side({name: partial(burst, run) for name, run in work.items()}, seconds=0.7)
    return {name: seconds / runs for name, seconds in timed.items()}


def static() -> Iterator[list[str]]:
    usual, exponential = USUAL.draw(1), RNG.standard_exponential
    gammas = Epidemic(delay=stats.gamma(2, scale=0.5), infectious=stats.gamma(3, scale=1 / 3))
    lognormal = Epidemic(delay=stats.lognorm(6)), partial(RNG.lognormal, 0, 6), None
    si, sir = (Epidemic(1), exponential, None), (Epidemic(1, 1), exponential, exponential)
    for name, network, (process, delays, periods), target in [
        ("SIR at rates 1, BA", usual, sir, 5),
        ("Gamma laws, BA", usual, (gammas, partial(RNG.gamma, 2, 0.5), partial(RNG.gamma, 3, 1 / 3)), 4),
        ("SIR, karate club", as_network(igraph.Graph.Famous("Zachary")), sir, 2),
        ("SI, 70 × 70 lattice", as_network(igraph.Graph.Lattice([70, 70])), si, 2),
        ("SI, path of 70,000", as_network(igraph.Graph.Ring(70_000, circular=False)), si, 2),
        ("SI, lognormal with σ = 6, BA of 10⁵", BarabasiAlbert(10**5, 4).draw(1), lognormal, 2),
    ]:
        work = {"raysim": lambda seed, n=network, p=process: simulate(n, p, seed=seed)}
        work["SciPy"] = by_dijkstra(network, delays, periods)
        if network is usual and peers.installed("EoN"):
            work["EoN"] = by_eon(network, delays, periods)
        timed = per_run(work, max(3, 200_000 // max(network.nodes, 1000)))
        ours = timed.pop("raysim")
        ratio, listed = (
            min(timed.values()) / ours,
            ", ".join(f"{peer} {duration(timed[peer])}" for peer in timed),
        )
        yield [name, duration(ours), listed, f"{ratio:.1f}×", f"{target}×", verdict(ratio >= target)]


def workplace(data: Path) -> tuple[Contacts, Epidemic]:
    """Holme's setting: a chance of 0.1 a contact, and half of the record as the mean infectious period."""
    contacts = read_contacts(data / "contacts/workplace_InVS15_tij.dat.gz", duration=20)
    return contacts, Epidemic(-math.log(0.9) / 20, 2 / contacts.span)


def timed_contacts(data: Path) -> Iterator[list[str]]:
    (contacts, process), runs = workplace(data), range(2000)
    timed = side_by_side(
        {
            "raysim": lambda: all(simulate(contacts, process, seed=seed) for seed in runs),
            "unit": Case(USUAL.draw(1), observers=100).unit,
        }
    )
    units = timed["raysim"] / len(runs) / timed["unit"]
    yield [
        "Workplace",
        duration(timed["raysim"] / len(runs)),
        f"{units:.4f}",
        "0.008",
        verdict(units <= 0.008),
    ]


def large_network(nodes: int) -> dict[str, float]:
    processes = {"SIR": Epidemic(1, 1), "SIR that dies out": Epidemic(0.001, 1), "threshold": Threshold(0.1)}
    for size in (100, nodes):  # the first round loads the kernels
        network = BarabasiAlbert(size, mean_degree=8).draw(1)
        runs = {name: partial(simulate, network, each, sources=5, seed=1) for name, each in processes.items()}
        timed = {name: cpu_seconds(run, repeats=3) for name, run in runs.items()}
    return timed


def large_record(path: str) -> dict[str, float]:
    read = []
    timed = {"read": cpu_seconds(lambda: read.append(read_contacts(path, duration=20)))}
    run = partial(
        simulate, read[0], Epidemic(0.005, 2 / read[0].span), sources=5, start=read[0].first, seed=1
    )
    return timed | {"first run": cpu_seconds(run), "later runs": cpu_seconds(run)}


def write_record(path: str, rows: int) -> dict[str, float]:
    """Ten contacts a pair on average, among a hundred thousand people."""
    one, other = RNG.integers(10**5, size=(2, rows // 10))[:, RNG.integers(rows // 10, size=rows)]
    table = pa.table({"t": 20 * np.sort(RNG.integers(10**6, size=rows)), "i": one, "j": other})
    csv.write_csv(table, path, csv.WriteOptions(include_header=False, delimiter=" "))
    return {}


def scale() -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/contacts.dat"
        python("-m", "benchmarks.epidemic_speed", "write_record", json.dumps([path, 10**7]))
        for name, job, argument in [
            ("BA, n = 10⁵", "large_network", 10**5),
            ("BA, n = 10⁶", "large_network", 10**6),
            ("10⁷ contacts", "large_record", path),
        ]:
            process = python("-m", "benchmarks.epidemic_speed", job, json.dumps([argument]))
            times = ", ".join(
                f"{work} {duration(spent)}" for work, spent in json.loads(process.output).items()
            )
            yield [name, times, f"{process.gigabytes:.2f} GB", "2 GB", verdict(process.gigabytes < 2)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder with contacts/workplace_InVS15_tij.dat.gz")
    data = parser.parse_args().data
    show("One outbreak", ["Work", "raysim", "Peers", "Faster by", "Target", ""], static())
    if data:
        show("On timed contacts", ["Contacts", "raysim", "Units", "Target", ""], timed_contacts(data))
    show("Scale", ["Input", "CPU time", "Peak memory", "Target", ""], scale())


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (large_network, large_record, write_record)}
    if len(sys.argv) == 3 and sys.argv[1] in jobs:
        print(json.dumps(jobs[sys.argv[1]](*json.loads(sys.argv[2]))))
    else:
        main()
