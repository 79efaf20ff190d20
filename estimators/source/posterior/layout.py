"""Lay a problem out in the arrays of a chain, on just the nodes that may have been reached."""

import math
from typing import Any

import numpy as np

from estimators.graph.contacts import Contacts
from estimators.observe.snapshot import EXPOSED, INFECTIOUS, RECOVERED, SUSCEPTIBLE
from estimators.source.posterior.problem import Problem
from estimators.source.posterior.sampler.chain import (
    IMPORTS,
    LINK,
    MODEL,
    NODE,
    NOISE,
    RECOVERY,
    STIFLING,
    TEST,
    TRANSMISSION,
    Chain,
)
from estimators.source.posterior.scales import GENERATIONS
from estimators.source.posterior.tables import NO_CURVE, contact_curves, hazard_curve, slot_ends

STRAY_RESULTS = 0.01
"""The expected number of false results in a snapshot that should have none, like a second source."""
TYPICAL_IMPORTS = 0.002
"""The centre of the prior of the expected imports, under which 1 outbreak in 100 has any."""
WRONG_DATES = 0.02
"""The chance that a report's date says nothing."""


def lay_out(problem: Problem) -> tuple[Chain, np.ndarray]:
    """A chain without a history, and its movable nodes' indices in the network."""
    members, false_negatives = _movable(problem)
    model = _model(problem, members)
    curves, slot_rows = _curves(problem, model)
    index, nodes, links = _graph(problem, members, model, slot_rows)
    movable, evidence = nodes[: len(members)], problem.evidence
    nodes["time"] = nodes["report_high"] = math.inf
    with np.errstate(divide="ignore"):
        movable["prior"] = np.log(problem.prior[members])
    for place, name in ((RECOVERY, "recovery_scale"), (STIFLING, "stifling_scale")):
        hazard = problem.dynamics.hazards[place]
        movable[name] = hazard[members] if np.ndim(hazard) else 1.0
    nodes["is_expected"][index[evidence.reached]] = True
    reporters = index[evidence.reports.nodes]
    nodes["report_low"][reporters], nodes["report_high"][reporters] = (
        evidence.reports.low,
        evidence.reports.high,
    )

    tested = index[evidence.tests.nodes]
    order = np.flatnonzero(tested < len(members))
    order = order[np.argsort(tested[order], kind="stable")]
    nodes["tests_first"], nodes["tests_last"] = _ranges(tested[order], len(nodes))
    tests = _tests(problem, false_negatives)[order]
    return Chain(model, nodes, links, tests, curves, np.zeros(len(members), np.uint32)), members


def _movable(problem: Problem) -> tuple[np.ndarray, float]:
    """The nodes that may have been reached, candidates first, and the chance of a false negative."""
    evidence, is_candidate = problem.evidence, problem.prior > 0
    tests, may_be = evidence.tests, np.ones(problem.network.nodes, bool)
    false_negatives = tests.false_negatives
    if not false_negatives:
        may_be[tests.nodes[(problem.states == 0) & (tests.times >= evidence.horizon)]] = False
        may_be[evidence.reached] = True
    if np.count_nonzero(may_be & is_candidate) < (problem.options.sources or 1):  # a source tested negative
        may_be, false_negatives = may_be | is_candidate, STRAY_RESULTS / len(tests.nodes)
    members = np.concatenate([np.flatnonzero(may_be & is_candidate), np.flatnonzero(may_be & ~is_candidate)])
    return members, false_negatives


def _model(problem: Problem, members: np.ndarray) -> Any:
    dynamics, evidence, scales = problem.dynamics, problem.evidence, problem.scales
    model, reports = np.zeros(1, MODEL)[0], evidence.reports
    centres = scales.centres.copy()
    centres[IMPORTS], centres[NOISE] = TYPICAL_IMPORTS, reports.least_noise * bool(len(reports.nodes))
    known = np.zeros_like(centres)
    for place in (TRANSMISSION, RECOVERY, STIFLING):
        known[place] = 1.0 if np.ndim(hazard := dynamics.hazards[place]) else hazard
    settings = {
        "start": evidence.horizon - scales.age,
        "horizon": evidence.horizon,
        "earliest_start": scales.earliest_start,
        "age_scale": scales.typical_age,
        "pace": scales.typical_age / GENERATIONS,
        "import_density": 1 / (problem.network.nodes * scales.typical_age),
        "least_noise": reports.least_noise,
        "report_margin": reports.margin,
        "wrong_date": WRONG_DATES,
        "wrong_density": 1 / (2 * max(evidence.span, scales.typical_age)),
        "coupling": getattr(dynamics.process, "coupling", 0.0),
        "all_candidates": np.count_nonzero(problem.prior),
        "candidates": np.count_nonzero(problem.prior[members]),
        "movable": len(members),
        "sources": problem.options.sources or 1,
        "in_steps": dynamics.in_steps,
        "is_directed": problem.network.directed,
        "timed": problem.network.timed,
        "is_plain": not problem.network.timed and getattr(dynamics.process, "delay", None) is None,
        "start_is_free": math.isnan(scales.age),
        "parameters": np.where(centres > 0, centres, known),
        "centres": centres,
    }
    for name, value in settings.items():
        model[name] = value
    return model


