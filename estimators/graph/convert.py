"""Other libraries' graphs as a `Network`."""

import dataclasses
import itertools
import sys
from typing import Any

import numpy as np

from estimators.errors import InputError, check_flag
from estimators.graph.network import Network, check_size


def as_network(
    graph: Any,
    *,
    name: str | None = None,
    weights: str | bool = False,
    directed: bool | None = None,
    reverse: bool = False,
) -> Network:
    """Convert an igraph or NetworkX graph, a SciPy or NumPy adjacency matrix, or a labelled DataFrame.

    Labels are igraph's `name` attribute if there is one, NetworkX's nodes, or else 0, 1, 2, ...
    `weights` names the edge attribute to keep; True means `weight`, or a matrix's entries. A DataFrame
    has the same labels on its rows and columns, in any order, or names for two kinds of node. NaN in it is
    no edge.

    A directed graph keeps its direction, and so does an asymmetric matrix, whose entry (a, b) lets a infect
    b. A triangular matrix is taken for half of an undirected one, unless `directed` is True.
    `directed=False` drops the direction, and `reverse` turns every edge round.
    """
    attribute, directed = "weight" if weights is True else weights or None, check_direction(directed, reverse)
    if isinstance(graph, Network):
        network = graph
    elif _is_a(graph, "igraph", "Graph"):
        network = _from_igraph(graph, attribute)
    elif _is_a(graph, "networkx", "Graph"):
        network = _from_networkx(graph, attribute)
    elif _is_a(graph, "pandas", "DataFrame"):
        network = _from_frame(graph, keep_weights=bool(weights), directed=bool(directed))
    elif _is_matrix(graph):
        network = _from_matrix(graph, keep_weights=bool(weights), directed=bool(directed))
    else:
        raise InputError(
            f"{type(graph).__name__} is not a network; give an igraph or NetworkX graph, "
            "an adjacency matrix, raysim.read_network(path), or a model's draw(seed)"
        )
    network = network.reversed() if reverse else network.undirected() if directed is False else network
    return network if name is None else dataclasses.replace(network, name=name)


def with_any_weights(graph: Any, *, directed: bool | None = None) -> Network:
    """`as_network`, with the edges' `weight` or a matrix's entries at hand, if it has them."""
    if isinstance(graph, Network):
        return as_network(graph, directed=directed)
    try:
        return dataclasses.replace(as_network(graph, weights=True, directed=directed), weights_wanted=False)
    except InputError:
        return as_network(graph, directed=directed)


def check_direction(directed: bool | None, reverse: bool) -> bool | None:
    """What the two options ask for: a direction, none, or with None whatever the input declares."""
    if directed is None and reverse is False:
        return None
    if check_flag("reverse", reverse) and directed is False:
        raise InputError("an undirected network cannot be reversed; leave out one of the two options")
    return True if reverse else None if directed is None else check_flag("directed", directed)


def is_graph(value: Any) -> bool:
    """Whether `as_network` takes this kind of value."""
    kinds = _is_a(value, "igraph", "Graph") or _is_a(value, "networkx", "Graph")
    return isinstance(value, Network) or kinds or _is_matrix(value)


def _is_a(value: Any, module: str, kind: str) -> bool:
    # A library that was never imported has made no graphs, so none needs importing to find out.
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], kind))


def _is_matrix(value: Any) -> bool:
    sparse = _is_a(value, "scipy.sparse", "sparray") or _is_a(value, "scipy.sparse", "spmatrix")
    return sparse or isinstance(value, np.ndarray)


def _from_igraph(graph: Any, attribute: str | None) -> Network:
    if attribute and attribute not in graph.es.attributes():
        raise InputError(f"the edges have no attribute {attribute!r}; they have {graph.es.attributes()}")
    ends = np.fromiter(itertools.chain.from_iterable(graph.get_edgelist()), np.uint32, 2 * graph.ecount())
    return Network.from_edges(
        graph.vs["name"] if "name" in graph.vs.attributes() else range(graph.vcount()),
        ends[0::2],
        ends[1::2],
        weights=_checked_weights(graph.es[attribute], attribute) if attribute else None,
        directed=graph.is_directed(),
        name=str(graph["name"]) if "name" in graph.attributes() else "network",
    )


def _from_networkx(graph: Any, attribute: str | None) -> Network:
    position = {label: index for index, label in enumerate(graph)}
    ends = np.fromiter(map(position.__getitem__, itertools.chain.from_iterable(graph.edges())), np.uint32)
    weights = [weight for _, _, weight in graph.edges(data=attribute)] if attribute else []
    return Network.from_edges(
        list(position),
        ends[0::2],
        ends[1::2],
        weights=_checked_weights(weights, attribute) if attribute else None,
        directed=graph.is_directed(),
        name=str(graph.name or "network"),
    )


def _from_matrix(matrix: Any, *, keep_weights: bool, directed: bool) -> Network:
    from scipy.sparse import csr_array

    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"the matrix has shape {matrix.shape} and type {matrix.dtype}; "
            "an adjacency matrix is square and holds numbers"
        )
    check_size(matrix.shape[0], 0)
    matrix = csr_array(matrix, dtype=np.float64, copy=True)
    matrix.eliminate_zeros()
    _checked_weights(matrix.data, "entry")
    entries = matrix.tocoo()
    directed = directed or not is_triangular(entries.row, entries.col)
    weights = entries.data if keep_weights else None
    return Network.from_edges(
        range(matrix.shape[0]), entries.row, entries.col, weights=weights, directed=directed
    )


def _from_frame(frame: Any, *, keep_weights: bool, directed: bool) -> Network:
    # pandas reads a CSV file's row labels as numbers, but its column labels as text.
    down, across = (list(map(str, labels)) for labels in (frame.index, frame.columns))
    is_square = sorted(down) == sorted(across)
    is_two_mode = frame.index.dtype.kind not in "iuf" and set(down).isdisjoint(across)
    lists_edges = any(
        {*pair} <= set(map(str.lower, across)) for pair in (("source", "target"), ("from", "to"))
    )
    if len(set(down)) + len(set(across)) < sum(frame.shape) or not (
        is_square or (is_two_mode and not lists_edges)
    ):
        raise InputError(
            "a DataFrame needs each node's label once on its rows and once on its columns, or names for two "
            "kinds of node; read a matrix with index_col=0, and edges with networkx.from_pandas_edgelist"
        )
    try:
        values = frame.astype("Float64").to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError(
            "the DataFrame holds text; give numbers, True and False, or NaN for no edge"
        ) from None
    labels = frame.index.tolist() + ([] if is_square else frame.columns.tolist())
    position = {str(label): at for at, label in enumerate(labels)}
    tails, columns = np.nonzero((values != 0) & ~np.isnan(values))
    heads = np.array([position[label] for label in across], int)[columns]
    weights = _checked_weights(values[tails, columns], "entry") if keep_weights else None
    directed = directed or not is_triangular(tails, heads)
    return Network.from_edges(labels, tails, heads, weights=weights, directed=directed)


def is_triangular(rows: np.ndarray, columns: np.ndarray) -> bool:
    """Whether a matrix's entries all lie on one side of its diagonal, or on it."""
    return bool((rows <= columns).all() or (rows >= columns).all())


def _checked_weights(values: Any, attribute: str) -> np.ndarray:
    try:
        weights = np.asarray(values, np.float64)
        if np.isfinite(weights).all():
            return weights
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"some edge's {attribute} is missing or not finite; give each a number, such as its contacts"
    )
