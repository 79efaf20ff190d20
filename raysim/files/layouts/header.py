"""Whether an edge list has a header, and which columns a header names as the ends."""

import logging
import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from raysim.files.cells import flags, is_distinct, matches
from raysim.files.columns import is_word, spells_number
from raysim.files.delimited import SPACES
from raysim.files.rows import Rows
from raysim.files.tables import lacks_corner, name_key

logger = logging.getLogger(__name__)

# Names that no two nodes have, and names that two nodes may have.
_PLAIN_PAIRS = (
    "source/target from/to src/dst src/dest src/trg src/tgt source/destination source/dest orig/dest "
    "origin/destination origin/dest sender/receiver sender/recipient ego/alter follower/followee "
    "citing/cited who/whom infector/infectee infector/case infector/infected infector/id infectedby/case "
    "infectedby/id"
)
_SHORT_PAIRS = (
    "i/j u/v node1/node2 id1/id2 v1/v2 n1/n2 nodea/nodeb tail/head parent/child caller/callee start/end"
)
_QUALIFIER = re.compile(
    r"[.:-]|^(node|vertex|user)(?=[a-z]{3})|(?<=[a-z]{2})(node|vertex|user)?(id|name|label)?$"
)
_HEADER_WORD = re.compile(
    r"(node|vertex|id|name|label|user|person|actor|author|gene|protein|friend|contact|neighbou?r|item|weight"
    r"|source|target|from|to|col|column|country|city|airport|character|follower|member|partner|case)+s?[12ab]?"
)


def named_pairs(names: list[str], *, plain_only: bool = False) -> Iterator[tuple[int, int, str]]:
    """The positions of each usual pair of names for an edge's ends, and the pair's first word."""
    keys = [name_key(name) for name in names[:1000]]
    bare = [_QUALIFIER.sub("", key) for key in keys]
    for pair in _PLAIN_PAIRS.split() + ([] if plain_only else _SHORT_PAIRS.split()):
        first, second = pair.split("/")
        for spelled in (keys, bare):
            if first in spelled and second in spelled:
                yield spelled.index(first), spelled.index(second), first
                break


def names_ends(names: list[str], *, plain_only: bool = False) -> bool:
    """Whether there is a usual pair of names for an edge's ends, such as Source and Target."""
    return any(named_pairs(names, plain_only=plain_only))


def below_titles(rows: Rows) -> Rows:
    """From a row near the top with names such as source and target, or else from the first with two cells."""
    top, width = [rows.row(at) for at in range(len(rows[:50]))], np.median(rows.widths[-50:])
    named = [
        at for at, cells in enumerate(top[:20]) if len(cells) >= width and names_ends(cells, plain_only=True)
    ]
    # A title may have "from" and "to" among its words too, but more words than the rows have cells.
    for at in sorted(named, key=lambda at: len(top[at])):
        nodes = {cell for cells in top[at + 1 :] for cell in cells[:2]}
        if not any(len(cells) == width and nodes & {*cells[:2], *top[at][:2]} for cells in top[:at]):
            return rows[at:]
    start = int((rows.widths[:200] > 1).argmax())
    titles = rows[:start].column(0)
    are_titles = start and is_word(titles).all() and not _occur(titles.to_pylist(), rows[start:])
    return rows[start:] if are_titles else rows


def split_header(rows: Rows, comments: list[str], header: bool | None) -> tuple[list[str] | None, Rows]:
    """The column names, if the file has any, and the rows of edges."""
    if header is False:
        return None, rows
    whole, rows = rows, below_titles(rows)
    first, below = rows.row(0), rows[1:]
    is_counted = rows.separator == SPACES and len(first) > 1 < len(below) and first == counting(len(first))
    if is_counted and (below.widths == len(first) + 1).all() and is_distinct(below.column(0)):
        if header:
            return ["", *first], below
        raise _ask(rows, "are a cell short of the rows below, which may begin with pandas' index")
    if lacks_corner(rows):
        return ["", *first], below
    if header or _is_header(rows, _without_copies(below, first)):
        return first, _without_copies(below, first)
    if len(rows) < len(whole):
        if is_word(pa.array(first)).any():  # among such labels, a lone word may be a node
            return None, whole
        logger.info("%s: skipped as a title.", whole.where(0))
    if _is_size_line(rows):
        logger.info("%s: taken for the numbers of nodes and edges; --no-header reads an edge.", rows.where(0))
        return None, below
    for comment in comments[-1:]:  # as in "# t i j"
        names = comment.lstrip("#% \t").split(None if rows.separator in (SPACES, "\t") else rows.separator)
        if len(names) == rows.widths.max() and names_ends(names) and not any(map(str.isdecimal, names)):
            return [name.strip() for name in names], rows
    return None, rows


