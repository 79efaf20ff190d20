"""Step 5: Euler's method for Eq. 1 on the anchors, exact or by random partners, and its derivative."""

from typing import NamedTuple

import numpy as np

from estimators.jit import reordered

SOLVERS = ("exact", "fast")


class Schedule(NamedTuple):
    """Interval j takes the steps `starts[j]` to `starts[j + 1]`, each of length `dt[j]`.

    `shares` are the anchors' weights. `partners` is steps × anchors, and empty for the exact solver.
    """

    starts: np.ndarray
    dt: np.ndarray
    shares: np.ndarray
    partners: np.ndarray


def schedule(
    widths: np.ndarray, dt: float, shares: np.ndarray, solver: str, rng: np.random.Generator
) -> Schedule:
    """Steps of at most `dt`. Partners are drawn by their shares, and once, so the objective is fixed."""
    steps = np.maximum(np.ceil(widths / dt - 1e-4), 1).astype(np.int64)
    drawn = int(steps.sum()) if solver == "fast" else 0
    partners = rng.choice(len(shares), (drawn, len(shares)), p=shares).astype(np.int32)
    return Schedule(np.concatenate([[0], steps.cumsum()]), widths / steps, shares, partners)


@reordered
def advance(
    plan: Schedule, edges: np.ndarray, outside: np.ndarray, initial: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """r at each interval's end, from `initial` (intervals × anchors); and r and dt × hazard at each step.

    A step infects at most everyone, so a large rate × dt leaves r in [0, 1].
    """
    anchors = len(edges)
    final, infectious = initial.copy(), np.empty(anchors)
    path, chances = np.empty((plan.starts[-1], anchors)), np.empty((plan.starts[-1], anchors))
    for interval in range(len(initial)):
        for step in range(plan.starts[interval], plan.starts[interval + 1]):
            for anchor in range(anchors):
                path[step, anchor] = final[interval, anchor]
                infectious[anchor] = plan.shares[anchor] * final[interval, anchor]
            for anchor in range(anchors):
                hazard = outside[anchor]
                if len(plan.partners):
                    partner = plan.partners[step, anchor]
                    hazard += edges[anchor, partner] * path[step, partner]
                else:
                    for other in range(anchors):
                        hazard += edges[anchor, other] * infectious[other]
                chances[step, anchor] = min(plan.dt[interval] * hazard, 1.0)
                final[interval, anchor] += (1 - path[step, anchor]) * chances[step, anchor]
    return final, path, chances


def retreat(
    plan: Schedule, edges: np.ndarray, path: np.ndarray, chances: np.ndarray, by_final: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Turn a gradient by `advance`'s final r into gradients by its edges and outside rates."""
    anchors = len(edges)
    by_hazards = _adjoint(plan, np.ascontiguousarray(edges.T), path, chances, by_final)
    if not len(plan.partners):
        return by_hazards.T @ path * plan.shares, by_hazards.sum(axis=0)
    pairs, met = plan.partners + anchors * np.arange(anchors), np.take_along_axis(path, plan.partners, axis=1)
    by_edges = np.bincount(pairs.ravel(), (by_hazards * met).ravel(), edges.size)
    return by_edges.reshape(edges.shape), by_hazards.sum(axis=0)


@reordered
def _adjoint(
    plan: Schedule, sent: np.ndarray, path: np.ndarray, chances: np.ndarray, by_final: np.ndarray
) -> np.ndarray:
    """Steps × anchors: the gradient by each hazard, from the last step back. `sent` is Eᵀ."""
    anchors = len(sent)
    by_hazards, by_state = np.empty(path.shape), np.empty(anchors)
    for interval in range(len(by_final)):
        dt = plan.dt[interval]
        for anchor in range(anchors):
            by_state[anchor] = by_final[interval, anchor]
        for step in range(plan.starts[interval + 1] - 1, plan.starts[interval] - 1, -1):
            for anchor in range(anchors):
                slope = dt * (1 - path[step, anchor]) * (chances[step, anchor] < 1)
                by_hazards[step, anchor] = by_state[anchor] * slope
                by_state[anchor] *= 1 - chances[step, anchor]
            for anchor in range(anchors):
                if len(plan.partners):
                    partner = plan.partners[step, anchor]
                    by_state[partner] += by_hazards[step, anchor] * sent[partner, anchor]
                else:
                    total = 0.0
                    for other in range(anchors):
                        total += sent[anchor, other] * by_hazards[step, other]
                    by_state[anchor] += plan.shares[anchor] * total
    return by_hazards
