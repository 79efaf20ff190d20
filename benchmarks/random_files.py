"""Write random networks in every layout, as common programs do, and check how each is read.

python -m benchmarks.random_files [--files 100000] [--first 0]
"""

import argparse
import collections
import csv
import itertools
import json
import logging
import random
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import igraph
import networkx as nx
import numpy as np
import pandas as pd

from estimators import InputError
from raysim import read_contacts, read_network

SYLLABLES = ["an", "bo", "cy", "dee", "el", "fa", "gu", "he", "io", "ko", "lu", "mi"]
NAMES = [(one + other).title() for one, other in itertools.product(SYLLABLES, repeat=2)]
CODES = ["".join(pair) for pair in itertools.product("ABDENRST", repeat=2)]  # NA among them
HEADERS = [("source", "target"), ("from", "to"), ("Node1", "Node2"), ("mentor", "pupil"), ("a", "b"), (0, 1)]


class Written(NamedTuple):
    """The graph that a file holds, whether it has weights, and the layout in which it is no edge list."""

    graph: nx.Graph
    weighted: bool = False
    layout: str | None = None
    timed: bool = False


def random_graph(rng: random.Random) -> nx.Graph:
    size, seed = (
        rng.choice([rng.randint(3, 9), rng.randint(10, 16), rng.randint(10, 40)]),
        rng.getrandbits(32),
    )
    graph = rng.choice(
        [
            lambda: nx.gnm_random_graph(size, size + rng.randrange(size), seed),
            lambda: nx.gnm_random_graph(size, 2 * size, seed, directed=True),
            lambda: nx.gnp_random_graph(size, 0.7 if size < 16 else 0.2, seed),
            lambda: nx.barabasi_albert_graph(size, 2, seed),
            lambda: nx.random_labeled_tree(size, seed=seed),
            lambda: nx.cycle_graph(size),
        ]
    )()
    graph.add_edge(0, size - 1)
    weight = rng.choice(
        [lambda: rng.randint(1, 5), lambda: rng.randint(1, 900), lambda: rng.randint(1, 799) / 8]
    )
    nx.set_edge_attributes(graph, {edge: weight() for edge in graph.edges}, "weight")
    kinds = [range(size), range(1, size + 1), rng.sample(range(100, 5000), size), rng.sample(NAMES, size)]
    labels = rng.choice([*kinds, [f"p{node}" for node in range(size)], rng.sample(CODES, size)])
    return nx.relabel_nodes(graph, dict(enumerate(labels)))


def _linked(graph: nx.Graph) -> nx.Graph:
    return graph.subgraph([node for node in graph if graph.degree(node)])


def _numbered(graph: nx.Graph) -> nx.Graph:
    return nx.convert_node_labels_to_integers(graph)


def _save(frame: pd.DataFrame, path: Path, rng: random.Random, **options: Any) -> None:
    frame.to_csv(path, sep=rng.choice(",,\t; "), **options)


def _save_as_r(frame: pd.DataFrame, path: Path, rng: random.Random, names: list | None) -> None:
    """As write.csv or write.table: text in quotes, NA bare, and no corner in the latter."""
    mark = rng.choice(", ")
    rows = [[""] * (names is not None and mark == ",") + list(map(str, frame.columns))]
    for at, row in enumerate(frame.itertuples(index=False)):
        rows.append(([] if names is None else [str(names[at])]) + list(row))
    cells = (
        [f'"{cell}"' if isinstance(cell, str) else "NA" if pd.isna(cell) else str(cell) for cell in row]
        for row in rows
    )
    path.write_text("".join(mark.join(row) + "\n" for row in cells), encoding="utf-8")


def _save_rows(frame: pd.DataFrame, path: Path, rng: random.Random) -> None:
    if rng.random() < 0.3 and frame.columns[0] != 0:
        _save_as_r(frame, path, rng, rng.choice([None, list(range(1, len(frame) + 1))]))
    else:
        _save(frame, path, rng, index=rng.random() < 0.3)


def pandas_edges(graph: nx.Graph, path: Path, rng: random.Random) -> Written:
    weighted, header = rng.random() < 0.5, rng.choice(HEADERS)
    edges = [edge[: 2 + weighted] for edge in graph.edges(data="weight")]
    edges = rng.sample(edges, len(edges)) if rng.random() < 0.5 else edges
    frame = pd.DataFrame(edges, columns=[*header, 2 if header[0] == 0 else "weight"][: 2 + weighted])
    if rng.random() < 0.25:
        _save(frame, path, rng, index=False, header=False)
    else:
        _save_rows(frame, path, rng)
    return Written(_linked(graph), weighted, "numbered header" if header[0] == 0 else None)


