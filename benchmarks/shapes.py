"""The kernels on inputs that they were not tuned to.

python -m benchmarks.shapes [--data FOLDER]

The folder may hold out.opsahl-powergrid (KONECT) and facebook_combined.txt.gz (SNAP).
"""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path

import igraph

from benchmarks.cases import Case
from benchmarks.timing import duration, show
from estimators import as_network
from raysim import BarabasiAlbert, read_network

METHODS = ["pearson", "gmla", "lptv", "lptv-linear", "arrival"]
FILES = {"Power grid": "out.opsahl-powergrid", "Dense social graph": "facebook_combined.txt.gz"}


def cases(data: Path | None) -> Iterator[tuple[str, Case]]:
    usual = BarabasiAlbert(1000, mean_degree=8).draw(2)
    yield "Karate club, n = 34, 5 observers", Case(as_network(igraph.Graph.Famous("Zachary")), 5)
    yield "BA, n = 100, 10 observers", Case(BarabasiAlbert(100, mean_degree=8).draw(2), 10)
    yield "BA, β = 0.02", Case(usual, 100, beta=0.02)
    yield "BA, β = 0.00001", Case(usual, 100, beta=1e-5)
    yield "BA, 5 observers", Case(usual, 5)
    yield (
        "BA, n = 10,000, 5,000 observers",
        Case(BarabasiAlbert(10_000, mean_degree=8).draw(2), 5000, outbreaks=1),
    )
    yield "Lattice, 70 × 70", Case(as_network(igraph.Graph.Lattice([70, 70], circular=False)), 100)
    yield (
        "Ladder, 2 × 5,000",
        Case(as_network(igraph.Graph.Lattice([2, 5000], circular=False)), 100, outbreaks=2),
    )
    spokes = [(hub, 3 + (hub * 5000 + spoke) % 15_000) for hub in range(3) for spoke in range(10_000)]
    yield "Three hubs of degree 10,000", Case(as_network(igraph.Graph(spokes)), 100, outbreaks=2)
    yield (
        "Path, n = 70,000, 20 observers",
        Case(as_network(igraph.Graph.Ring(70_000, circular=False)), 20, outbreaks=2),
    )
    for name, file in FILES.items() if data else ():
        yield name, Case(read_network(data / file), 100)


def rows(data: Path | None) -> Iterator[list[str]]:
    for name, case in cases(data):
        ours, others = case.spreading(gamma=0.0, seconds=0.2)
        timed = case.locators(METHODS, seconds=0.2)
        yield [
            name,
            f"{duration(ours)}, {min(others.values()) / ours:.1f}×",
            duration(timed["unit"]),
            f"{timed['peer'] / timed['pearson']:.1f}×",
            *(f"{timed[method] / timed['unit']:.2g}" for method in METHODS),
        ]


def main(data: Path | None = None) -> None:
    logging.getLogger("estimators").setLevel(logging.ERROR)  # five observers often report at one time
    columns = ["Input", "SI, and against Dijkstra", "Its own unit", "Pearson against igraph"]
    show(
        "Other shapes, 100 observers unless stated",
        [*columns, *(f"`{name}`" for name in METHODS)],
        rows(data),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    main(parser.parse_args().data)
