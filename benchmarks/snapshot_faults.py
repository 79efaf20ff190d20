"""Do the sets and checks of `posterior` hold for other observations, other processes and faulty data?

python -m benchmarks.snapshot_faults [--outbreaks 30] [CASE ...]

The network is BA with 150 nodes and a mean degree of 4. Outbreaks that reached fewer than five are left out.
"""

import argparse
import logging
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from benchmarks import snapshot_outbreaks as outbreaks
from benchmarks.timing import duration, show
from raysim import BarabasiAlbert, Epidemic, Network, Rumour, Snapshot, locate

NETWORK = BarabasiAlbert(150, mean_degree=4).draw(1)
NODES, MATRIX, AGE, FEWEST = NETWORK.nodes, NETWORK.to_scipy(), 1.2, 5
SIR = Epidemic(1, 0.5)


class Trial(NamedTuple):
    sources: np.ndarray
    reached: int
    seen: Any
    process: Any = SIR
    network: Network = NETWORK
    simulations: int | None = None


def sir(rng: np.random.Generator, count: int = 1) -> tuple[np.ndarray, outbreaks.Past]:
    sources = rng.choice(NODES, count, replace=False)
    return sources, outbreaks.epidemic(rng, MATRIX, sources, 1.0, rng.exponential(2, NODES))


def snapshot(
    rng: np.random.Generator,
    *,
    count: int = 1,
    seen: float = 1.0,
    spread: float = 0.0,
    errors: tuple[float, float] = (0, 0),
    age: float | None = AGE,
    process: Any = SIR,
) -> Trial:
    (sources, past), moments = sir(rng, count), AGE - spread * rng.random(NODES)
    moments += AGE - moments.max()
    letters, luck = outbreaks.letters(past, moments), rng.random(NODES)
    if any(errors):
        letters = np.where(np.where(letters == "S", luck < errors[0], luck >= errors[1]), "yes", "no")
    states = {node: letters[node] for node in range(NODES) if rng.random() < seen}
    timing = {node: moments[node] for node in states}
    record = Snapshot(states, age, time=timing, false_positives=errors[0], false_negatives=errors[1])
    return Trial(sources, int((past[0] <= AGE).sum()), record, process)


def stray_positive(rng: np.random.Generator) -> Trial:
    sources, past = sir(rng)
    letters = outbreaks.letters(past, AGE)
    reached, remote = letters != "S", np.flatnonzero((letters == "S") & ((letters != "S") @ MATRIX == 0))
    letters[rng.choice(remote) if len(remote) else 0] = "I"
    return Trial(sources, int(reached.sum()), Snapshot(dict(enumerate(letters)), AGE))


def missing_edges(rng: np.random.Generator) -> Trial:
    tails, heads, _ = NETWORK.edge_list()
    kept = rng.random(len(tails)) >= 0.1
    return snapshot(rng)._replace(network=Network.from_edges(range(NODES), tails[kept], heads[kept]))


def seir(rng: np.random.Generator) -> Trial:
    sources, laws = (
        rng.choice(NODES, 1),
        {"latent": stats.gamma(2, scale=0.2), "infectious": stats.gamma(3, scale=0.5)},
    )
    latent, periods = (law.rvs(NODES, rng) for law in laws.values())
    past = outbreaks.epidemic(rng, MATRIX, sources, 1.0, periods, latent)
    letters = np.where((past[0] <= 3) & (past[0] + latent > 3), "E", outbreaks.letters(past, 3))
    return Trial(
        sources, int((past[0] <= 3).sum()), Snapshot(dict(enumerate(letters)), 3), Epidemic(1, **laws)
    )


def rumour(rng: np.random.Generator, steps: int, *, is_known: bool = True, **rates: float) -> Trial:
    past = outbreaks.rumour(rng, MATRIX, sources := rng.choice(NODES, 1), steps, **rates)
    seen = Snapshot(dict(enumerate(outbreaks.letters(past, steps))), steps if is_known else None)
    return Trial(sources, int((past[0] <= steps).sum()), seen, Rumour(**rates) if is_known else Rumour)


