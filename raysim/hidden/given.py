"""The matrix or the function against which a user wants a fit tested."""

from typing import Any

import numpy as np

from estimators.errors import InputError
from raysim.files.scripts import run_script
from raysim.files.tables import read_table


def read_given(path: str) -> Any:
    """A Python file's `edge(x, y)`, or the matrix in a table with the columns to, from and estimate."""
    return _function(path) if path.endswith(".py") else _matrix(path)


def _function(path: str) -> Any:
    try:
        edge = run_script(path, "__edge__").get("edge")
    except Exception as error:
        raise InputError(f"{path}: {type(error).__name__}: {error}") from None
    if not callable(edge):
        raise InputError(f"{path} defines no edge(x, y); add it, for arrays with one row of features a pair")

    def explained(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        try:
            return edge(x, y)
        except Exception as error:
            raise InputError(f"edge(x, y) in {path} raised {type(error).__name__}: {error}") from None

    return explained


def _matrix(path: str) -> np.ndarray:
    table = read_table(path, ["to", "from", "estimate"])
    size = round(len(table) ** 0.5)
    if size**2 != len(table):
        raise InputError(
            f"{table.source} has {len(table):,} rows; give one for every pair of blocks, such as 4 or 9"
        )
    to, source, rates = (table.column(name).numbers("give a number") for name in ("to", "from", "estimate"))
    for name, valid, mend in (
        ("to", np.isin(to, range(size)), f"a block from 0 to {size - 1}"),
        ("from", np.isin(source, range(size)), f"a block from 0 to {size - 1}"),
        ("estimate", rates >= 0, "a rate of 0 or more"),
    ):
        if not valid.all():
            raise table.column(name).error(int(valid.argmin()), f"; give {mend}")
    matrix = np.full((size, size), np.nan)
    matrix[to.astype(int), source.astype(int)] = rates
    if len(lacking := np.argwhere(np.isnan(matrix))):
        raise InputError(
            f"{table.source} has no row to {lacking[0, 0]} from {lacking[0, 1]}; give every pair once"
        )
    return matrix
