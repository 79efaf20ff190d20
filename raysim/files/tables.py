"""The one reader of users' tables: CSV, TSV, Parquet and xlsx, as people save them."""

import difflib
import logging
import os
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from estimators.errors import InputError
from raysim.files.cells import is_distinct, matches
from raysim.files.columns import Column, decimal_mark
from raysim.files.contents import Contents, read_contents
from raysim.files.delimited import SEPARATORS, SPACES, split_lines, text_lines
from raysim.files.parquet import parquet_columns
from raysim.files.rows import Rows
from raysim.files.workbooks import worksheets

logger = logging.getLogger(__name__)

HEADER_WITHIN = 200  # lines from the top


class NoSuchColumnError(InputError):
    """A table lacks a column that was asked for."""


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of text. `lines` has each row's line in the file, or its row in a sheet or Parquet."""

    source: str
    names: list[str]
    lines: np.ndarray
    cells: Callable[[int], pa.Array]
    line_word: str = "row"
    decimal_mark: str | None = "."
    rows: Rows | None = None

    def __len__(self) -> int:
        return len(self.lines)

    def has(self, name: str) -> bool:
        return name_key(name) in map(name_key, self.names)

    def column(self, name: str) -> Column:
        """The column of this name, whatever its letter case and spaces."""
        return self.column_at(self.position(name))

    def column_at(self, position: int) -> Column:
        name = self.names[position] or f"column {position + 1}"
        place = f"{self.source}, {self.line_word}"
        return Column(name, self.cells(position), self.lines, place, self.decimal_mark)

    def position(self, name: str) -> int:
        exact = [at for at, header in enumerate(self.names) if header == name]
        found = exact or [at for at, header in enumerate(self.names) if name_key(header) == name_key(name)]
        if len(found) > 1:
            raise InputError(f"{self.source} has {len(found)} columns called {name!r}; rename all but one")
        if not found:
            raise _no_such_column(self.source, [name], self.names)
        return found[0]


def read_table(
    file: str | os.PathLike[str] | Contents,
    required: Sequence[str],
    one_of: Sequence[str] = (),
    *,
    encoding: str | None = None,
) -> Table:
    """Read the table whose header has the `required` columns. Its other columns can be asked for too.

    The header is the first row with those names, so titles above it do no harm, and it also tells the
    separator, and the sheet of a workbook. It must also have `one_of` some more names, if any are given.
    """
    contents = file if isinstance(file, Contents) else read_contents(file, encoding)
    if contents.is_parquet:
        table = Table(contents.source, *parquet_columns(contents))
    else:
        rows = (_sheet_with if contents.is_workbook else _text_with)(contents, required, one_of)
        names = [""] * lacks_corner(rows) + rows.row(0)
        table = table_of(_without_comments(rows[1:], len(names)), names)
    _check_header(table.source, table.names, required, one_of)
    for name in required:
        table.position(name)
    if not len(table):
        raise InputError(f"{table.source} has a header but no rows; give a table with data in it")
    pa.default_memory_pool().release_unused()  # Arrow would keep several times the file's size
    return table


def name_key(name: str) -> str:
    """What two spellings of one column's name share."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold()).lstrip("#%")


def lacks_corner(rows: Rows) -> bool:
    """Whether a header has no cell above the rows' names: R's, in quotes, or pandas' index among spaces."""
    if len(rows) < 2 or not 2 < rows.widths[0] + 1 == rows.widths[1:].max():
        return False
    names, top = rows[1:].column(0), rows[:1000]
    if rows.separator == SPACES and top[1:].column(0).to_pylist() == list(map(str, range(len(top) - 1))):
        return bool((top.widths[1:] > top.widths[0]).all() and matches(top[:1].column(0), r"\pL").all())
    return is_distinct(names) and set(top.unquoted().column(0).to_pylist()) == {"0"}


def table_of(rows: Rows, names: list[str]) -> Table:
    """The table with these rows under a header of `names`."""
    wide = rows.widths > len(names)
    if wide.any():
        row = int(wide.argmax())
        mend = "put quotes round a cell that holds the separator" + ", such as a decimal comma" * (
            rows.separator == ","
        )
        raise InputError(
            f"{rows.where(row)}: {rows.widths[row]} cells under a header of {len(names)}; name every "
            f"column{' (in R, write with row.names=FALSE)' if wide.all() else ''}, and {mend}"
        )
    return Table(
        rows.source, names, rows.lines, rows.column, "line" if rows.separator else "row", mark_of(rows), rows
    )


