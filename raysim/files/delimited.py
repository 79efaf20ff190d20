"""Text cut into lines, and lines into cells by Arrow's CSV reader."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from estimators.errors import InputError
from raysim.files.cells import as_bytes, flags, from_bytes, matches
from raysim.files.contents import Contents
from raysim.files.rows import Rows

SPACES = " "  # any run of spaces and tabs
SEPARATORS = ("\t", ";", ",", "|", SPACES)

_QUOTED = rb'"(?:[^"]++|"")*+"'
_ROW_END, _BLOCK = "\x03", 1 << 20
_PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\N{ZERO WIDTH NO-BREAK SPACE}"


def text_lines(contents: Contents) -> pa.Array:
    """Every line with its `\\n`. Those that frame the data, a code fence or Excel's `sep=`, are blanked."""
    text = contents.text if contents.text.endswith(b"\n") else contents.text + b"\n"
    for byte in filter(text.__contains__, (b"\0", _ROW_END.encode())):
        line = text.count(b"\n", 0, text.index(byte)) + 1
        raise InputError(
            f"{contents.source}, line {line}: a NUL or control byte, which text never has; save it again, "
            "or give its --encoding, such as utf-16-le"
        )
    lines = from_bytes(text, np.append(0, np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1))
    if b"```" in text[:1000] or b"sep=" in text[:10]:
        lines = pc.replace_substring_regex(lines, r'^(```\w*|"?sep=."?)\s*$', "\n")
    return lines


def comment_lines(lines: pa.Array, marks: str) -> np.ndarray:
    """Which lines begin with one of the marks, # or %, and are not inside a quoted cell."""
    comment = flags(pc.less(lines, "&"))  # a quick first look: blanks and both marks sort before it
    comment[comment] = matches(lines.filter(comment), rf"^\s*[{marks}]")
    if comment.any() and any(b'"' in block for block in _blocks(as_bytes(lines)[0].data)):
        odd = np.flatnonzero(pc.count_substring(lines, '"').to_numpy() % 2)
        opened = None
        for line, opens in zip(odd, matches(lines.take(odd), r'(^|[\s,;|])"([^"]|"")*$'), strict=True):
            if opened is not None:
                comment[opened : line + 1], opened = False, None
            elif opens and not comment[line]:
                opened = line
    return comment


def split_lines(
    source: str, lines: pa.Array, separator: str, *, skip: np.ndarray | None = None, strict: bool = True
) -> Rows:
    """Cut the lines, but those to `skip`, into cells. Unless `strict`, ill-paired quotes are dropped."""
    marks = b" \t" if separator == SPACES else separator.encode()
    pad = b"" if separator == SPACES else rb"(?:[^\S\n%s]|\xef\xbb\xbf)*+" % marks
    quoted_cell = re.compile(rb"(?<![^%s\n])%s(%s)" % (marks, pad, _QUOTED))
    data, bounds = as_bytes(pc.if_else(skip, "\n", lines) if skip is not None and skip.any() else lines)
    text: bytes | memoryview = data[bounds[0] : bounds[-1]].data
    if has_quotes := any(b'"' in block for block in _blocks(text)):
        cell = rb'%s(?:%s%s|[^"%s\n][^%s\n]*+|)[%s\n]' % (pad, _QUOTED, pad, marks, marks, marks)
        sound = next(re.finditer(rb"(?:%s)*+" % cell, text)).end()
        if sound < len(text) and strict:
            raise InputError(
                f'{source}, line {bytes(text[:sound]).count(10) + 1}: a cell opens with " but does not end '
                "with it; close the quote, and double any quote inside it"
            )
        if sound < len(text):
            text = bytes(text).replace(b'"', b"")
        elif pad and re.search(rb'(?<![^%s\n])[ \t\xef\xbb\xbf]++"' % marks, text):
            text = quoted_cell.sub(rb"\1", bytes(text))  # to Arrow, a quote after a space is text

    cells = _cells(source, text, marks, has_quotes)
    ends = np.flatnonzero(flags(pc.equal(cells, _ROW_END)))
    starts, numbers = np.roll(ends, 1), np.arange(1, len(ends) + 1)
    starts += 1
    starts[0] = 0
    if len(ends) < len(lines):  # some cells hold line breaks
        numbers += np.append(0, pc.count_substring(cells, "\n").to_numpy().cumsum())[starts]
    padding = b" \t\v\f".translate(None, marks)
    if has_quotes or any(
        not block.isascii() or any(map(block.__contains__, padding)) for block in _blocks(text)
    ):
        cells = pc.utf8_trim(cells, _PADDING)

    def bare() -> pa.Array:
        return pc.utf8_trim(_cells(source, quoted_cell.sub(b"0", bytes(text)), marks, False), _PADDING)

    return Rows(
        source, cells, starts, ends - starts, numbers, separator, bare if has_quotes else None
    ).without_empties()


def _blocks(text: bytes | memoryview) -> Iterator[bytes]:
    return (bytes(text[start : start + _BLOCK]) for start in range(0, len(text), _BLOCK))


def _cells(source: str, text: bytes | memoryview, marks: bytes, has_quotes: bool) -> pa.Array:
    """All cells, with a `_ROW_END` after each row.

    Arrow wants rows of one length, which titles and adjacency lists are not. So each cell is made a record
    of its own, by a carriage return for each separator, and what was inside quotes is put back afterwards.
    """
    separator, row_end = chr(marks[0]), f"\n{_ROW_END}\n"
    returns = bytes.maketrans(marks, b"\r" * len(marks))
    records = pa.TransformInputStream(
        pa.BufferReader(text or b"\n"),
        lambda block: bytes(block).translate(returns).replace(b"\n", row_end.encode()),
    )
    try:
        cells = csv.read_csv(
            records,
            csv.ReadOptions(column_names=["cell"], use_threads=False, block_size=_BLOCK),
            csv.ParseOptions(
                delimiter=separator, newlines_in_values=has_quotes, ignore_empty_lines=separator == SPACES
            ),
            csv.ConvertOptions(column_types={"cell": pa.large_string()}, check_utf8=False),
        )["cell"]
    except pa.ArrowInvalid:
        raise InputError(f"{source} has a cell of over 1 MB; give a table of labels and numbers") from None
    if has_quotes:
        cells = pc.replace_substring(pc.replace_substring(cells, row_end, "\n"), "\r", separator)
    return cells.combine_chunks()
