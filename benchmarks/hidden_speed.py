"""Time NPSML: one fit beside finite differences, `raysim infer` beside k-means, and a million people.

python -m benchmarks.hidden_speed [fit] [command] [scale]
"""

import argparse
import os
import subprocess
import sys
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

from estimators import Flows
from estimators.hidden.fitting.edge_function import EdgeModel
from estimators.hidden.inputs.flows import as_table
from estimators.hidden.settings import Settings
from estimators.hidden.study import Study
from estimators.hidden.tracked import em
from estimators.hidden.tracked.blocks import TrackedBlocks
from raysim.spreading import hidden_examples as examples

PATIENCE = 300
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
    seconds, estimate = timed(lambda: model.fit_weights(ours, model.constraints, False), 3)
    if likelihood == "tracked":
        basis = ours.basis[ours.infected]

        def log_likelihood(rates: np.ndarray) -> float:
            hazards = np.einsum("ip,ip->i", basis, (ours.windows @ rates.T)[ours.window]) + 1e-12
            return np.log(-np.expm1(-hazards)).sum() - np.vdot(ours.survived, rates)
    else:
        steps = ours.likelihood
        onto, plan = steps.onto_people.astype(float).reshape(100, 200, -1), steps.plan
        statuses = np.array([cascade.statuses()[:, 1:] for cascade in flows.cascades], bool)

        def log_likelihood(rates: np.ndarray) -> float:
            pressure, state = ours.basis @ rates[:, :-1] @ ours.basis.T * plan.shares, steps.initial
            for _ in range(plan.starts[1]):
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
        as_table(data.features, "features", "x"), (), Flows.from_times(np.ceil(data.times)), Settings()
    )
    model = TrackedBlocks(study, [4])
    histories, layout = model.histories, model.histories.layout
    found = model.refine([model.search(4, False, rng)], False)
    exposures = model.exposures(found)
    ascent = em.Ascent(histories, 4, False, model.constraints, exposures)
    start = em.grouped(ascent, 0.95 * np.eye(4)[found.memberships.argmax(axis=1)] + 0.0125)
    seconds, estimate = timed(lambda: ascent.climb(start, 3e-3), 3)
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


def run_command(folder: Path, people: int, workers: int) -> tuple[np.ndarray, float, float, float]:
    """The features, and the wall time of `raysim infer`; for one worker also its CPU time and peak GB."""
    data, table = examples.twitter_example(np.random.default_rng(0), people=people), folder / f"{people}.csv"
    columns = np.column_stack([data.features.round(4), np.ceil(data.times)])
    pd.DataFrame(columns, columns=[*"abcde", *"wxyz"]).to_csv(table, index=False)
    arguments = f"--time w,x,y,z --features a,b,c,d,e --blocks 3,4,5 --workers {workers} --out".split()
    began = time.perf_counter()
    command = [sys.executable, "-m", "raysim", "infer", table, *arguments, tempfile.mkdtemp(dir=folder)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(errors)
    gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    return data.features, time.perf_counter() - began, usage.ru_utime + usage.ru_stime, gigabytes


def command() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run_command(Path(folder), 1000, 1)  # compiles
        features, wall, _, _ = run_command(Path(folder), 100_000, 2)
        began = time.perf_counter()
        kmeans2(features, 100, iter=50, rng=0)
        unit = time.perf_counter() - began
        alone = run_command(Path(folder), 100_000, 1)[1]
    print(f"raysim infer, 100,000 people: {wall:.1f} s on 2 workers, {alone:.1f} s without Ray")
    print(
        f"  kmeans2 {unit:.2f} s, so {wall / unit:.1f} and {alone / unit:.1f} times that (target at most 10)"
    )


def scale() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for people in (100_000, 300_000, 1_000_000):
            _, _, seconds, gigabytes = run_command(Path(folder), people, 1)
            print(f"raysim infer, {people:,} people: {seconds:.1f} s of CPU, {gigabytes:.2f} GB (target 2)")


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
