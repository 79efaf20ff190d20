"""Draw one figure of a summary: curves with interval bands, dots with bars, or heat maps."""

import dataclasses
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogFormatter, MaxNLocator, StrMethodFormatter

from raysim.analysis.charts import Chart
from raysim.analysis.display import in_reading_order, shown, told_apart
from raysim.plots.roles import is_axis
from raysim.plots.style import COLOURS, MARKERS

Titles = Mapping[str, str]

_PANEL = (2.45, 2.15)
_MAX_MARKERS, _MAX_TICK_LABELS, _TITLE_LETTERS = 25, 30, 32


def draw_panels(summary: pd.DataFrame, chart: Chart, titles: Titles) -> Figure:
    """A grid of panels, for a chart whose roles give each row of the summary a place."""
    rows, columns = _levels(summary, chart.rows), _levels(summary, chart.columns)
    figure, axes = _grid(len(rows), len(columns), sharex=True, sharey=chart.shared_scale or "col")
    for row, of_row in _split(summary, chart.rows, rows):
        for column, panel in _split(of_row, chart.columns, columns):
            ax = axes[row, column]
            placed = [
                (name, told_apart(levels)[index] if isinstance(levels[index], str) else levels[index])
                for name, levels, index in ((chart.rows, rows, row), (chart.columns, columns, column))
                if name
            ]
            ax.set_title("\n".join(textwrap.fill(caption(*pair, titles), _TITLE_LETTERS) for pair in placed))
            if chart.y:
                mesh = _heat_map(ax, panel, summary, chart)
            else:
                _curves(ax, panel, summary, chart)
    for ax in axes[-1]:
        ax.set_xlabel(_title(chart.x, titles))
    for ax in axes[:, 0]:
        ax.set_ylabel(_title(chart.y or chart.measure, titles))
    if chart.y:
        figure.colorbar(mesh, ax=axes, label=_title(chart.measure, titles), format="%g")
    else:
        _legend(figure, summary, chart.colour, titles)
    return figure


