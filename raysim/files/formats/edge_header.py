"""Whether an edge list has a header, and which columns a header names as the ends."""

import logging
import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from raysim.files.cells import flags, is_distinct, matches
from raysim.files.columns import spells_number
from raysim.files.delimited import SPACES
from raysim.files.labels import as_integers, numbered
from raysim.files.rows import Rows
from raysim.files.tables import HEADER_WITHIN, name_key, without_row_names

logger = logging.getLogger(__name__)

_SOME, _MANY = 10, 50  # rows; a list of fewer than many may be typed by hand, in any order


def _pairs(text: str) -> list[tuple[str, ...]]:
    return [tuple(pair.split("/")) for pair in text.split()]


# Names that no two nodes have, and names that two nodes may have.
_PLAIN_PAIRS = _pairs(
    "source/target from/to src/dst src/dest src/trg src/tgt source/destination source/dest "
    "origin/destination origin/dest sender/receiver sender/recipient ego/alter follower/followee citing/cited"
)
_SHORT_PAIRS = _pairs(
    "i/j u/v node1/node2 id1/id2 v1/v2 n1/n2 nodea/nodeb tail/head parent/child caller/callee start/end"
)
_QUALIFIER = re.compile(
    r"[.:-]|^(node|vertex|user)(?=[a-z]{3})|(?<=[a-z]{2})(node|vertex|user)?(id|name|label)?$"
)
_HEADER_WORD = re.compile(
    r"(node|vertex|id|name|label|user|person|actor|author|gene|protein|friend|contact|neighbou?r|item|weight"
    r"|source|target|from|to|col|column|country|city|airport|character|follower|member|partner|whom?)+s?[12ab]?"
)


def named_pairs(names: list[str], *, plain_only: bool = False) -> Iterator[tuple[int, int, str]]:
    """The positions of each usual pair of names for an edge's ends, and the pair's first word."""
    keys = [name_key(name) for name in names]
    bare = [_QUALIFIER.sub("", key) for key in keys]
    for first, second in _PLAIN_PAIRS + ([] if plain_only else _SHORT_PAIRS):
        for spelled in (keys, bare):
            if first in spelled and second in spelled:
                yield spelled.index(first), spelled.index(second), first
                break


def names_ends(names: list[str], *, plain_only: bool = False) -> bool:
    """Whether there is a usual pair of names for an edge's ends, such as Source and Target."""
    return any(named_pairs(names, plain_only=plain_only))


def split_header(rows: Rows, comments: list[str], header: bool | None) -> tuple[list[str] | None, Rows]:
    """The column names, if the file has any, and the rows of edges."""
    if header is False:
        return None, rows
    if (unnamed := without_row_names(rows)) is not rows:
        return rows.row(0), unnamed[1:]
    if _may_hide_an_index(rows):
        if not header:
            raise _header_or_edge(
                rows, "are a cell short of the rows below, which may begin with pandas' index"
            )
        return ["", *rows.row(0)], rows[1:]
    top = rows.head(HEADER_WITHIN)
    start = _named_row(rows, top)
    if start is not None:
        return top[start], _without_repeats(rows[start + 1 :], top[start])

    # Rows of one cell are titles if a header follows them, or if they are words above numbers.
    start = next((index for index, cells in enumerate(top) if len(cells) > 1), 0)
    if header or _is_header(rows[start:], bool(comments)):
        return top[start], _without_repeats(rows[start + 1 :], top[start])
    if (
        start
        and not spells_number(rows[:start].column(0)).any()
        and spells_number(pa.array(top[start])).all()
    ):
        logger.info("%s: skipped as a title.", rows.where(0))
        rows = rows[start:]
    if _is_size_line(rows):
        logger.info("%s: taken for the numbers of nodes and edges; --no-header reads an edge.", rows.where(0))
        return None, rows[1:]
    for comment in comments[-1:]:  # as in "# t i j"
        names = comment.lstrip("#% \t").split(None if rows.separator in (SPACES, "\t") else rows.separator)
        if len(names) == rows.widths.max() and names_ends(names) and not any(map(str.isdecimal, names)):
            return [name.strip() for name in names], rows
    return None, rows


