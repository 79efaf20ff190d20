"""One column of a user's table, as text or as numbers however they are spelled."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from raysim.files.cells import as_bytes, flags, from_bytes, matches, parsed

# How R, pandas, SQL and spreadsheets write a missing value.
_MISSING = pa.array(["", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none"], pa.large_string())

_GROUPING = {".": "[, '’]", ",": "[. '’]"}
_SPELLING = {
    mark: rf"^[+-]?((\d+|[1-9]\d{{0,2}}({groups}\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?$"
    for mark, groups in _GROUPING.items()
}


@dataclass(frozen=True, eq=False)
class Column:
    """Trimmed cells of text, and the line of the file that each is on.

    `place` is how the file's lines are called. `decimal_mark` is the mark that the rest of the table points
    to, if any: it settles whether 1,234 is above a thousand.
    """

    name: str
    cells: pa.Array
    lines: np.ndarray
    place: str
    decimal_mark: str | None = "."

    def __len__(self) -> int:
        return len(self.cells)

    def error(self, row: int, problem: str) -> InputError:
        """The error for a bad cell, as in "a.csv, line 7: time is 'soon'" followed by `problem`."""
        cell = self.cells[int(row)].as_py()
        shown = "empty" if not cell else repr(cell if len(cell) <= 60 else cell[:57] + "...")
        place = f"{self.place} {self.lines[row]}: " if self.place else ""
        return InputError(f"{place}{self.name} is {shown}{problem}")

    def refuse(self, marked: np.ndarray, problem: str) -> None:
        """Raise the `error` of the first cell that is marked, if any is."""
        if marked.any():
            raise self.error(int(marked.argmax()), problem)

    @cached_property
    def empty(self) -> np.ndarray:
        return np.diff(as_bytes(self.cells)[1]) == 0

    @cached_property
    def missing(self) -> np.ndarray:
        """Which cells are empty, or hold a word for that such as NA. A label is only ever `empty`."""
        # A quick first look: what begins with a digit or a sign sorts between these, and the words are short.
        missing = flags(pc.or_(pc.less(self.cells, "+"), pc.greater(self.cells, ":")))
        missing &= np.diff(as_bytes(self.cells)[1]) <= 4
        missing[missing] = flags(pc.is_in(pc.ascii_lower(self.cells.filter(missing)), _MISSING))
        return missing

    def text(self) -> np.ndarray:
        """The cells as Python strings. Accents are in one form, however the file stored them."""
        encoded = self.cells.dictionary_encode()
        distinct = [unicodedata.normalize("NFC", cell) for cell in encoded.dictionary.to_pylist()]
        return np.array(distinct, object)[encoded.indices.to_numpy()]

    def is_number(self) -> np.ndarray:
        """Which cells spell a number. Their share tells a numeric column with a slip from a text column."""
        if self._plain_numbers is not None:
            return ~self.missing
        return spells_number(self.cells)

    def numbers(self, mend: str = "give a number, or leave the cell empty") -> np.ndarray:
        """The cells as finite floats, and NaN where missing. Any other cell is an error that says `mend`."""
        values = self._plain_numbers
        if values is None:
            values = self._spelled_numbers(mend)
        self.refuse(~np.isfinite(values) & ~self.missing, f"; {mend}")
        return values.copy()

    @cached_property
    def _plain_numbers(self) -> np.ndarray | None:
        """The quick way, for numbers with the table's decimal mark and no other."""
        cells = self.cells
        if self.decimal_mark != ".":
            text, offsets = as_bytes(cells)
            if ord(".") in text:
                return None
            if self.decimal_mark == ",":
                cells = from_bytes(text.tobytes().replace(b",", b"."), offsets)
        return parsed(self._present(cells), pa.float64())

    def _present(self, cells: pa.Array) -> pa.Array:
        return pc.if_else(pa.array(self.missing), None, cells) if self.missing.any() else cells

    def _spelled_numbers(self, mend: str) -> np.ndarray:
        cells = _tidied(self.cells)
        fits = {mark: matches(cells, spelling) | self.missing for mark, spelling in _SPELLING.items()}
        self.refuse(~fits["."] & ~fits[","], f"; {mend}")
        marks = [mark for mark in fits if fits[mark].all()]
        if not marks:
            first, second = sorted(int(fit.argmin()) for fit in fits.values())
            other = f"{cells[first].as_py()!r} on line {self.lines[first]}"
            raise self.error(second, f", with another decimal mark than {other}; use one mark throughout")
        mark = marks[0] if len(marks) == 1 else self._likelier_mark(cells)
        cells = pc.replace_substring(pc.replace_substring_regex(cells, _GROUPING[mark], ""), ",", ".")
        return self._present(cells).cast(pa.float64()).to_numpy(zero_copy_only=False)

    def _likelier_mark(self, cells: pa.Array) -> str:
        """The decimal mark of a column in which every mark is followed by three digits."""
        marked = matches(cells, "[.,]")
        if self.decimal_mark or not marked.any():
            return self.decimal_mark or "."
        row = int(marked.argmax())
        cell = cells[row].as_py()
        if (matches(cells, r"^[^,]*\.") | self.missing).all():
            return "."  # printed to three decimals
        whole, fraction = re.sub("[.,]", "", cell), cell.replace(",", ".") + "0"
        raise self.error(row, f", which could be {whole} or {fraction}; write it in one of these ways")


def spells_number(cells: pa.Array) -> np.ndarray:
    """Which cells are numbers, with either decimal mark."""
    return matches(_tidied(cells), "|".join(_SPELLING.values()))


def is_word(cells: pa.Array) -> np.ndarray:
    """Which cells are neither numbers nor marks for a missing one."""
    return ~(
        spells_number(cells) | flags(pc.is_in(pc.ascii_lower(cells), _MISSING)) | matches(cells, r"^[?.-]$")
    )


def _tidied(cells: pa.Array) -> pa.Array:
    """With full-width digits, no-break spaces and the typographic minus as their plain forms."""
    if flags(pc.string_is_ascii(cells)).all():
        return cells
    return pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "−", "-")


def decimal_mark(cells: pa.Array, separator: str | None) -> str | None:
    """The decimal mark that a sample of a table's cells and its separator point to, or None."""
    point, comma = (matches(cells, spelling) for spelling in _SPELLING.values())
    shown = [mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()]
    if len(shown) == 1:
        return shown[0]
    has_commas = (comma & matches(cells, ",")).any()
    if separator == ";":  # the separator of the countries that write decimal commas
        return "," if has_commas and not shown else None
    return None if has_commas else "."
