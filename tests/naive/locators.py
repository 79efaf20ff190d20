"""The paper's formulas as printed, with dense matrices, on NetworkX graphs."""

import math
from collections import deque

import networkx as nx
import numpy as np


def preferred(graph, node):
    return sorted(graph[node], key=lambda other: (-len(graph[other]), other))


def breadth_first_paths(graph, source):
    """Each node's path from the source, as a set of edges."""
    paths, queue = {source: frozenset()}, deque([source])
    while queue:
        node = queue.popleft()
        for other in preferred(graph, node):
            if other not in paths:
                paths[other] = paths[node] | {(node, other)}
                queue.append(other)
    return paths


def gaussian(graph, times, beta, candidate):
    """(lptv as a pair that sorts, lptv-linear) by Eq. 2 and 3, or None where an observer is out of reach."""
    paths = breadth_first_paths(graph, candidate)
    if any(observer not in paths for observer in times):
        return None
    first, *others = times
    delays = np.array([times[observer] - times[first] for observer in others])
    means = np.array([len(paths[observer]) - len(paths[first]) for observer in others]) / beta
    from_first = [paths[observer] ^ paths[first] for observer in others]
    shared = np.array([[len(a & b) for b in from_first] for a in from_first], float)
    variance = (1 - beta) / beta**2 or 1
    inverse = np.linalg.inv(variance * shared)
    misfit = -0.5 * (delays - means) @ inverse @ (delays - means)
    volume = -0.5 * np.linalg.slogdet(shared)[1]
    likelihood = (misfit, volume) if beta == 1 else (misfit + volume, 0.0)
    return likelihood, means @ inverse @ (delays - means / 2)


LAST = (-math.inf, 0.0)


def lptv(graph, times, beta, _nearest):
    return {node: (gaussian(graph, times, beta, node) or [LAST])[0] for node in graph}


def lptv_linear(graph, times, beta, _nearest):
    both = {node: gaussian(graph, times, beta, node) for node in graph}
    return {node: LAST if scores is None else (scores[1], 0.0) for node, scores in both.items()}


def gmla(graph, times, beta, nearest):
    earliest = sorted(times, key=lambda observer: (times[observer], observer))[:nearest]
    candidates = [node for node in graph if all(nx.has_path(graph, node, observer) for observer in times)]
    if not candidates:
        return dict.fromkeys(graph, LAST)
    used, either_way = {observer: times[observer] for observer in earliest}, graph.to_undirected()
    current = first = min(
        candidates, key=lambda node: (nx.shortest_path_length(graph, node, earliest[0]), node)
    )
    scores = {current: gaussian(graph, used, beta, current)[0]}
    while new := [
        node for node in preferred(either_way, current) if node in candidates and node not in scores
    ]:
        scores |= {node: gaussian(graph, used, beta, node)[0] for node in new}
        best = next(node for node in new if not any(above(scores[other], scores[node]) for other in new))
        if current != first and above(scores[current], scores[best]):
            break
        current = best
    return dict.fromkeys(graph, LAST) | scores


def pearson(graph, times, _beta, _nearest):
    scores = dict.fromkeys(graph, LAST)
    for node in graph:
        hops = nx.single_source_shortest_path_length(graph, node)
        distances = [hops.get(observer) for observer in times]
        if None not in distances and len(set(distances)) > 1 and len(set(times.values())) > 1:
            scores[node] = (np.corrcoef(distances, list(times.values()))[0, 1], 0.0)
    return scores


LOCATORS = {"lptv": lptv, "lptv-linear": lptv_linear, "gmla": gmla, "pearson": pearson}


def score(method, graph, arrivals, beta, nearest):
    times = {observer: time for observer, time in arrivals.items() if not math.isnan(time)}
    return LOCATORS[method](graph, times, beta, nearest) if len(times) > 1 else dict.fromkeys(graph, LAST)


def above(first, second):
    for a, b in zip(first, second, strict=True):
        if not math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-9):
            return a > b
    return False


def rank(scores, node):
    return sum(not above(scores[node], other) for other in scores.values())


def quality(graph, scores, source):
    """Precision, rank and the mean hops from the best nodes to the source."""
    best = [node for node in scores if not any(above(other, scores[node]) for other in scores.values())]
    hops = [nx.shortest_path_length(graph.to_undirected(), node, source) for node in best]
    return (source in best) / len(best), rank(scores, source), np.mean(hops)
