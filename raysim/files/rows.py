"""The rows of a text file or a worksheet as cells of text, each row with its line number."""

import csv
import dataclasses
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from raysim.files.contents import DAMAGE, Contents

SPACES = " "  # any run of spaces and tabs
SEPARATORS = ("\t", ";", ",", "|", SPACES)

_BLOCK = 50_000  # lines
_BARE_FORMULA = re.compile(rb'<c (?![^>]*t="str")[^>]*><f>[^<]*</f>(<v ?/>|<v></v>)?</c>')


@dataclass(frozen=True)
class Rows:
    """Row i is `cells[starts[i]:starts[i] + widths[i]]`.

    Cells are trimmed. Empty cells at the end of a row do not count, and empty rows are left out. `quoted` is
    whether the lines begin with quotes.
    """

    source: str
    cells: pa.Array
    starts: np.ndarray
    widths: np.ndarray
    lines: np.ndarray
    separator: str | None = None
    quoted: bool = False

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, which: slice | np.ndarray) -> "Rows":
        return dataclasses.replace(
            self, starts=self.starts[which], widths=self.widths[which], lines=self.lines[which]
        )

    def row(self, index: int) -> list[str]:
        return self.cells.slice(self.starts[index], self.widths[index]).to_pylist()

    def head(self, count: int) -> list[list[str]]:
        return [self.row(index) for index in range(min(count, len(self)))]

    def column(self, index: int) -> pa.Array:
        """The cell at `index` of every row; empty where a row is too short."""
        short = self.widths <= index
        if not short.any():
            return self.cells.take(self.starts + index)
        return self.cells.take(pa.array(self.starts + index, mask=short)).fill_null("")

    def where(self, index: int) -> str:
        return f"{self.source}, {'line' if self.separator else 'row'} {self.lines[index]}"


def flags(values: pa.Array) -> np.ndarray:
    """Arrow's booleans as NumPy's."""
    return values.to_numpy(zero_copy_only=False)


def text_lines(contents: Contents) -> pa.Array:
    """Every line of a text file. Those that frame the data, a code fence or Excel's `sep=`, are blanked."""
    text = contents.text().replace("\ufeff", "")  # files that were joined keep their byte-order marks
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{contents.source}, line {line}: a NUL byte, which text never has; save it again")
    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
    if "```" in text[:1000] or "sep=" in text[:10]:
        lines = pc.replace_substring_regex(lines, r'^(```\w*|"?sep=."?)\s*$', "")
    return lines


def split_lines(source: str, lines: pa.Array, separator: str, *, strict: bool = True) -> Rows:
    """Cut lines into cells. Arrow does it, unless quotes hide a separator or a line end."""
    quoted = not flags(pc.match_substring_regex(lines[:1000], '^[^"]')).any()
    return dataclasses.replace(_split_lines(source, lines, separator, strict), quoted=quoted)


def _split_lines(source: str, lines: pa.Array, separator: str, strict: bool) -> Rows:
    blocks, widths = [pa.array([], pa.large_string())], [np.zeros(1, np.int64)]
    for start in range(0, len(lines), _BLOCK):  # so that the copies on the way stay small
        block = lines[start : start + _BLOCK]
        if separator == SPACES:
            split = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(block))
        else:
            split = pc.split_pattern(block, separator)
        cells = _unquoted(
            split.flatten() if separator == SPACES else pc.utf8_trim_whitespace(split.flatten())
        )
        if cells is None:
            return _from_records(source, _quoted_records(source, lines, separator, strict), separator)
        blocks.append(cells)
        widths.append(np.diff(split.offsets))
    offsets = np.cumsum(np.concatenate(widths))
    return _without_empties(source, pa.concat_arrays(blocks), offsets, np.arange(1, len(offsets)), separator)


def _unquoted(cells: pa.Array) -> pa.Array | None:
    """The cells without the quotes round them, or None if some quotes do more than that."""
    quoted = pc.starts_with(cells, '"')
    if not pc.any(quoted).as_py():
        return cells
    plain = pc.and_(pc.ends_with(cells, '"'), pc.equal(pc.count_substring(cells, '"'), 2))
    if pc.any(pc.and_not(quoted, plain)).as_py():
        return None
    return pc.if_else(quoted, pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(cells, 1, -1)), cells)


def worksheets(contents: Contents) -> Iterator[Rows]:
    """The rows of each visible sheet of an xlsx file that has any."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no data
            file = io.BytesIO(contents.data)
            book = openpyxl.load_workbook(file, read_only=True, data_only=_has_results(file))
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
            records = (
                (number, ["" if value is None else str(value) for value in values])
                for number, values in enumerate(sheet.iter_rows(values_only=True), 1)
            )
            source = f"{contents.source}, sheet {sheet.title!r}" if len(sheets) > 1 else contents.source
            with warnings.catch_warnings(action="ignore"):
                rows = _from_records(source, records, None)
            if len(rows):
                yield rows
    except (*DAMAGE, KeyError, ValueError, SyntaxError) as error:
        raise InputError(f"{contents.source} is no readable xlsx file ({error}); save it again") from None


def _has_results(workbook: io.BytesIO) -> bool:
    """Whether formulas have their values. A script's have none, and must not pass for empty cells."""
    with zipfile.ZipFile(workbook) as archive:
        sheets = (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/"))
        return not any(b"<f>" in sheet and _BARE_FORMULA.search(sheet) for sheet in sheets)


def _quoted_records(
    source: str, lines: pa.Array, separator: str, strict: bool
) -> Iterator[tuple[int, list[str]]]:
    if separator == SPACES:
        lines = pc.replace_substring(pc.ascii_trim_whitespace(lines), "\t", " ")
    elif separator != "\t":  # the csv module allows padding before a quoted cell, but not after it
        lines = pc.replace_substring_regex(lines, rf'([^"\s{separator}](?:"")*") +([{separator}]|$)', r"\1\2")
    blocks = (lines[start : start + _BLOCK].to_pylist() for start in range(0, len(lines), _BLOCK))
    ended = (line + "\n" for block in blocks for line in block)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for record in reader:
            yield line, record
            line = reader.line_num + 1
    except csv.Error:
        if strict:
            raise InputError(
                f'{source}, line {line}: a cell opens with " but does not end with it; close the quote, '
                "and double any quote inside it"
            ) from None


def _from_records(source: str, records: Iterable[tuple[int, list[str]]], separator: str | None) -> Rows:
    lines, widths, blocks = [], [0], [pa.array([], pa.large_string())]
    records = iter(records)
    # A block at a time, since a Python string takes ten times the room of an Arrow one.
    while block := list(itertools.islice(records, 500)):
        lines += [line for line, _ in block]
        widths += [len(cells) for _, cells in block]
        blocks.append(pa.array([cell for _, cells in block for cell in cells], pa.large_string()))
    cells = pc.utf8_trim_whitespace(pa.concat_arrays(blocks))
    return _without_empties(source, cells, np.cumsum(widths), np.array(lines, np.int64), separator)


def _without_empties(
    source: str, cells: pa.Array, offsets: np.ndarray, lines: np.ndarray, separator: str | None
) -> Rows:
    starts, widths = offsets[:-1], np.diff(offsets)
    empty = flags(pc.equal(pc.binary_length(cells), 0))
    trailing = np.flatnonzero(widths)
    while len(trailing := trailing[empty[starts[trailing] + widths[trailing] - 1]]):
        widths[trailing] -= 1
        trailing = trailing[widths[trailing] > 0]
    return Rows(source, cells, starts, widths, lines, separator)[widths > 0]
