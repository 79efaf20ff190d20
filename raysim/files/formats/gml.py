"""GML, parsed by igraph."""

import re
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from estimators.errors import InputError
from raysim.files.contents import Contents
from raysim.files.listing import Listing, Options, linked, unescaped
from raysim.files.tables import Table

# A key with its value, a list that opens, a comment, or a stray string.
_PIECE = re.compile(r'\b(\w++)(\s*+)(?:"([^"]*)"|([^\s\[\]"#]+))|\b(graph\s*\[)|#.*|"[^"]*"')


def read_gml(contents: Contents, options: Options) -> Listing:
    """igraph holds numbers as floats and refuses ids that are text, so it is given a code for each value."""
    import igraph

    source, codes, graphs = contents.source, {"0": 0, "1": 1}, []

    def encode(piece: re.Match[str]) -> str:
        key, gap, quoted, bare, graph = piece.groups()
        graphs.extend([graph] if graph else [])
        if key is None or key == "Version":
            return "" if key or piece[0][0] == "#" else piece[0]
        return f"{key}{gap} {codes.setdefault(bare or quoted, len(codes))} " + "\n" * (quoted or "").count(
            "\n"
        )

    text = _PIECE.sub(encode, contents.text.decode())
    if len(graphs) > 1:
        raise InputError(f"{source} holds several graphs; give a file with one")
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        (file := Path(folder, "graph.gml")).write_bytes(text.encode())
        try:
            graph = igraph.Graph.Read_GML(str(file))
        except igraph.InternalError as error:
            cause = re.sub(r"^Error at \S+ |\.? --.*", "", str(error))
            raise InputError(f"{source} is not valid GML: {cause}; mend it or export it again") from None
    if "id" not in graph.vs.attributes():
        raise InputError(f"{source} has 0 nodes with an id; give each node one")
    values = unescaped(pa.array(list(codes), pa.large_string()))

    def table(kind: str, records: Any, **columns: Any) -> Table:
        columns |= {name: records[name] for name in records.attributes()}

        def cells(position: int) -> pa.Array:
            coded = pa.array(list(columns.values())[position], pa.float64(), from_pandas=True)
            return values.take(coded.cast(pa.int64())).fill_null("")

        return Table(source, list(columns), np.arange(1, len(records) + 1), cells, kind)

    tails, heads = np.array(graph.vs["id"])[np.array(graph.get_edgelist(), int).reshape(-1, 2).T]
    edges = table("edge", graph.es, source=tails, target=heads)
    return linked(table("node", graph.vs), edges, options, ("label", "name"), graph.is_directed())