def _is_header(rows: Rows, below: Rows) -> bool:
    """A header is unlike the rows below it, and an edge is like them. Stops at a row that is neither."""
    first = rows.row(0)
    if len(first) < 2:
        return False
    usual = all(_HEADER_WORD.fullmatch(name_key(cell)) for cell in first[:2])
    if names_ends(first, plain_only=True) or (usual and not len(below)):
        return True
    top = [below[:1000].column(position) for position in range(min(len(first), 8))]
    worded = is_word(pa.array(first[:8]))
    over_numbers = worded & [spells_number(cells).any() and not is_word(cells).any() for cells in top]
    has_index = (
        not first[0] and len(first) > 2 and (worded[1:3].all() or first[1:] == counting(len(first) - 1))
    )
    if over_numbers[2:].any() or has_index:  # pandas and R leave the column of row numbers unnamed
        return True
    if len(below) and first in (counting(len(first)), counting(len(first), 1)):
        return _numbers_columns(rows, below)
    if not worded[:2].all() or not len(below) or first[0] == first[1]:
        return False
    # One more of the labels' series is a node: n7 among n12 and n3, or a letter among letters.
    labels, stem, parts = pa.concat_arrays(top[:2]), first[0][:-1], re.split(r"\d+", first[0][:200])
    if len(parts) > 1 and matches(labels, "^" + r"\d+".join(map(re.escape, parts)) + "$").any():
        is_numbering = first[:2] in ([f"{stem}0", f"{stem}1"], [f"{stem}1", f"{stem}2"])
        if is_numbering and (len(stem) > 1 or (len(below) >= 10 and not _occur(first[:1], below))):
            raise _ask(rows, "are usual names of columns, but look like the nodes")  # gene1,gene2 above gene7
        return False
    if (not stem and matches(labels, r"^\pL$").all()) or _occur(first[:2], below):
        return False
    if usual or names_ends(first) or over_numbers.any():
        return True
    raise _ask(rows, "are on no other line")


def _numbers_columns(rows: Rows, below: Rows) -> bool:
    """Whether a first row such as 0,1 is pandas' header. Very many lists begin with that edge, so it wins."""
    tail, head = rows.row(0)[:2]
    if not _occur([tail, head, str(int(head) + 1)], below):
        if any(is_word(below[:1000].column(end)).all() for end in (0, 1)):
            return True
        if tail == "0" and len(below) > 2:
            raise _ask(rows, "are on no other line")
    if tail != "0":
        return False
    if rows.separator == "," and not _occur(["0"], below):
        logger.info("%s is read as an edge; if it is pandas' header, give --header.", rows.where(0))
    heads = below[flags(pc.equal(below.column(0), "0"))].column(1)
    if len(below) < 10 or pc.index(heads, "1").as_py() < 0:
        return False
    # The edge stands below as well, in a list that has no other edge twice.
    return is_distinct(
        pc.binary_join_element_wise(below.column(0), below.column(1), pa.scalar(" ", heads.type))
    )


def counting(count: int, start: int = 0) -> list[str]:
    return list(map(str, range(start, start + count)))


def _without_copies(rows: Rows, header: list[str]) -> Rows:
    """Leave out the header where it stands again, as it does in files that were joined."""
    if len(header) < 2 or spells_number(pa.array(header)).any():
        return rows
    *ends, _ = next(named_pairs(header), (0, 1, ""))
    tails, heads = (flags(pc.equal(rows.column(end), header[end])) for end in ends)
    same = tails.any() and (tails == heads).all() and rows.row(int(tails.argmax())) == header
    return rows[~tails] if same else rows


def _occur(cells: list[str], rows: Rows) -> bool:
    """Whether any of the cells is among the rows' ends. The top rows mostly settle it."""
    columns = (part.column(end) for part in (rows[:1000], rows) for end in (0, 1))
    return any(pc.any(pc.is_in(column, pa.array(cells, column.type))).as_py() for column in columns)


def _ask(rows: Rows, why: str) -> InputError:
    tail, head = rows.row(0)[:2]
    return InputError(
        f"{rows.where(0)}: {tail[:60]!r} and {head[:60]!r} {why}, so this may be a header or an edge; "
        "give --header or --no-header (in Python, header=True or False)"
    )


def _is_size_line(rows: Rows) -> bool:
    """Whether the first row is "nodes edges", or "nodes nodes edges", and counts the rows after it."""
    *nodes, edges = rows.row(0)
    if edges != str(len(rows) - 1) or len(set(nodes)) != 1 or not nodes[0].isdecimal() or len(rows) < 2:
        return False
    if len(nodes) == 2:
        return bool((rows.widths[1:] == 2).all())
    labels = set(pc.unique(pa.concat_arrays([rows[1:].column(0), rows[1:].column(1)])).to_pylist())
    return (
        len(nodes) == 1
        and str(len(labels)) == nodes[0]
        and len(labels) < len(rows) - 2
        and edges not in labels
    )
