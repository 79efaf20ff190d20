"""The sheets of an xlsx file as rows of text."""

import io
import itertools
import re
import warnings
import zipfile
import zlib
from typing import Any

import numpy as np
import pyarrow as pa

from estimators.errors import InputError
from raysim.files.contents import Contents
from raysim.files.rows import Rows

_BARE_FORMULA = re.compile(rb'<c (?![^>]*t="str")[^>]*><f>[^<]*</f>(<v ?/>|<v></v>)?</c>')
_DAMAGE = (OSError, EOFError, RuntimeError, KeyError, ValueError, SyntaxError, zlib.error, zipfile.BadZipFile)


def worksheets(contents: Contents) -> list[Rows]:
    """The rows of each visible sheet that has any."""
    import openpyxl

    source, file = contents.source, io.BytesIO(contents.data)
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no data
            book = openpyxl.load_workbook(file, read_only=True, data_only=_has_results(file))
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            read = [_rows(source + f", sheet {sheet.title!r}" * (len(sheets) > 1), sheet) for sheet in sheets]
    except _DAMAGE as error:
        raise InputError(f"{source} is no readable xlsx file ({error}); save it again") from None
    if not any(read):
        raise InputError(f"{source} is empty; give a file with data in it")
    return [rows for rows in read if len(rows)]


def _rows(source: str, sheet: Any) -> Rows:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    records = sheet.iter_rows(values_only=True)
    widths, blocks = [0], [pa.array([], pa.large_string())]
    # A block at a time, since a Python string takes ten times the room of an Arrow one.
    while block := list(itertools.islice(records, 500)):
        widths += map(len, block)
        cells = ["" if value is None else str(value).strip() for values in block for value in values]
        blocks.append(pa.array(cells, pa.large_string()))
    starts = np.cumsum(widths)
    lines = np.arange(1, len(starts))
    return Rows(source, pa.concat_arrays(blocks), starts[:-1], np.diff(starts), lines).without_empties()


def _has_results(workbook: io.BytesIO) -> bool:
    """Whether formulas have their values. A script's have none, and must not pass for empty cells."""
    with zipfile.ZipFile(workbook) as archive:
        sheets = (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/"))
        return not any(b"<f>" in sheet and _BARE_FORMULA.search(sheet) for sheet in sheets)