def _curves(problem: Problem, model: Any) -> tuple[np.ndarray, Any]:
    """All knots, and on contacts each slot's rows. The rows of the other curves are entered in the model."""
    network, process = problem.network, problem.dynamics.process
    named = {name: hazard_curve(getattr(process, name, None)) for name in ("delay", "latent", "infectious")}
    knots, slot_rows = NO_CURVE, None
    if isinstance(network, Contacts):
        bounds = np.fmax(model["start"], -math.inf), model["horizon"]
        (knots, *slot_rows), named["slots"] = contact_curves(network, *bounds), slot_ends(network, *bounds)
    row = len(knots)
    for name, curve in named.items():
        model[f"{name}_first"], model[f"{name}_last"] = row, row + len(curve)
        row += len(curve)
    return np.concatenate([knots, *named.values()]), slot_rows


def _graph(
    problem: Problem, members: np.ndarray, model: Any, slot_rows: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each network node's index in the chain, and the chain's nodes and links.

    The nodes that were never reached only add exposure. Without coupling one stands for them all, and where
    hazards are constant, so does one link from each movable node.
    """
    offsets, neighbours = problem.network.adjacency
    size, firsts = len(members), offsets[members].astype(np.int64)
    degrees = offsets[members + 1] - firsts
    slots = np.repeat(firsts - np.cumsum(degrees) + degrees, degrees) + np.arange(degrees.sum())
    tails, index = np.repeat(np.arange(size), degrees), np.full(problem.network.nodes, size)
    index[members] = np.arange(size)
    if slot_rows:
        is_open = slot_rows[0][slots] < slot_rows[1][slots]
        tails, slots = tails[is_open], slots[is_open]
    if model["coupling"]:
        frontier = np.setdiff1d(neighbours[slots], members)
        index[frontier] = size + np.arange(len(frontier))
    heads, weights = index[neighbours[slots]], problem.dynamics.weights[slots]
    if model["is_plain"] and not model["coupling"]:
        inside = heads < size
        outward = np.bincount(tails[~inside], weights[~inside], size)
        exposed = np.flatnonzero(outward)
        tails, heads = (
            np.append(tails[inside], exposed),
            np.append(heads[inside], np.full(len(exposed), size)),
        )
        weights = np.append(weights[inside], outward[exposed])

    nodes, links = np.zeros(index.max() + 1, NODE), np.zeros((2, len(tails)), LINK)
    for side, (name, owners, others) in enumerate((("in", heads, tails), ("out", tails, heads))):
        order = np.argsort(owners, kind="stable")
        links["other"][side], links["weight"][side] = others[order], weights[order]
        if slot_rows:
            links["first"][side], links["last"][side] = (rows[slots[order]] for rows in slot_rows)
        first, last = _ranges(owners, len(nodes))
        nodes[f"{name}_first"], nodes[f"{name}_last"] = first + side * len(tails), last + side * len(tails)
    return index, nodes, links.ravel()


def _ranges(owners: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    counts = np.bincount(owners, minlength=size)
    return np.cumsum(counts) - counts, np.cumsum(counts)


def _tests(problem: Problem, false_negatives: float) -> np.ndarray:
    given, states, is_positive = problem.evidence.tests, problem.states, problem.evidence.is_positive
    tests, stray = np.zeros(len(states), TEST), STRAY_RESULTS / max(len(states), 1)
    false_positives, false_negatives = np.clip([given.false_positives, false_negatives], stray, 1 - stray)
    # A false positive names any of the states that the process has.
    share = np.bitwise_count(states) / problem.dynamics.states.bit_count()
    is_negative = states == 0
    tests["time"] = given.times
    tests["if_reached"] = np.log(
        np.select([is_negative, is_positive], [false_negatives, 1 - false_negatives], 1)
    )
    tests["if_not"] = np.log(
        np.where(given.states & SUSCEPTIBLE, 1 - false_positives, false_positives * share)
    )
    for name, before, after in (
        ("onset", EXPOSED, INFECTIOUS | RECOVERED),
        ("recovery", EXPOSED | INFECTIOUS, RECOVERED),
    ):
        tests[f"{name}_low"] = np.where(is_negative | (states & after > 0), -math.inf, given.times)
        tests[f"{name}_high"] = np.where(is_negative | (states & before > 0), math.inf, given.times)
    return tests
