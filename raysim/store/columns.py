"""The types of stored columns. A column takes the narrowest type that holds all of its values."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError

POINT, REALIZATION = "point_id", "realization"
ERROR = "error_message"
"""The column that says why a realization failed, in a sweep that records its failures."""
DATE = pa.timestamp("us")

_BY_WIDTH = (pa.null(), pa.bool_(), pa.int64(), pa.float64(), DATE, pa.string())
PLAIN_TYPES = {
    type(None): pa.null(),
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    str: pa.string(),
}


def is_plain(value: Any) -> bool:
    """Whether a column can hold the value as it is."""
    return type(value) in PLAIN_TYPES and (type(value) is not int or -(2**63) <= value < 2**63)


def point_id(columns: Sequence[str], stored: Sequence[Any]) -> int:
    """A hash of a point's stored values, in which 1, 1.0 and True are one value."""
    whole = [int(value) if type(value) in (float, bool) and value % 1 == 0 else value for value in stored]
    text = json.dumps(sorted(zip(columns, whole, strict=True)))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little") >> 1


def describe_point(columns: Sequence[str], stored: Sequence[Any], left_out: Collection[str] = ()) -> str:
    pairs = zip(columns, stored, strict=True)
    return ", ".join(f"{name}={value}" for name, value in pairs if name not in left_out) or "the only point"


def column(values: Sequence[Any]) -> pa.Array:
    """Plain values as one array. If some are text, all become text."""
    kinds = set(map(type, values)) - {type(None)}
    widest = max((PLAIN_TYPES[kind] for kind in kinds), key=_BY_WIDTH.index, default=pa.null())
    if len(kinds) <= 1:
        return pa.array(values, widest)
    if widest == pa.string():
        return pa.array([pa.scalar(value).cast(widest).as_py() for value in values], widest)
    return pa.array([int(value) if type(value) is bool else value for value in values], widest)


def list_of(kind: pa.DataType) -> pa.DataType:
    """With Parquet's own name for the items, so that the type is the same when it is read back."""
    return pa.list_(pa.field("element", kind))


def is_numeric(kind: pa.DataType) -> bool:
    """Whether a column, or each of its lists, holds nothing but numbers and booleans."""
    return is_numeric(kind.value_type) if pa.types.is_list(kind) else kind not in (DATE, pa.string())


def described(kind: pa.DataType) -> str:
    """What a message calls a value of this type."""
    if pa.types.is_list(kind):
        return (
            "a list"
            if kind.value_type == pa.null()
            else f"a list of which each is {described(kind.value_type)}"
        )
    return {DATE: "a date", pa.string(): "text"}.get(kind, "a number")


def are_alike(first: pa.DataType, second: pa.DataType) -> bool:
    """Whether one column can hold values of both types without changing any of them."""
    if pa.types.is_list(first) and pa.types.is_list(second):
        return are_alike(first.value_type, second.value_type)
    return pa.null() in (first, second) or described(first) == described(second)


def wider(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    """The type that holds both. A list goes only with another list, or with no values at all."""
    if first == second or pa.null() in (first, second):
        return second if first == pa.null() else first
    if pa.types.is_list(first):
        return list_of(wider(first.value_type, second.value_type))
    return max(first, second, key=_BY_WIDTH.index)


def widest_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """A schema with every column of these, each in the widest of its types."""
    types: dict[str, pa.DataType] = {}
    for schema in schemas:
        for name, kind in zip(schema.names, schema.types, strict=True):
            types[name] = wider(types.get(name, kind), kind)
    return pa.schema(types)


def conform(table: pa.Table, schema: pa.Schema, absent: Mapping[str, Any] | None = None) -> pa.Table:
    """The table's values under a schema that is at least as wide. `absent` fills columns that it lacks."""
    arrays, present = [], set(table.column_names)
    for field in schema:
        if field.name in present:
            array = table[field.name]
        else:
            array = pa.repeat((absent or {}).get(field.name), len(table))
        try:
            arrays.append(array.cast(field.type))
        except pa.ArrowInvalid:
            raise InputError(
                f"{field.name} mixes floats with integers too large for a float; give one kind of number"
            ) from None
    return pa.table(arrays, schema=schema)


def flattened(values: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """A column's single values in order, lists opened row by row, and the row that each came from."""
    items, rows = values, np.arange(len(values))
    while pa.types.is_list(items.type):
        rows = rows.repeat(pc.list_value_length(items).fill_null(0).to_numpy())
        items = pc.list_flatten(items)
    return items, rows