def draw_scatter(summary: pd.DataFrame, chart: Chart, parameters: Sequence[str], titles: Titles) -> Figure:
    """The measure against each parameter of a space-filling design."""
    figure, axes = _grid(-(-len(parameters) // 3), min(3, len(parameters)), sharex=False, sharey=True)
    levels = _levels(summary, chart.colour)
    for ax, parameter in zip(axes.flat, parameters, strict=False):
        for index, dots in _split(summary, chart.colour, levels):
            _dots(ax, dots[parameter].to_numpy(), dots, chart.measure, _style(index, levels))
        ax.set_xlabel(_title(parameter, titles))
        _scale(ax, chart)
    for ax in axes.flat[len(parameters) :]:
        ax.set_visible(False)
    for ax in axes[:, 0]:
        ax.set_ylabel(_title(chart.measure, titles))
    _legend(figure, summary, chart.colour, titles)
    return figure


def caption(name: str, value: Any, titles: Titles) -> str:
    """Text speaks for itself; a number needs its parameter's name."""
    return value if isinstance(value, str) else f"{_title(name, titles)} = {shown(value)}"


def _grid(rows: int, columns: int, *, sharex: bool, sharey: Any) -> tuple[Figure, Any]:
    figure = Figure(figsize=(max(_PANEL[0] * columns + 0.5, 4.4), max(_PANEL[1] * rows + 0.7, 3.3)))
    return figure, figure.subplots(rows, columns, sharex=sharex, sharey=sharey, squeeze=False)


def _curves(ax: Axes, panel: pd.DataFrame, summary: pd.DataFrame, chart: Chart) -> None:
    levels = _levels(summary, chart.colour)
    for index, curve in _split(panel, chart.colour, levels):
        style = _style(index, levels)
        if chart.x and is_axis(summary[chart.x]) and len(curve) > 1:
            curve = curve.sort_values(chart.x)
            x, low, high = curve[chart.x], curve[f"{chart.measure}_low"], curve[f"{chart.measure}_high"]
            ax.fill_between(x, low, high, color=style["color"], alpha=0.2, linewidth=0)
            ax.plot(x, curve[chart.measure], markevery=-(-len(curve) // _MAX_MARKERS), **style)
        elif chart.x and is_axis(summary[chart.x]):
            _dots(ax, curve[chart.x].to_numpy(), curve, chart.measure, style)
        else:
            dodge = 0.6 * (index + 0.5) / len(levels) - 0.3
            _dots(ax, _positions(ax.xaxis, curve, summary, chart.x) + dodge, curve, chart.measure, style)
    if chart.x and summary[chart.x].dtype.kind in "iu" and not chart.log_x:
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    _scale(ax, chart)


def _dots(ax: Axes, x: np.ndarray, rows: pd.DataFrame, measure: str, style: dict[str, Any]) -> None:
    low, high = (rows[f"{measure}_{end}"].replace([-np.inf, np.inf], np.nan) for end in ("low", "high"))
    ax.vlines(x, low, high, color=style["color"], alpha=0.6, linewidth=1)
    ax.plot(x, rows[measure], linestyle="none", **style)


def _heat_map(ax: Axes, panel: pd.DataFrame, summary: pd.DataFrame, chart: Chart) -> Any:
    centres, cells = [], []
    for axis, name in ((ax.xaxis, chart.x), (ax.yaxis, chart.y)):
        numeric = name and is_axis(summary[name])
        places, cell = np.unique(
            panel[name] if numeric else _positions(axis, panel, summary, name), return_inverse=True
        )
        centres.append(places)
        cells.append(cell)
    values = np.full((len(centres[1]), len(centres[0])), np.nan)
    values[cells[1], cells[0]] = panel[chart.measure]
    norm = LogNorm() if chart.log_y else Normalize()
    norm.autoscale(np.ma.masked_invalid(summary[chart.measure].to_numpy()))
    _scale(ax, dataclasses.replace(chart, log_y=False))
    return ax.pcolormesh(
        *centres, values, norm=norm, cmap="viridis", shading="nearest", rasterized=values.size > 2500
    )


def _positions(axis: Any, rows: pd.DataFrame, summary: pd.DataFrame, name: str | None) -> np.ndarray:
    """Give each value of a parameter that is not a number a tick, and return the rows' ticks."""
    if name is None:
        axis.set_ticks([])
        axis.set_view_interval(-0.5, 0.5)
        return np.zeros(len(rows))
    levels = _levels(summary, name)
    ticks = range(0, len(levels), -(-len(levels) // _MAX_TICK_LABELS))
    texts = told_apart([levels[tick] for tick in ticks])
    slanted = axis.axis_name == "x" and sum(map(len, texts)) > 28
    axis.set_ticks(ticks, texts, **({"rotation": 30, "horizontalalignment": "right"} if slanted else {}))
    return pd.Index(levels).get_indexer(rows[name]).astype(float)


def _scale(ax: Axes, chart: Chart) -> None:
    for wanted, set_scale, axis in (
        (chart.log_x, ax.set_xscale, ax.xaxis),
        (chart.log_y, ax.set_yscale, ax.yaxis),
    ):
        if wanted:
            set_scale("log")
            # The default labels are mathematical text, which is off so that users' labels stay as typed.
            axis.set_major_formatter(StrMethodFormatter("{x:g}"))
            axis.set_minor_formatter(LogFormatter(minor_thresholds=(1, 0.4)))


def _legend(figure: Figure, summary: pd.DataFrame, name: str | None, titles: Titles) -> None:
    if name is not None:
        levels = _levels(summary, name)
        handles = [Line2D([], [], **_style(index, levels)) for index in range(len(levels))]
        texts = told_apart(levels)
        across = int(figure.get_figwidth() / (0.55 + 0.07 * max(map(len, texts))))
        figure.legend(
            handles,
            texts,
            title=_title(name, titles),
            loc="outside upper center",
            ncols=min(max(1, across), len(levels)),
        )


def _style(index: int, levels: list[Any]) -> dict[str, Any]:
    """More than a few numbers get colours that show their order."""
    is_scale = len(levels) > (len(COLOURS) if isinstance(levels[0], str) else 4)
    colour = matplotlib.colormaps["viridis"](0.9 * index / (len(levels) - 1)) if is_scale else COLOURS[index]
    return {"color": colour, "marker": MARKERS[index % len(MARKERS)]}


def _levels(summary: pd.DataFrame, name: str | None) -> list[Any]:
    return [None] if name is None else in_reading_order(summary[name].drop_duplicates().tolist())


def _split(rows: pd.DataFrame, name: str | None, levels: list[Any]) -> Iterator[tuple[int, pd.DataFrame]]:
    return iter([(0, rows)] if name is None else rows.groupby(pd.Index(levels).get_indexer(rows[name])))


def _title(name: str | None, titles: Titles) -> str:
    return titles.get(name or "", name or "")
