"""Decide which parameter of a summary goes on which axis, colour, panel or page."""

import dataclasses
from collections.abc import Sequence

import pandas as pd

from raysim.analysis.charts import Chart
from raysim.plots.style import COLOURS

MAX_PANELS_A_SIDE = 6


def varying(summary: pd.DataFrame, parameters: Sequence[str]) -> list[str]:
    return [name for name in parameters if summary[name].nunique(dropna=False) > 1]


def is_axis(values: pd.Series) -> bool:
    """Whether the values can lie along a numeric axis."""
    return values.dtype.kind in "iuf" and bool((values.abs() < float("inf")).all())


def scattered(summary: pd.DataFrame, parameters: Sequence[str]) -> list[str]:
    """The parameters of a space-filling design, whose points lie on no lines. Empty for a grid."""
    fine = [name for name in parameters if is_axis(summary[name]) and summary[name].nunique() >= len(COLOURS)]
    if len(fine) < 2:
        return []
    combinations = len(summary.drop_duplicates(fine))
    return fine if combinations < 2 * min(summary[name].nunique() for name in fine) else []


def assign_roles(
    chart: Chart, summary: pd.DataFrame, parameters: Sequence[str], labels: Sequence[str]
) -> tuple[Chart, list[str]]:
    """The chart with roles filled in, and the parameters that are left to tell pages apart.

    Every row of the summary gets a place of its own: none is averaged with another.
    """
    roles = {role: getattr(chart, role) for role in ("x", "y", "colour", "columns", "rows")}
    levels = {name: summary[name].nunique(dropna=False) for name in varying(summary, parameters)}
    pages: list[str] = []

    def places(names: list[str]) -> int:
        given = list(set(names).intersection(parameters))  # the axis of a list is not one
        return len(summary.drop_duplicates(given)) if given else 1

    def free() -> list[str]:
        """Those that still tell rows apart. One that follows from others, such as K0 from β, does not."""
        used = [*filter(None, roles.values()), *pages]
        return [name for name in levels if places([*used, name]) > places(used)]

    if roles["x"] is None and free():
        curves = {name: is_axis(summary[name]) and levels[name] > 2 for name in free()}
        roles["x"] = max(
            curves, key=lambda name: (curves[name], name not in labels, levels[name], is_axis(summary[name]))
        )
    if roles["y"] is None and roles["colour"] is None:
        fine = [name for name in free() if is_axis(summary[name]) and levels[name] > len(COLOURS)]
        coarse = [name for name in free() if levels[name] <= len(COLOURS)]
        if fine:
            roles["y"] = max(fine, key=levels.__getitem__)
        elif coarse:
            roles["colour"] = max(coarse, key=lambda name: (name in labels, levels[name]))
    for role in ("columns", "rows"):
        fitting = [name for name in free() if levels[name] <= MAX_PANELS_A_SIDE]
        if roles[role] is None and fitting:
            roles[role] = max(fitting, key=levels.__getitem__)
    while free():
        pages.append(free()[0])
    return dataclasses.replace(chart, **roles), pages
