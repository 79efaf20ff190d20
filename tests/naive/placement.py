"""The greedy placements, trying every node in every round. `order` lists the nodes as ties are settled."""

import networkx as nx


def coverage(graph, count, order):
    chosen, aim, graph = [], 1, graph.to_directed()

    def gain(node):
        covering = [
            sum(other in chosen for other in (near, *graph[near])) for near in (node, *graph.pred[node])
        ]
        return sum(times < aim for times in covering)

    while len(chosen) < count:
        best = max((node for node in order if node not in chosen), key=gain)
        if gain(best):
            chosen.append(best)
        else:
            aim += 1
    return chosen


def distances(graph, observers):
    """To the nearest observer, of the nodes that have a path to one."""
    return list(nx.multi_source_dijkstra_path_length(graph.to_directed().reverse(), set(observers)).values())


def summed_distance(graph, observers):
    found, far = distances(graph, observers), 1 + max(max(distances(graph, [node])) for node in graph)
    return sum(found) + far * (len(graph) - len(found))


def median(graph, count, order):
    chosen = []
    while len(chosen) < count:
        free = (node for node in order if node not in chosen)
        chosen.append(min(free, key=lambda node: summed_distance(graph, [*chosen, node])))
    return chosen
