"""`arrival` beside the paper's locators, on the same outbreaks.

python -m benchmarks.arrival_precision figure [--out DIR]       the sweep `arrival`, against its targets
python -m benchmarks.arrival_precision real --data FOLDER       real networks
python -m benchmarks.arrival_precision faults                   timing noise, and other laws of delay

Intervals are 95% and paired: they resample whole realizations, and pick the best rival anew each time.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.arrival_cases import MODELS, Delays, Outbreaks, delayed, real_networks, rumours, watched
from benchmarks.timing import show, verdict
from estimators.graph.distances import hops_from
from estimators.source.arrival.regression import hop_correlations
from estimators.source.arrival.score import fit_all
from estimators.source.observations import Scores, since_first_report
from estimators.source.ranking import quality
from raysim import Sweep, localization
from sweeps.arrival import arrival

RIVALS = ["lptv", "lptv-linear", "gmla", "pearson"]
METHODS = [*RIVALS, "arrival", "arrival-blind"]
POINT = ["network", "beta", "alpha"]

# The second of each pair is the β that a user might give: one over the mean delay.
DELAYS: dict[str, tuple[Delays, float]] = {
    "normal (4, 1)": (lambda rng, size: rng.normal(4, 1, size).clip(0.1), 0.25),
    "uniform (1, 3)": (lambda rng, size: rng.uniform(1, 3, size), 0.5),
    "exponential": (lambda rng, size: rng.exponential(2, size), 0.5),
    "log-normal": (lambda rng, size: rng.lognormal(0, 1, size), 0.6),
    "1 + Poisson (3)": (lambda rng, size: 1 + rng.poisson(3, size), 0.25),
}
NOISES = [
    (0.5, 0.3, False),
    (0.5, 1, False),
    (0.5, 2, False),
    (0.8, 0.5, False),
    (0.5, 1, True),
    (0.8, 0.5, True),
]


class Paired:
    """`precision` and `css` are (resamples, points, methods). The first resample is the data themselves."""

    def __init__(self, rows: pd.DataFrame) -> None:
        wide = rows.pivot(index="realization", columns=[*POINT, "method"], values=["precision", "rank"])
        self.points = rows[POINT].drop_duplicates().sort_values(POINT).reset_index(drop=True)
        order = [(*point, method) for point in self.points.itertuples(index=False) for method in METHODS]
        shape = len(wide), len(self.points), len(METHODS)
        precision, rank = (wide[name][order].to_numpy(float).reshape(shape) for name in ("precision", "rank"))
        picks = resamples(len(wide))
        self.precision = np.array([precision[pick].mean(axis=0) for pick in picks])
        self.css = np.array([np.quantile(rank[pick], 0.95, axis=0, method="inverted_cdf") for pick in picks])
        self.best_precision = self.precision[..., : len(RIVALS)].max(axis=2)
        self.best_css = self.css[..., : len(RIVALS)].min(axis=2)

    def where(self, query: str) -> np.ndarray:
        return self.points.eval(query).to_numpy()

    def table(self, chosen: np.ndarray) -> Iterator[list[Any]]:
        for index in np.flatnonzero(chosen):
            best, (told, blind) = self.best_precision[:, index], self.precision[:, index, -2:].T
            sets = self.best_css[0, index], *self.css[0, index, -2:]
            precisions = (f"{values[0]:.2f}" for values in (best, told, blind))
            yield [
                *self.points.iloc[index],
                *precisions,
                interval(told - best, "+.2f"),
                *(f"{size:.0f}" for size in sets),
            ]


COLUMNS = [
    "network",
    "β",
    "α",
    "best other",
    "`arrival`",
    "without β",
    "gain",
    "best other CSS",
    "CSS",
    "without β",
]


def resamples(count: int) -> np.ndarray:
    return np.vstack([np.arange(count), np.random.default_rng(0).integers(count, size=(500, count))])


def interval(values: np.ndarray, form: str = ".2f") -> str:
    low, high = np.quantile(values[1:], [0.025, 0.975])
    return f"{values[0]:{form}} ({low:{form}} to {high:{form}})"


def run(sweep: Sweep, options: argparse.Namespace) -> Paired:
    with tempfile.TemporaryDirectory() as scratch:
        return Paired(sweep.run(options.out or scratch, workers=options.workers).rows().to_pandas())


def figure(options: argparse.Namespace) -> None:
    found = run(arrival, options)
    show("Figure 3's points", COLUMNS, found.table(found.where("alpha in (0, 0.5, 1)")))
    hard, middle = found.where("alpha >= 0.5 and beta <= 0.5"), found.where("beta == 0.5")
    told, blind = found.precision[..., -2], found.precision[..., -1]
    gain = told[:, hard].sum(axis=1) / found.best_precision[:, hard].sum(axis=1)
    kept, kept_each = blind[:, hard].sum(axis=1) / told[:, hard].sum(axis=1), blind / told
    shrunk = (found.css[..., -2] / found.best_css)[:, middle]
    worse = np.count_nonzero(np.quantile((told - found.best_precision)[1:], 0.975, axis=0) < 0)
    worse += np.count_nonzero(np.quantile((found.css[..., -2] - found.best_css)[1:], 0.025, axis=0) > 0)
    lines = [
        ["Summed precision over the best other's, α ≥ 0.5 and β ≤ 0.5", "2, then 2.5", gain, gain[0] >= 2.5],
        ["The same sum without β, as a share", "0.9", kept, kept[0] >= 0.9],
        [
            "That share at its worst point of all",
            "0.9",
            kept_each[:, kept_each[0].argmin()],
            kept_each[0].min() >= 0.9,
        ],
        [
            "CSS over the best other's, worst point at β = 0.5",
            "0.5",
            shrunk[:, shrunk[0].argmax()],
            shrunk[0].max() <= 0.5,
        ],
    ]
    rows = [[name, target, interval(values), verdict(met)] for name, target, values, met in lines]
    rows.append(["Points significantly worse on either measure", "0", worse, verdict(worse == 0)])
    show("Targets", ["", "target", "measured", ""], rows)


def real(options: argparse.Namespace) -> None:
    grid = {"network": list(real_networks(options.data).values()), "alpha": [0, 0.5]}
    found = run(
        Sweep(localization, grid=grid, fixed={"beta": 0.5, "methods": METHODS}, realizations=150, seed=1),
        options,
    )
    show("Real networks", COLUMNS, found.table(found.where("beta > 0")))


def faulty(setting: Any, rng: np.random.Generator) -> Iterator[tuple[str, Outbreaks, float]]:
    for beta, noise, rounded in NOISES:
        sources, times = rumours(setting, rng, 50, beta, 0)
        times = times + noise * rng.standard_normal(times.shape)
        name = f"β = {beta}, noise σ = {noise}{', rounded' * rounded}"
        yield name, Outbreaks(sources, np.rint(times) if rounded else times), beta
    for name, (delays, beta) in DELAYS.items():
        yield f"{name} delays", delayed(setting, rng, 50, delays), beta


def faults(_options: argparse.Namespace) -> None:
    found: dict[tuple[str, str], list[list[float]]] = {}
    for label, model in MODELS.items():
        for draw in range(10):
            rng = np.random.default_rng([1, draw])
            setting = watched(model.draw(rng), rng)
            for name, (sources, times), beta in faulty(setting, rng):
                times = since_first_report(times)
                fits = (fit_all(setting, times, np.full(len(times), told)) for told in (beta, np.nan))
                scores = np.stack(
                    [hop_correlations(setting, times), *([fit.scores for fit in own] for own in fits)], axis=1
                )
                for source, own in zip(sources, scores, strict=True):
                    origin = np.array([source])
                    judged = quality(Scores(own), origin, hops_from(setting.network, origin))
                    found.setdefault((name, label), []).append([*judged.precision, *judged.rank])

    def row(name: str, label: str) -> list[Any]:
        values = np.array(found[name, label])
        pearson, told, blind = values[resamples(len(values)), :3].mean(axis=1).T
        sets = np.quantile(values[:, 3:], 0.95, axis=0, method="inverted_cdf").astype(int)
        return [
            name,
            label,
            f"{pearson[0]:.2f}",
            interval(told - pearson, "+.2f"),
            interval(blind - pearson, "+.2f"),
            *sets,
        ]

    columns = ["", "network", "Pearson", "`arrival`'s gain", "without β", "Pearson's CSS", "CSS", "without β"]
    show("Faulty times", columns, (row(*key) for key in found))


def main() -> None:
    checks: dict[str, Callable[[argparse.Namespace], None]] = {
        "figure": figure,
        "real": real,
        "faults": faults,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("check", choices=checks)
    parser.add_argument("--data", type=Path, help="the folder of real networks")
    parser.add_argument("--out", type=Path, help="keep the sweep here, or resume it")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    if options.check == "real" and not options.data:
        parser.error("real needs --data")
    checks[options.check](options)


if __name__ == "__main__":
    main()
