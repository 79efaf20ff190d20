"""The rows of an edge list in text: its comments set apart, and its separator found."""

import logging
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from raysim.files.columns import matches
from raysim.files.contents import Contents
from raysim.files.rows import SEPARATORS, SPACES, Rows, flags, split_lines, text_lines

logger = logging.getLogger(__name__)

_SAMPLE = 1000
_NUMBER = r"[+-]?\d[\d.,e+-]*"
_ATTRIBUTES = r"\s\{('.*)?\}\s*$"  # NetworkX ends each line with a dictionary


def edge_rows(contents: Contents, weight: str) -> tuple[Rows, list[str]]:
    """The rows, and the comment lines above them. Of NetworkX's attributes, `weight` becomes a cell."""
    lines = text_lines(contents)
    comment = _comments(lines)
    sample = lines.take(np.flatnonzero(~comment & flags(pc.not_equal(lines, "")))[:_SAMPLE])
    sample = sample.filter(matches(sample, r"[^\s,;]"))
    if not len(sample):
        raise InputError(f"{contents.source} has no edges; give a file with a pair of nodes on each line")
    notes = lines.filter(comment)
    if len(notes):
        lines = pc.if_else(pa.array(comment), "", lines)
    if matches(sample, _ATTRIBUTES).all():
        lines, sample = (_without_attributes(part, weight) for part in (lines, sample))

    rows = split_lines(contents.source, lines, _separator(sample))
    if rows.separator == "\t" and (rows.widths == 1).any():  # tabs on some lines, spaces on others
        spaced = split_lines(contents.source, lines, SPACES)
        rows = spaced if (spaced.widths == rows.widths.max()).all() else rows
    above = int(comment[: rows.lines[0]].sum()) if len(rows) else len(notes)
    if len(notes) > above:
        line = np.flatnonzero(comment)[above] + 1
        logger.info("%s: skipped %d comment lines, from line %d.", contents.source, len(notes) - above, line)
    return rows, notes[: min(above, _SAMPLE)].to_pylist()


def _comments(lines: pa.Array) -> np.ndarray:
    """Lines that begin with # or %, but for hashtags in a network that has hashtags for nodes."""
    trimmed = pc.ascii_ltrim_whitespace(lines)
    comment = flags(pc.or_(pc.starts_with(trimmed, "#"), pc.starts_with(trimmed, "%")))
    marked = np.flatnonzero(comment)
    tagged = marked[matches(trimmed.take(marked), r"^#[\pL\pN_][^\s,;|]* *[\s,;|] *[^\s,;|]")]
    if len(tagged):
        plain = ~comment & flags(pc.not_equal(trimmed, ""))
        # Without other signs, #tag lines are a header if at the top, and struck-out edges if numbers.
        among = plain.any() and (tagged > plain.argmax()).any()
        words = (
            among and matches(trimmed.take(tagged), r"^#\pL[^\s,;|]*( *[,;|\t]| +\S+( +[\d.]+)?\s*$)").all()
        )
        if words or not plain.any() or matches(trimmed, r"^[^\s,;|]+ *[\s,;|] *#[\pL\pN_]").any():
            comment[tagged] = False
    return comment


def _without_attributes(lines: pa.Array, weight: str) -> pa.Array:
    lines = pc.replace_substring_regex(
        lines, rf"(\s)\{{.*?'{re.escape(weight)}': (np\.\w+\()?([^,)}}]*).*", r"\1\3"
    )
    return pc.replace_substring_regex(lines, _ATTRIBUTES, "")


def _separator(sample: pa.Array) -> str:
    """The first separator that cuts most lines in two or more, unless spaces plainly do the cutting."""
    # As in "1 2<tab>0.5", or "a b 0,5" with a decimal comma.
    if matches(sample, rf"^\s*\d+ +\d+\s+{_NUMBER}(\s|$)|^\s*[^\s,;|]+ +[^\s,;|]+ +\d+,\d+\s*$").mean() > 0.9:
        return SPACES
    # A row's ends are apart, whatever separators its quotes or a note at its end hold.
    bare = pc.replace_substring_regex(pc.replace_substring_regex(sample, r'"[^"]*"', "x"), r"\s#\s.*", "")
    for separator in SEPARATORS[:-1]:
        if matches(bare, rf"[^\s{separator}] *[{separator}]\s*[^\s{separator}]").mean() >= 0.5:
            return separator
    return SPACES