def library_edges(graph: nx.Graph, path: Path, rng: random.Random) -> Written:
    writer, weighted = rng.randrange(5), rng.random() < 0.5
    if writer == 0:
        nx.write_edgelist(graph, path, data=weighted)
    elif writer == 1:
        nx.write_weighted_edgelist(graph, path, delimiter=rng.choice(" \t,"))
    elif writer == 2:
        _igraph_of(graph).write_ncol(str(path), weights="weight" if weighted else None)
    elif writer == 3:
        graph, weighted = _numbered(graph), False
        _igraph_of(graph).write_edgelist(str(path))
    else:
        graph = _numbered(graph)
        np.savetxt(
            path, np.array(list(graph.edges(data="weight")))[:, : 2 + weighted], delimiter=rng.choice(" ,")
        )
    return Written(_linked(graph), weighted)


def _igraph_of(graph: nx.Graph) -> igraph.Graph:
    converted = igraph.Graph.from_networkx(graph, vertex_attr_hashable="name")
    converted.vs["name"] = list(map(str, graph))
    return converted


def _save_matrix(frame: pd.DataFrame, path: Path, rng: random.Random) -> bool:
    """Whether the entries are weights."""
    weighted, style = rng.random() < 0.5, rng.randrange(6)
    frame = frame if weighted else (frame != 0).astype(rng.choice([int, bool, float]))
    if style == 0:
        _save_as_r(
            frame.astype(float).mask(frame == 0) if rng.random() < 0.3 else frame,
            path,
            rng,
            list(frame.index),
        )
    elif style == 1:
        frame.astype(float).mask(frame == 0).to_csv(path, na_rep=rng.choice(["", "NA"]))
    else:
        _save(frame, path, rng, index_label="name" if style == 2 else None)
    return weighted


def labelled_matrix(graph: nx.Graph, path: Path, rng: random.Random) -> Written:
    frame = nx.to_pandas_adjacency(graph)
    if rng.random() < 0.15:
        _save(frame, path, rng, index=False)
        return Written(graph, True, "matrix")
    return Written(graph, _save_matrix(frame, path, rng), "matrix")


def bare_matrix(graph: nx.Graph, path: Path, rng: random.Random) -> Written:
    graph, weighted = _numbered(graph), rng.random() < 0.5
    if not weighted and rng.random() < 0.4:
        _igraph_of(graph).write_adjacency(str(path))
    else:
        entries = nx.to_numpy_array(graph, weight="weight" if weighted else None)
        np.savetxt(path, entries, fmt=rng.choice(["%g", "%.18e"]), delimiter=rng.choice(" ,\t"))
    return Written(graph, weighted, "matrix")


def two_mode(graph: nx.Graph, path: Path, rng: random.Random) -> Written:
    frame = nx.to_pandas_adjacency(graph).iloc[:, : rng.randint(3, max(3, len(graph)))]
    frame.columns = [f"event{at}" for at in range(frame.shape[1])]
    both = nx.empty_graph([*frame.index, *frame.columns])
    for row, column in zip(*np.nonzero(frame.to_numpy()), strict=True):
        both.add_edge(frame.index[row], frame.columns[column], weight=frame.iat[row, column])
    return Written(both, _save_matrix(frame, path, rng), "two-mode")


def adjacency_list(graph: nx.Graph, path: Path, rng: random.Random) -> Written:
    mark = rng.choice(" ,\t")
    if rng.random() < 0.5:
        nx.write_adjlist(graph, path, delimiter=mark)
    else:
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=mark).writerows([node, *graph[node]] for node in graph)
    return Written(graph, False, "adjacency-list")


def line_list(graph: nx.Graph, path: Path, rng: random.Random) -> Written:
    cases = list(graph)
    infectors = [rng.choice(cases[:at]) if at and rng.random() < 0.85 else None for at in range(len(cases))]
    one, other = rng.choice([("infector", "case"), ("from", "to"), ("infected_by", "id")])
    frame = pd.DataFrame({one: pd.Series(infectors, dtype=rng.choice([object, None])), other: cases})
    if rng.random() < 0.5:
        frame = frame[[other, one]].assign(onset="2020-03-01", age=[rng.randrange(90) for _ in cases])
    if rng.random() < 0.4:
        _save_as_r(frame, path, rng, rng.choice([None, list(range(1, len(frame) + 1))]))
    else:
        frame.to_csv(path, index=rng.random() < 0.3)
    forest = nx.empty_graph(cases)
    forest.add_edges_from(pair for pair in zip(infectors, cases, strict=True) if pair[0] is not None)
    return Written(forest)


def contacts(graph: nx.Graph, path: Path, rng: random.Random) -> Written:
    edges = rng.sample(list(graph.edges) * 2, 2 * graph.size())
    start = rng.choice([20, 1_600_000_000])
    frame = pd.DataFrame([(start + 20 * at, *edge) for at, edge in enumerate(edges)], columns=["t", "i", "j"])
    frame = frame[["i", "j", "t"]] if rng.random() < 0.3 else frame
    _save(frame, path, rng, index=False, header=rng.random() < 0.5)
    return Written(_linked(graph).to_undirected(), layout="contacts", timed=rng.random() < 0.6)


