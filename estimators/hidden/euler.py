"""Step 5: Euler's method for Eq. 1 on the anchors, exact or by random partners, and its derivative."""

from typing import NamedTuple

import numpy as np

from estimators.jit import reordered

SOLVERS = ("exact", "fast")


class Schedule(NamedTuple):
    """All intervals take their steps side by side, in the `order` of most steps first.

    A *move* is one step of one interval. Step s is the moves `starts[s]` to `starts[s + 1]`, of as many of
    the first intervals. `dt` is each one's step, and `shares` are the anchors' weights. `partners` is
    moves × anchors, and empty for the exact solver.
    """

    order: np.ndarray
    starts: np.ndarray
    dt: np.ndarray
    shares: np.ndarray
    partners: np.ndarray


def step_counts(widths: np.ndarray, dt: float) -> np.ndarray:
    """How many steps of at most `dt` each interval takes, as floats."""
    return np.maximum(np.ceil(widths / dt - 1e-4), 1)


def schedule(
    widths: np.ndarray, dt: float, shares: np.ndarray, solver: str, rng: np.random.Generator
) -> Schedule:
    """Partners are drawn by their shares, and once, so that the objective is fixed."""
    steps = step_counts(widths, dt).astype(np.int64)
    order, unfinished = np.argsort(-steps, kind="stable"), len(steps) - np.bincount(steps).cumsum()[:-1]
    drawn = int(steps.sum()) if solver == "fast" else 0
    partners = rng.choice(len(shares), (drawn, len(shares)), p=shares).astype(np.uint32)
    return Schedule(order, np.append(0, unfinished.cumsum()), (widths / steps)[order], shares, partners)


def advance(
    plan: Schedule, edges: np.ndarray, outside: np.ndarray, initial: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """r at each interval's end, from `initial` (intervals × anchors); and the path, for `backpropagate`.

    A step infects at most everyone, so a large rate × dt leaves r in [0, 1].
    """
    state, path = initial[plan.order], np.empty((2, plan.starts[-1], len(edges)))
    _advance(plan, edges, np.ascontiguousarray((edges * plan.shares).T), outside, state, *path)
    final = np.empty_like(state)
    final[plan.order] = state
    return final, path


def backpropagate(
    plan: Schedule, edges: np.ndarray, path: np.ndarray, by_final: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Turn a gradient by `advance`'s final r into gradients by its edges and outside rates. Spoils `path`."""
    (states, by_hazards), by_edges = path, np.zeros(edges.shape)
    _backpropagate(plan, edges, edges * plan.shares, by_final[plan.order], states, by_hazards, by_edges)
    if not len(plan.partners):
        by_edges = by_hazards.T @ states * plan.shares
    return by_edges, np.ones(len(by_hazards)) @ by_hazards


@reordered
def _advance(
    plan: Schedule,
    edges: np.ndarray,
    sent: np.ndarray,
    outside: np.ndarray,
    state: np.ndarray,
    states: np.ndarray,
    chances: np.ndarray,
) -> None:
    """Carries `state` to the end, and records r and dt × hazard at each move. `sent` is (E × shares)ᵀ."""
    anchors, partners = len(edges), plan.partners
    for step in range(len(plan.starts) - 1):
        first, last = plan.starts[step], plan.starts[step + 1]
        before, chance = states[first:last], chances[first:last]
        if len(partners):
            for interval in range(last - first):
                for anchor in range(anchors):
                    partner = partners[first + interval, anchor]
                    chance[interval, anchor] = edges[anchor, partner] * state[interval, partner]
        else:
            np.dot(state[: last - first], sent, chance)
        for interval in range(last - first):
            dt = plan.dt[interval]
            for anchor in range(anchors):
                chance[interval, anchor] = min(dt * (chance[interval, anchor] + outside[anchor]), 1.0)
        now, old, new = state.reshape(-1), before.reshape(-1), chance.reshape(-1)
        for entry in range(len(old)):
            old[entry] = now[entry]
            now[entry] += (1 - now[entry]) * new[entry]


@reordered
def _backpropagate(
    plan: Schedule,
    edges: np.ndarray,
    received: np.ndarray,
    by_state: np.ndarray,
    states: np.ndarray,
    chances: np.ndarray,
    by_edges: np.ndarray,
) -> None:
    """From the last step back, turns each chance into the gradient by its hazard. `received` is E × shares.

    Only the fast solver adds to `by_edges`.
    """
    anchors, partners, echo = len(edges), plan.partners, np.empty(by_state.shape)
    for step in range(len(plan.starts) - 2, -1, -1):
        first, last = plan.starts[step], plan.starts[step + 1]
        before, by_hazard = states[first:last], chances[first:last]
        for interval in range(last - first):
            dt = plan.dt[interval]
            for anchor in range(anchors):
                chance, pull = by_hazard[interval, anchor], by_state[interval, anchor]
                by_hazard[interval, anchor] = pull * dt * (1 - before[interval, anchor]) * (chance < 1)
                by_state[interval, anchor] = pull * (1 - chance)
        if len(partners):
            for interval in range(last - first):
                for anchor in range(anchors):
                    partner = partners[first + interval, anchor]
                    by_state[interval, partner] += by_hazard[interval, anchor] * edges[anchor, partner]
                    by_edges[anchor, partner] += by_hazard[interval, anchor] * before[interval, partner]
        else:
            now, added = by_state.reshape(-1), np.dot(by_hazard, received, echo[: last - first]).reshape(-1)
            for entry in range(len(added)):
                now[entry] += added[entry]
