"""What every format's reader is asked for and gives back, and how tables of nodes and edges become that."""

import html
import itertools
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from estimators.graph.convert import is_triangular
from estimators.graph.network import check_size
from raysim.files.cells import flags, is_distinct
from raysim.files.columns import Column
from raysim.files.contents import check_room
from raysim.files.labels import numbered
from raysim.files.tables import Table

logger = logging.getLogger(__name__)

_PER_NODE, _PER_LABEL = 40, 260  # bytes of memory at the peak


@dataclass(frozen=True, kw_only=True)
class Options:
    """The arguments of `read_network`."""

    layout: str | None = None
    columns: Sequence[str | int] | None = None
    header: bool | None = None
    labels: str | None = None
    weights: bool | str | int = False


@dataclass(frozen=True, kw_only=True)
class Listing:
    """A network as its file lists it. Ends are positions in `labels`;

    `directed` is what the file declares, of each edge or of all, and None if it declares nothing.
    """

    labels: np.ndarray | range
    tails: np.ndarray
    heads: np.ndarray
    weights: np.ndarray | None = None
    directed: np.ndarray | bool | None = None


def check_claim(source: str, nodes: int, edges: int, *, labelled: bool = False) -> None:
    """Refuse the size that a header states. Its nodes take memory, though they need no line in the file."""
    check_size(nodes, edges)
    check_room(source, nodes * (_PER_LABEL if labelled else _PER_NODE))


def declared_by_matrix(rows: np.ndarray, columns: np.ndarray) -> bool | None:
    """A matrix declares a direction, unless it may be half of a symmetric one."""
    return None if is_triangular(rows, columns) else True


def records_table(source: str, kind: str, records: Sequence[dict[str, str]], *needed: str) -> Table:
    """Nodes or edges with their attributes as columns. One that a record lacks is empty."""
    names = list(dict.fromkeys(itertools.chain(needed, itertools.chain.from_iterable(records))))

    def cells(position: int) -> pa.Array:
        return pa.array([record.get(names[position], "") for record in records], pa.large_string())

    return Table(source, names, np.arange(1, len(records) + 1), cells, kind)


def linked(
    nodes: Table, edges: Table, options: Options, usual: Sequence[str], directed: np.ndarray | bool | None
) -> Listing:
    """The network of nodes that have an `id`, and edges that have those for a `source` and a `target`."""
    check_size(len(nodes), len(edges))
    labels, positions = chosen_labels(nodes, options.labels, usual)
    ids = nodes.column("id").cells
    if not is_distinct(ids):
        raise InputError(f"{nodes.source}: {_shared('id', ids)}; give each its own")
    ends = [edges.column(name) for name in ("source", "target")]
    found = pc.index_in(pa.concat_arrays([end.cells for end in ends]), ids)
    if found.null_count:
        side, edge = divmod(int(flags(found.is_null()).argmax()), len(edges))
        raise ends[side].error(edge, ", which is no node's id; add the node or remove the edge")
    tails, heads = np.split(positions[found.to_numpy()], 2)
    weights = chosen_weights(edges, options.weights)
    return Listing(labels=labels, tails=tails, heads=heads, weights=weights, directed=directed)


def chosen_labels(nodes: Table, wanted: str | None, usual: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The labels, and each node's place in them: `wanted`, a `usual` one that tells all apart, or `id`."""
    source, names, ids = nodes.source, nodes.names, nodes.column("id").cells
    if wanted is not None and wanted not in names:
        raise InputError(
            f"{source} has no node attribute {wanted!r}; give --labels one of {', '.join(names)}"
        )
    for name in [name for name in (*usual, "id") if name in names] if wanted is None else [wanted]:
        cells = pc.utf8_trim_whitespace(nodes.column(name).cells)
        labels, positions = numbered(cells)
        if (lacking := pc.index(cells, "").as_py()) >= 0:
            problem = f"the node with id {ids[lacking].as_py()!r} has no {name}"
        elif len(labels) < len(cells):
            problem = _shared(name, pa.array(labels[positions]))
        else:
            if wanted is None and name != "id" and not cells.equals(ids):
                logger.info("%s: nodes go by their %s; --labels id takes their ids instead.", source, name)
            return labels, positions
        if name in (wanted, "id"):
            break
        logger.info("%s: %s, so nodes do not go by it.", source, problem)
    raise InputError(f"{source}: {problem}; each node needs one of its own")


def chosen_weights(edges: Table, wanted: bool | str | int) -> np.ndarray | None:
    """The edges' weights, if `wanted`: the attribute of that name, or for True `weight` or `value`."""
    if wanted is False:
        return None
    names = [name for name in edges.names if name not in ("source", "target")]
    usual = [name for word in ("weight", "value") for name in names if name.lower() == word]
    name = [*usual, "weight"][0] if wanted is True else wanted
    if name not in names:
        others = f"choose from {', '.join(names)}" if names else "read it without weights"
        raise InputError(f"{edges.source} has no edge attribute {name!r}; {others}")
    return weights_in(edges.column(str(name)))


def weights_in(column: Column) -> np.ndarray:
    mend = "give each edge a number for its weight"
    column.refuse(column.missing, f"; {mend}")
    return column.numbers(mend)


def unescaped(cells: pa.Array) -> pa.Array:
    """Only whole entities: `html.unescape` alone would also change the "&copy" of "cut&copy"."""
    escaped = pc.match_substring(cells, "&")
    plain = [
        re.sub(r"&#?\w{1,10};", lambda entity: html.unescape(entity[0]), cell)
        for cell in cells.filter(escaped).to_pylist()
    ]
    return pc.replace_with_mask(cells, escaped, pa.array(plain, cells.type)) if plain else cells


def _shared(name: str, cells: pa.Array) -> str:
    values, counts = cells.value_counts().flatten()
    return f"two nodes have the {name} {values.filter(pc.greater(counts, 1))[0].as_py()!r}"
