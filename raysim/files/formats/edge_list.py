"""Edge lists: SNAP, KONECT, Network Repository, NetworkX and Gephi's, in text, xlsx or Parquet."""

import logging
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from estimators.graph.network import MAX_EDGES
from raysim.files.columns import matches, spells_number
from raysim.files.contents import Contents
from raysim.files.formats.edge_columns import check_ends, named_ends, picked_column, weight_column
from raysim.files.formats.edge_header import names_ends, split_header
from raysim.files.formats.edge_rows import edge_rows
from raysim.files.formats.listing import Listing, Options
from raysim.files.labels import numbered
from raysim.files.rows import SPACES, Rows, worksheets
from raysim.files.tables import Table, name_key, parquet_table, table_of

logger = logging.getLogger(__name__)

_UNIT = r"^(-+|[(\[][A-Za-z -]*[)\]])$"
_PRINTED = r"^[(\[{][^)\]}]*$|^[^:]+:$"
_KONECT = re.compile(r"\s*% *(sym|asym|bip)\b")


def read_edge_list(contents: Contents, options: Options) -> Listing:
    table, comments = _table(contents, options)
    if not len(table):
        raise InputError(f"{table.source} has no edges; give a file with a pair of nodes on each row")
    konect = _KONECT.match(comments[0]) if comments else None
    kind = konect[1] if konect else None
    ends = _ends(table, options, trusted=bool(konect))

    columns = [table.column_at(position) for position in ends]
    for column in columns:
        if column.empty.any():
            raise column.error(int(column.empty.argmax()), "; give each row the two ends of an edge")
    if any(table.names) and all(matches(column.cells[:1], _UNIT).all() for column in columns):
        raise columns[0].error(0, ", which looks like a unit, not a node; remove the row")
    cells = [column.cells for column in columns]
    if kind == "bip":
        logger.info("%s numbers each of its two kinds of node from 1; here they are L1 and R1.", table.source)
        cells = [
            pc.replace_substring_regex(side, "^", letter) for letter, side in zip("LR", cells, strict=True)
        ]
    labels, positions = numbered(pa.concat_arrays(cells))
    tails, heads = np.split(positions, 2)

    directed = _directed(table, kind == "asym" or any(re.match(r"\W*Directed", line) for line in comments))
    arcs = int(np.count_nonzero(directed & (tails != heads)))
    return Listing(labels=labels, tails=tails, heads=heads, weights=_weights(table, ends, options), arcs=arcs)


def _table(contents: Contents, options: Options) -> tuple[Table, list[str]]:
    """The edges as a table whose names are empty if it has no header, and the comments above it."""
    if contents.is_parquet:
        return parquet_table(contents, MAX_EDGES), []
    comments: list[str] = []
    if contents.is_workbook:
        rows = _sheet_of_edges(contents)
    else:
        rows, comments = edge_rows(contents, options)
    if not len(rows):
        raise InputError(f"{rows.source} has no edges; give a file with a pair of nodes on each row")
    if matches(rows[:100].column(0), _PRINTED).mean() > 0.9:
        raise InputError(
            f"{rows.where(0)}: {rows.row(0)[0][:60]!r} is a piece of a printed list; give two nodes a line "
            "with no brackets or colon, and a tab between labels that hold spaces or commas"
        )
    names, rows = split_header(rows, comments, options.header)
    if names is None and options.columns is None and rows.separator == SPACES:
        _check_even(rows)
    return table_of(rows, names or [""] * int(rows.widths.max())), comments


def _sheet_of_edges(contents: Contents) -> Rows:
    sheets = list(worksheets(contents))
    named = [rows for rows in sheets if any(map(names_ends, rows.head(10)))]
    for found in (sheets, named):
        if len(found) == 1:
            return found[0]
    raise InputError(
        f"{contents.source} has {len(sheets)} sheets with data; give just one the columns source and target"
    )


def _check_even(rows: Rows) -> None:
    """Where labels hold spaces, or lines list neighbours, the first two words are not the edges."""
    if rows.widths.min() == 1 or rows.widths.max() == 2:
        return
    if rows.widths.min() == rows.widths.max():
        # As in "Ann Lee E1": the first two share no word, and the third is no number, date or kind of edge.
        first, second, third = (rows[:20_000].column(position) for position in range(3))
        shared = any(pc.any(pc.is_in(second, column)).as_py() for column in (first, third))
        if (
            shared
            or rows.quoted
            or spells_number(first).all()
            or len(pc.unique(third.filter(matches(third, r"^\pL")))) <= 5
        ):
            return
        raise InputError(
            f"{rows.where(0)}: {rows.widths[0]} words, of which the first two may be one label; put quotes "
            "round labels that hold spaces, or give --columns 1,2 if the first two words are the ends"
        )
    longer = rows[rows.widths > 2]
    third = longer.column(2)
    # An optional weight and time are fine, unless they are as plainly neighbours as in "0 1 2 3 4".
    attributes = spells_number(third) & ((longer.widths <= 4) | (rows.widths.min() > 2))
    if (attributes | matches(third, "^[#%]")).all():
        return
    usual = np.bincount(rows.widths).argmax()
    row = int((rows.widths != usual).argmax())
    raise InputError(
        f"{rows.where(row)}: {rows.widths[row]} words where most lines have {usual}; give one edge a line, "
        "with quotes round labels that hold spaces, or --columns 1,2 if the first two words are the ends"
    )


def _ends(table: Table, options: Options, *, trusted: bool) -> tuple[int, int]:
    if options.columns is not None:
        tail, head = (picked_column(table, given) for given in options.columns)
        if tail == head:
            raise InputError(f"--columns names column {tail + 1} twice; give the two ends' columns")
        return tail, head
    if named := named_ends(table):
        return named
    if len(table.names) < 2:
        raise table.column_at(0).error(
            0, " and there is no other; give two nodes a line, apart by spaces, a tab, a comma or a semicolon"
        )
    row_numbers = len(table.names) > 2 and any(table.names) and table.names[0] in ("", "Unnamed: 0")
    first = int(row_numbers)
    if not trusted:
        check_ends(table, first)
    return first, first + 1


def _directed(table: Table, declared: bool) -> np.ndarray | bool:
    """Which edges the file calls directed, in its comments or in Gephi's Type column."""
    for position, name in enumerate(table.names):
        if name_key(name) == "type":
            return matches(table.cells(position), "(?i)^directed$")
    return declared


def _weights(table: Table, ends: tuple[int, int], options: Options) -> np.ndarray | None:
    if options.weights is False:
        return None
    position = (
        weight_column(table, ends) if options.weights is True else picked_column(table, options.weights)
    )
    column = table.column_at(position)
    weights = column.numbers("give each edge a number for its weight")
    if column.missing.any():
        raise column.error(int(column.missing.argmax()), "; give each edge a number for its weight")
    return weights
