"""Which columns of an edge list are the ends and the weights, and whether the first two plainly are not."""

import itertools
import logging
import numbers
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from raysim.files.cells import is_distinct, matches
from raysim.files.columns import spells_number
from raysim.files.formats.edge_header import named_pairs
from raysim.files.formats.lookalikes import check_shape
from raysim.files.labels import as_integers
from raysim.files.tables import Table, name_key

logger = logging.getLogger(__name__)

_SAMPLE = 20_000
_NEVER_AN_END = {"time", "timestamp", "date", "year", "weight"}
_NEVER_A_WEIGHT = re.compile(
    r".*(time|stamp|date|year)|ts?|day|start|end|from|to|key|layer|(edge)?id|indexlevel\d"
)
_PLAIN_NUMBER = r"^-?\d+(\.\d+)?$"
_DATE = (
    r"^\d{4}[-/]\d\d[-/]\d\d|^(19|20)\d\d-[01]\d$|^\d\d?/\d\d?/\d{2,4}|^\d\d?[.-]\d\d?[.-]\d{4}"
    r"|^[0-3]\d[.-][0-3]\d[.-]\d\d( |$)|^\d\d?:\d\d(:\d\d)?$"
    r"|(?i)^(\d\d?[ -])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ -]\d\d?(,? \d{4}|\d\d|$)"
)
# Years, dates such as 20200131, and seconds or milliseconds since 1970.
_TIME_NUMBERS = (r"^(1[89]|20)\d\d(\.0)?$", r"^(19|20)\d\d[01]\d[0-3]\d$", r"^(9|1\d)\d{8}(\d{3})?(\.\d+)?$")


def picked_column(table: Table, given: str | int) -> int:
    """The position of a column given by its name, or by its number counted from 1."""
    if isinstance(given, str) and not given.strip().isdecimal():
        if not any(table.names):
            raise InputError(f"{table.source} has no header to find {given!r} in; give the column's number")
        return table.position(given)
    if not isinstance(given, str | numbers.Integral) or not 1 <= int(given) <= len(table.names):
        raise InputError(f"{table.source} has no column {given}; its columns are 1 to {len(table.names)}")
    return int(given) - 1


def named_ends(table: Table) -> tuple[int, int] | None:
    """The columns that the header names as ends. From and to, or start and end, may be when a tie lasted."""
    pairs = list(named_pairs(table.names))
    for tail, head, word in pairs:
        one, other = (table.cells(end)[:_SAMPLE] for end in (tail, head))
        timely = word in ("from", "start") and len(table.names) > 2
        if timely and (_is_measured(one) or (_is_time(one) and _is_span(one, other))):
            continue
        if min(tail, head) >= 2:
            first, second = (table.cells(position)[:_SAMPLE] for position in (0, 1))
            shared, span = overlap(first, second), timely and _is_span(one, other)
            if span and any(pair[0] < tail for pair in pairs):
                continue
            likelier = shared > max(0.2, 2 * overlap(one, other)) and not _is_measured(first)
            likelier = likelier and len(pc.unique(first)) > len(pc.unique(one))
            if likelier or (span and (shared or word == "start")):
                raise InputError(
                    f"{table.source}: {table.names[tail]!r} and {table.names[head]!r} may be times or other "
                    f"attributes; give the edges' ends, as --columns 1,2 or --columns {tail + 1},{head + 1}"
                )
        return tail, head
    return None


def weight_column(table: Table, ends: tuple[int, int]) -> int:
    """The column called weight; or of those after the ends that are not times, the first or only named."""
    keys = [name_key(name) for name in table.names]
    if "weight" in keys:
        return keys.index("weight")
    found = [
        position
        for position in range(max(ends) + 1, len(keys))[:50]
        if not _NEVER_A_WEIGHT.fullmatch(keys[position])
        and spells_number(cells := table.cells(position)[:_SAMPLE]).any()
        and not _is_time(cells)
    ]
    if not found or (len(found) > 1 and any(keys)):
        raise InputError(
            f"{table.source} has {'more than one column that may be' if found else 'no column of'} weights "
            "after its ends; give --weight-column (in Python, weights=) a column's name or number, or read "
            "it without weights"
        )
    name = table.names[found[0]]
    logger.info("%s: the weights are column %s.", table.source, repr(name) if name else found[0] + 1)
    return found[0]


