"""The formulas of docs/arrival.md as printed, on NetworkX graphs whose edges have a `beta`."""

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


def log_likelihood(laws, steps, starts, blur):
    """ln Σ_u L(s, u) of one candidate. `laws[o]` is its F towards observer o, and `steps[o]` may be NaN."""
    for _ in range(blur):
        laws = [(law + np.append(0, law[:-1])) / 2 for law in laws]
    chances = [np.diff(law, prepend=0) / (1 - np.append(0, law[:-1]) + 1e-4) + 1e-7 for law in laws]
    reports = sorted(step for step in steps if not math.isnan(step))
    last = int(reports[: max(len(reports) // 2 + 1, 20)][-1])

    def weight(now):
        earlier = sum(step < now for step in reports)
        return np.mean([1 / (1 + (earlier + tied) / 3) for tied in range(max(reports.count(now), 1))])

    total, likelihood = sum(weight(step) for step in reports if step <= last), 0
    for start in range(starts):
        said = exposure = 0
        for now in range(-start, last + 1):
            for chance, step in zip(chances, steps, strict=True):
                rate = chance[now + start] / (1 - chance[now + start] / 2)
                if step == now:
                    said += weight(now) * (math.log(chance[now + start]) + rate / 2)
                    exposure += weight(now) * rate / 2
                elif not step < now:
                    exposure += weight(now) * rate
        likelihood += math.exp(said - total) * ((2 + total) / (2 + exposure)) ** (2 + total)
    return math.log(likelihood)
