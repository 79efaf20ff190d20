"""The long statistical checks of NPSML, on generated data. Exits with 1 if a target is missed.

python -m benchmarks.hidden_statistics [CHECK ...] [--sets N]
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from estimators import BlockNetwork, Flows, infer_network
from estimators.hidden.dynamics.given import EdgeFunction
from estimators.hidden.dynamics.process import simulate_blocks
from raysim.experiments.hidden_network import adjusted_rand_index, matched_test
from raysim.spreading import hidden_examples as examples

TRUTH = examples.TWITTER_MATRIX


def twitter_fits(
    sets: int, study: dict[str, Any], **settings: Any
) -> Iterator[tuple[np.ndarray, BlockNetwork]]:
    """Each data set has centres, people and cascades of its own, and times in whole days."""
    for number in range(sets):
        data = examples.twitter_example(np.random.default_rng([2019, number]), **study)
        yield data.members, infer_network(data.features, np.ceil(data.times), seed=number, **settings)


def coverage(sets: int, *, least: float, most: float = 1.0, refine: bool = True, **study: Any) -> bool:
    """Of the 95% intervals at Twitter scale, at a given Q = 4."""
    rows = []
    for members, fit in twitter_fits(sets, study, blocks=4, refine=refine):
        test = matched_test(fit, members, TRUTH)
        covered = test["given"].between(test["low"], test["high"])
        known = fit.determined[test["to"], test["from"]]
        rows.append([covered, known, test["bias"], test["high"] - test["low"], np.full(16, fit.converged)])
    covered, known, bias, width, converged = np.array(rows, float).transpose(1, 0, 2)
    positive = covered.mean(axis=0)[TRUTH.ravel() > 0]
    print(f"  covered {covered.mean():.3f} (target {least} to {most}); converged {converged.mean():.3f}")
    print(f"  links above 0: {positive.mean():.3f}, each from {positive.min():.3f} to {positive.max():.3f}")
    print(f"  determined {known.mean():.3f}, of which covered {covered[known > 0].mean():.3f}")
    print(f"  median width {np.median(width):.3f}; mean RMSE {np.sqrt(np.mean(bias**2, axis=1)).mean():.3f}")
    return least <= covered.mean() <= most


def recovery(sets: int) -> bool:
    """Twitter scale, four cascades, Q = 3, 4 or 5."""
    rows = [
        (
            fit.blocks,
            adjusted_rand_index(members, fit.members),
            _rmse(matched_test(fit, members, TRUTH)) if fit.blocks == 4 else np.nan,
        )
        for members, fit in twitter_fits(sets, {}, blocks=[3, 4, 5])
    ]
    blocks, index, error = np.array(rows).T
    print(f"  Q = 4 in {np.sum(blocks == 4)}; least adjusted Rand index {index.min():.4f} (target 0.97)")
    print(f"  RMSE mean {error.mean():.4f}, largest {error.max():.4f}, over 0.03 in {np.sum(error > 0.03)}")
    return (blocks == 4).all() and index.min() >= 0.97 and error.mean() <= 0.03


def no_blocks(sets: int) -> bool:
    """Everyone has the same rate. The features are in four clusters that mean nothing."""
    right = True
    for people, cascades in ((200, 1), (3000, 1), (3000, 4), (100_000, 1), (100_000, 4)):
        chosen = []
        for number in range(sets if people < 10_000 else max(sets // 5, 1)):
            rng = np.random.default_rng([2020, number])
            features = examples.twitter_example(rng, people=people, cascades=1).features
            seeds = rng.random((cascades, people)) < 0.05
            times = [simulate_blocks([[0.25]], np.zeros(people, int), seeded, 25, rng) for seeded in seeds]
            chosen.append(infer_network(features, np.ceil(times).T, seed=number).blocks)
        print(f"  {people:,} people, {cascades} cascades: Q = 1 in {chosen.count(1)} of {len(chosen)}")
        right &= chosen.count(1) == len(chosen)
    return right


def edge_functions(sets: int) -> bool:
    """Example 1, and the same design with functions that do not fall with distance."""
    functions: dict[str, EdgeFunction] = {
        "Example 1": examples.distance_decay,
        "rising with distance": lambda x, y: 1.25 - examples.distance_decay(x, y),
        "by receiver and sender": lambda x, y: (0.3 + x[:, 0]) * (1 - 0.5 * y[:, 1]),
    }
    errors = {}
    for name, edge in functions.items():
        for penalty in ("trend", "mean"):
            tests = [
                infer_network(*_snapshots(edge, number), model="function", penalty=penalty).test(
                    edge, examples.LATTICE
                )
                for number in range(sets)
            ]
            errors[name, penalty] = found = np.array(list(map(_rmse, tests)))
            covered = np.mean([test["given"].between(test["low"], test["high"]) for test in tests])
            print(f"  {name}, penalty {penalty}: covered {covered:.3f}", end="; ")
            print(f"RMSE mean {found.mean():.3f}, largest {found.max():.3f}")
    return errors["Example 1", "trend"].max() <= 0.10


def _snapshots(edge: EdgeFunction, number: int) -> tuple[np.ndarray, Flows]:
    return examples.distance_example(np.random.default_rng([2021, number]), edge=edge)


def _rmse(test: Any) -> float:
    return float(np.sqrt(np.mean(test["bias"] ** 2)))


CHECKS: dict[str, tuple[Callable[[int], bool], int]] = {
    "four-cascades": (partial(coverage, least=0.92, most=0.99), 200),
    "overlapping": (partial(coverage, least=0.90, separation=3.5), 200),
    "one-cascade": (partial(coverage, least=0.90, cascades=1), 200),
    "small-table": (partial(coverage, least=0.90, people=5000, cascades=2), 50),
    "unrefined": (partial(coverage, least=0.90, refine=False), 50),
    "recovery": (recovery, 50),
    "no-blocks": (no_blocks, 25),
    "edge-functions": (edge_functions, 40),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=f"of {', '.join(CHECKS)}; all by default")
    parser.add_argument("--sets", type=int, help="data sets for each check, instead of its own number")
    arguments = parser.parse_args()
    if unknown := set(arguments.checks) - set(CHECKS):
        parser.error(f"unknown check {unknown.pop()}")
    missed = []
    for name in arguments.checks or CHECKS:
        check, sets = CHECKS[name]
        print(f"{name}, {arguments.sets or sets} data sets", flush=True)
        missed += [] if check(arguments.sets or sets) else [name]
    sys.exit(f"missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