def arrivals(rng: np.random.Generator, *, in_steps: bool = False, early: float = 0.0) -> Trial:
    sources, (times, _) = sir(rng)
    if in_steps:
        times = outbreaks.rumour(rng, MATRIX, sources, 60, 0.4)[0]
    observers = rng.choice(NODES, NODES // 5, replace=False)
    times[observers[0]] -= early
    seen = {int(node): times[node] if times[node] < np.inf else None for node in observers}
    return Trial(sources, int(np.isfinite(times[observers]).sum()), seen, Rumour(0.4) if in_steps else SIR)


def _as_function(rng: np.random.Generator, network: Network, sources: np.ndarray) -> np.ndarray:
    return outbreaks.epidemic(rng, MATRIX, sources, 1.0, rng.exponential(2, NODES))[0]


def own_function(rng: np.random.Generator) -> Trial:
    sources, (times, _) = sir(rng)
    seen = Snapshot(dict(enumerate(times <= AGE)), AGE)
    return Trial(sources, int((times <= AGE).sum()), seen, _as_function, simulations=4000)


CASES: dict[str, Callable[[np.random.Generator], Trial]] = {
    "SIR": snapshot,
    "rates and age unknown": partial(snapshot, age=None, process=None),
    "70% unseen": partial(snapshot, seen=0.3),
    "tests at different times": partial(snapshot, spread=0.6),
    "2% false positives, 20% false negatives": partial(snapshot, errors=(0.02, 0.2)),
    "SEIR with gamma laws": seir,
    "rumour with stifling": partial(rumour, steps=5, beta=0.35, alpha=0.1, gamma=0.1),
    "rumour at β = 0.8": partial(rumour, steps=3, beta=0.8),
    "rumour, all unknown": partial(rumour, steps=5, is_known=False, beta=0.35, gamma=0.2),
    "arrivals, SIR": arrivals,
    "arrivals, rumour": partial(arrivals, in_steps=True),
    "a user's function": own_function,
    "fault: one date 10 steps early": partial(arrivals, in_steps=True, early=10),
    "fault: a stray positive": stray_positive,
    "fault: 10% of edges missing": missing_edges,
    "fault: two sources": partial(snapshot, count=2),
    "fault: rate given three times too low": partial(snapshot, process=Epidemic(1 / 3, 0.5)),
}
CHECKS = ("convergence", "fit", "influence", "second source")


def measured(name: str, count: int, seed: int) -> list[Any]:
    rng, rows = np.random.default_rng(seed), []
    for _ in range(count):
        trial, began = (
            outbreaks.until(lambda trial: trial.reached >= FEWEST, partial(CASES[name], rng)),
            time.process_time(),
        )
        location = locate(
            trial.network,
            trial.seen,
            process=trial.process,
            method="posterior",
            simulations=trial.simulations,
        )
        inside, failed = (
            location.credible_set(0.9),
            {check.name for check in location.checks if not check.passed},
        )
        rank = min(outbreaks.rank_of(rng, location.scores, source) for source in trial.sources)
        holds = np.isin(trial.sources, inside).any()
        rows.append(
            [
                len(inside),
                time.process_time() - began,
                rank == 1,
                holds,
                *(check in failed for check in CHECKS),
            ]
        )
    sizes, spent, *shares = np.transpose(rows)
    first, holds, *alarms = (f"{share.mean():.0%}" for share in shares)
    return [name, first, holds, f"{np.median(sizes):g}", *alarms, duration(spent.mean())]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="a part of its name; by default all")
    parser.add_argument("--outbreaks", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    names = [name for name in CASES if any(part in name for part in arguments.cases or [""])]
    columns = [
        "Case",
        "First",
        "90% set holds it",
        "Median set",
        *(f"Fails {check}" for check in CHECKS),
        "Time",
    ]
    show("Other cases", columns, (measured(name, arguments.outbreaks, arguments.seed) for name in names))
