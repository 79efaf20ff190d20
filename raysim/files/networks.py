"""The one reader of network files. It knows a format by the file's content, not by its name."""

import dataclasses
import logging
import os
import re
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from estimators.errors import InputError, check_choice
from estimators.graph.convert import check_direction
from estimators.graph.network import Dropped, Network
from raysim.files.contents import Contents, read_contents
from raysim.files.formats.gml import read_gml
from raysim.files.formats.matrix_market import read_matrix_market
from raysim.files.formats.node_link import read_node_link
from raysim.files.formats.pajek import read_pajek
from raysim.files.formats.xml_graphs import read_xml
from raysim.files.labels import note_lookalikes
from raysim.files.layouts.choice import LAYOUTS, read_rows
from raysim.files.listing import Listing, Options

logger = logging.getLogger(__name__)

Reader = Callable[[Contents, Options], Listing]

# How each format begins, its reader, and the options that it takes besides `weights`.
_FORMATS: dict[str, tuple[str, Reader, tuple[str, ...]]] = {
    "Matrix Market": (r"\s*%+ ?MatrixMarket", read_matrix_market, ()),
    "XML": (r"\s*<(\?xml|!--|!DOCTYPE|html|(\w+:)?graphml|gexf)", read_xml, ("labels",)),
    "Pajek": (r"(\s*%.*\n)*+(.*\n){0,20}?[ \t]*\*(vertices[ \t]+\d|network\b)", read_pajek, ("labels",)),
    "GML": (r'(\s*#.*\n|\s*\w+\s+("[^"]*"|[\d.]+)(?=\s))*+(.*\n)?\s*graph\s*\[', read_gml, ("labels",)),
    "JSON": (r'\s*(\{\s*"|\[\s*[\[{"])', read_node_link, ("labels",)),
    "a table": ("", read_rows, ("layout", "columns", "header")),
}
# What would pass for an edge list with odd labels, and what to say of it.
_OTHER_FILES = {
    r"(\s*//.*\n)*+\s*(strict\s+)?(di)?graph\b[^\n{]*\s*\{": "a Graphviz file",
    r"\s*dl\b[\s,]+n\s*=": "a UCINET file",
    r"\s*nodedef>": "a GDF file",
    r"(c\b.*\n)*+p [a-z]+ \d+ \d+": "a DIMACS file",
    r"version https://git-lfs": "a Git LFS pointer, not the file itself",
}
_ENDING = re.compile(
    r"\.(txt|[ct]sv|dat|edges|edgelist|el|ncol|mtx|gml|graphml|gexf|xml|net|paj|parquet|xlsx|json|adjlist)$",
    re.I,
)


