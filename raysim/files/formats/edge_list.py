"""Edge lists: SNAP, KONECT, Network Repository, NetworkX and Gephi's, in text, xlsx or Parquet."""

import logging
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from raysim.files.cells import matches
from raysim.files.contents import Contents
from raysim.files.delimited import SPACES
from raysim.files.formats.edge_columns import check_ends, named_ends, picked_column, weight_column
from raysim.files.formats.edge_header import names_ends, split_header
from raysim.files.formats.edge_rows import edge_rows
from raysim.files.formats.listing import Listing, Options, weights_in
from raysim.files.formats.lookalikes import check_even, check_not_printed
from raysim.files.labels import numbered
from raysim.files.parquet import parquet_columns
from raysim.files.rows import Rows
from raysim.files.tables import Table, name_key, table_of
from raysim.files.workbooks import worksheets

logger = logging.getLogger(__name__)

_UNIT = r"^(-+|[(\[][A-Za-z -]*[)\]])$"
_DECLARATION = re.compile(r"\W*(un)?directed\b(\s*[:=]\s*(?:false|no|0)\b)?", re.IGNORECASE)
_KONECT = re.compile(r"\s*% *(sym|asym|bip)\b")


def read_edge_list(contents: Contents, options: Options) -> Listing:
    table, comments = edge_table(contents, options)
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

    directed = declared_direction(table, comments)
    weights = _weights(table, ends, options)
    return Listing(labels=labels, tails=tails, heads=heads, weights=weights, directed=directed)


def edge_table(contents: Contents, options: Options) -> tuple[Table, list[str]]:
    """The edges as a table whose names are empty if it has no header, and the comments above it."""
    if contents.is_parquet:
        return Table(contents.source, *parquet_columns(contents)), []
    comments: list[str] = []
    if contents.is_workbook:
        rows = _sheet_of_edges(contents)
    else:
        rows, comments = edge_rows(contents, options)
    if not len(rows):
        raise InputError(f"{rows.source} has no edges; give a file with a pair of nodes on each row")
    check_not_printed(rows)
    names, rows = split_header(rows, comments, options.header)
    if names is None and options.columns is None and rows.separator == SPACES:
        check_even(rows)
    return table_of(rows, names or [""] * int(rows.widths.max())), comments


def _sheet_of_edges(contents: Contents) -> Rows:
    sheets = worksheets(contents)
    named = [rows for rows in sheets if any(map(names_ends, rows.head(10)))]
    for found in (sheets, named):
        if len(found) == 1:
            return found[0]
    raise InputError(
        f"{contents.source} has {len(sheets)} sheets with data; give just one the columns source and target"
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


def declared_direction(table: Table, comments: list[str]) -> np.ndarray | bool | None:
    """Which edges the file calls directed, in Gephi's Type column or in comments. None if it is silent."""
    for position, name in enumerate(table.names):
        if name_key(name) == "type" and matches(cells := table.cells(position), "(?i)^(un)?directed$").any():
            return matches(cells, "(?i)^directed$")
    if konect := _KONECT.match(comments[0]) if comments else None:
        return konect[1] == "asym"
    said = next(filter(None, map(_DECLARATION.match, comments)), None)
    return None if said is None else bool(said[1]) == bool(said[2])


def _weights(table: Table, ends: tuple[int, int], options: Options) -> np.ndarray | None:
    if options.weights is False:
        return None
    position = (
        weight_column(table, ends) if options.weights is True else picked_column(table, options.weights)
    )
    return weights_in(table.column_at(position))
