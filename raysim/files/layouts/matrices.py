"""Matrices whose rows and columns are the same nodes, and two-mode matrices, in which they are not."""

import logging
import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from raysim.files.cells import matches
from raysim.files.columns import Column, is_word
from raysim.files.labels import label_key, numbered
from raysim.files.layouts.header import counting
from raysim.files.listing import Listing, Options, declared_by_matrix
from raysim.files.rows import Rows
from raysim.files.tables import mark_of

logger = logging.getLogger(__name__)

_MARKS = {"(?i)^(true|yes|x)$": "1", "(?i)^(false|no|[-–—.])$": "0"}
_WIDE = 5  # columns of numbers, more than an edge list without usual names tends to have


@dataclass(frozen=True)
class Grid:
    """The entries that are not 0 or missing, and the labels of the rows and columns, if they have any."""

    source: str
    shape: tuple[int, int]
    row_labels: list[str] | None
    column_labels: list[str] | None
    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    has_blanks: bool

    def fits(self) -> dict[str, bool | None]:
        """For both layouts, True if the grid fits it, and None if it may."""
        (height, width), down, across = self.shape, self.row_labels, self.column_labels
        binary, hollow = bool((self.values == 1).all()), bool((self.rows != self.columns).all())
        worded = bool(down and is_word(pa.array(down)).any())
        shared = len(set(down or ()) & set(across or ()))
        if height == width > 1 and (shared == width or not (down and across)):
            is_plain = width > 2 and (binary or hollow or width >= 2 * _WIDE)
            is_plain = is_plain and bool(down or across or not self.has_blanks)
            if is_plain or (shared and (worded or width >= _WIDE)):
                return {"matrix": True}
        first = np.count_nonzero(self.columns < 2)
        is_sparse = first < 1.5 * height and len(self.values) - first < 0.75 * height * (width - 2)
        if height < 2 or width < 3 - (worded and binary and bool(across)):
            return {}
        is_apart = not (shared and worded) and not (height == width and hollow)
        if is_apart and (
            (binary and (down or not self.has_blanks))
            or ((worded or width > _WIDE) and down and across and is_sparse)
        ):
            return {"two-mode": True}
        if (
            binary
            or is_sparse
            or width > _WIDE - (height == width)
            or (down and across and (worded or width > 3))
        ):
            return {"matrix": None, "two-mode": None} if shared or height == width else {"two-mode": None}
        return {}


def grid_of(rows: Rows, header: bool | None) -> Grid:
    """The top row and the first column are labels if they differ from each other cell and are no entries."""
    top, width = rows.row(0), int(rows.widths.max())
    side = rows[1:].column(0)
    is_short, side_is_worded = len(top) == width - 1, is_word(_as_numbers(side)).any()
    if header is None:
        words = is_word(_as_numbers(pa.array(top)))
        is_counted = len(rows) != width > 2 and top in (counting(width), counting(width, 1))
        header = _are_labels(top[1:]) and bool(
            not top[0] or words[1:].any() or (words[0] and not side_is_worded) or is_counted
            or (is_short and rows.widths[1:].min() == width) or len(rows) == width + 1
        )  # fmt: skip
    body = rows[int(header) :]
    down = body.column(0).to_pylist()
    # Under a header, numbers are labels unless they complete a square and look like its entries.
    may_be_entries = width == len(body) and down not in (counting(width), counting(width, 1))
    has_zeros = [
        matches(_as_numbers(body.column(at)), r"^(0(\.0*)?|NA|)$").any() for at in range(min(width, 12))
    ]
    is_numbered = header and not (may_be_entries and (has_zeros[0] or not any(has_zeros)))
    has_corner = header and (not top[0] or is_short)
    labelled = bool(
        side_is_worded or has_corner or (_are_labels(down) and (is_numbered or width == len(body) + 1))
    )
    across = top[labelled and not is_short :] if header else None
    for labels, where in ((down if labelled else None, "first column"), (across, "header")):
        if labels is not None and (not _are_labels(labels) or len(top) < (width - 1) * header):
            raise InputError(
                f"{rows.source}: a label in the {where} is missing or stands twice; give each its own"
            )
    cells, at_row, at_column = body.without_first_cells(labelled).flat()
    place = f"{rows.source}, {'line' if rows.separator else 'row'}"
    entries = Column("an entry", _as_numbers(cells.column(0)), cells.lines, place, mark_of(body))
    values = entries.numbers("give a number, true or false, or leave the cell empty")
    shape, linked = (len(body), width - labelled), np.nan_to_num(values) != 0
    down = list(map(label_key, down)) if labelled else None
    across = across and list(map(label_key, across))
    if (
        down
        and across
        and len(by_key := {_loosely(label): label for label in down}) == len(down) == len(across)
    ):
        across = (
            [by_key[_loosely(label)] for label in across]
            if set(map(_loosely, across)) == set(by_key)
            else across
        )
    has_blanks = bool(len(values) < shape[0] * shape[1] or entries.empty.any())
    return Grid(
        rows.source, shape, down, across, at_row[linked], at_column[linked], values[linked], has_blanks
    )


