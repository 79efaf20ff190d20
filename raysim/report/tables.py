"""A sweep's tables as text."""

import math
from collections.abc import Sequence

import pandas as pd

from raysim.analysis.display import in_reading_order, shown, told_apart
from raysim.analysis.summary import FAILURES
from raysim.analysis.view import ResultsView
from raysim.terminal import in_columns, printable

_WIDTH = 118


def show_summary(results: ResultsView) -> str:
    """A heading with what is the same everywhere, then the rest, with as many measures as fit a line."""
    summary, manifest = results.summary(), results.manifest
    heading = f"{manifest.definition['name']} (seed {manifest.seed})"
    if summary.empty:
        return f"{heading}: no rows yet\n"
    fixed, table = _split_fixed(
        without_defaults(summary, results),
        [*manifest.parameters, "realizations", *[FAILURES] * bool(results.failed)],
    )
    left_out = []
    for position, name in enumerate(results.measures):
        cells = cells_of(summary, name, results)
        if position >= 2 and _width(table) + cells.str.len().max() + 2 > _WIDTH:
            left_out.append(name)
            continue
        table[name] = cells
        if f"{name}_missing" in summary and name not in results.lists:
            table[f"{name}_missing"] = summary[f"{name}_missing"]
    also = f" The CSV also has {', '.join(left_out)}." if left_out else ""
    also += " `raysim summary --by-position` has every position of a list." * bool(results.lists)
    also += f" {results.failure_note()}" if results.failed else ""
    heading += f": {fixed}" if fixed else ""
    return f"{heading}\n{in_columns(table.to_dict('list'))}\nBrackets are 95% intervals.{also}\n"


def cells_of(summary: pd.DataFrame, name: str, results: ResultsView) -> pd.Series:
    """A measure with its interval. A list has that of its last position, and says which that is."""
    if name not in results.lists:
        return with_intervals(summary, name)
    last = summary[[name, f"{name}_low", f"{name}_high"]].map(
        lambda cell: cell[-1] if len(cell) else math.nan
    )
    return with_intervals(last, name) + summary[name].map(
        lambda cell: f" at {len(cell) - 1:,}" * bool(len(cell))
    )


def without_defaults(table: pd.DataFrame, results: ResultsView) -> pd.DataFrame:
    """Leave out the parameters that the sweep never set, so that those it did set stand out."""
    unset = [name for name in results.manifest.definition["defaulted"] if name in table]
    return table.drop(columns=[name for name in unset if table[name].nunique(dropna=False) == 1])


def show_points(points: pd.DataFrame) -> str:
    """Each parameter's values, a line each."""
    return "\n".join(printable(f"  {name}: {listed_values(points[name], 12)}") for name in points)


def listed_values(column: pd.Series, most: int) -> str:
    """A parameter's values in order, or the first few and the last."""
    values = list(map(shown, in_reading_order(column.drop_duplicates())))
    if len(values) > most:
        values = [*values[:3], "...", f"{values[-1]} ({len(values):,} values)"]
    return (", " if column.dtype.kind in "biuf" else "; ").join(values)


def show_comparison(comparison: pd.DataFrame) -> str:
    fixed, table = _split_fixed(comparison, list(comparison.columns[:-5]))
    for side in ("first", "second"):
        table[side] = comparison[side].map("{:.4g}".format)
    table["difference"] = with_intervals(comparison, "difference")
    return f"{fixed}\n{in_columns(table.to_dict('list'))}\nBrackets are paired 95% intervals.".lstrip("\n")


def with_intervals(table: pd.DataFrame, name: str) -> pd.Series:
    """Cells such as `0.406 [0.376, 0.437]`."""
    values = table[[name, f"{name}_low", f"{name}_high"]].abs().to_numpy(float)
    values = values[values < float("inf")]
    whole, largest = (values % 1 == 0).all(), values.max(initial=0)
    digits = ".0f" if whole and largest < 1e9 else ".3f" if 0.01 <= largest < 10 else ".4g"
    cells = zip(table[name], table[f"{name}_low"], table[f"{name}_high"], strict=True)
    return pd.Series(
        [f"{value:{digits}} [{low:{digits}}, {high:{digits}}]" for value, low, high in cells], table.index
    )


def _split_fixed(table: pd.DataFrame, names: Sequence[str]) -> tuple[str, pd.DataFrame]:
    names = [name for name in names if name in table]
    fixed = [name for name in names if table[name].nunique(dropna=False) == 1]
    text = ", ".join(
        f"{name} {shown(table[name].iloc[0])}" for name in fixed if pd.notna(table[name].iloc[0])
    )
    return printable(text), pd.DataFrame(
        {name: _labels(table[name]) for name in names if name not in fixed}, table.index
    )


def _labels(column: pd.Series) -> list[str]:
    codes, levels = pd.factorize(column, use_na_sentinel=False)
    labels = told_apart(levels.tolist())
    return [labels[code] for code in codes]


def _width(table: pd.DataFrame) -> int:
    return sum(max(len(name), table[name].astype(str).str.len().max()) + 2 for name in table)
