"""Outbreaks and faulty reports made with NetworkX, NumPy and SciPy alone, to judge the locators on."""

from collections.abc import Callable
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

Spread = Callable[[csr_array, np.ndarray, np.random.Generator], np.ndarray]
"""From a network and sources to each node's time, with inf for never."""
Fault = Callable[[np.ndarray, np.random.Generator], np.ndarray]
"""From the observers' true times to their reports."""


class Case(NamedTuple):
    spread: Spread
    fault: Fault = lambda times, _rng: times
    beta: float = np.nan
    """What the locator is told."""
    sources: int = 1
    missing_edges: float = 0.0


class Outbreaks(NamedTuple):
    """On one network, as the locator knows it. `times` is (outbreaks, observers), since the start."""

    matrix: csr_array
    observers: np.ndarray
    sources: np.ndarray
    times: np.ndarray


def drawn(case: Case, graph: nx.Graph, observers: int, count: int, rng: np.random.Generator) -> Outbreaks:
    """Only outbreaks with two reports or more."""
    matrix, nodes = csr_array(nx.to_scipy_sparse_array(graph, weight=None, dtype=float)), len(graph)
    watched, sources, reports = np.sort(rng.choice(nodes, observers, replace=False)), [], []
    while len(sources) < count:
        origins = rng.choice(nodes, case.sources, replace=False)
        times = case.spread(matrix, origins, rng)[watched]
        if np.isfinite(times).sum() > 1 and np.isfinite(times := case.fault(times, rng)).sum() > 1:
            sources.append(origins)
            reports.append(np.where(np.isfinite(times), times, np.nan))
    if case.missing_edges:
        graph = graph.copy()
        graph.remove_edges_from([edge for edge in graph.edges if rng.random() < case.missing_edges])
        matrix = csr_array(nx.to_scipy_sparse_array(graph, weight=None, dtype=float))
    return Outbreaks(matrix, watched, np.array(sources), np.array(reports))


def rumour(beta: float, alpha: float = 0.0, gamma: float = 0.0) -> Spread:
    def spread(matrix: csr_array, sources: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        times, step = np.full(matrix.shape[0], np.inf), 0
        times[sources] = 0
        telling = times == 0
        while ((tellers := telling @ matrix) * np.isinf(times)).any():
            step += 1
            told = np.isinf(times) & (rng.random(len(times)) > (1 - beta) ** tellers)
            stays = (1 - gamma) * (1 - alpha) ** (np.isfinite(times) @ matrix)
            telling = told | (telling & (rng.random(len(times)) < stays))
            times[told] = step
        return times

    return spread


def seir_onsets(rate: float, latent: float, infectious: float, shape: float = 1.0) -> Spread:
    """When each node becomes infectious. The latent period has a gamma law; other times are exponential."""

    def spread(matrix: csr_array, sources: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        nodes, lengths = matrix.shape[0], matrix.copy()
        waits = rng.exponential(1 / rate, matrix.nnz)
        waits[waits > np.repeat(rng.exponential(infectious, nodes), np.diff(matrix.indptr))] = np.inf
        lengths.data = waits + rng.gamma(shape, latent / shape, nodes)[matrix.indices]
        return dijkstra(lengths, indices=sources, min_only=True)

    return spread


def wrong_dates(*errors: float) -> Fault:
    def fault(times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        times[rng.choice(np.flatnonzero(np.isfinite(times)), len(errors), replace=False)] += errors
        return times

    return fault


def lags(mean: float) -> Fault:
    """Whole steps, with a geometric law."""
    return lambda times, rng: times + rng.geometric(1 / (1 + mean), len(times)) - 1


def late_start(share: float) -> Fault:
    """The series begins when this share of the observers has been reached."""
    return lambda times, _rng: np.maximum(
        times, np.quantile(times[np.isfinite(times)], share, method="lower")
    )


def never_look(share: float) -> Fault:
    return lambda times, rng: np.where(rng.random(len(times)) < share, np.inf, times)


def until_report(number: int, *, equal: bool = False) -> Fault:
    """The outbreak is still running. If `equal`, all reports are given the time of the last."""

    def fault(times: np.ndarray, _rng: np.random.Generator) -> np.ndarray:
        end = np.sort(times)[number - 1]
        return np.where(times <= end, end if equal else times, np.inf)

    return fault