def check_ends(table: Table, first: int) -> None:
    """Stop if the two columns from `first` on are plainly not the ends of edges."""
    ends = first, first + 1
    whole = {position: table.cells(position) for position in range(first, len(table.names))[:6]}
    sample = {position: cells[:_SAMPLE] for position, cells in whole.items()}
    if len(whole) > 2:
        check_shape(table, list(whole.values()))
        for pair in itertools.combinations(whole, 2):
            # The top of a file is a quick first look, but can mislead where rows are sorted.
            if pair != ends and _fits_better(sample, pair, ends, 0) and _fits_better(whole, pair, ends, 0.2):
                raise _wrong_columns(table, ends, pair)
    possible = [position for position in whole if not _is_measured(sample[position])]
    for end, other in (ends, ends[::-1]) if len(possible) > 2 else ():
        if _is_bookkeeping(table.names[end], whole[end], whole[other]):
            rest = [at for at in possible if at != end and not _is_bookkeeping("", whole[at], whole[end])]
            possible = rest if len(rest) > 1 else possible
    if possible[:2] != list(ends) and len(possible) >= 2:
        raise _wrong_columns(table, ends, (possible[0], possible[1]))
    for end in ends:
        if name_key(table.names[end]) in _NEVER_AN_END or matches(sample[end][:1000], _DATE).all():
            held = f"the column {table.names[end]!r}" if table.names[end] else f"dates in column {end + 1},"
            raise InputError(
                f"{table.source} has {held} where an edge's end should be; give the two ends with --columns, "
                "or a file that is an edge list"
            )


def _is_bookkeeping(name: str, cells: pa.Array, other: pa.Array) -> bool:
    """Whether a column holds times, edges' ids, or one layer. A star's hub has each leaf once beside it."""
    spread, beside = (column[:: max(len(column) // 1000, 1)] for column in (cells, other))
    if len(pc.unique(spread)) == 1:
        return not is_distinct(other[:_SAMPLE])
    if name_key(name) in ("id", "edgeid") and is_distinct(spread):
        return not overlap(cells, other)
    return _is_time(spread) and not _is_time(beside)


def _fits_better(
    columns: dict[int, pa.Array], pair: tuple[int, ...], ends: tuple[int, int], least: float
) -> bool:
    """The two ends of edges draw on the same labels, and yet differ in nearly every row."""
    one, other = (columns[position] for position in pair)
    equal = pc.mean(pc.equal(one, other)).as_py()
    if equal > 0.05 or _is_measured(one[:100]) or _is_measured(other[:100]):
        return False
    if pair[0] > ends[1] and (
        _is_time(one) or len(pc.unique(one)) < min(len(pc.unique(columns[end])) for end in ends)
    ):
        return False  # two attributes, such as a tie's first and last year, or the ends' kinds
    shared, shared_by_ends = overlap(one, other), overlap(*(columns[end] for end in ends))
    # Chance makes a few loops between nodes and weights, and a star's hub shares nothing with its leaves.
    doubtful = equal > 0.001 or len(pc.unique(columns[ends[0]])) == 1
    if shared > max(least, 2 * shared_by_ends) and not (doubtful and shared < max(0.5, 5 * shared_by_ends)):
        return not doubtful or 2 * len(pc.unique(other)) > len(pc.unique(one)) > 1
    # Times or row numbers may run over the same numbers as the nodes, but they rise, and make loops.
    counter = None if doubtful or pair != (ends[1], ends[1] + 1) else as_integers(columns[ends[0]])
    if counter is None or len(counter) < 20 or (np.diff(counter) < 0).any():
        return False
    loops = pc.any(pc.equal(*(columns[end] for end in ends))).as_py()
    return shared >= 0.5 and (shared > shared_by_ends or (loops and shared > 0.9 * shared_by_ends))


def _is_time(cells: pa.Array) -> bool:
    """Whether cells are all dates, or all numbers that are likely times."""
    return any(matches(cells[:1000], pattern).all() for pattern in (_DATE, *_TIME_NUMBERS))


def _is_span(starts: pa.Array, ends: pa.Array) -> bool:
    """Whether numbers never fall from one column to the other. An end that is no number may be open."""
    closed = matches(starts, _PLAIN_NUMBER) & matches(ends, _PLAIN_NUMBER)
    first, last = (cells.filter(closed).cast(pa.float64()).to_numpy() for cells in (starts, ends))
    return bool(matches(starts, _PLAIN_NUMBER).mean() > 0.5 and (first <= last).all())


def overlap(one: pa.Array, other: pa.Array) -> float:
    """The Jaccard index of two columns' values."""
    one, other = pc.unique(one), pc.unique(other)
    both = pc.sum(pc.is_in(one, other)).as_py()
    return both / (len(one) + len(other) - both)


def _is_measured(cells: pa.Array) -> bool:
    """Whether cells are dates, or numbers with fractions."""
    cells = cells[:1000].filter(~matches(cells[:1000], "^(NA)?$"))
    fractions = spells_number(cells).all() and matches(cells, r"[.,]\d*[1-9]\d*$").any()
    return bool(fractions or (len(cells) and matches(cells, _DATE).all()))


def _wrong_columns(table: Table, ends: tuple[int, int], better: tuple[int, ...]) -> InputError:
    (a, b), (c, d) = ([position + 1 for position in pair] for pair in (ends, better))
    return InputError(
        f"{table.source}: columns {a} and {b} do not look like the ends of edges, but {c} and {d} do; give "
        f"--columns {c},{d} (in Python, columns=({c}, {d})), or --columns {a},{b} if those are meant"
    )
