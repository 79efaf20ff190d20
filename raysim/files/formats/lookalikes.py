"""Refuse a file that would pass for an edge list, but does not have one edge a line."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from raysim.files.cells import is_distinct, matches
from raysim.files.columns import spells_number
from raysim.files.labels import as_integers
from raysim.files.rows import Rows
from raysim.files.tables import Table

_PRINTED = r"^[(\[{][^)\]}]*$|^[^:]+:$"


def check_not_printed(rows: Rows) -> None:
    """Stop at what Python prints, such as (0, 1) or 0: [1, 2]."""
    if matches(rows[:100].column(0), _PRINTED).mean() > 0.9:
        raise InputError(
            f"{rows.where(0)}: {rows.row(0)[0][:60]!r} is a piece of a printed list; give two nodes a line "
            "with no brackets or colon, and a tab between labels that hold spaces or commas"
        )


def check_even(rows: Rows) -> None:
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


def check_shape(table: Table, columns: list[pa.Array]) -> None:
    """Stop if the rows of a table of three or more columns are not edges at all."""
    rows, width, headed = len(table), len(table.names), any(map(str.isalpha, "".join(table.names)))
    if rows - 1 <= width <= rows + 2 and _is_matrix(table):
        kind = "an adjacency matrix; give an edge list, or pass the matrix to estimators.as_network"
    elif (
        not headed
        and rows <= 3
        and width > (3 if rows == 2 else 4)
        and matches(table.cells(width - 1), ".").all()
    ):
        kind = "one edge a column; save it transposed, with one edge a line"
    elif not headed and _lists_neighbours(*columns):
        kind = "an adjacency list; give one edge a line, or pass the graph to estimators.as_network"
    else:
        return
    raise InputError(
        f"{table.source} looks like {kind}. If it is an edge list, give its ends, such as --columns 1,2"
    )


def _lists_neighbours(nodes: pa.Array, second: pa.Array, *others: pa.Array) -> bool:
    """Whether each node has one row, in which the cells after the second are nodes too."""
    if not is_distinct(nodes):
        return False
    cells = pa.concat_arrays(others)
    more = cells.filter(pc.not_equal(cells, ""))
    known = pc.mean(pc.is_in(more, pa.concat_arrays([nodes, second]))).as_py() or 0
    if len(more) < len(cells):
        return known >= 0.5 or (known > 0 and as_integers(more) is not None)
    loops = any(pc.any(pc.equal(nodes, column)).as_py() for column in (second, *others))
    return known == 1 and not loops and 2 * len(pc.unique(more)) > len(nodes) > 3


def _is_matrix(table: Table) -> bool:
    """Whether a square table of numbers has zeros down its diagonal, or little else than 0 and 1."""
    size = min(len(table), len(table.names))
    labelled = len(table.names) - size
    columns = [table.cells(labelled + position)[-size:] for position in range(min(size, 50))]
    if size < 3 or not all(spells_number(column).all() for column in columns):
        return False
    zero = [matches(column, r"^0([.,]0*)?(e\+00)?$") for column in columns]
    binary = all(matches(column, r"^[01]([.,]0*)?(e\+00)?$").all() for column in columns)
    return binary or all(cells[position] for position, cells in enumerate(zero))