def read_network(
    path: str | os.PathLike[str],
    *,
    layout: str | None = None,
    columns: Sequence[str | int] | str | None = None,
    header: bool | None = None,
    labels: str | None = None,
    weights: bool | str | int = False,
    directed: bool | None = None,
    reverse: bool = False,
    encoding: str | None = None,
    name: str | None = None,
) -> Network:
    """Read a list or a matrix, or a Matrix Market, GML, GraphML, GEXF, Pajek or node-link JSON file.

    The network is simple; its `dropped` counts what that cost, and a notice says so.

    layout: "edge-list", "line-list", "matrix", "two-mode" or "adjacency-list", for a table that fits several.
    columns: the two columns of an edge list that hold the ends, by name or by number from 1.
    header: whether a table's first row is a header, for a file that leaves it in doubt.
    labels: the node attribute that labels the nodes of a GML, GraphML, GEXF, Pajek or JSON file.
    weights: True to keep the edges' weights, or the column or attribute that holds them.
    directed: by default a file keeps the direction that it declares, and one that declares none, as most
        edge lists do, is undirected. True directs such a file's edges from their first end to their second.
        False drops any direction.
    reverse: direct the edges against the file, as a list of who follows whom needs.
    encoding: that of text which is not Unicode, such as "cp1252".
    name: what results call the network; by default the file's name, without an ending such as `.txt.gz`.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a {type(path).__name__} is not a path; for a graph, use estimators.as_network")
    ends = [part.strip() for part in columns.split(",")] if isinstance(columns, str) else columns
    if ends is not None and (not isinstance(ends, Sequence) or len(ends) != 2):
        raise InputError(f"--columns is {columns!r}; give two names or numbers, such as 2,3")
    directed = check_direction(directed, reverse)
    if layout is not None:
        check_choice("layout", layout, LAYOUTS)
    options = Options(layout=layout, columns=ends, header=header, labels=labels, weights=weights)

    contents = read_contents(path, encoding)
    listing = _reader(contents, options)(contents, options)
    pa.default_memory_pool().release_unused()  # Arrow would keep several times the file's size
    network = _network_of(listing, directed, name or name_of_file(contents))
    note_lookalikes(contents.source, network.labels)
    if any(network.dropped):
        logger.warning("%s: dropped %s.", contents.source, describe_dropped(network.dropped))
    if directed and not network.directed:
        logger.warning("%s: every edge runs both ways, so the network is undirected.", contents.source)
    elif directed is None and network.directed:
        logger.info("%s declares a direction, which is kept; --undirected drops it.", contents.source)
    return network.reversed() if reverse else network


def name_of_file(contents: Contents) -> str:
    return _ENDING.sub("", contents.name) or contents.name


def _network_of(listing: Listing, directed: bool | None, name: str) -> Network:
    tails, heads, weights = listing.tails, listing.heads, listing.weights
    is_arc = (
        np.broadcast_to(bool(directed) if listing.directed is None else listing.directed, len(tails)) != 0
    )
    arcs = int(np.count_nonzero(is_arc & (tails != heads)))
    if directed is False or not arcs:
        network = Network.from_edges(listing.labels, tails, heads, weights=weights, name=name)
        return dataclasses.replace(network, dropped=network.dropped._replace(directed_edges=arcs))
    # Among directed edges, an undirected one runs both ways.
    both = np.flatnonzero(~is_arc & (tails != heads))
    tails, heads = np.append(tails, heads[both]), np.append(heads, tails[both])
    weights = None if weights is None else np.append(weights, weights[both])
    return Network.from_edges(listing.labels, tails, heads, weights=weights, directed=True, name=name)


def describe_dropped(dropped: Dropped) -> str:
    """As in "2 loops, 1 repeated edge, the direction of 40 edges"."""
    phrases = ("{:,} loop", "{:,} repeated edge", "the direction of {:,} edge")
    counted = zip(phrases, dropped, strict=True)
    return (
        ", ".join(phrase.format(count) + "s" * (count > 1) for phrase, count in counted if count) or "nothing"
    )


def _reader(contents: Contents, options: Options) -> Reader:
    if contents.is_parquet or contents.is_workbook:
        top = ""
    else:  # XML may name an encoding of its own
        top = (
            "<?xml" if contents.data.startswith(b"<?xml") else contents.text[:100_000].decode(errors="ignore")
        )
    kind = next(kind for kind, (start, _, _) in _FORMATS.items() if re.match(start, top, re.IGNORECASE))
    if kind == "a table" and options.columns is options.layout is None:
        if contents.name.lower().endswith(".mtx") and re.match(
            r"(\s*%.*\n)*+\s*(\d+)[ \t]+\2[ \t]+\d+\s", top
        ):
            kind = "Matrix Market"  # without its banner
        for start, other in _OTHER_FILES.items():
            if re.match(start, top, re.IGNORECASE):
                raise InputError(
                    f"{contents.source} is {other}; "
                    "give an edge list, a matrix, Matrix Market, GML, GraphML, GEXF, Pajek or node-link JSON"
                )
    _, reader, taken = _FORMATS[kind]
    for option in ("layout", "columns", "header", "labels"):
        if getattr(options, option) is not None and option not in taken:
            raise InputError(
                f"{contents.source} is read as {kind}, which has no use for --{option}; leave it out"
            )
    return reader
