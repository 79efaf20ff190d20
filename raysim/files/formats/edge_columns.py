"""Which columns of an edge list are the ends, and whether the first two plainly are not."""

import itertools
import numbers

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from raysim.files.columns import matches, spells_number
from raysim.files.labels import as_integers
from raysim.files.tables import Table, name_key

_SAMPLE = 20_000
_NEVER_AN_END = {"time", "timestamp", "date", "weight"}
_NEVER_A_NODE = r"^\d{4}-\d\d-\d\d|^\d\d?/\d\d?/\d{2,4}|^\d\d?:\d\d(:\d\d)?$"


def picked_column(table: Table, given: str | int) -> int:
    """The position of a column given by its name, or by its number counted from 1."""
    if isinstance(given, str) and not given.strip().isdecimal():
        if not any(table.names):
            raise InputError(f"{table.source} has no header to find {given!r} in; give the column's number")
        return table.position(given)
    if not isinstance(given, str | numbers.Integral) or not 1 <= int(given) <= len(table.names):
        raise InputError(f"{table.source} has no column {given}; its columns are 1 to {len(table.names)}")
    return int(given) - 1


def check_ends(table: Table, first: int) -> None:
    """Stop if the two columns from `first` on are plainly not the ends of edges."""
    for name in table.names[first : first + 2]:
        if name_key(name) in _NEVER_AN_END:
            raise InputError(
                f"{table.source} has the column {name!r} where an edge's end should be; give --columns with "
                f"two of {', '.join(map(repr, table.names[:20]))}, or a file that is an edge list"
            )
    positions = range(first, min(len(table.names), first + 6))
    if len(positions) < 3:
        return
    if len(table) - 1 <= len(table.names) - first <= len(table) + 1 and _is_matrix(table):
        raise InputError(
            f"{table.source} looks like an adjacency matrix; give an edge list, or pass the matrix to "
            "estimators.as_network. If it is an edge list, give --columns 1,2"
        )
    whole = {position: table.cells(position) for position in positions}
    sample = {position: cells[:_SAMPLE] for position, cells in whole.items()}
    ends = first, first + 1
    for pair in itertools.combinations(positions, 2):
        # The top of a file is a quick first look, but can mislead where rows are sorted.
        if pair != ends and _fits_better(sample, pair, ends, 0.0) and _fits_better(whole, pair, ends, 0.2):
            raise _wrong_columns(table, ends, pair)
    possible = [position for position in positions if not _is_measured(sample[position])]
    if possible[:2] != list(ends) and len(possible) >= 2:
        raise _wrong_columns(table, ends, (possible[0], possible[1]))


def _fits_better(
    columns: dict[int, pa.Array], pair: tuple[int, ...], ends: tuple[int, int], least: float
) -> bool:
    """The two ends of edges draw on the same labels, and yet differ in each row."""
    one, other = (columns[position] for position in pair)
    if pc.mean(pc.equal(one, other)).as_py() > 0.001 or _is_measured(one[:100]) or _is_measured(other[:100]):
        return False
    if pair[0] > ends[1] and len(pc.unique(one)) < min(len(pc.unique(columns[end])) for end in ends):
        return False  # two attributes with few values, such as the ends' kinds
    shared, shared_by_ends = _overlap(one, other), _overlap(*(columns[end] for end in ends))
    if shared > max(least, 2 * shared_by_ends):
        return len(pc.unique(columns[ends[0]])) > 1  # a star's hub shares nothing with its leaves
    # Times or row numbers may run over the same numbers as the nodes, but they rise, and make loops.
    counter = as_integers(columns[ends[0]])
    if counter is None or len(counter) < 20 or pair != (ends[1], ends[1] + 1) or (np.diff(counter) < 0).any():
        return False
    loops = pc.any(pc.equal(*(columns[end] for end in ends))).as_py()
    return shared >= 0.5 and (shared > shared_by_ends or (loops and shared > 0.9 * shared_by_ends))


def _overlap(one: pa.Array, other: pa.Array) -> float:
    """The Jaccard index of two columns' values."""
    one, other = pc.unique(one), pc.unique(other)
    both = pc.sum(pc.is_in(one, other)).as_py()
    return both / (len(one) + len(other) - both)


def _is_measured(cells: pa.Array) -> bool:
    """Whether cells are dates, or numbers with fractions."""
    cells = cells[:1000]
    fractions = spells_number(cells).all() and matches(cells, r"[.,]\d*[1-9]\d*$").any()
    return bool(fractions or matches(cells, _NEVER_A_NODE).all())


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


def _wrong_columns(table: Table, ends: tuple[int, int], better: tuple[int, ...]) -> InputError:
    (a, b), (c, d) = ([position + 1 for position in pair] for pair in (ends, better))
    return InputError(
        f"{table.source}: columns {a} and {b} do not look like the ends of edges, but {c} and {d} do; give "
        f"--columns {c},{d} (in Python, columns=({c}, {d})), or --columns {a},{b} if those are meant"
    )
