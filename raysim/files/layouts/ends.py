"""Which columns of an edge list are the ends, and which the weights."""

import itertools
import logging
import numbers
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from raysim.files.cells import is_distinct, matches, parsed
from raysim.files.columns import spells_number
from raysim.files.layouts.header import named_pairs
from raysim.files.tables import Table, name_key

logger = logging.getLogger(__name__)

_SAMPLE = 20_000
_OR_LAYOUT = "or else --layout matrix, --layout two-mode or --layout adjacency-list"
_NEVER_AN_END = {"time", "timestamp", "date", "year", "weight"}
_NEVER_A_WEIGHT = re.compile(
    r".*(time|stamp|date|year)|ts?|day|start|end|from|to|key|layer|(edge)?id|indexlevel\d"
)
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


def find_ends(table: Table, *, trusted: bool) -> tuple[int, int]:
    """The columns that the header names, or else the first two. Unless `trusted`, none may fit better."""
    first = int(len(table.names) > 2 and any(table.names) and table.names[0] in ("", "Unnamed: 0"))
    ends = first, first + 1
    if len(table.names) < 2:
        raise table.column_at(0).error(
            0, " and there is no other; give two nodes a line, apart by spaces, a tab, a comma or a semicolon"
        )
    if named := _named_ends(table):
        return named
    if trusted:
        return ends
    whole = {at: table.cells(at) for at in range(first, len(table.names))[:6]}
    possible = [
        at
        for at in whole
        if _may_be_nodes(table.names[at], whole[at], whole[first + (at == first)], len(whole))
    ]
    if len(possible) < 2:
        end = next(end for end in ends if end not in possible)
        held = f"the column {table.names[end]!r}" if table.names[end] else "times or weights"
        raise InputError(
            f"{table.source} has {held} where an edge's end should be; give the two ends, such as "
            f"--columns 1,2, {_OR_LAYOUT}"
        )
    best = possible[0], possible[1]
    margin, least = 1.25 if len(table) >= 20 else 2, 0 if len(whole) > 2 and _rises(whole[first]) else 0.2

    def score(pair: tuple[int, int], rows: int | None) -> float:
        return likeness(whole[pair[0]][:rows], whole[pair[1]][:rows])

    for pair in list(itertools.combinations(possible, 2))[1:]:
        # The top of a file is a quick first look, but can mislead where rows are sorted.
        if score(pair, _SAMPLE) > margin * score(best, _SAMPLE):
            few, usual = (min(len(whole[at].unique()) for at in two) for two in (pair, best))
            are_kinds = pair[0] > ends[1] and few < usual  # such as the classes of both ends
            best = (
                pair if not are_kinds and score(pair, None) > max(least, margin * score(best, None)) else best
            )
    if best == ends:
        return ends
    is_t_i_j = best == (first + 1, first + 2) and len(table) >= 50 and _rises(whole[first])
    if is_t_i_j and score(best, None) > 0.5 > 10 * score(ends, None):
        logger.info("%s holds timed contacts, t i j, and is read without its times.", table.source)
        return best
    raise _ask(table, best, ends)


def likeness(one: pa.Array, other: pa.Array) -> float:
    """How much two columns are like the ends of edges, which draw on the same labels but differ in each row.

    It is the Jaccard index of their values, halved if they agree in any row and 0 if in over a fifth.
    """
    loops = pc.mean(pc.equal(one, other)).as_py()
    one, other = one.unique(), other.unique()
    both = pc.sum(pc.is_in(one, other)).as_py()
    return both / (len(one) + len(other) - both) * (0 if loops > 0.2 else 0.5 if loops else 1)


def _named_ends(table: Table) -> tuple[int, int] | None:
    """From and to, or start and end, may also be when a tie lasted."""
    pairs, spans = [], []
    for tail, head, word in named_pairs(table.names):
        one, other = (table.cells(end)[:_SAMPLE] for end in (tail, head))
        if word in ("from", "start") and len(table.names) > 2:
            numbers = [parsed(cells.filter(pc.not_equal(other, "")), pa.float64()) for cells in (one, other)]
            is_span = numbers[0] is not None and numbers[1] is not None and (numbers[0] <= numbers[1]).all()
            if _is_measured(one) or (is_span and _is_time(one)):
                continue
            if is_span and min(tail, head) >= 2:
                spans.append((tail, head))
                continue
        pairs.append((tail, head))
    named = next(iter(pairs or spans), None)
    if named and min(named) >= 2:
        first, second, one, other = (table.cells(at)[:_SAMPLE] for at in (0, 1, *named))
        shared = 0 if _is_measured(first) else likeness(first, second)
        if (shared and not pairs) or shared > max(0.2, 2 * likeness(one, other)):
            raise _ask(table, (0, 1), named)
    return named


def _may_be_nodes(name: str, cells: pa.Array, beside: pa.Array, columns: int) -> bool:
    """Not times or measures, nor among more columns the edges' ids or one layer. A star's hub may be."""
    spread, other = (column[:: max(len(column) // 1000, 1)] for column in (cells, beside))
    if name_key(name) in _NEVER_AN_END or matches(spread, _DATE).all():
        return False
    if _is_measured(spread):
        return _is_measured(other) and likeness(cells, beside) > 0
    if columns == 2:
        return True
    if len(spread.unique()) == 1:
        return is_distinct(beside[:_SAMPLE])
    if name_key(name) in ("id", "edgeid") and is_distinct(spread):
        return likeness(cells, beside) > 0
    return not _is_time(spread) or _is_time(other)


def _rises(cells: pa.Array) -> bool:
    values = parsed(cells, pa.float64())
    return bool(values is not None and values[0] < values[-1] and (np.diff(values) >= 0).all())


def _is_time(cells: pa.Array) -> bool:
    """Whether cells are all dates, or all numbers that are likely times."""
    return any(matches(cells[:1000], pattern).all() for pattern in (_DATE, *_TIME_NUMBERS))


def _is_measured(cells: pa.Array) -> bool:
    """Whether cells are dates, or numbers with fractions."""
    cells = cells[:1000].filter(~matches(cells[:1000], "^(NA)?$"))
    fractions = spells_number(cells).all() and matches(cells, r"[.,]\d*[1-9]\d*(e-\d+)?$").any()
    return bool(fractions or (len(cells) and matches(cells, _DATE).all()))


def _ask(table: Table, better: tuple[int, int], usual: tuple[int, int]) -> InputError:
    (a, b), (c, d) = ([position + 1 for position in pair] for pair in (better, usual))
    return InputError(
        f"{table.source}: columns {a} and {b} look more like the ends of edges than {c} and {d}; give "
        f"--columns {a},{b} (in Python, columns=({a}, {b})) or --columns {c},{d}, {_OR_LAYOUT}"
    )
