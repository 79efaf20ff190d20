"""`Epidemic` against theory, against EoN, and against other simulators' results on real networks.

python -m benchmarks.epidemic_checks [--data FOLDER]
"""

import argparse
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
from scipy import integrate, optimize, stats

from benchmarks import peers
from benchmarks.epidemic_speed import workplace
from benchmarks.timing import show, verdict
from raysim import Configuration, Epidemic, as_network, read_network, simulate

DEGREES = np.array([1, 2, 3, 5, 12])
SHARES = np.array([0.2, 0.3, 0.25, 0.15, 0.1])
SNAPSHOTS = {"karate": (1.3, 0.85), "iceland": (5.1, 0.34), "fraternity": (0.073, 3.5)}
"""The rate and the age in the benchmark of Sterchi, Brack and Hilfiker (arXiv:2512.20657)."""


class Check(NamedTuple):
    name: str
    found: str
    expected: str
    holds: bool


def generating(x: float, order: int = 0) -> float:
    """The degrees' generating function, or its first derivative."""
    return float(np.sum(SHARES * DEGREES**order * x ** (DEGREES - order)))


def theory() -> Iterator[Check]:
    network = Configuration(DEGREES.repeat(np.rint(200_000 * SHARES).astype(int))).draw(1)
    for rate in (0.4, 0.7, 1.5):  # Newman, Phys. Rev. E 66, 016128
        chance = 1 - math.exp(-rate)
        escape = optimize.fixed_point(
            lambda x, t=chance: 1 - t + t * generating(x, 1) / generating(1, 1), 0.0, method="iteration"
        )
        expected = 1 - generating(escape)
        found = np.mean(
            [
                simulate(network, Epidemic(rate, infectious=1), sources=20, seed=seed).size
                for seed in range(20)
            ]
        )
        yield Check(
            f"Newman's final size at rate {rate}",
            f"{found:.4f}",
            f"{expected:.4f}",
            abs(found - expected) < 0.004,
        )

    rate, recovery, seeded, times = 0.8, 1.0, 0.01, np.linspace(0, 10, 51)

    def change(_time: float, state: np.ndarray) -> list[float]:  # Miller, Slim and Volz, 2012
        theta, recovered = state
        others = (1 - seeded) * generating(theta, 1) / generating(1, 1)
        infectious = 1 - (1 - seeded) * generating(theta) - recovered
        return [rate * (others - theta) + recovery * (1 - theta), recovery * infectious]

    theta, recovered = integrate.solve_ivp(change, (0, 10), [1, 0], t_eval=times, rtol=1e-9).y
    expected = np.array([[(1 - seeded) * generating(each) for each in theta], recovered])
    runs = [
        simulate(network, Epidemic(rate, recovery), sources=2000, seed=seed).counts(times)
        for seed in range(20)
    ]
    gap = np.abs(np.mean(runs, axis=0)[[0, 3]] / network.nodes - expected).max()
    yield Check("Edge-based equations: largest gap in S and R", f"{gap:.4f}", "0", gap < 0.004)


def against_eon(runs: int = 3000) -> Iterator[Check]:
    import EoN

    rng = np.random.default_rng(1)
    laws = {"trans_time_fxn": lambda *_: rng.gamma(2, 0.6), "rec_time_fxn": lambda _: rng.weibull(1.5)}
    gamma = Epidemic(delay=stats.gamma(2, scale=0.6), infectious=stats.weibull_min(1.5))
    for kind, graph in [
        ("BA", nx.barabasi_albert_graph(150, 3, 1)),
        ("directed", nx.gnm_random_graph(150, 800, 1, True)),
    ]:
        network = as_network(graph)
        for name, process, theirs in [
            ("fast_SIR", Epidemic(0.6, 1), lambda g=graph: EoN.fast_SIR(g, 0.6, 1, initial_infecteds=[5, 9])),
            (
                "fast_nonMarkov_SIR",
                gamma,
                lambda g=graph: EoN.fast_nonMarkov_SIR(g, **laws, initial_infecteds=[5, 9]),
            ),
        ]:
            outbreaks = [simulate(network, process, source=[5, 9], seed=seed) for seed in range(runs)]
            ours = [(each.reached, round(150 * each.peak), each.duration) for each in outbreaks]
            eons = [(r[-1], i.max(), t[-1]) for t, _, i, r in (theirs() for _ in range(runs))]
            lowest = stats.ks_2samp(ours, eons).pvalue.min()
            yield Check(
                f"EoN's {name}, {kind}: size, peak, duration",
                f"p ≥ {lowest:.3f}",
                "p > 0.001",
                lowest > 0.001,
            )


def on_real_data(data: Path) -> Iterator[Check]:
    for name, (rate, age) in SNAPSHOTS.items():
        network, process = read_network(data / f"snapshots/{name}_edges.csv"), Epidemic(rate, 1)
        theirs = (
            1 - pd.read_csv(data / f"snapshots/{name}_cases.csv.gz")["states"].str.count("S") / network.nodes
        )
        ours = np.mean([simulate(network, process, until=age, seed=seed).size for seed in range(100_000)])
        expected = f"{theirs.mean():.3f} ± {theirs.sem():.3f}"
        yield Check(
            f"Share infected, {name}", f"{ours:.3f}", expected, abs(ours - theirs.mean()) < 3.5 * theirs.sem()
        )
    contacts, process = workplace(data)
    size = np.mean([simulate(contacts, process, seed=seed).reached for seed in range(200_000)])
    yield Check(
        "Mean size on the workplace contacts, by Holme's tsir", f"{size:.1f}", "112", abs(size - 112) < 1.5
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder with snapshots/ and contacts/")
    data = parser.parse_args().data
    checks = [
        *theory(),
        *(against_eon() if peers.installed("EoN") else ()),
        *(on_real_data(data) if data else ()),
    ]
    show(
        "Epidemic",
        ["Check", "raysim", "Expected", ""],
        ([*check[:3], verdict(check.holds)] for check in checks),
    )
    sys.exit(not all(check.holds for check in checks))


if __name__ == "__main__":
    main()
