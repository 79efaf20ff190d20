"""Whatever a user passes as a table, as a DataFrame with named columns."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from estimators.errors import InputError


def as_table(values: Any, name: str, stem: str) -> pd.DataFrame:
    """A table as it is, or an array's columns under the names stem0, stem1 and so on."""
    if hasattr(values, "to_pandas"):
        values = values.to_pandas()
    try:
        table = pd.DataFrame(values)
    except (TypeError, ValueError):
        raise InputError(f"{name} is not a table; give one row a person and one column a {stem}") from None
    if table.empty:
        raise InputError(f"{name} is empty; give one row a person and one column a {stem}")
    names = [f"{stem}{name}" if isinstance(table.columns, pd.RangeIndex) else str(name) for name in table]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"{name} has the column {twice!r} twice; give each {stem} once")
    return table.set_axis(names, axis=1).reset_index(drop=True).infer_objects()


def fitted_columns(values: Any, name: str, stem: str, columns: Sequence[str]) -> pd.DataFrame:
    """The columns that a fit was made from: by their names, or in the fitted order if there are none."""
    table = as_table(values, name, stem)
    if list(table) == [f"{stem}{position}" for position in range(len(columns))]:
        return table.set_axis(columns, axis=1)
    if missing := [column for column in columns if column not in table]:
        raise InputError(f"{name} lacks the {stem} {missing[0]!r}; give the columns {', '.join(columns)}")
    return table[list(columns)]