def _may_hide_an_index(rows: Rows) -> bool:
    """Whether the first row may be pandas' 0 1 above an index, whose empty name is lost among spaces."""
    first, below = rows.row(0), rows[1:]
    if rows.separator != SPACES or len(first) < 2 or first != list(map(str, range(len(first)))):
        return False
    return len(below) > 1 and (below.widths == len(first) + 1).all() and is_distinct(below.column(0))


def _named_row(rows: Rows, top: list[list[str]]) -> int | None:
    """The row near the top that has names such as source and target, if all above it can be titles."""
    width = np.median(rows.widths[-50:])
    named = [
        at for at, cells in enumerate(top[:20]) if len(cells) >= width and names_ends(cells, plain_only=True)
    ]
    # A title may have "from" and "to" among its words too, but more words than the rows have cells.
    for at in sorted(named, key=lambda at: len(top[at])):
        nodes = {cell for cells in top[at + 1 :] for cell in cells[:2]}
        if not any(len(cells) == width and nodes & {*cells[:2], *top[at][:2]} for cells in top[:at]):
            return at
    return None


def _without_repeats(rows: Rows, header: list[str]) -> Rows:
    """Leave out the header where it stands again, as it does in files that were joined."""
    if len(header) < 2 or spells_number(pa.array(header)).any():
        return rows
    *ends, _ = next(named_pairs(header), (0, 1, ""))
    tails, heads = (flags(pc.equal(rows.column(end), header[end])) for end in ends)
    copies = rows[tails]
    same = len(copies) and (tails == heads).all() and all(cells == header for cells in copies.head(100))
    return rows[~tails] if same else rows


def _is_header(rows: Rows, commented: bool) -> bool:
    """Whether the first row is a header. Stops where it could as well be an edge."""
    first = rows.row(0)
    if len(first) < 2:
        return False
    if not first[0] and len(first) > 2:  # pandas and R leave the column of row numbers unnamed
        return True
    worded = ~spells_number(pa.array(first))
    if not worded[:2].all():
        numbering = first in ([str(start + at) for at in range(len(first))] for start in (0, 1))
        return numbering and len(rows) > 1 and _numbers_columns(rows, "", commented)
    below = _without_repeats(rows[1:], first)
    if not len(below):
        return _are_header_words(first)
    top = [below[:1000].column(position) for position in range(min(len(first), 8))]
    over_numbers = worded[:8] & [spells_number(column).all() for column in top]
    if over_numbers[2:].any():
        return True

    if all(_is_like(cell, pa.concat_arrays(top[:2])) for cell in first[:2]):
        stem = first[0][:-1]
        if first[:2] not in ([f"{stem}{n}", f"{stem}{n + 1}"] for n in (0, 1)):
            return False
        if len(stem) > 1:  # gene1,gene2
            raise _header_or_edge(rows, "are usual names of columns, but look like the nodes")
        return _numbers_columns(rows, stem, commented)
    if _occur(first[:2], below):
        return False
    if names_ends(first) or _are_header_words(first) or over_numbers.any():
        return True
    if first[0] == first[1]:
        return False
    raise _header_or_edge(rows, "are on no other line")


def _numbers_columns(rows: Rows, stem: str, commented: bool) -> bool:
    """Whether a first row such as pandas' 0,1 or R's V1,V2 numbers the columns.

    Very many lists begin with that edge, so it is one unless the rows below speak against it. Neither
    program writes comments above its header.
    """
    first, below = rows.row(0), rows[1:]
    start = int(first[0].removeprefix(stem))
    top = [pc.utf8_slice_codeunits(below[:1000].column(end), len(stem)) for end in (0, 1)]
    if not _occur([f"{stem}{start + step}" for step in range(3)], below):
        if not stem and not all(spells_number(column).any() for column in top):
            return True
        if len(below) > 2 and (stem or not start) and not commented:
            raise _header_or_edge(rows, "are on no other line")
    numbers = as_integers(pa.concat_arrays(top))
    if commented or numbers is None or len(below) < _SOME or (start and not stem):
        return False

    again = below[flags(pc.equal(below.column(0), first[0]))].column(1)
    if pc.index(again, first[1]).as_py() >= 0:  # the edge stands below, so the network is the same either way
        return _has_no_repeats(below)
    if len(below) < _MANY:
        return False
    if len(first) > 2 and not stem and pc.index(below.column(2), "2").as_py() < 0:
        raise _header_or_edge(rows, "are followed by a 2, as no other row is")
    if not _runs_on(numbers.reshape(2, -1)[:, :50] - start):
        raise _header_or_edge(rows, "come first, though the edges are in no order")
    if not _occur(first[:1], below) and _has_few_leaves(below):
        raise _header_or_edge(rows, f"would leave {first[0]!r} with one edge, as few other nodes are")
    return False


