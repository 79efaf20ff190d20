"""How often `arrival`'s sets hold the source, and how near its probabilities, start and β come.

python -m benchmarks.arrival_calibration [--networks 8] [--outbreaks 150] [--seed 2] [--data FOLDER]

Each line pools many outbreaks on each of several draws of the network and its observers. Outbreaks with fewer
than two reports count as covered, since their set is every node; the last column leaves them out.
"""

import argparse
import functools
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.arrival_cases import MODELS, Outbreaks, delayed, real_networks, rumours, watched
from benchmarks.timing import show, verdict
from estimators.process.interface import Knowledge
from estimators.source.arrival.calibration import Calibrated, Calibrator
from estimators.source.arrival.score import fit_all
from estimators.source.arrival.setting import Setting
from estimators.source.observations import since_first_report

COLUMNS = [
    "case",
    "β given",
    "outbreaks",
    "precision",
    "top probability",
    "95% set holds it",
    "93–97%",
    "median set",
    "start error",
    "95% start interval holds it",
    "95% set, two reports or more",
]


def judged(
    setting: Setting,
    calibrate: Callable[..., Calibrated],
    outbreaks: Outbreaks,
    beta: float,
    gamma: float | None = None,
) -> Iterator[list[float]]:
    nodes, (sources, times) = setting.network.nodes, outbreaks.with_two_reports()
    for _ in range(len(outbreaks.sources) - len(sources)):
        yield [1 / nodes, 1 / nodes, 1, nodes, np.nan, np.nan, np.nan]
    since, starts = since_first_report(times), -np.nanmin(times, axis=1)
    fits = fit_all(setting, since, np.full(len(times), beta))
    for source, own, start, fit in zip(sources, since, starts, fits, strict=True):
        found, top = calibrate(own, Knowledge(beta=beta, gamma=gamma), fit), fit.scores == fit.scores.max()
        inside = found.credible(0.95)
        yield [
            top[source] / top.sum(),
            found.probabilities.max(),
            inside[source],
            inside.sum(),
            abs(found.start(0.5) - start),
            found.start(0.025) <= start <= found.start(0.975),
            inside[source],
        ]


def cases(setting: Setting, rng: np.random.Generator, count: int, real: bool) -> Iterator[tuple[Any, ...]]:
    """A name, outbreaks, the β that the locator is told, and perhaps a γ."""
    for beta in [0.5] if real else [0.2, 0.5, 0.8]:
        for alpha in [0, 0.5] if real else [0, 0.5, 1]:
            outbreaks = rumours(setting, rng, count, beta, alpha)
            for told in (beta, np.nan):
                yield f"β = {beta}, α = {alpha}", outbreaks, told
    if not real:
        sources, times = rumours(setting, rng, count, 0.5, 0)
        yield "β = 0.5, noise σ = 1", Outbreaks(sources, times + rng.standard_normal(times.shape)), 0.5
        for gamma in (0.3, 1.0):
            outbreaks = rumours(setting, rng, count, 0.5, 0, gamma)
            yield from ((f"β = 0.5, γ = {gamma}", outbreaks, told) for told in (0.5, np.nan))
            yield f"β = 0.5, γ = {gamma}, which is given", outbreaks, 0.5, gamma
        fifth = np.sort(times, axis=1)[:, [4]]
        for name, reported in [
            ("until the fifth report", np.where(times <= fifth, times, np.nan)),
            ("rounded down to 2 steps", times // 2 * 2),
        ]:
            yield from ((f"β = 0.5, {name}", Outbreaks(sources, reported), told) for told in (0.5, np.nan))
        yield (
            "exponential delays",
            delayed(setting, rng, count, lambda rng, size: rng.exponential(1, size)),
            np.nan,
        )


def rows(name: str, network: Any, options: argparse.Namespace) -> Iterator[list[Any]]:
    real, results = name not in MODELS, defaultdict(list)
    for draw in range(max(options.networks // 4, 1) if real else options.networks):
        rng = np.random.default_rng([options.seed, draw])
        setting = watched(network if real else network.draw(rng), rng, options.density)
        calibrate = functools.partial(Calibrator(setting), count=options.simulations)
        for case, outbreaks, *told in cases(setting, rng, options.outbreaks, real):
            results[case, "no" if np.isnan(told[0]) else "yes"] += judged(
                setting, calibrate, outbreaks, *told
            )
    for (case, told), found in results.items():
        precision, top, covered, _, error, dated, informed = np.nanmean(found, axis=0)
        met = covered >= 0.93 and (covered <= 0.97 or precision >= 0.9)
        shares = f"{precision:.3f}", f"{top:.3f}", f"{covered:.3f}", verdict(met)
        size = f"{np.median(np.array(found)[:, 3]):.0f}"
        yield [
            f"{name}, {case}",
            told,
            len(found),
            *shares,
            size,
            f"{error:.2f}",
            f"{dated:.3f}",
            f"{informed:.3f}",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", type=int, default=8, help="draws of each model; a quarter on real data")
    parser.add_argument("--outbreaks", type=int, default=150, help="of each case on each draw")
    parser.add_argument("--density", type=float, default=0.1, help="of observers")
    parser.add_argument("--simulations", type=int, help="that calibrate each outbreak")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--data", type=Path, help="a folder of real networks, to use in place of the models")
    options = parser.parse_args()
    networks = real_networks(options.data) if options.data else MODELS
    show("Calibration", COLUMNS, (row for item in networks.items() for row in rows(*item, options)))


if __name__ == "__main__":
    main()
