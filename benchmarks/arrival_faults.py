"""The default locator on faulty reports, which a simulator of the benchmark's own makes.

python -m benchmarks.arrival_faults [--network BA] [--outbreaks 500] [--data FOLDER] [CASE ...]

docs/arrival.md says which of the locator's constants were set with these cases in view.
"""

import argparse
import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from benchmarks import arrival_outbreaks as made
from benchmarks.arrival_cases import REAL
from benchmarks.arrival_outbreaks import Case, Outbreaks
from benchmarks.timing import show
from estimators.process.interface import Knowledge
from estimators.source.methods import METHODS
from estimators.source.observations import Observations, Options, since_first_report
from raysim import as_network, read_network

# Each with its number of observers.
NETWORKS: dict[str, tuple[Callable[[int], nx.Graph], int]] = {
    "BA": (lambda seed: nx.barabasi_albert_graph(200, 3, seed), 40),
    "BA1000": (lambda seed: nx.barabasi_albert_graph(1000, 4, seed), 100),
    "ER1000": (lambda seed: nx.gnm_random_graph(1000, 4000, seed), 100),
}
DRAWS = 5
SI = made.rumour(0.4)
CASES = {
    "clean": Case(SI),
    "one date 10 steps early": Case(SI, made.wrong_dates(-10)),
    "one date 4 steps early": Case(SI, made.wrong_dates(-4)),
    "two wrong dates, -7 and +8": Case(SI, made.wrong_dates(-7, 8)),
    "two dates early, by 4 and 8": Case(SI, made.wrong_dates(-4, -8)),
    "snapshot as equal times": Case(SI, made.until_report(6, equal=True)),
    "30% of the edges missing": Case(SI, missing_edges=0.3),
    "two sources": Case(SI, sources=2),
    "onsets of SEIR": Case(made.seir_onsets(0.6, 3, 5, shape=3)),
    "lags of 1.5 steps": Case(SI, made.lags(1.5)),
    "a start at 30% of the reports": Case(SI, made.late_start(0.3)),
    "a quarter never look": Case(SI, made.never_look(0.25)),
    "α = 0.5": Case(made.rumour(0.4, 0.5)),
    "γ = 0.3": Case(made.rumour(0.4, 0, 0.3)),
    "γ = 1": Case(made.rumour(0.5, 0, 1)),
    "β = 0.2": Case(made.rumour(0.2)),
    "β = 0.5": Case(made.rumour(0.5)),
    "β = 0.5, given": Case(made.rumour(0.5), beta=0.5),
    "β = 0.5, given; α = 0.5": Case(made.rumour(0.5, 0.5), beta=0.5),
}
TRUE_BETA = {"clean": 0.4, "β = 0.2": 0.2, "β = 0.5": 0.5}
"""Where the estimate of β is meant to hold it."""
COLUMNS = ["Precision", "95% set holds it", "Median set", "Some check fails", "95% start", "95% β"]


def outbreaks_of(name: str, case: Case, options: argparse.Namespace) -> Iterator[Outbreaks]:
    for draw in range(DRAWS):
        if options.network in REAL:
            graph = nx.from_scipy_sparse_array(read_network(options.data / REAL[options.network]).to_scipy())
            observers = len(graph) // 10
        else:
            model, observers = NETWORKS[options.network]
            graph = model(10 + draw)
        graph = nx.convert_node_labels_to_integers(
            graph.subgraph(max(nx.connected_components(graph), key=len))
        )
        rng = np.random.default_rng([2028, draw, *name.encode()])
        yield made.drawn(case, graph, observers, options.outbreaks // DRAWS, rng)


def judged(
    outbreaks: Outbreaks, beta: float, method: str, simulations: int | None, *, rated: bool = False
) -> Iterator[list[float]]:
    count = len(outbreaks.times)
    observations = Observations(
        network=as_network(outbreaks.matrix).unweighted,
        observers=outbreaks.observers,
        times=since_first_report(outbreaks.times),
        knowledge=[Knowledge(beta=beta)] * count,
        options=[Options(simulations=simulations)] * count,
    )
    locator, starts = METHODS[method], -np.nanmin(outbreaks.times, axis=1)
    assert locator.posterior
    for outbreak, scores in enumerate(locator.score(observations).values):
        sources, found, top = (
            outbreaks.sources[outbreak],
            locator.posterior(observations, outbreak),
            scores == scores.max(),
        )
        inside, rate = found.credible(0.95), found.rates(0.95)["beta"][1:] if rated else (np.nan, np.nan)
        yield [
            top[sources].sum() / top.sum(),
            inside[sources].any(),
            inside.sum(),
            not all(check.passed for check in found.checks),
            found.start(0.025) <= starts[outbreak] <= found.start(0.975),
            *rate,
        ]


def row(name: str, options: argparse.Namespace) -> list[Any]:
    case = CASES[name]
    drawn = outbreaks_of(name, case, options)
    found = np.array(
        [
            one
            for own in drawn
            for one in judged(own, case.beta, options.method, options.simulations, rated=name in TRUE_BETA)
        ]
    )
    (precision, held, _, alarms, dated, _, _), size = found.mean(axis=0), np.median(found[:, 2])
    beta = TRUE_BETA.get(name, np.nan)
    rated = "" if np.isnan(beta) else f"{((found[:, -2] <= beta) & (beta <= found[:, -1])).mean():.0%}"
    return [name, f"{precision:.2f}", f"{held:.1%}", f"{size:.0f}", f"{alarms:.1%}", f"{dated:.0%}", rated]


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases", nargs="*", metavar="CASE", help=f"by default all: {'; '.join(CASES)}".replace("%", "%%")
    )
    parser.add_argument("--network", choices=[*NETWORKS, *REAL], default="BA")
    parser.add_argument("--method", choices=["arrival", "arrival-refined"], default="arrival-refined")
    parser.add_argument(
        "--outbreaks", type=int, default=500, help=f"of each case, on {DRAWS} draws of the observers"
    )
    parser.add_argument("--simulations", type=int, help="that calibrate each; 0 measures the precision alone")
    parser.add_argument("--data", type=Path, help="the folder of the real networks")
    return parser


def main() -> None:
    options = parser().parse_args()
    logging.disable(logging.WARNING)
    show(
        f"{options.method} on {options.network}",
        ["Case", *COLUMNS],
        (row(name, options) for name in options.cases or CASES),
    )


if __name__ == "__main__":
    main()
