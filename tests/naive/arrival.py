"""The formulas of docs/arrival.md as printed, on NetworkX graphs whose edges have a `beta`."""

import itertools
import math

import networkx as nx
import numpy as np


def law_on_a_tree(tree, origin, node, steps):
    """P(arrival ≤ t): the geometric delays along the one path, convolved."""
    law = np.eye(steps)[0]
    for edge in nx.utils.pairwise(nx.shortest_path(tree, origin, node)):
        beta = tree.edges[edge]["beta"]
        law = np.convolve(law, [0, *(beta * (1 - beta) ** late for late in range(steps))])[:steps]
    return np.cumsum(law)


def passed_law(graph, origins, steps):
    """(steps, nodes): P(a rumour from the node has reached an origin by t), with every cavity product."""
    graph = graph.to_directed().reverse()
    crossed = dict.fromkeys(graph.edges, 0.0)

    def knows(node, without=None):
        others = [1 - crossed[other, node] for other in graph.pred[node] if other != without]
        return 1.0 if node in origins else 1 - math.prod(others)

    laws = []
    for _ in range(steps):
        laws.append([knows(node) for node in sorted(graph)])
        crossed = {
            (tail, head): chance + graph.edges[tail, head]["beta"] * (knows(tail, head) - chance)
            for (tail, head), chance in crossed.items()
        }
    return np.array(laws)


def chances_of(law, blur, late, never):
    """p at each step, from the law F of the arrival."""
    for _ in range(blur):
        law = (law + np.append(0, law[:-1])) / 2
    lags = np.array([1 - late - never, *(late * 0.3 * 0.7**lag for lag in range(len(law)))])
    reported = np.convolve(law, lags)[: len(law)]
    return np.diff(reported, prepend=0) / (1 - np.append(0, reported[:-1]))


def log_likelihood(chances, earliest, steps, starts, floor):
    """ln Σ_u L(s, u) of one candidate. `steps[o]` is NaN for a silent observer, and -inf for one left out."""
    reports = sorted(step for step in steps if step >= 0)
    last = int(reports[: max(len(reports) // 2 + 1, 20)][-1])
    is_open = any(step == 0 > first for first, step in zip(earliest, steps, strict=True))

    def weight(now):
        now = max(now, 0) if is_open else now
        earlier = sum(step < now for step in reports)
        return np.mean([1 / (1 + (earlier + tied) / 3) for tied in range(max(reports.count(now), 1))])

    total, likelihood = sum(weight(step) for step in reports if step <= last), 0
    for start in range(starts):
        said = exposure = 0
        for chance, first, step in zip(chances, earliest, steps, strict=True):
            for now in range(-start, last + 1):
                if not now >= first:
                    exposure += weight(now) * chance[now + start] / (1 - chance[now + start] / 2)
            if 0 <= step <= last:
                within = 1 - np.prod(1 - chance[int(max(first + start, 0)) : int(step + start + 1)])
                rate = within / (1 - within / 2)
                said += weight(step) * (math.log((rate + floor) / (1 + rate / 2)) + rate / 2)
                exposure += weight(step) * rate / 2
        likelihood += math.exp(said - total) * ((1.5 + total) / (1.5 + exposure)) ** (1.5 + total)
    return math.log(likelihood)


def likelihood_by_enumeration(graph, source, start, evidence, open_share):
    """Σ P(times) Π evidence[node][time] over all times, and each node's law. The last time means later."""
    last, total, laws = len(evidence[0]) - 1, 0, np.zeros(np.shape(evidence))

    def spared(node, through, times):
        """The chance that no neighbour has infected it by this step."""
        tries = [(max(through - times[other], 0), edge["beta"]) for other, edge in graph.pred[node].items()]
        return math.prod(1 - open_share + open_share * (1 - beta) ** count for count, beta in tries)

    for times in itertools.product(
        *([start] if node == source else range(last + 1) for node in sorted(graph))
    ):
        weight = math.prod(evidence[node][time] for node, time in enumerate(times))
        for node, time in enumerate(times):
            if node != source:
                weight *= spared(node, time - 1, times) - (time < last) * spared(node, time, times)
        total += weight
        laws[range(len(times)), times] += weight
    return total, laws / total
