"""Time NPSML: one fit beside finite differences, `raysim infer` beside k-means, and a million people.

python -m benchmarks.hidden_speed [fit] [command] [scale]
"""

import argparse
import functools
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster.vq import kmeans2
from scipy.optimize import Bounds, minimize
from threadpoolctl import threadpool_limits

from benchmarks.timing import Process, python, wall_seconds
from estimators import Flows
from estimators.hidden.fitting.edge_model import EdgeModel
from estimators.hidden.inputs.tables import as_table
from estimators.hidden.settings import Settings
from estimators.hidden.study import Study
from estimators.hidden.tracked import em
from estimators.hidden.tracked.block_likelihood import TrackedBlocks
from raysim.spreading import hidden_examples as examples

BLOCKS = ("--blocks", "3,4,5")
PATIENCE = 500
"""Finite differences are stopped once they have taken this many times as long."""


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The least CPU time, and the result."""
    times = []
    for _ in range(repeats):
        began, result = time.process_time(), work()
        times.append(time.process_time() - began)
    return min(times), result


def compare(
    name: str, seconds: float, reached: float, objective: Callable[[np.ndarray], float], start: np.ndarray
) -> None:
    """L-BFGS-B on `objective` with no gradient, until it comes within 0.1 of what our fit reached."""

    def watch(intermediate_result: Any) -> None:
        if -intermediate_result.fun > reached - 0.1 or time.process_time() - began > PATIENCE * seconds:
            raise StopIteration

    began, options = time.process_time(), {"maxfun": 10**9, "ftol": 0}
    result = minimize(
        lambda x: -objective(x), start, bounds=Bounds(0, np.inf), callback=watch, options=options
    )
    ratio, gap = (time.process_time() - began) / seconds, reached + result.fun
    state = "as good a fit" if gap < 0.1 else f"stopped {gap:.1f} short in log-likelihood"
    print(
        f"{name}: {1000 * seconds:.0f} ms; finite differences {ratio:.0f} times as long, {state} (target 100)"
    )


def edge_function(likelihood: str) -> None:
    """Example 1 at a given penalty: 400 weights, 20 anchors, 100 cascades."""
    features, flows = examples.distance_example(np.random.default_rng(0))
    settings = Settings(
        model="function",
        likelihood=likelihood,
        anchors=20 if likelihood == "snapshots" else None,
        outside=False,
        strength=10,
    )
    model = EdgeModel(Study.of(as_table(features, "features", "x"), (), flows, settings))
    ours: Any = model.likelihood
    seconds, estimate = timed(lambda: model.fit_weights(ours, model.constraints, False), 9)
    if likelihood == "tracked":
        basis = ours.basis[ours.infections[0]]

        def log_likelihood(rates: np.ndarray) -> float:
            hazards = np.einsum("ip,ip->i", basis, (ours.windows @ rates.T)[ours.infections[1]]) + 1e-12
            return np.log(-np.expm1(-hazards)).sum() - np.vdot(ours.survived, rates)
    else:
        steps = ours.likelihood
        onto, plan = steps.onto_people.astype(float).reshape(100, 200, -1), steps.plan
        statuses = np.array([cascade.after[:, None] <= np.arange(1, 6) for cascade in flows.cascades])

        def log_likelihood(rates: np.ndarray) -> float:
            pressure, state = ours.basis @ rates[:, :-1] @ ours.basis.T * plan.shares, steps.initial
            for _ in range(len(plan.starts) - 1):
                state = state + (1 - state) * np.minimum(plan.dt[0] * state @ pressure.T, 1)
            chances = 1e-6 + (1 - 2e-6) * onto @ state.reshape(100, 5, -1).transpose(0, 2, 1)
            return np.log(np.where(statuses, chances, 1 - chances)).sum()

    def objective(scaled: np.ndarray) -> float:
        rates = np.pad(model.study.mean_rate * scaled.reshape(20, 20), ((0, 0), (0, 1)))
        return log_likelihood(rates) - model.constraints.penalize(rates)[0]

    reached = objective(estimate.rates[:, :-1] / model.study.mean_rate)
    compare(f"edge function, {likelihood} likelihood", seconds, reached, objective, np.ones(400))


def blocks() -> None:
    """Four blocks on 10,000 people, 100 anchors and four cascades, from one start and at given exposures."""
    rng = np.random.default_rng(0)
    data = examples.twitter_example(rng, people=10_000)
    study = Study.of(
        as_table(data.features, "features", "x"),
        (),
        Flows.from_times(np.ceil(data.times)),
        Settings(blocks=(4,)),
    )
    model = TrackedBlocks(study)
    histories, layout = model.histories, model.histories.layout
    found = model.refine([model.search(4, False, rng)], False)
    exposures = model.exposures(found)
    ascent = em.Ascent(histories, 4, False, model.constraints, exposures)
    start = ascent.start_from(0.95 * np.eye(4)[found.memberships.argmax(axis=1)] + 0.0125)
    seconds, estimate = timed(lambda: ascent.climb(start, 3e-3), 9)
    cumulative = exposures.reshape(4, -1, 5)[:, :-1].cumsum(axis=1)
    outcomes = layout.first[histories.cells[:, 1:] - histories.anchors]

    def objective(flat: np.ndarray) -> float:
        links, seeded, memberships = (part.reshape(-1, 4) for part in np.split(flat, [16, 32]))
        rates = np.pad(study.mean_rate * links, ((0, 0), (0, 1)), constant_values=ascent.floor)
        infected = 1 - (1 - np.minimum(seeded[:, None] / 10, 1)) * np.exp(-cumulative @ rates.T)
        chances = np.diff(infected, axis=1, prepend=0, append=1).reshape(-1, 4) + 1e-25
        priors = (memberships + 1e-9) / (memberships + 1e-9).sum(axis=1, keepdims=True)
        joint = priors[histories.cells[:, 0]] * chances[outcomes].prod(axis=1)
        return histories.weights @ np.log(joint.sum(axis=1)) - model.constraints.penalize(rates)[0]

    def packed(fit: Any) -> np.ndarray:
        parts = (fit.rates[:, :4] / study.mean_rate, 10 * fit.outcomes[layout.starts[:-1]], fit.memberships)
        return np.concatenate(parts, axis=None)

    compare("blocks, tracked likelihood", seconds, objective(packed(estimate)), objective, packed(start))


def fits() -> None:
    blocks()
    edge_function("tracked")
    edge_function("snapshots")


def run_command(folder: Path, people: int, *options: str, **environment: str) -> Process:
    table = folder / f"{people}.csv"
    if not table.exists():
        data = examples.twitter_example(np.random.default_rng(0), people=people)
        columns = np.column_stack([data.features.round(4), np.ceil(data.times)])
        pd.DataFrame(columns, columns=[*"abcde", *"wxyz"]).to_csv(table, index=False)
    arguments = [
        "--time",
        "w,x,y,z",
        "--features",
        "a,b,c,d,e",
        "--out",
        tempfile.mkdtemp(dir=folder),
        *options,
    ]
    return python("-m", "raysim", "infer", table, *arguments, environment=environment)


def command() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cold, warm = (run_command(folder, 1000, *BLOCKS, NUMBA_CACHE_DIR=name).seconds for _ in range(2))
        print(f"raysim infer, 1,000 people: {warm:.1f} s, and {cold:.1f} s on first use")
        run_command(folder, 1000, *BLOCKS)  # fills the usual cache
        for label, options in (("on 2 workers", ("--workers", "2")), ("by default", ())):
            seconds = run_command(folder, 100_000, *BLOCKS, *options).seconds
            features = pd.read_csv(folder / "100000.csv", usecols=range(5)).to_numpy().copy()
            unit = wall_seconds(functools.partial(kmeans2, features, 100, iter=50, rng=0))
            print(
                f"raysim infer, 100,000 people, {label}: {seconds:.1f} s, or {seconds / unit:.1f} times "
                f"kmeans2's {unit:.2f} s (target at most 10)"
            )


def scale() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for model, options in (("blocks", BLOCKS), ("edge function", ("--model", "function"))):
            for people in (100_000, 1_000_000):
                seconds, gigabytes, _ = run_command(Path(folder), people, *options, "--workers", "1")
                print(f"{model}, {people:,} people: {seconds:.1f} s, {gigabytes:.2f} GB (target 2)")


def main() -> None:
    parts = {"fit": fits, "command": command, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}; all by default")
    chosen = parser.parse_args().parts
    if unknown := set(chosen) - set(parts):
        parser.error(f"unknown part {unknown.pop()}")
    with threadpool_limits(1):
        for name in chosen or parts:
            parts[name]()


if __name__ == "__main__":
    main()
