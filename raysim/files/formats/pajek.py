"""Pajek: the first network of a file, without the partitions and vectors that may follow it.

igraph and NetworkX refuse a file with several relations, such as `*Arcs :1 "likes"`. igraph also stops at a
blank or indented line, and gives the edges up to there as if they were all.
"""

import itertools

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from raysim.files.cells import flags, matches, parsed
from raysim.files.columns import Column
from raysim.files.contents import Contents
from raysim.files.delimited import SPACES, comment_lines, split_lines, text_lines
from raysim.files.listing import (
    Listing,
    Options,
    check_claim,
    chosen_labels,
    declared_by_matrix,
    unescaped,
    weights_in,
)
from raysim.files.rows import Rows
from raysim.files.tables import Table

_LINKS = {"*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix"}
_OTHER_DATA = {"*partition", "*vector", "*permutation", "*cluster", "*hierarchy"}


def read_pajek(contents: Contents, options: Options) -> Listing:
    source, lines = contents.source, text_lines(contents)
    if not isinstance(options.weights, bool) and options.weights != "weight":
        raise InputError(f"{source} has no edge attribute {options.weights!r}; choose from weight")
    skip = comment_lines(lines, "%")
    skip[: matches(lines[:1000], r"(?i)^\s*\*(vertices|network)").argmax()] = True  # a title
    vertices, links = _sections(split_lines(source, lines, SPACES, skip=skip))
    # In a file of several relations, an edge may begin with the number of its own, as in "2: 3 4".
    links = [
        (kind, rows.without_first_cells(flags(pc.ends_with(rows.column(0), ":")))) for kind, rows in links
    ]
    # A second number is that of the first kind of vertex, in a network of two kinds.
    sizes = [int(cell) for cell in vertices.row(0)[1:3] if cell.isdecimal() and len(cell) < 100] or [0]
    check_claim(source, sizes[0], 0)

    sections = [_edges(kind, rows, sizes, bool(options.weights)) for kind, rows in links if len(rows)]
    tails, heads, weights, directed = map(
        np.concatenate, zip(*sections or [(np.zeros(0, int),) * 4], strict=True)
    )
    if options.weights and all(kind != "*matrix" and (rows.widths < 3).all() for kind, rows in links):
        raise InputError(f"{source} has no edge attribute 'weight'; read it without weights")
    labels: np.ndarray | range = range(1, sizes[0] + 1)
    if (vertices[1:].widths > 1).any() or options.labels not in (None, "id"):
        labels, positions = chosen_labels(_nodes(vertices[1:], sizes[0]), options.labels, ("name",))
        tails, heads = positions[tails], positions[heads]
    else:
        _vertices(vertices[1:], 0, sizes[0])  # a stray line may be the *Edges that the file lacks
    return Listing(
        labels=labels,
        tails=tails,
        heads=heads,
        weights=weights if options.weights else None,
        directed=directed,
    )


def _sections(rows: Rows) -> tuple[Rows, list[tuple[str, Rows]]]:
    """The *Vertices line with the rows under it, and the kind and rows of each section of edges."""
    cuts = [*np.flatnonzero(flags(pc.starts_with(rows.column(0), "*"))), len(rows)]
    kinds = [rows.row(cut)[0].lower().partition(":")[0] for cut in cuts[:-1]]
    ours = list(itertools.takewhile({"*network", "*vertices", *_LINKS}.__contains__, kinds))
    if len(ours) < len(kinds) and kinds[len(ours)] not in _OTHER_DATA:
        raise InputError(f"{rows.where(cuts[len(ours)])}: an unknown section; give *Edges, *Arcs or the like")
    if ours.count("*vertices") > 1 or _LINKS & set(kinds[len(ours) :]):
        raise InputError(
            f"{rows.source} holds several networks, or edges after other data; save one as a .net file"
        )
    if "*vertices" not in ours:
        raise InputError(f"{rows.source} has no line such as *Vertices 34; mend it or export it again")
    first = ours.index("*vertices")
    links = [(kind, rows[cuts[at] + 1 : cuts[at + 1]]) for at, kind in enumerate(ours) if kind in _LINKS]
    return rows[cuts[first] : cuts[first + 1]], links


def _nodes(rows: Rows, count: int) -> Table:
    """A vertex with no label goes by its number."""
    check_claim(rows.source, count, 0, labelled=True)
    ids = pa.array(np.arange(1, count + 1)).cast(pa.large_string())
    listed = np.full(count, -1)
    listed[_vertices(rows, 0, count)] = np.arange(len(rows))
    names = unescaped(rows.column(1)).take(pa.array(listed, mask=listed < 0)).fill_null("")
    columns = [ids, pc.if_else(pc.equal(names, ""), ids, names)]
    return Table(rows.source, ["id", "name"], listed, columns.__getitem__)


def _edges(kind: str, rows: Rows, sizes: list[int], weighted: bool) -> tuple[np.ndarray, ...]:
    """The tails, heads, weights and direction of one section's edges."""
    if kind in ("*arcs", "*edges"):
        tails, heads, weights = _vertices(rows, 0, sizes[0]), _vertices(rows, 1, sizes[0]), np.ones(len(rows))
        if weighted:  # a word there begins the edge's colour or the like
            given = matches(rows.column(2), r"^\PL")
            weights[given] = weights_in(_column(rows[given], 2, "the weight"))
    elif kind == "*matrix":
        values = _column(rows.flat()[0], 0, "an entry").numbers("give a number")
        first = sizes[1] if len(sizes) > 1 else 0
        shape = first or sizes[0], sizes[0] - first
        if len(values) != shape[0] * shape[1] or min(shape) < 0:
            raise InputError(
                f"{rows.where(0)}: the matrix has {len(values):,} entries; give {shape[0]} × {shape[1]}"
            )
        tails, heads = np.nonzero(values.reshape(shape))
        heads, weights = heads + first, values[values != 0]
        return tails, heads, weights, np.full(len(tails), bool(declared_by_matrix(tails, heads)))
    else:
        neighbours, owners, _ = rows.without_first_cells(True).flat()
        tails, heads = _vertices(rows, 0, sizes[0])[owners], _vertices(neighbours, 0, sizes[0])
        weights = np.ones(len(heads))
    return tails, heads, weights, np.full(len(tails), not kind.startswith("*edges"))


def _column(rows: Rows, position: int, name: str) -> Column:
    return Column(name, rows.column(position), rows.lines, f"{rows.source}, line")


def _vertices(rows: Rows, position: int, count: int) -> np.ndarray:
    """A column of vertices' numbers, counted from 0. In Pajek's lists, a minus sign is of no account."""
    column = _column(rows, position, "a vertex")
    numbers = parsed(column.cells, pa.int64())
    bad = (
        ~matches(column.cells, r"^-?\d{1,18}$")
        if numbers is None
        else (numbers == 0) | (abs(numbers) > count)
    )
    if numbers is None or bad.any():
        raise column.error(int(bad.argmax()), f"; give a number from 1 to {count}, or put % before the line")
    return abs(numbers) - 1
