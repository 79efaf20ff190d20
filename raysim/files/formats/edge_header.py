"""Whether an edge list has a header, and which columns a header names as the ends."""

import logging
import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from raysim.files.columns import matches, spells_number
from raysim.files.rows import SPACES, Rows, flags
from raysim.files.tables import HEADER_WITHIN, name_key, without_row_names

logger = logging.getLogger(__name__)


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
    r"|source|target|from|to|col|column|country|city|airport|character|follower|member|partner)+s?[12ab]?"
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
    top = rows.head(HEADER_WITHIN)
    start = _named_row(rows, top)
    if start is not None:
        return top[start], _without_repeats(rows[start + 1 :], top[start])

    # Rows of one cell are titles if a header follows them, or if they are words above numbers.
    start = next((index for index, cells in enumerate(top) if len(cells) > 1), 0)
    if header or _is_header(rows[start:]):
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


def _is_header(rows: Rows) -> bool:
    first = rows.row(0)
    if len(first) < 2:
        return False
    if not first[0] and len(first) > 2:  # pandas and R leave the column of row numbers unnamed
        return True
    numeric = spells_number(pa.array(first))
    if numeric[:2].any():
        return _is_numbered_header(rows)
    if numeric.any():  # as in who,whom,2020
        return len(rows) > 3 and all(spells_number(rows[1:1000].column(end)).all() for end in (0, 1))
    below = _without_repeats(rows[1:], first)
    if not len(below):
        return _are_header_words(first)
    columns = [below.column(position) for position in range(min(len(first), 8))]
    over_numbers = [spells_number(column[:1000]).all() for column in columns]
    if any(over_numbers[2:]):
        return True

    labels = pa.concat_arrays([column[:1000] for column in columns[:2]])
    usual = names_ends(first) or _are_header_words(first)
    alike = all(_is_like(cell, labels) for cell in first[:2])
    stem = first[0][:-1]
    if alike and (usual or len(stem) > 2) and first[:2] in ([f"{stem}{n}", f"{stem}{n + 1}"] for n in (0, 1)):
        # As an edge, gene1,gene2 heads a list that goes on from there.
        if not {*first[:2], f"{stem}{int(first[1][-1]) + 1}"} & set(below.row(0)[:2]):
            raise _header_or_edge(rows, "are usual names of columns, but look like the nodes")
        return _read_as_edge(rows)
    if alike or _occur(first[:2], columns[:2]):
        return False
    if usual or any(over_numbers):
        return True
    if len(below) < 3 or first[0] == first[1] or _has_lone_edge(*columns[:2]):
        return _read_as_edge(rows)
    raise _header_or_edge(rows, "are on no other line")


def _is_numbered_header(rows: Rows) -> bool:
    """Whether the first row numbers the columns, as pandas' 0,1 does, above labels of another kind."""
    first, below = rows.row(0), rows[1:]
    if first not in ([str(start + at) for at in range(len(first))] for start in (0, 1)) or not len(below):
        return False
    columns = [below.column(end) for end in (0, 1)]
    if _occur([*first[:2], str(int(first[1]) + 1)], columns):
        return False
    if not all(spells_number(column[:1000]).any() for column in columns):
        return True
    if len(below) < 3 or rows.separator == SPACES or _has_lone_edge(*columns):
        return _read_as_edge(rows)
    raise _header_or_edge(rows, "are on no other line")


def _occur(cells: list[str], columns: list[pa.Array]) -> bool:
    return any(pc.index(column, cell).as_py() >= 0 for cell in cells for column in columns)


def _read_as_edge(rows: Rows) -> bool:
    logger.info(
        "%s: %r and %r are read as nodes; --header makes them a header.", rows.where(0), *rows.row(0)[:2]
    )
    return False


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


def _has_lone_edge(tails: pa.Array, heads: pa.Array) -> bool:
    codes = pa.concat_arrays([tails, heads]).dictionary_encode().indices.to_numpy()
    return bool((np.bincount(codes)[codes] == 1).reshape(2, -1).all(axis=0).any())


def _is_size_line(rows: Rows) -> bool:
    """Whether the first row is "nodes edges", or "nodes nodes edges", and counts the rows after it."""
    *nodes, edges = rows.row(0)
    if edges != str(len(rows) - 1) or len(set(nodes)) != 1 or not nodes[0].isdecimal() or len(rows) < 2:
        return False
    if len(nodes) == 2:
        return bool((rows.widths[1:] == 2).all())
    labels = set(pc.unique(pa.concat_arrays([rows[1:].column(0), rows[1:].column(1)])).to_pylist())
    return len(nodes) == 1 and len(labels) == int(nodes[0]) < int(edges) - 1 and edges not in labels
