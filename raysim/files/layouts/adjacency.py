"""Adjacency lists: a node on each row, and after it its neighbours."""

import numpy as np

from estimators.errors import InputError
from raysim.files.cells import is_distinct, matches
from raysim.files.labels import numbered
from raysim.files.listing import Listing, Options
from raysim.files.rows import Rows


def read_adjacency(rows: Rows, options: Options) -> Listing:
    if options.weights is not False:
        raise InputError(f"{rows.source} is an adjacency list, which has no weights; read it without them")
    rows = rows[1:] if options.header else rows
    cells, owners, columns = rows.flat()
    given = matches(cells.column(0), "(?s).")
    if not given[columns == 0].all():
        raise InputError(
            f"{rows.where(int(given[columns == 0].argmin()))}: the first cell is empty; name the node"
        )
    labels, positions = numbered(cells[given].column(0))
    is_node = columns[given] == 0
    return Listing(
        labels=labels, tails=positions[is_node][owners[given][~is_node]], heads=positions[~is_node]
    )


def fits_adjacency(rows: Rows) -> bool | None:
    """True if each node has one row and the rows are no edges with weights; None if they could be either."""
    if (rows.widths == 2).all() or not is_distinct(rows[:1000].column(0)):
        return False
    if not is_distinct(nodes := rows.column(0)) or not matches(nodes, ".").all():
        return False
    cells, owners, columns = rows.flat()
    positions = numbered(cells.column(0))[1].astype(np.int64)
    nodes, heads = positions[columns == 0], positions[columns > 0]
    tails = nodes[owners[columns > 0]]
    pairs, is_even = tails << 32 | heads, rows.widths.min() == rows.widths.max()
    if len(heads) and np.isin(heads, nodes).all() and len(np.unique(pairs)) == len(pairs):
        is_mutual = np.isin(pairs, heads << 32 | tails).all()
        if is_mutual or rows.widths.min() == 1 or (rows.widths.max() > 4 and not is_even):
            return True
    further = positions[columns > 1]
    known = np.isin(further, positions[columns <= 1])
    if is_even:
        is_varied = known.all() and 2 * len(set(further)) > len(rows) > 3
        return None if is_varied and (tails != heads).all() else False
    if rows.widths.max() > rows.widths.min() + 2 and not matches(rows.column(2), "^[#%]").any():
        return None
    return None if known.any() and (rows.widths.max() > 3 or (tails != heads).all()) else False
