"""The locators on directed networks, with the direction and without, on outbreaks drawn by NumPy and SciPy.

python -m benchmarks.directed_locating [--email FILE]
"""

import argparse
from collections.abc import Iterator

import networkx as nx
import numpy as np
from scipy.sparse.csgraph import dijkstra

from benchmarks.timing import show
from estimators.process.interface import Process
from estimators.seeds.cache import SharedDraws
from estimators.source.arrival.posterior import ArrivalPosterior
from estimators.source.methods import METHODS
from estimators.source.observations import Observations, Options, since_first_report
from raysim import Epidemic, Network, Rumour, as_network, read_network

OBSERVERS, OUTBREAKS = 60, 500
LOCATORS = ("pearson", "gmla", "lptv", "arrival")
RNG = np.random.default_rng(1)
# Each process, with its delays and its mean infectious period as NumPy draws them.
PROCESSES = [
    (Rumour(0.5), lambda size: RNG.geometric(0.5, size) * 1.0, np.inf),
    (Epidemic(1, 0.5), RNG.standard_exponential, 2.0),
    (Epidemic(1, latent=2), lambda size: 2 + RNG.standard_exponential(size), np.inf),
]


def observed(network: Network, observers: np.ndarray, times: np.ndarray, process: Process) -> Observations:
    return Observations(
        network=network,
        observers=observers,
        times=since_first_report(times),
        knowledge=[process.knowledge(network, SharedDraws(0))] * len(times),
        options=[Options()] * len(times),
    )


def precision(observations: Observations, method: str, sources: list[int]) -> float:
    scores = METHODS[method].score(observations).values
    top = scores == scores.max(axis=1, keepdims=True)
    return float(np.mean(top[np.arange(len(top)), sources] / top.sum(axis=1)))


def rows(name: str, network: Network) -> Iterator[list[str]]:
    matrix, observers = network.to_scipy(), np.sort(RNG.choice(network.nodes, OBSERVERS, replace=False))
    for process, delays, period in PROCESSES:
        sources, reports = [], []
        while len(sources) < OUTBREAKS:
            matrix.data, source = delays(network.edges), int(RNG.integers(network.nodes))
            matrix.data[matrix.data > period * RNG.standard_exponential(network.nodes)[network.tails]] = (
                np.inf
            )
            times = dijkstra(matrix, indices=source)[observers]
            if np.isfinite(times).sum() > 1:
                sources.append(source)
                reports.append(np.where(np.isfinite(times), times, np.nan))
        both = [
            observed(each, observers, np.array(reports), process) for each in (network, network.undirected())
        ]
        sets = np.array([ArrivalPosterior(both[0], outbreak).credible(0.95) for outbreak in range(OUTBREAKS)])
        yield [
            f"{name}, {process}",
            *(" / ".join(f"{precision(each, method, sources):.2f}" for each in both) for method in LOCATORS),
            f"{sets[np.arange(OUTBREAKS), sources].mean():.1%}",
            f"{np.median(sets.sum(axis=1)):.0f} of {network.nodes}",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--email", help="SNAP's email-Eu-core.txt")
    email = parser.parse_args().email
    networks = {
        "Random": as_network(nx.gnm_random_graph(300, 1200, 2, directed=True)),
        "Acyclic": as_network(nx.DiGraph(map(sorted, nx.barabasi_albert_graph(300, 4, 2).edges))),
    } | ({"E-mail": read_network(email, directed=True)} if email else {})
    table = (row for name, network in networks.items() for row in rows(name, network.largest_component()))
    show("Precision with / without direction", ["Case", *LOCATORS, "95% set holds", "Median set"], table)


if __name__ == "__main__":
    main()
