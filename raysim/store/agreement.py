"""Whether two makings of the same rows came out the same."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysim.store.columns import POINT, REALIZATION, are_alike, wider

TOLERANCE = 1e-6
"""Floats need agree to six digits only, since their last ones may depend on the processor."""


class Difference(NamedTuple):
    """An output that differs, the rows in which it does, and its two values in the first of those."""

    output: str
    points: list[int]
    realizations: list[int]
    then: Any
    now: Any

    def values(self) -> tuple[str, str]:
        """The two for a message. Of lists it gives the first items that differ."""
        then, now, place = self.then, self.now, ""
        while isinstance(then, list) and isinstance(now, list):
            if len(then) != len(now):
                return f"a list of {len(then):,}", f"{self.output}{place} = a list of {len(now):,}"
            at = next(at for at, pair in enumerate(zip(then, now, strict=True)) if not are_same(*pair))
            then, now, place = then[at], now[at], f"{place}[{at}]"
        return f"{then!r:.60}", f"{self.output}{place} = {now!r:.60}"


def differences(then: pa.Table, now: pa.Table, ignored: Collection[str] = ()) -> Iterator[Difference]:
    """In the rows that both tables have. A column that one of them lacks has no values there."""
    points = np.unique(then[POINT].to_numpy())
    now = now.filter(pc.is_in(now[POINT], pa.array(points)))
    keys = [
        np.searchsorted(points, table[POINT].to_numpy()) << 32 | table[REALIZATION].to_numpy()
        for table in (then, now)
    ]
    _, in_then, in_now = np.intersect1d(*keys, return_indices=True)
    then, now = then.take(in_then), now.take(in_now)
    for name in dict.fromkeys([*then.column_names, *now.column_names]):
        if name not in ignored and name not in (POINT, REALIZATION):
            first, second = (
                table[name].combine_chunks() if name in table.column_names else pa.nulls(len(table))
                for table in (then, now)
            )
            if len(rows := np.flatnonzero(_differ(first, second))):
                places = (then[key].take(rows).to_pylist() for key in (POINT, REALIZATION))
                yield Difference(
                    name, next(places), next(places), first[rows[0]].as_py(), second[rows[0]].as_py()
                )


def are_same(then: Any, now: Any) -> bool:
    """For two single values, or two lists."""
    return not _differ(pa.array([then]), pa.array([now]))[0]


def _differ(first: pa.Array, second: pa.Array) -> np.ndarray:
    """One boolean a row. NaN is the same as no value."""
    absent = [values.is_null(nan_is_null=True).to_numpy(zero_copy_only=False) for values in (first, second)]
    if not are_alike(first.type, second.type) or absent[0].all() or absent[1].all():
        return ~(absent[0] & absent[1])
    kind = wider(first.type, second.type)
    first, second = first.cast(kind, safe=False), second.cast(kind, safe=False)
    if pa.types.is_list(kind):
        lengths = [pc.list_value_length(values).fill_null(-1).to_numpy() for values in (first, second)]
        differs = lengths[0] != lengths[1]
        even = np.flatnonzero(~differs)
        items = [pc.list_flatten(values.take(even)) for values in (first, second)]
        differs[even.repeat(lengths[0][even].clip(0))[_differ(*items)]] = True
        return differs
    if kind == pa.float64():
        a, b = first.to_numpy(zero_copy_only=False), second.to_numpy(zero_copy_only=False)
        return ~np.isclose(a, b, rtol=TOLERANCE, atol=0, equal_nan=True)
    equal = pc.equal(first, second).fill_null(False).to_numpy(zero_copy_only=False)
    return ~(equal | (absent[0] & absent[1]))
