"""Text cut into lines, and lines into cells.

Arrow's CSV reader takes neither runs of spaces nor rows of unequal length, and keeps no line numbers.
"""

import codecs

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from estimators.jit import kernel
from raysim.files.cells import as_bytes, flags, from_bytes, matches
from raysim.files.contents import Contents
from raysim.files.rows import Rows

SPACES = " "  # any run of spaces and tabs
SEPARATORS = ("\t", ";", ",", "|", SPACES)

_NEWLINE, _SPACE, _QUOTE = b'\n "'


def text_lines(contents: Contents) -> pa.Array:
    """Every line with its `\\n`. Those that frame the data, a code fence or Excel's `sep=`, are blanked."""
    text = contents.text()
    if not text.isascii():
        text = text.replace(codecs.BOM_UTF8, b"")  # files that were joined keep their byte-order marks
    if b"\0" in text:
        line = text.count(b"\n", 0, text.index(b"\0")) + 1
        raise InputError(f"{contents.source}, line {line}: a NUL byte, which text never has; save it again")
    ends = np.flatnonzero(np.frombuffer(text, np.uint8)[:-1] == _NEWLINE) + 1
    lines = from_bytes(text, np.concatenate([[0], ends, [len(text)]]))
    if b"```" in text[:1000] or b"sep=" in text[:10]:
        lines = pc.replace_substring_regex(lines, r'^(```\w*|"?sep=."?)\s*$', "")
    return lines


def comment_lines(lines: pa.Array, marks: str) -> np.ndarray:
    """Which lines begin with one of the marks, # or %."""
    comment = flags(pc.less(lines, "&"))  # a quick first look: blanks and both marks sort before it
    comment[comment] = matches(lines.filter(comment), rf"^\s*[{marks}]")
    return comment


def split_lines(
    source: str, lines: pa.Array, separator: str, *, skip: np.ndarray | None = None, strict: bool = True
) -> Rows:
    """Cut the lines, but those to `skip`, into cells. Unless `strict`, a stray quote is text."""
    data, bounds = as_bytes(lines)
    used = data[bounds[0] : bounds[-1]]
    most = np.count_nonzero(used <= _SPACE if separator == SPACES else used == ord(separator)) + len(lines)
    text, offsets, starts, numbers, stray = _cut(
        data, bounds, np.zeros(len(lines), bool) if skip is None else skip, ord(separator), int(most)
    )
    if stray and strict:
        raise InputError(
            f'{source}, line {stray}: a cell opens with " but does not end with it; close the quote, '
            "and double any quote inside it"
        )
    cells = from_bytes(text, offsets)
    if text.max(initial=0) > 127:  # there may be no-break spaces
        cells = pc.utf8_trim_whitespace(cells)
    quoted = bool((data[bounds[numbers[:1000] - 1]] == _QUOTE).all())
    return Rows(source, cells, starts[:-1], np.diff(starts), numbers, separator, quoted).without_empties()


@kernel
def _cut(
    data: np.ndarray, bounds: np.ndarray, skip: np.ndarray, separator: int, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, int]:
    """Cut the lines `data[bounds[i]:bounds[i + 1]]` into at `most` so many cells, trimmed and unquoted.

    Gives the cells' bytes and offsets, each row's first cell and line, and the first line with a stray quote.
    """
    text, offsets = np.empty(bounds[-1] - bounds[0], np.uint8), np.empty(most + 1, np.int64)
    starts, numbers = np.empty(len(bounds), np.int64), np.empty(len(bounds), np.int64)
    spaced = separator == _SPACE

    def is_padding(at: int) -> bool:
        return _is_blank(data[np.uint64(at)]) and (spaced or data[np.uint64(at)] != separator)

    def parts(at: int) -> bool:
        return _is_blank(data[np.uint64(at)]) if spaced else data[np.uint64(at)] == separator

    size = cells = rows = stray = line = offsets[0] = starts[0] = 0
    while line < len(skip):
        at, end, first = bounds[line], bounds[line + 1], line + 1
        at = end if skip[line] else at
        line += 1
        while True:
            while at < end and is_padding(at):
                at += 1
            if at >= end:
                break
            closed = False
            if data[at] == _QUOTE:
                after, last = at + 1, line
                while after < bounds[-1] and not closed:
                    if data[after] == _QUOTE:
                        after += 1
                        closed = after == bounds[-1] or data[after] != _QUOTE
                    if not closed:
                        text[size] = data[after]
                        size += size > offsets[cells] or not _is_blank(data[after])
                        after += 1
                while after > bounds[last]:
                    last += 1
                while after < bounds[last] and not spaced and is_padding(after):
                    after += 1
                closed = closed and (after == bounds[last] or parts(after))
                if closed:
                    at, line, end = after, last, bounds[last]
                else:
                    size, stray = offsets[cells], stray or first
            while not closed and at < end and not parts(at):
                text[np.uint64(size)] = data[np.uint64(at)]
                size += 1
                at += 1
            while size > offsets[cells] and _is_blank(text[size - 1]):
                size -= 1
            cells += 1
            offsets[cells] = size
            at += 1
        if cells > starts[rows]:
            numbers[rows] = first
            rows += 1
            starts[rows] = cells
    return text[:size], offsets[: cells + 1], starts[: rows + 1], numbers[:rows], stray


@kernel
def _is_blank(byte: int) -> bool:
    return byte == _SPACE or 9 <= byte <= 13
