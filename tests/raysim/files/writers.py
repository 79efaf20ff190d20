"""Networks written in each format, by NetworkX and pandas where they can."""

import gzip

import networkx as nx
import pandas as pd


def pairs(network):
    """A network's edges, as a set of pairs of labels."""
    tails, heads, _ = network.edge_list()
    return set(zip(network.labels[tails].tolist(), network.labels[heads].tolist(), strict=True))


def _graph(nodes, edges):
    graph = nx.MultiGraph() if len(set(map(frozenset, edges))) < len(edges) else nx.Graph()
    graph.add_nodes_from(nodes)
    graph.add_edges_from(edges)
    return graph


def _lines(edges, line):
    return "".join(line.format(*edge) for edge in edges)


def _frame(edges):
    return pd.DataFrame(edges, columns=["Source", "Target"], dtype=str)


def _pajek(nodes, edges):
    vertices = _lines(enumerate(nodes, 1), '{} "{}"\n')
    numbered = [[nodes.index(end) + 1 for end in edge] for edge in edges]
    return f"*Vertices {len(nodes)}\n{vertices}*Edges\n" + _lines(numbered, "{} {}\n")


# These hold any label.
WRITERS = {
    "csv": lambda path, nodes, edges: _frame(edges).to_csv(path, index=False),
    "tsv": lambda path, nodes, edges: _frame(edges).to_csv(path, sep="\t"),
    "parquet": lambda path, nodes, edges: _frame(edges).to_parquet(path),
    "xlsx": lambda path, nodes, edges: _frame(edges).to_excel(path, index=False),
    "gml": lambda path, nodes, edges: nx.write_gml(_graph(nodes, edges), path, str),
    "graphml": lambda path, nodes, edges: nx.write_graphml_xml(_graph(nodes, edges), path),
    "gexf": lambda path, nodes, edges: nx.write_gexf(_graph(nodes, edges), path),
    "net": lambda path, nodes, edges: path.write_text(_pajek(nodes, edges), encoding="utf-8"),
}
# These hold the labels 1 to n.
NUMBERED_WRITERS = {
    "txt": lambda path, nodes, edges: path.write_text("# SNAP\n" + _lines(edges, "{}\t{}\n")),
    "konect": lambda path, nodes, edges: path.write_text("% sym\n" + _lines(edges, "{} {} 1 99\n")),
    "edges": lambda path, nodes, edges: path.write_text(_lines(edges, "{},{}\n")),
    "edgelist": lambda path, nodes, edges: nx.write_edgelist(_graph(nodes, edges), path),
    "txt.gz": lambda path, nodes, edges: path.write_bytes(gzip.compress(_lines(edges, "{} {}\n").encode())),
    "mtx": lambda path, nodes, edges: path.write_text(
        f"%%MatrixMarket matrix coordinate pattern general\n{len(nodes)} {len(nodes)} {len(edges)}\n"
        + _lines(edges, "{} {}\n")
    ),
}
