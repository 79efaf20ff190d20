"""The rows of a network's table: its comments set apart, and its separator found."""

import logging
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from raysim.files.cells import flags, matches
from raysim.files.columns import spells_number
from raysim.files.contents import Contents
from raysim.files.delimited import SEPARATORS, SPACES, comment_lines, split_lines, text_lines
from raysim.files.layouts.header import names_ends
from raysim.files.listing import Options
from raysim.files.parquet import parquet_columns
from raysim.files.rows import Rows
from raysim.files.tables import Table
from raysim.files.workbooks import worksheets

logger = logging.getLogger(__name__)

_SAMPLE = 1000
_NUMBER = r"[+-]?\d[\d.,e+-]*"
_PRINTED = r"^[(\[{][^)\]}]*$|^[^:]+:$"
_ATTRIBUTES = r"\s\{('.*)?\}\s*$"  # NetworkX ends each line with a dictionary
_SPACED_LABELS = r'^ *([^\s"{]+ +){2,}[^\s"{]*[^\s"{,;|] +\{'


def network_rows(contents: Contents, options: Options) -> tuple[Rows | Table, list[str]]:
    """The rows, or a Parquet file's table, and the comment lines above them."""
    found: Rows | Table
    comments: list[str] = []
    if contents.is_parquet:
        found = Table(contents.source, *parquet_columns(contents))
    elif contents.is_workbook:
        sheets = worksheets(contents)
        named = [rows for rows in sheets if any(names_ends(rows.row(at)) for at in range(len(rows[:10])))]
        if len(sheets) > 1 and len(named) != 1:
            raise InputError(
                f"{contents.source} has {len(sheets)} sheets with data; keep one, or give just one the "
                "columns source and target"
            )
        found = (named or sheets)[0]
    else:
        found, comments = _text_rows(contents, options)
    if not len(found):
        raise InputError(f"{contents.source} has no edges; give a file with a pair of nodes on each row")
    return found, comments


def _text_rows(contents: Contents, options: Options) -> tuple[Rows, list[str]]:
    """Of NetworkX's attributes, the weight becomes a cell, and a last comment names it."""
    source, lines = contents.source, text_lines(contents)
    comment = comment_lines(lines, "#%")
    plain = np.flatnonzero(~comment & flags(pc.greater(pc.binary_length(lines), 1)))[:_SAMPLE]
    plain = plain[matches(lines.take(plain), r"[^\s,;]")]
    marked = np.flatnonzero(comment)
    tagged = marked[matches(lines.take(marked), r"^\s*[#%][^\s#%]")]
    sample = lines.take(plain if len(plain) else tagged[:_SAMPLE])
    if not len(sample):
        return split_lines(source, lines, SPACES, skip=comment)[:0], []

    names = []
    if matches(sample, _ATTRIBUTES).all():
        spaced = matches(lines, _SPACED_LABELS) & ~comment
        if spaced.any() and options.columns is None:
            raise InputError(
                f"{source}, line {spaced.argmax() + 1}: over two words before the attributes, so labels hold "
                "spaces; in NetworkX, write the file with delimiter='\\t'"
            )
        weight = options.weights if isinstance(options.weights, str) else "weight"
        lines, sample = (_without_attributes(part, weight) for part in (lines, sample))
        names = [f"source target {weight}"]
    separator = _separator(pc.utf8_rtrim(sample, "\n"))
    # A header of comments runs to its last line with a space after the mark.
    spaced = np.setdiff1d(marked[marked < plain[0]], tagged) if len(plain) else []
    if len(tagged := tagged[tagged > max(spaced, default=-1)] if matches(sample, "#").sum() == 0 else tagged):
        top = split_lines(source, sample, separator, strict=False)
        comment[tagged[_are_edges(lines, tagged, top, plain[0] if len(plain) else None)]] = False
    rows = split_lines(source, lines, separator, skip=comment)
    if separator == "\t" and (rows.widths == 1).any():  # tabs on some lines, spaces on others
        words = split_lines(source, lines, SPACES, skip=comment, strict=False)
        rows = words if (words.widths == rows.widths.max()).all() else rows
    first, second = (rows[:100].column(end) for end in (0, 1))
    if matches(first, _PRINTED).sum() > 0.9 * len(first) or matches(second, r"^\{('|\})").any():
        raise InputError(
            f"{rows.where(0)}: this is a printed list; give two nodes a line with no brackets or colon, "
            "and a tab between labels that hold spaces or commas"
        )
    notes = np.flatnonzero(comment)
    above = int(np.searchsorted(notes, rows.lines[0])) if len(rows) else len(notes)
    if len(notes) > above:
        line = notes[above] + 1
        logger.info("%s, line %d: skipped as a comment (%d such lines).", source, line, len(notes) - above)
    return rows, lines.take(notes[: min(above, _SAMPLE)]).to_pylist() + names


def _are_edges(lines: pa.Array, tagged: np.ndarray, top: Rows, first_plain: int | None) -> np.ndarray:
    """Which lines that begin like "#tag" are edges of a hashtag, and not headers or struck-out edges."""
    assert top.separator is not None
    rows = split_lines(top.source, lines.take(tagged), top.separator, strict=False)
    at, heads = rows.lines - 1, rows.column(1)
    fits = (rows.widths > 1) & np.isin(rows.widths, top.widths)
    if first_plain is not None and not any(
        matches(cells, r"^#[\pL\pN_]").any() for cells in (heads, top.column(1))
    ):
        # No other sign of hashtags: it takes a word, and a place among the edges or a link to a known node.
        numbered = all(spells_number(top.column(end)).all() for end in (0, 1))
        known = flags(pc.is_in(heads, top.cells))
        fits &= ~matches(rows.column(0), r"^.\d+$") & (known | ((tagged[at] > first_plain) & (not numbered)))
    return at[fits]


def _without_attributes(lines: pa.Array, weight: str) -> pa.Array:
    lines = pc.replace_substring_regex(
        lines, rf"(\s)\{{.*?'{re.escape(weight)}': (np\.\w+\()?([^,)}}]*).*", r"\1\3"
    )
    return pc.replace_substring_regex(lines, _ATTRIBUTES, "\n")


def _separator(sample: pa.Array) -> str:
    """A header's separator, or the first that cuts most lines, unless spaces plainly do the cutting."""
    for separator in SEPARATORS[:-1]:
        if names_ends(sample[0].as_py().replace('"', "").split(separator), plain_only=True):
            return separator
    # As in "1 2<tab>0.5", or "a b 0,5" with a decimal comma.
    if matches(sample, rf"^\s*\d+ +\d+\s+{_NUMBER}(\s|$)|^\s*[^\s,;|]+ +[^\s,;|]+ +\d+,\d+\s*$").mean() > 0.9:
        return SPACES
    # A row's ends are apart, whatever separators its quotes or a note at its end hold.
    bare = pc.replace_substring_regex(pc.replace_substring_regex(sample, r'"[^"]*"', "x"), r"\s#\s.*", "")
    several = matches(bare, r"[^\s,;|][\s,;|]+[^\s,;|]").sum()
    for separator in SEPARATORS[:-1]:
        cut = matches(bare, rf"[^\s{separator}].*[{separator}]\s*[^\s{separator}]").sum()
        if 2 * cut >= several > 0:
            return separator
    return SPACES
