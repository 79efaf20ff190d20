"""The types of stored columns. A column takes the narrowest type that holds all of its values."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from estimators.errors import InputError

_BY_WIDTH = (pa.null(), pa.bool_(), pa.int64(), pa.float64(), pa.string())
_WIDTH_OF = {type(None): 0, bool: 1, int: 2, float: 3, str: 4}


def is_plain(value: Any) -> bool:
    """Whether a column can hold the value as it is."""
    return type(value) in _WIDTH_OF and (type(value) is not int or -(2**63) <= value < 2**63)


def column(values: Sequence[Any]) -> pa.Array:
    """Plain values as one array."""
    kinds = set(map(type, values)) - {type(None)}
    widest = _BY_WIDTH[max((_WIDTH_OF[kind] for kind in kinds), default=0)]
    if len(kinds) <= 1:
        return pa.array(values, widest)
    if widest == pa.string():
        return pa.array([pa.scalar(value).cast(widest).as_py() for value in values], widest)
    return pa.array([int(value) if type(value) is bool else value for value in values], widest)


def widest_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """A schema with every column of these, each in the widest of its types."""
    types: dict[str, pa.DataType] = {}
    for schema in schemas:
        for name, kind in zip(schema.names, schema.types, strict=True):
            known = types.setdefault(name, kind)
            if known != kind:
                types[name] = max(known, kind, key=_BY_WIDTH.index)
    return pa.schema(types)


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """The table's values under a schema that is at least as wide."""
    arrays = []
    for field in schema:
        array = table[field.name] if field.name in table.column_names else pa.nulls(len(table))
        try:
            arrays.append(array.cast(field.type))
        except pa.ArrowInvalid:
            raise InputError(
                f"{field.name} mixes floats with integers too large for a float; give one kind of number"
            ) from None
    return pa.table(arrays, schema=schema)