def graph_format(graph: nx.Graph, path: Path, rng: random.Random) -> Written:
    named = nx.relabel_nodes(graph, str)
    writers: list[Callable[[], object]] = [
        lambda: nx.write_gml(named, path),
        lambda: nx.write_graphml_xml(graph, path),
        lambda: nx.write_gexf(graph, path),
        lambda: nx.write_pajek(named, path),
        lambda: path.write_text(json.dumps(nx.node_link_data(graph, edges=rng.choice(["links", "edges"])))),
        lambda: _igraph_of(graph).write(str(path), rng.choice(["gml", "graphml", "pajek"])),
    ]
    rng.choice(writers)()
    return Written(graph, True)


WRITERS = (
    pandas_edges,
    library_edges,
    labelled_matrix,
    bare_matrix,
    two_mode,
    adjacency_list,
    line_list,
    contacts,
    graph_format,
)


def _is_right(path: Path, written: Written, options: dict[str, Any]) -> bool:
    graph = written.graph
    if written.timed:
        network = read_contacts(path, duration=20, **options).aggregated()
    else:
        network = read_network(
            path, weights=written.weighted, directed=graph.is_directed() or None, **options
        )
    labels = np.array(list(map(str, network.labels.tolist())))
    arcs = zip(labels[network.tails].tolist(), labels[network.adjacency.neighbours].tolist(), strict=True)
    found = dict(
        zip(arcs, network.weights.tolist() if written.weighted else itertools.repeat(1), strict=False)
    )
    expected = {
        (str(tail), str(head)): data["weight"] if written.weighted else 1
        for tail in graph
        for head, data in graph[tail].items()
    }
    return set(labels) == set(map(str, graph)) and found == expected


def _advised(message: str) -> Iterator[dict[str, Any]]:
    yield from ({"layout": name} for name in re.findall(r"--layout ([a-z]+-[a-z]+|matrix)", message))
    yield from (
        {"columns": named} for named in re.findall(r"\b\d(?:,\d)+", message) if "--columns" in message
    )
    yield from ({"header": not no} for no in re.findall(r"--(no-)?header", message))


def _is_mended(path: Path, written: Written, options: dict[str, Any]) -> bool:
    """Whether the file is read rightly, with these options and any that refusals go on to name."""
    try:
        return _is_right(path, written, options)
    except InputError as error:
        more = (advice for advice in _advised(str(error)) if not advice.keys() & options.keys())
        return any(_is_mended(path, written, options | advice) for advice in more)


def _is_also_an_edge_list(path: Path, written: Written) -> bool:
    """Whether the same bytes are a usual edge list, and are read as that.

    They are where pandas' 0,1 stands above numbers, where a matrix or an adjacency list has at most
    five columns, and where the two sides of timed contacts share no label, as in a weighted two-mode list.
    """
    if written.layout == "numbered header":
        return _is_mended(path, written, {"header": True})
    if written.layout == "contacts":
        ends = pd.read_csv(path, sep=None, engine="python", header=None)
        return set(ends[1]).isdisjoint(ends[2]) and _is_mended(path, written, {"columns": "2,3"})
    width = max(
        len(re.split(r"[\s,;]", line)) for line in path.read_text("utf-8").splitlines() if line[:1] != "#"
    )
    if not written.layout or width > (6 if written.layout == "two-mode" else 5):
        return False
    as_edges = read_network(path, layout="edge-list").fingerprint == read_network(path).fingerprint
    return as_edges and _is_mended(path, written, {"layout": written.layout})


def outcome(seed: int, path: Path) -> tuple[str, int, str]:
    """The writer, the number of nodes, and one of read, asked, same bytes, MISREAD and STUCK."""
    rng, writer = random.Random(seed), WRITERS[seed % len(WRITERS)]
    written = writer(random_graph(rng), path, rng)
    try:
        result = "read" if _is_right(path, written, {}) else "MISREAD"
    except InputError:
        result = "asked" if _is_mended(path, written, {}) else "STUCK"
    if result == "MISREAD" and _is_also_an_edge_list(path, written):
        result = "same bytes"
    return writer.__name__, len(written.graph), result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--first", type=int, default=0, help="the first random seed")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    counts: collections.Counter[tuple[bool, str, str]] = collections.Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(arguments.first, arguments.first + arguments.files):
            writer, nodes, result = outcome(seed, Path(folder, "network"))
            counts[nodes >= 10, writer, result] += 1
            if result.isupper():
                print(result, writer, "seed", seed, flush=True)
    table = pd.Series(counts).unstack(fill_value=0).rename_axis(["ten nodes or more", "writer"]).sort_index()
    share = table.loc[True, "read"].sum() / table.loc[True].to_numpy().sum()
    print(f"{table}\n{table.sum().to_dict()}\n{share:.1%} of those with ten nodes or more need no option")
    sys.exit(share < 0.9 or any(map(str.isupper, table.columns)))


if __name__ == "__main__":
    main()
