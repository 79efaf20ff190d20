"""Step 5: Euler's method for Eq. 1 on the anchors, exact or by random partners, and its derivative."""

from typing import NamedTuple

import numpy as np

from estimators.jit import kernel, reordered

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


@kernel
def retreat(
    plan: Schedule, edges: np.ndarray, path: np.ndarray, chances: np.ndarray, by_final: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Turn a gradient by `advance`'s final r into gradients by its edges and outside rates (the adjoint)."""
    anchors = len(edges)
    by_edges, by_outside = np.zeros((anchors, anchors)), np.zeros(anchors)
    by_state, by_hazard, infectious = by_final.copy(), np.empty(anchors), np.empty(anchors)
    for interval in range(len(by_final)):
        state = by_state[interval]
        for step in range(plan.starts[interval + 1] - 1, plan.starts[interval] - 1, -1):
            for anchor in range(anchors):
                slope = plan.dt[interval] if chances[step, anchor] < 1 else 0.0
                by_hazard[anchor] = state[anchor] * (1 - path[step, anchor]) * slope
                by_outside[anchor] += by_hazard[anchor]
                state[anchor] *= 1 - chances[step, anchor]
                infectious[anchor] = plan.shares[anchor] * path[step, anchor]
            for anchor in range(anchors):
                pull = by_hazard[anchor]
                if len(plan.partners):
                    partner = plan.partners[step, anchor]
                    by_edges[anchor, partner] += pull * path[step, partner]
                    state[partner] += pull * edges[anchor, partner]
                else:
                    for other in range(anchors):
                        by_edges[anchor, other] += pull * infectious[other]
                        state[other] += pull * edges[anchor, other] * plan.shares[other]
    return by_edges, by_outside
