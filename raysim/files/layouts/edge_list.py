"""One edge a row, as SNAP, KONECT, NetworkX and Gephi write; or one case a row, with its infector if any."""

import dataclasses
import logging
import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from estimators.errors import InputError
from raysim.files.cells import flags, is_distinct, matches
from raysim.files.columns import Column, spells_number
from raysim.files.delimited import SPACES
from raysim.files.labels import numbered
from raysim.files.layouts.ends import find_ends, picked_column, weight_column
from raysim.files.layouts.header import split_header
from raysim.files.listing import Listing, Options, weights_in
from raysim.files.rows import Rows
from raysim.files.tables import Table, name_key, table_of

logger = logging.getLogger(__name__)

_UNIT = r"^(-+|[(\[][A-Za-z -]*[)\]])$"
_DECLARATION = re.compile(r"\W*(un)?directed\b(\s*[:=]\s*(?:false|no|0)\b)?", re.IGNORECASE)
_KONECT = re.compile(r"\s*% *(sym|asym|bip)\b")


def read_edge_list(rows: Rows | Table, comments: list[str], options: Options) -> Listing:
    table, konect = edge_table(rows, comments, options), _KONECT.match(comments[0]) if comments else None
    if options.columns is None:
        ends = find_ends(table, trusted=bool(konect or options.layout))
    else:
        ends = picked_column(table, options.columns[0]), picked_column(table, options.columns[1])
    if ends[0] == ends[1]:
        raise InputError(f"--columns names column {ends[0] + 1} twice; give the two ends' columns")
    columns = [table.column_at(position) for position in ends]
    if any(table.names) and all(matches(column.cells[:1], _UNIT).all() for column in columns):
        raise columns[0].error(0, ", which looks like a unit, not a node; remove the row")
    cells, absent = [column.cells for column in columns], absent_ends(table, ends, columns)
    if konect and konect[1] == "bip":
        logger.info("%s numbers each of its two kinds of node from 1; here they are L1 and R1.", table.source)
        cells = [pc.replace_substring_regex(side, "^", mark) for mark, side in zip("LR", cells, strict=True)]
    linked: np.ndarray | slice = slice(None)
    if absent[0].any() or absent[1].any():
        _check_line_list(columns, absent, options)
        linked = ~(absent[0] | absent[1])
        logger.info("%s is a line list, in which %d cases have no infector.", table.source, (~linked).sum())
        cells = [pc.if_else(absent[end], cells[1 - end], cells[end]) for end in (0, 1)]
    labels, positions = numbered(*cells)
    tails, heads = (side[linked] for side in np.split(positions, 2))

    weights, directed = None, declared_direction(table, comments)
    if options.weights is not False:
        at = weight_column(table, ends) if options.weights is True else picked_column(table, options.weights)
        column = table.column_at(at)
        kept = column.cells if isinstance(linked, slice) else column.cells.filter(linked)
        weights = weights_in(dataclasses.replace(column, cells=kept, lines=column.lines[linked]))
    directed = directed[linked] if isinstance(directed, np.ndarray) else directed
    return Listing(labels=labels, tails=tails, heads=heads, weights=weights, directed=directed)


def edge_table(rows: Rows | Table, comments: list[str], options: Options) -> Table:
    """The edges as a table whose names are empty if it has no header."""
    if isinstance(rows, Table):
        return rows
    names, rows = split_header(rows, comments, options.header)
    if not len(rows):
        raise InputError(f"{rows.source} has no edges; give a file with a pair of nodes on each row")
    if names is None and options.columns is options.layout is None and rows.separator == SPACES:
        _check_words(rows)
    return table_of(rows, names or [""] * int(rows.widths.max()))


def absent_ends(table: Table, positions: Sequence[int], columns: Sequence[Column]) -> list[np.ndarray]:
    """Which ends are empty, or say NA where all other labels are numbers or in quotes."""
    if table.rows and any((column.missing & ~column.empty).any() for column in columns):
        bare = table.rows.unquoted()
        unquoted = [dataclasses.replace(columns[0], cells=bare.column(position)) for position in positions]
        if all((column.missing | column.is_number()).all() for column in unquoted):
            return [bare.missing | column.empty for bare, column in zip(unquoted, columns, strict=True)]
    return [column.empty for column in columns]


def declared_direction(table: Table, comments: list[str]) -> np.ndarray | bool | None:
    """Which edges the file calls directed, in Gephi's Type column or in comments. None if it is silent."""
    for position, name in enumerate(table.names[:1000]):
        if name_key(name) == "type" and matches(cells := table.cells(position), "(?i)^(un)?directed$").any():
            return matches(cells, "(?i)^directed$")
    if konect := _KONECT.match(comments[0]) if comments else None:
        return konect[1] == "asym"
    said = next(filter(None, map(_DECLARATION.match, comments)), None)
    return None if said is None else bool(said[1]) == bool(said[2])


def _check_line_list(columns: list[Column], absent: list[np.ndarray], options: Options) -> None:
    """In a line list each case has one row, and its infector is named as such or is mostly a case too."""
    columns[0].refuse(absent[0] & absent[1], "; name the row's nodes or remove it, or give --layout two-mode")
    side = int(absent[1].any())
    infectors, cases = columns[side].cells.filter(~absent[side]), columns[1 - side].cells
    positions = numbered(infectors, cases)[1]
    known = np.isin(positions[: len(infectors)], positions[len(infectors) :])
    fits = is_distinct(cases) and not absent[1 - side].any() and 2 * known.sum() >= len(known)
    if options.layout != "line-list" and (
        options.layout or not (fits or "infect" in columns[side].name.lower())
    ):
        columns[side].refuse(
            absent[side],
            "; give each row the two ends of an edge, or --layout line-list to keep the other as a node; "
            "for a matrix, --layout matrix or --layout two-mode",
        )


def _check_words(rows: Rows) -> None:
    """Where labels hold spaces, the first two words are not the ends. What follows ends is mostly numbers."""
    longer = rows[rows.widths > 2][:20_000]
    first, second, third = (longer.column(position) for position in range(3))
    if rows.widths.min() < rows.widths.max():
        fits = (spells_number(third) & ((longer.widths <= 4) | (rows.widths.min() > 2))) | matches(
            third, "^[#%]"
        )
        odd = rows.widths != np.bincount(rows.widths).argmax()
        row = None if fits.all() else int(odd.argmax())
    else:  # as in "Ann Lee E1": the first two share no word, and the third is no number, date or kind of edge
        kinds = len(third.filter(matches(third, r"^\pL")).unique())
        shared = kinds <= 5 or any(flags(pc.is_in(second, column)).any() for column in (first, third))
        row = None if shared or spells_number(longer.unquoted().column(0)).all() else 0
    if row is not None:
        raise InputError(
            f"{rows.where(row)}: {rows.widths[row]} words, of which two may be one label; put quotes round "
            "labels that hold spaces, or give --columns 1,2 if the first two are the ends, or else "
            "--layout adjacency-list"
        )