def _runs_on(ends: np.ndarray) -> bool:
    """Whether edges, 2 × rows, follow from 0,1: sorted, node by node, or with nodes numbered as they come."""
    lower, higher = np.sort(ends, axis=0)
    if any((np.diff(side) >= 0).all() for side in (*ends, lower, higher)):
        return True
    grouped = any(np.count_nonzero(np.diff(side)) + 1 == len(set(side)) for side in ends)
    by_node = (grouped and lower[0] <= 1) or np.median(abs(np.diff(lower))) <= 1
    return bool(by_node or np.diff(np.maximum.accumulate([1, *higher])).max() <= 2)


def _numbered_ends(rows: Rows) -> np.ndarray:
    return numbered(pa.concat_arrays([rows.column(0), rows.column(1)]))[1].reshape(2, -1)


def _has_no_repeats(rows: Rows) -> bool:
    tails, heads = _numbered_ends(rows).astype(np.int64)
    return is_distinct(pa.array(tails << 32 | heads))


def _has_few_leaves(rows: Rows) -> bool:
    """Whether under one node in twenty is on a single row, though there are many more rows than nodes."""
    counts = np.bincount(_numbered_ends(rows).ravel())
    return len(rows) >= 1.5 * len(counts) and bool((counts == 1).mean() < 0.05)


def _occur(cells: list[str], rows: Rows) -> bool:
    """Whether any of the cells is among the rows' ends. The top rows mostly settle it."""
    columns = (part.column(end) for part in (rows[:1000], rows) for end in (0, 1))
    return any(pc.index(column, cell).as_py() >= 0 for column in columns for cell in cells)


def _header_or_edge(rows: Rows, why: str) -> InputError:
    tail, head = rows.row(0)[:2]
    return InputError(
        f"{rows.where(0)}: {tail!r} and {head!r} {why}, so this may be a header or an edge; "
        "give --header or --no-header (in Python, header=True or False)"
    )


def _are_header_words(cells: list[str]) -> bool:
    return all(_HEADER_WORD.fullmatch(name_key(cell)) for cell in cells[:2])


def _is_like(cell: str, labels: pa.Array) -> bool:
    """Whether a cell is one of the labels' series: n7 among n12 and n3, or NA among DE and FR."""
    if re.search(r"\d", cell):
        return bool(matches(labels, "^" + r"\d+".join(map(re.escape, re.split(r"\d+", cell))) + "$").any())
    return bool(matches(labels, rf"^\p{{{'Lu' if cell.isupper() else 'Ll'}}}{{{min(len(cell), 99)}}}$").all())


def _is_size_line(rows: Rows) -> bool:
    """Whether the first row is "nodes edges", or "nodes nodes edges", and counts the rows after it."""
    *nodes, edges = rows.row(0)
    if edges != str(len(rows) - 1) or len(set(nodes)) != 1 or not nodes[0].isdecimal() or len(rows) < 2:
        return False
    if len(nodes) == 2:
        return bool((rows.widths[1:] == 2).all())
    labels = set(pc.unique(pa.concat_arrays([rows[1:].column(0), rows[1:].column(1)])).to_pylist())
    return len(nodes) == 1 and len(labels) == int(nodes[0]) < int(edges) - 1 and edges not in labels
