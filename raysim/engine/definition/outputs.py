"""What an experiment may return, and how each output becomes a column."""

import numbers
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, time
from typing import Any

import numpy as np
import pyarrow as pa

from estimators.errors import InputError
from estimators.names import name_of
from raysim.store.columns import DATE, PLAIN_TYPES, are_alike, column, described, is_plain, list_of, wider

Cell = Any
"""One output of one row: a plain value, a `datetime`, or the items of a list as an Arrow array."""

_NUMBERS = {"b": np.bool_, "i": np.int64, "u": np.int64, "f": np.float64}
_ALLOWED = (
    "an output is a float, a 64-bit integer, a boolean, text, a date, None, or a list or array of those"
)


class MixedKindsError(InputError):
    """No one column can hold these values as they are."""


def cell_of(name: str, value: Any) -> Cell:
    """It shares no memory with the value, which the experiment may use again."""
    if is_plain(value):
        return value
    if getattr(value, "ndim", None) == 0 or isinstance(value, numbers.Number | date):
        return _single(name, value)
    if isinstance(value, str):
        return str.__str__(value)
    if hasattr(value, "__array__") and not hasattr(value, "columns"):
        array = value if isinstance(value, np.ma.MaskedArray) else np.asarray(value)
        if array.ndim and array.dtype.kind in _NUMBERS and array.dtype != np.uint64:
            return _from_array(array)
        value = list(array) if array.ndim else value
    if isinstance(value, list | tuple | range):
        if set(map(type, value)) == {float}:
            return pa.array(value, pa.float64())
        return column_of(name, [cell_of(name, item) for item in value])
    return _single(name, value)


def type_of(cell: Cell) -> pa.DataType:
    if isinstance(cell, pa.Array):
        return list_of(cell.type)
    return DATE if type(cell) is datetime else PLAIN_TYPES[type(cell)]


def column_of(name: str, cells: Sequence[Cell]) -> pa.Array:
    """In the narrowest type that holds them all."""
    examples = dict(zip(map(type, cells), cells, strict=True))
    has_lists = any(issubclass(kind, pa.Array) for kind in examples)
    kind = _common_type(name, dict.fromkeys(map(type_of, cells if has_lists else examples.values())))
    try:
        if not has_lists:
            return pa.array(cells, DATE) if kind == DATE else column(cells)
        items = [
            cell if cell.type == kind.value_type else cell.cast(kind.value_type)
            for cell in cells
            if cell is not None
        ]
    except pa.ArrowInvalid:
        raise InputError(f"{name} mixes floats with integers too large for a float; give one kind") from None
    offsets = np.cumsum([0, *(0 if cell is None else len(cell) for cell in cells)], dtype=np.int32)
    absent = pa.array([cell is None for cell in cells])
    return pa.ListArray.from_arrays(offsets, pa.concat_arrays(items), kind, mask=absent)


def as_row(experiment: str, returned: Any) -> Mapping[str, Any]:
    """What a function returned, as one row. Several rows become one, with a list for each column."""
    if isinstance(returned, Mapping) and returned:
        return returned
    if isinstance(returned, pa.Table | pa.RecordBatch):
        return returned.to_pydict()
    if hasattr(returned, "columns"):
        is_indexed = any(getattr(getattr(returned, "index", None), "names", ()))
        table = returned.reset_index() if is_indexed else returned
        return {name: table[name] for name in table.columns}
    if isinstance(returned, Iterable) and not isinstance(returned, str | Mapping):
        rows = [dict(row) if isinstance(row, Mapping) else None for row in returned]
        if None not in rows:
            names = dict.fromkeys(name for row in rows for name in row or ())
            return {name: [(row or {}).get(name) for row in rows] for name in names}
    raise InputError(
        f'{experiment} returned {name_of(returned):.80}; return a dict such as {{"x": 1.5}}, '
        "or for several rows a list of dicts or a DataFrame"
    )


def _common_type(name: str, kinds: Iterable[pa.DataType]) -> pa.DataType:
    common = pa.null()
    for kind in kinds:
        if not are_alike(common, kind):
            raise MixedKindsError(
                f"{name} holds both {described(common)} and {described(kind)}; give one kind"
            )
        common = wider(common, kind)
    return common


def _single(name: str, value: Any) -> Cell:
    pandas = sys.modules.get("pandas")
    if np.ma.is_masked(value) or (pandas and (value is pandas.NA or value is pandas.NaT)):
        return None
    if getattr(getattr(value, "dtype", None), "kind", "") == "M":
        value = value.astype("datetime64[us]")
    elif getattr(getattr(value, "dtype", None), "kind", "") == "m":
        raise InputError(f"{name} is {value}; give a duration as a number, such as its days")
    value = value.item() if getattr(value, "ndim", None) == 0 else value
    if isinstance(value, datetime):
        moment = value.astimezone(UTC) if value.tzinfo else value
        return datetime.combine(moment.date(), moment.time())
    if isinstance(value, date):
        return datetime.combine(value, time())
    if not is_plain(value) and isinstance(value, int | float | np.floating):
        value = int(value) if isinstance(value, int) else float(value)
    if not is_plain(value):
        raise InputError(f"{name} is {name_of(value):.80}; {_ALLOWED}")
    return value


def _from_array(array: np.ndarray) -> pa.Array:
    values: np.ndarray = np.array(np.ma.getdata(array), _NUMBERS[array.dtype.kind], order="C").ravel()
    items = pa.array(values, mask=np.ma.getmaskarray(array).ravel() if np.ma.is_masked(array) else None)
    for depth in range(array.ndim - 1, 0, -1):
        offsets = np.arange(np.prod(array.shape[:depth]) + 1, dtype=np.int32) * np.int32(array.shape[depth])
        items = pa.ListArray.from_arrays(offsets, items, list_of(items.type))
    return items
