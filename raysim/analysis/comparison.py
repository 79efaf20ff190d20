"""Paired differences between points. Realization r has the same luck at both, so much noise cancels."""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from estimators.errors import InputError, check_choice
from raysim.analysis.measures import TAIL, Mean, Measure, Quantile, student_interval
from raysim.analysis.selection import matches
from raysim.analysis.summary import as_floats
from raysim.store.columns import POINT, REALIZATION
from raysim.store.parts import Parts, Spans

if TYPE_CHECKING:
    import pandas as pd

_ROWS_IN_MEMORY = 2**22
_RESAMPLES = 2000
_COLUMNS = ("realizations", "first", "second", "difference", "difference_low", "difference_high")


def compare_points(
    parts: Parts,
    points: pa.Table,
    spans: Spans,
    measure: Measure,
    first: Mapping[str, Any],
    second: Mapping[str, Any],
) -> "pd.DataFrame":
    """One row for each pair of points that match `first` and `second` and agree on everything else."""
    import pandas as pd

    others = points.drop_columns(
        [check_choice("parameter", name, points.column_names) for name in {**first, **second}]
    )
    keys = [tuple(row.values()) for row in others.to_pylist()] if others.num_columns else [()] * len(points)
    left, right = (_matching(points, keys, side, [*first, *second]) for side in (first, second))
    pairs = [(position, right[key]) for key, position in left.items() if key in right]
    if not pairs:
        differing = [
            name
            for name, a, b in zip(others.column_names, min(left, key=repr), min(right, key=repr), strict=True)
            if a != b
        ]
        raise InputError(f"the two sides also differ in {', '.join(differing)}; name that on both sides too")
    rows = [_difference(measure, *values) for values in _paired_values(parts, spans, measure.column, pairs)]
    parameters = others.take([position for position, _ in pairs]).to_pandas() if others.num_columns else None
    return pd.concat([parameters, pd.DataFrame(rows, columns=_COLUMNS)], axis=1)


def _matching(points: pa.Table, keys: list[Any], side: Mapping[str, Any], named: list[str]) -> dict[Any, int]:
    if not side or set(side) != set(named):
        raise InputError('name the same parameters on both sides, as in {"alpha": 0} and {"alpha": 1}')
    chosen = np.flatnonzero(
        np.all([matches(points[name], name, value) for name, value in side.items()], axis=0)
    )
    if not len(chosen):
        raise InputError(f"no point has all of {dict(side)}; see the summary for those that exist")
    return {keys[position]: position for position in chosen.tolist()}


def _paired_values(
    parts: Parts, spans: Spans, column: str, pairs: list[tuple[int, int]]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each pair, both points' values in the realizations that both have."""
    ids = list(spans)
    step = max(1, _ROWS_IN_MEMORY // (2 * max(1, *map(parts.coverage.count, ids))))
    for start in range(0, len(pairs), step):
        chosen = {
            ids[position]: spans[ids[position]] for pair in pairs[start : start + step] for position in pair
        }
        empty = pa.table(
            {POINT: pa.array([], "int64"), REALIZATION: pa.array([], "int64"), column: pa.nulls(0)}
        )
        table = pa.concat_tables(list(parts.tables(chosen, [column])) or [empty]).sort_by(POINT)
        ends = np.searchsorted(table[POINT].to_numpy(), np.arange(1, len(chosen)))
        realizations = dict(zip(chosen, np.split(table[REALIZATION].to_numpy(), ends), strict=True))
        values = dict(zip(chosen, np.split(as_floats(table[column]), ends), strict=True))
        for a, b in ((ids[a], ids[b]) for a, b in pairs[start : start + step]):
            _, in_a, in_b = np.intersect1d(
                realizations[a], realizations[b], assume_unique=True, return_indices=True
            )
            present = ~np.isnan(values[a][in_a]) & ~np.isnan(values[b][in_b])
            yield values[a][in_a][present], values[b][in_b][present]


def _difference(measure: Measure, first: np.ndarray, second: np.ndarray) -> tuple[Any, ...]:
    count = len(first)
    if not count:
        return (0, *[math.nan] * 5)
    if isinstance(measure, Quantile):
        a, b = (np.sort(values)[measure.rank(count) - 1] for values in (first, second))
        return count, a, b, a - b, *_bootstrap_interval(measure.rank(count), first, second)
    differences = first - second
    mean = differences.mean()
    if isinstance(measure, Mean) and not np.isin([first, second], (0, 1)).all():
        low, high = student_interval(mean, differences.var(ddof=1) if count > 1 else math.nan, count)
    else:
        # Agresti and Min (Stat. Med. 24, 729, 2005) add half a pair of each kind, so the width is never 0.
        centre = differences.sum() / (count + 2)
        spread = ((differences**2).sum() + 1) / (count + 2) - centre**2
        low, high = np.clip(student_interval(centre, spread, count + 2), -1, 1)
    return count, first.mean(), second.mean(), mean, min(low, mean), max(high, mean)


def _bootstrap_interval(rank: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Percentiles of the difference of two order statistics, resampling realizations with a fixed seed."""
    rng, both, differences = np.random.default_rng(0), np.array([first, second]), []
    for _ in range(_RESAMPLES):
        a, b = np.partition(both[:, rng.integers(len(first), size=len(first))], rank - 1)[:, rank - 1]
        differences.append(a - b)
    return np.quantile(differences, [TAIL, 1 - TAIL], method="inverted_cdf")
