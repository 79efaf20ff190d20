"""CSV in which a user's labels stay text when a spreadsheet opens it."""

import csv
import re
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

# A spreadsheet runs a cell that begins like this (owasp.org/www-community/attacks/CSV_Injection).
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_SIGNED_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")


def as_text(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula. All else is unchanged."""
    runs = isinstance(value, str) and _FORMULA.match(value) and not _SIGNED_NUMBER.fullmatch(value)
    return f"'{value}" if runs else value


def csv_text(table: pd.DataFrame) -> str:
    """The table as CSV without its index: numbers at full precision, missing values empty."""
    columns = [_cells(table.iloc[:, position]) for position in range(table.shape[1])]
    lines: list[str] = []
    # The writer quotes a cell with a carriage return only if its own lines end in one, so they do at first.
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n")
    writer.writerow(map(as_text, table.columns))
    writer.writerows(zip(*columns, strict=True))
    return "".join(line[:-2] + "\n" for line in lines)


def _cell(value: Any) -> Any:
    """An array, which would print with few digits and with gaps, is written as a list."""
    return str(value.tolist()) if isinstance(value, np.ndarray) else as_text(value)


def _cells(column: pd.Series) -> list[Any]:
    cells = column.astype(object).where(column.notna(), None).tolist()
    return cells if pd.api.types.is_numeric_dtype(column) else list(map(_cell, cells))
