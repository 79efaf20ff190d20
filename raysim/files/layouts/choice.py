"""The rule for tables: one is read in the layout that it fits, and otherwise the user is asked."""

import logging

import numpy as np
import pyarrow as pa

from estimators.errors import InputError
from raysim.files.contents import Contents
from raysim.files.layouts.adjacency import fits_adjacency, read_adjacency
from raysim.files.layouts.edge_list import read_edge_list
from raysim.files.layouts.header import below_titles, names_ends
from raysim.files.layouts.matrices import grid_of, read_matrix, resembles_matrix
from raysim.files.layouts.text import network_rows
from raysim.files.listing import Listing, Options
from raysim.files.rows import Rows
from raysim.files.tables import Table

logger = logging.getLogger(__name__)

LAYOUTS = ("edge-list", "line-list", "matrix", "two-mode", "adjacency-list")
_USUAL = ("edge-list", "two-mode")  # which nearly any table can be read as


def read_rows(contents: Contents, options: Options) -> Listing:
    found, comments = network_rows(contents, options)
    layout = options.layout
    if options.columns is not None and layout not in (None, *LAYOUTS[:2]):
        raise InputError(f"--layout {layout} has no use for --columns; leave one of them out")
    is_named = isinstance(found, Table) and (names_ends(found.names) or len(found.names) < 3)
    if layout in LAYOUTS[:2] or (layout is None and (options.columns or is_named)):
        return read_edge_list(found, comments, options)
    rows, header = (found, options.header) if isinstance(found, Rows) else (_rows_of(found), True)
    layout = layout or _fitting(rows, comments, header)
    if layout == "edge-list":
        return read_edge_list(found, comments, options)
    if layout == "adjacency-list":
        return read_adjacency(rows, options)
    return read_matrix(grid_of(below_titles(rows), header), options, two_mode=layout == "two-mode")


def _fitting(rows: Rows, comments: list[str], header: bool | None) -> str:
    """The one layout that the rows fit. Rows that cannot be anything else are edges."""
    body = below_titles(rows)
    top, width = body.row(0), body.widths.max()
    # Usual names settle it, unless they may be the nodes of a matrix, which begin its rows or run on to V3.
    is_square = width > 3 and len(body) - 1 <= width and set(top[1:]) <= set(body.column(0).to_pylist())
    is_named = names_ends(top, plain_only="V3" in top or len(body) <= width + 1) and not is_square
    if is_named or any(line.startswith(("% sym", "% asym", "% bip", "source target")) for line in comments):
        return "edge-list"
    fits = {"adjacency-list": False if header else fits_adjacency(rows)}
    try:
        fits |= grid_of(body[: max(width + 2, 1000)], header).fits() if width > 2 else {}
    except InputError:  # the layout, once it is given, names the cell that is wrong
        fits |= {"matrix": None, "two-mode": None} if resembles_matrix(body) else {}
    sure, possible = ([name for name, fit in fits.items() if fit is wanted] for wanted in (True, None))
    if len(sure) == 1:
        logger.info("%s is read with --layout %s.", rows.source, sure[0])
        return sure[0]
    is_flat = len(body) <= 3 and body.widths.min() > (3 if len(body) == 2 else 4)
    if is_flat and not any(map(str.isalpha, "".join(top))):
        raise InputError(
            f"{rows.source} may have one edge a column; save it transposed, or give "
            "--layout edge-list, --layout two-mode or --layout adjacency-list"
        )
    if sure or possible:
        choices = " or ".join(f"--layout {name}" for name in dict.fromkeys([*sure, *possible, *_USUAL]))
        raise InputError(f"{rows.source} could be read in several ways; give {choices} (in Python, layout=)")
    return "edge-list"


def _rows_of(table: Table) -> Rows:
    """A Parquet file's table under its header, with the index that pandas writes last put first."""
    order = sorted(range(len(table.names)), key=lambda at: not table.names[at].startswith("__index_level_"))
    names = ["" if table.names[at].startswith("__index_level_") else table.names[at] for at in order]
    width, height = len(names), len(table) + 1
    columns = [
        part
        for name, at in zip(names, order, strict=True)
        for part in (pa.array([name], pa.large_string()), table.cells(at))
    ]
    cells = pa.concat_arrays(columns).take(np.arange(width * height).reshape(width, height).T.ravel())
    return Rows(table.source, cells, np.arange(height) * width, np.full(height, width), np.arange(height))
