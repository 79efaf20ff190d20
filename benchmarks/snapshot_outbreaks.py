"""Outbreaks by NumPy and SciPy alone, so that `posterior` is judged on data that raysim did not make.

A network is a SciPy matrix from row to column. Each function returns when each node was infected and when it
recovered, with inf for never.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

Past = tuple[np.ndarray, np.ndarray]


def epidemic(
    rng: np.random.Generator,
    matrix: csr_array,
    sources: Sequence[int],
    rate: float,
    periods: np.ndarray,
    latent: Any = 0.0,
) -> Past:
    """Shortest paths over the delays that end within their tail's infectious period."""
    edges, latent = matrix.tocoo(), np.broadcast_to(latent, periods.shape)
    delays = rng.exponential(1 / (rate * edges.data))
    kept = delays <= periods[edges.row]
    lengths = csr_array(
        ((delays + latent[edges.row])[kept], (edges.row[kept], edges.col[kept])), matrix.shape
    )
    times = dijkstra(lengths, indices=sources, min_only=True)
    return times, times + latent + periods


def rumour(
    rng: np.random.Generator,
    matrix: csr_array,
    sources: Sequence[int],
    steps: int,
    beta: float,
    gamma: float = 0.0,
    alpha: float = 0.0,
) -> Past:
    times, stops = np.full((2, matrix.shape[0]), np.inf)
    times[sources] = 0
    for step in range(1, steps + 1):
        knows = times < step
        tells = knows & (stops >= step)
        is_told = rng.random(len(times)) >= (1 - beta) ** (tells @ matrix)
        stops[tells & (rng.random(len(times)) >= (1 - gamma) * (1 - alpha) ** (knows @ matrix))] = step
        times[is_told & ~knows] = step
    return times, stops


def on_contacts(
    rng: np.random.Generator,
    rows: np.ndarray,
    slot: float,
    source: int,
    start: float,
    chance: float,
    periods: np.ndarray,
) -> Past:
    """`rows` are (time, one, other) in order of time. Each passes it on with this chance, at its end."""
    times = np.full(len(periods), np.inf)
    times[source] = start
    for moment, one, other in rows[(rows[:, 0] >= start) & (rng.random(len(rows)) < chance)].tolist():
        for tail, head in ((one, other), (other, one)):
            if times[tail] <= moment < times[tail] + periods[tail] and times[head] == np.inf:
                times[head] = moment + slot
    return times, times + periods


def letters(past: Past, moments: Any) -> np.ndarray:
    """S, I or R for each node."""
    return np.array(list("SIR"))[(past[0] <= moments).astype(int) + (past[1] <= moments)]


def rank_of(rng: np.random.Generator, scores: np.ndarray, source: int) -> int:
    """With ties broken at random."""
    return int((scores > scores[source]).sum() + 1 + rng.integers((scores == scores[source]).sum()))


def until(is_wanted: Callable[[Any], bool], draw: Callable[[], Any]) -> Any:
    return next(drawn for drawn in iter(draw, None) if is_wanted(drawn))