def mark_of(rows: Rows) -> str | None:
    """The decimal mark that the top rows point to."""
    sample = rows.cells.slice(rows.starts[0] if len(rows) else 0, 30_000)
    return decimal_mark(sample, rows.separator) if rows.separator else "."


def _text_with(contents: Contents, required: Sequence[str], one_of: Sequence[str]) -> Rows:
    """The rows from the header on."""
    lines = text_lines(contents)
    tops = [split_lines(contents.source, lines[:HEADER_WITHIN], mark, strict=False) for mark in SEPARATORS]
    top = _from_header(tops, required, one_of)
    titles = np.arange(1, len(lines) + 1) < top.lines[0]  # skipped, so that their quotes open nothing
    rows = split_lines(contents.source, lines, str(top.separator), skip=titles)
    if rows.separator == SPACES and rows.row(0)[0] in ("#", "%"):  # as NumPy writes a header
        return rows.without_first_cells(np.arange(len(rows)) == 0)
    return rows


def _sheet_with(contents: Contents, required: Sequence[str], one_of: Sequence[str]) -> Rows:
    sheets = worksheets(contents)
    rows = _from_header(sheets, required, one_of)
    if len(sheets) > 1 and required:
        names = [*required, " or ".join(one_of)] if one_of else required
        logger.info("Reading %s, the first with the columns %s.", rows.source, ", ".join(names))
    return rows


def _from_header(readings: list[Rows], required: Sequence[str], one_of: Sequence[str]) -> Rows:
    """Of several readings of a file, the one with a row that names the required columns, from that row on."""
    wanted, either = set(map(name_key, required)), set(map(name_key, one_of))

    def fitness(place: tuple[Rows, int]) -> tuple[int, bool, bool]:
        # A title can hold the same words, but it is not as wide as the rows below it, or only by spaces.
        rows, index = place
        cells, below = rows.row(index), rows.widths[index + 1 : index + 50]
        spans = len(cells) > 1 and (not len(below) or len(cells) >= np.median(below) > 1)
        keys = set(map(name_key, cells))
        return len(wanted & keys) + bool(either & keys), rows.separator != SPACES, bool(spans)

    places = [(rows, index) for index in range(HEADER_WITHIN) for rows in readings if index < len(rows)]
    if not places:
        raise InputError(f"{readings[0].source} has no header in its first {HEADER_WITHIN} lines; add one")
    perfect = (place for place in places if fitness(place) == (len(wanted) + bool(either), True, True))
    rows, index = next(perfect, None) or max(places, key=fitness)
    _check_header(rows.source, rows.row(index), required, one_of)
    return rows[index:]


def _check_header(source: str, header: list[str], required: Sequence[str], one_of: Sequence[str]) -> None:
    for names in [*([name] for name in required), one_of]:
        if names and set(map(name_key, names)).isdisjoint(map(name_key, header)):
            raise _no_such_column(source, names, header)


def _without_comments(rows: Rows, columns: int) -> Rows:
    """Leave out notes such as "# checked by hand". A label may begin with #, but not with a space after."""
    lone = np.flatnonzero((rows.widths != columns) | (rows.separator == SPACES))
    comments = lone[matches(rows[lone].column(0), r"^[#%]+(\s|$)")]
    if len(comments):
        logger.info("%s: skipped %d comment lines, this one first.", rows.where(comments[0]), len(comments))
        return rows[np.delete(np.arange(len(rows)), comments)]
    return rows


def _no_such_column(source: str, wanted: Sequence[str], names: list[str]) -> InputError:
    named = [header[:40] for header in names if header]
    nearest = [close for name in wanted for close in difflib.get_close_matches(name, named, n=1)]
    hint = f" (did you mean {nearest[0]!r}?)" if nearest else ""
    listed = ", ".join(map(repr, named[:20])) + (", ..." if len(named) > 20 else "")
    return NoSuchColumnError(
        f"{source} has no column {' or '.join(map(repr, wanted))}{hint}; its header has {listed}"
    )
