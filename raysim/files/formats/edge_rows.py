"""The rows of an edge list in text: its comments set apart, and its separator found."""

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
from raysim.files.formats.edge_header import names_ends
from raysim.files.formats.listing import Options
from raysim.files.rows import Rows

logger = logging.getLogger(__name__)

_SAMPLE = 1000
_NUMBER = r"[+-]?\d[\d.,e+-]*"
_ATTRIBUTES = r"\s\{('.*)?\}\s*$"  # NetworkX ends each line with a dictionary
_SPACED_LABELS = r'^ *([^\s"{]+ +){2,}[^\s"{]*[^\s"{,;|] +\{'


def edge_rows(contents: Contents, options: Options) -> tuple[Rows, list[str]]:
    """The rows, and the comment lines above them. Of NetworkX's attributes, the weight is a named cell."""
    source, lines = contents.source, text_lines(contents)
    comment = comment_lines(lines, "#%")
    plain = np.flatnonzero(~comment & flags(pc.greater(pc.binary_length(lines), 1)))[:_SAMPLE]
    plain = plain[matches(lines.take(plain), r"[^\s,;]")]
    marked = np.flatnonzero(comment)
    tagged = marked[matches(lines.take(marked), r"^\s*[#%][^\s#%]")]
    sample = pc.utf8_rtrim(lines.take(plain if len(plain) else tagged[:_SAMPLE]), "\n")
    if not len(sample):
        return split_lines(source, sample, SPACES), []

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
    separator = _separator(sample)
    if len(tagged):
        top = split_lines(source, sample, separator, strict=False)
        comment[tagged[_are_edges(lines, tagged, top, plain[0] if len(plain) else None)]] = False
    rows = split_lines(source, lines, separator, skip=comment)
    if separator == "\t" and (rows.widths == 1).any():  # tabs on some lines, spaces on others
        words = split_lines(source, lines, SPACES, skip=comment)
        rows = words if (words.widths == rows.widths.max()).all() else rows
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
    return pc.replace_substring_regex(lines, _ATTRIBUTES, "")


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
    for separator in SEPARATORS[:-1]:
        if matches(bare, rf"[^\s{separator}] *[{separator}]\s*[^\s{separator}]").mean() >= 0.5:
            return separator
    return SPACES