def resembles_matrix(rows: Rows) -> bool:
    """Whether rows that are no grid may be one with a bad cell or a stray column.

    They may if the header's names begin rows, or if an end's column and others hold little but 0 and 1.
    """
    top, spread = rows.row(0), rows[1 :: max(len(rows) // 1000, 1)]
    columns = [_as_numbers(spread.column(at)) for at in range(min(len(top), 20))]
    binary = [
        matches(cells, r"^([01](\.0*)?|NA|)$").sum() > 0.7 * len(cells) and len(cells.unique()) > 1
        for cells in columns
    ]
    named = max(len(set(top[1:]) & set(rows[1:2000].column(at).to_pylist())) for at in (0, len(top) - 1))
    is_named = (
        len(top) > 3
        and is_word(pa.array(top[1:])).all()
        and named > 0.6 * len(top[1:])
        and len(rows) < 2 * len(top)
    )
    return bool(
        is_named or (len(spread) > 2 and any(binary[: 2 + (not top[0])]) and sum(binary) > 2 - (len(top) < 5))
    )


def read_matrix(grid: Grid, options: Options, *, two_mode: bool) -> Listing:
    """An entry leads from its row to its column. Nodes that have no labels are numbered from 0."""
    (height, width), down, across = grid.shape, grid.row_labels, grid.column_labels
    if not isinstance(options.weights, bool):
        raise InputError(f"{grid.source} is a matrix, whose weights are its entries; leave out their column")
    if not two_mode and not (down and across):
        if height != width:
            raise InputError(
                f"{grid.source} has {height:,} rows and {width:,} columns; give a square matrix, label "
                "both, or give --header, --no-header or --layout two-mode"
            )
        down = across = down or across
    down, across = down or counting(height), across or counting(width)
    if two_mode and not set(down).isdisjoint(across):
        logger.info("%s: rows and columns share labels, so these begin with L and R.", grid.source)
        down, across = ["L" + label for label in down], ["R" + label for label in across]
    labels, positions = numbered(pa.array(down + across, pa.large_string()))
    tails, heads = positions[grid.rows], positions[height + grid.columns]
    # Half of a symmetric matrix is a triangle in the order of the file's rows.
    rank = np.full(len(labels), height)
    rank[positions[:height]] = range(height)
    directed = None if two_mode else declared_by_matrix(rank[tails], rank[heads])
    weights = grid.values if options.weights else None
    return Listing(labels=labels, tails=tails, heads=heads, weights=weights, directed=directed)


def _as_numbers(cells: pa.Array) -> pa.Array:
    encoded = cells.dictionary_encode()
    distinct = encoded.dictionary
    for pattern, number in _MARKS.items():
        distinct = pc.replace_substring_regex(distinct, pattern, number)
    return distinct.take(encoded.indices)


def _loosely(label: str) -> str:
    """A header may have other capitals than the rows, and R makes Ann.Lee of Ann Lee and V1 or X1 of 1."""
    return re.sub(r"[\W_]|^[vx](?=\d)", "", label.casefold())


def _are_labels(cells: list[str]) -> bool:
    return all(cells) and len(set(cells)) == len(cells) > 0
