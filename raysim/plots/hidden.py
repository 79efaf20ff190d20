"""The figures of a fitted hidden network. Draw and save them inside `paper_style`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Patch, Rectangle
from matplotlib.ticker import MaxNLocator, NullFormatter

from estimators.hidden.inputs.features import Feature, category_labels, numbers_of
from estimators.hidden.networks.hidden_network import EVERYONE, HiddenNetwork
from raysim.plots.style import COLOURS

_PANELS = 6
_PEOPLE_DRAWN = 6000
_ARROWS = 30
_LABELLED = 8  # groups, up to which each gets its own numbers and curves


def draw_bic(fit: HiddenNetwork) -> Figure:
    """BIC by the number of blocks, below the best."""
    figure = Figure(figsize=(4, 3))
    axes, table = figure.subplots(), fit.selection
    below = table["bic"] - table["bic"].max()
    axes.plot(table["blocks"], below, "o-", color=COLOURS[0])
    axes.plot(table["blocks"][table["chosen"]], [0], "o", color=COLOURS[1], markersize=9, label="chosen")
    if not table["converged"].all():
        stopped = ~table["converged"]
        axes.plot(table["blocks"][stopped], below[stopped], "kx", markersize=9, label="not converged")
    axes.set_yscale("symlog", linthresh=10)
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.set(
        xlabel="number of blocks",
        ylabel="BIC less the best",
        xticks=table["blocks"],
        ylim=(min(1.5 * below.min(), -10), 3),
    )
    axes.legend()
    return figure


def draw_matrix(fit: HiddenNetwork, unit: str = "unit of time") -> Figure:
    """The links as a heat map. Those that the data do not determine are hatched, and have no colour."""
    size, known = len(fit.rates), fit.determined
    side = min(1.8 + 0.85 * size, 6.5)
    figure = Figure(figsize=(side + 1, side))
    axes = figure.subplots()
    top = fit.matrix[known].max(initial=0) or 1
    image = axes.imshow(np.where(known, fit.matrix, np.nan), cmap="Blues", vmin=0, vmax=top)
    for (to, source), rate in np.ndenumerate(fit.matrix):
        if not known[to, source]:
            axes.add_patch(
                Rectangle((source - 0.5, to - 0.5), 1, 1, fill=False, hatch="///", color="0.8", lw=0.5)
            )
        if size <= _LABELLED:
            text = f"{rate:.3g}\n[{fit.low[to, source]:.3g},\n{fit.high[to, source]:.3g}]"
            colour = "white" if known[to, source] and rate > 0.6 * top else "black"
            axes.text(source, to, text, ha="center", va="center", color=colour, size=7.5)
    ticks = range(0, size, math.ceil(size / 25))
    axes.set(xlabel=f"from {fit.group}", ylabel=f"to {fit.group}", xticks=ticks, yticks=ticks)
    axes.set_title(f"Rate per {unit}")
    if known.any():
        figure.colorbar(image, shrink=0.7)
    if not known.all():
        marked = Patch(fill=False, hatch="///", color="0.6", label="not determined by the data")
        figure.legend(handles=[marked], loc="outside lower center")
    return figure


def draw_map(fit: HiddenNetwork, features: Any, names: Sequence[str]) -> Figure:
    """People by their group on one or two features, with arrows for the links that are clearly above 0."""
    table, scalings = pd.DataFrame(features), {feature.name: feature for feature in fit.features}
    figure, rng = Figure(figsize=(6.5, 4.8)), np.random.default_rng(0)
    axes = figure.subplots()
    places = [
        _place(axis, scalings[name], table[name], rng)
        for axis, name in zip((axes.xaxis, axes.yaxis), names, strict=False)
    ]
    if len(places) == 1:
        places.append(fit.members + rng.uniform(-0.3, 0.3, len(table)))
        axes.set_ylabel(fit.group)
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    points, colours = np.column_stack(places), _colours(len(fit.rates))
    drawn = rng.permutation(len(table))[:_PEOPLE_DRAWN]
    size = float(np.clip(9000 / len(drawn), 3, 22))
    by_person = to_rgba_array(colours)[fit.members[drawn]]
    axes.scatter(points[drawn, 0], points[drawn, 1], s=size, c=by_person, lw=0, alpha=0.55, rasterized=True)
    medians = pd.DataFrame(points).groupby(fit.members).median().dropna()
    centres = _apart(axes, medians)
    for group, centre in centres.iterrows():
        # A label that had to move points at its group's median.
        tether: dict[str, Any] = {
            "color": colours[group],
            "markevery": [0],
            "mec": "black",
            "ms": 5,
            "zorder": 3,
        }
        axes.plot(*np.array([medians.loc[group], centre]).T, "D-", **tether)
        box = {"boxstyle": "circle", "facecolor": "white", "edgecolor": colours[group], "lw": 2}
        axes.text(centre[0], centre[1], str(group), ha="center", va="center", bbox=box, zorder=5)
    kinds = {"-": "link, wider if stronger", ":": "link above 0, but of unknown size"}
    if lines := _links(axes, fit, centres):
        handles = [Line2D([], [], color="0.15", ls=line, label=kinds[line]) for line in lines]
        key = f"A ring is a link within a {fit.group}, and a diamond its median person."
        figure.legend(handles=handles, title=key, loc="outside lower center", ncols=2)
    else:
        axes.set_title("No link is clearly above 0")
    return figure


def draw_curves(fit: HiddenNetwork) -> Figure:
    """The observed shares infected against the fitted ones, and Eq. 1's curve from the seeds alone."""
    names = fit.cascades["cascade"].tolist()[:_PANELS]
    figure, panels = _panels(len(names))
    for axes, name in zip(panels, names, strict=True):
        for label, colour, curve in _by_group(fit, fit.curves[fit.curves["cascade"] == name]):
            times = fit.clock.shown(curve["time"])
            axes.plot(times, curve["observed"], "o", color=colour, markersize=2.5)
            axes.plot(times, curve["fitted"], color=colour, label=label)
            if colour == "black":
                alone = "everyone, from\nthe seeds alone"
                axes.plot(times, curve["from_seeds"], "--", color="0.5", lw=1, label=alone)
        _label_curves(axes, name * (len(names) > 1), dated=fit.clock.origin is not None)
    more = f" (the first {len(names)} of {len(fit.cascades)} cascades)" * (len(fit.cascades) > len(names))
    figure.suptitle(f"Observed (dots) and fitted (lines){more}", size=9)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    return figure


def draw_forecast(fit: HiddenNetwork, forecast: pd.DataFrame) -> Figure:
    """A table from `forecast`, with its bands. With a column `cascade`, each follows what was observed."""
    parts = (
        list(forecast.groupby("cascade", sort=False))[:_PANELS] if "cascade" in forecast else [("", forecast)]
    )
    figure, panels = _panels(len(parts))
    for axes, (name, part) in zip(panels, parts, strict=True):
        for _, colour, curve in _by_group(fit, fit.curves[fit.curves["cascade"] == name]):
            axes.plot(fit.clock.shown(curve["time"]), curve["observed"], "o", color=colour, markersize=2.5)
        for label, colour, curve in _by_group(fit, part):
            axes.fill_between(curve["time"], curve["low"], curve["high"], color=colour, alpha=0.2, lw=0)
            axes.plot(curve["time"], curve["mean"], color=colour, label=label)
        _label_curves(axes, name * (len(parts) > 1), dated=forecast["time"].dtype.kind == "M")
    figure.suptitle("Forecast, with 95% bands", size=9)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    return figure


def draw_weights(test: pd.DataFrame) -> Figure:
    """A table from `test`: estimated against given weights, as in Figure 1 of Zheng et al."""
    figure = Figure(figsize=(4, 4))
    axes, few = figure.subplots(), len(test) <= 100
    for rejected, part in test.groupby(test["p_value"] < 0.1):
        label = "rejected at 10%" if rejected else "not rejected"
        style: dict[str, Any] = {
            "color": COLOURS[int(rejected)],
            "label": label,
            "markersize": 4 if few else 1,
            "rasterized": not few,
        }
        axes.plot(part["given"], part["estimate"], "s" if rejected else "o", **style)
    top = 1.08 * max(test["given"].max(), test["estimate"].max()) or 1
    if few:
        axes.vlines(test["given"], test["low"], test["high"], color="0.7", lw=0.8, zorder=1)
    axes.axline((0, 0), slope=1, color="black", lw=0.8)
    axes.set(
        xlabel="given weight", ylabel="estimated weight", xlim=(-0.03 * top, top), ylim=(-0.03 * top, top)
    )
    axes.legend(markerscale=1 if few else 4)
    return figure


def _colours(groups: int) -> list[Any]:
    """Black is kept for everyone."""
    if groups <= 6:
        return list(COLOURS)
    return [tuple(colormaps["tab20"](2 * group % 20 + group // 10 % 2)) for group in range(groups)]


def _place(axis: Any, feature: Feature, column: pd.Series, rng: np.random.Generator) -> np.ndarray:
    """People's positions along one axis, which is labelled and scaled to suit them."""
    axis.set_label_text(feature.name)
    if feature.categories:
        if len(feature.categories) <= 30:
            axis.set_ticks(range(len(feature.categories)), [label[:15] for label in feature.categories])
        codes = pd.Index(feature.categories).get_indexer(category_labels(column))
        return codes + rng.uniform(-0.3, 0.3, len(column))
    numbers = numbers_of(column, feature.name) if feature.deviation else np.zeros(len(column))
    if feature.heavy_tailed and np.nanmin(numbers) >= 0 and np.nanmax(numbers) > 100 * feature.median:
        set_scale = getattr(axis.axes, f"set_{axis.axis_name}scale")
        if np.nanmin(numbers) > 0:
            set_scale("log")
        else:
            set_scale("symlog", linthresh=10 ** np.ceil(np.log10(numbers[numbers > 0].min())), linscale=0.4)
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())
    return numbers


def _apart(axes: Axes, centres: pd.DataFrame) -> pd.DataFrame:
    """The groups' centres, pushed apart until their labels and the arrows between them can be seen."""
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    to_axes, room = axes.transScale + axes.transLimits, 0.16 if len(centres) <= _LABELLED else 0.06
    places = to_axes.transform(centres.to_numpy()) @ [1, 1j] + 1e-4 * np.exp(1j * np.arange(len(centres)))
    for _ in range(100):
        offsets = places[:, None] - places
        places += (offsets * np.maximum(room / (np.abs(offsets) + 1e-9) - 1, 0)).sum(axis=1) / 4
        places = places.real.clip(0.03, 0.97) + 1j * places.imag.clip(0.03, 0.97)
    return pd.DataFrame(
        to_axes.inverted().transform(np.column_stack([places.real, places.imag])), centres.index
    )


def _links(axes: Axes, fit: HiddenNetwork, centres: pd.DataFrame) -> list[str]:
    """Draws the strongest links that are clearly above 0, and returns the kinds of line that it used."""
    pairs, lines = np.ix_(centres.index, centres.index), set()
    strengths, known = np.where(fit.low[:, :-1] > 0, fit.matrix, 0)[pairs], fit.determined[pairs]
    widths = 0.6 + 3 * known * strengths / (strengths[known].max(initial=0) or 1)
    strongest = np.argsort(-strengths, axis=None)[: min(_ARROWS, np.count_nonzero(strengths))]
    for to, source in zip(*np.unravel_index(strongest, strengths.shape), strict=True):
        style: dict[str, Any] = {
            "lw": widths[to, source],
            "ls": "-" if known[to, source] else ":",
            "zorder": 4,
        }
        lines.add(style["ls"])
        start, end = tuple(centres.iloc[source]), tuple(centres.iloc[to])
        if to == source:
            axes.scatter(end[0], end[1], s=620, facecolor="none", edgecolor="0.15", **style)
        else:
            style |= {"shrinkA": 13, "shrinkB": 13, "mutation_scale": 13, "color": "0.15"}
            axes.add_patch(
                FancyArrowPatch(start, end, arrowstyle="-|>", connectionstyle="arc3,rad=0.2", **style)
            )
    return sorted(lines)


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    columns = count if count <= 3 else math.ceil(count / 2)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(3 * columns + 1.6, 2.5 * rows + 0.6))
    return figure, [figure.add_subplot(rows, columns, panel + 1) for panel in range(count)]


def _by_group(fit: HiddenNetwork, table: pd.DataFrame) -> list[tuple[str, Any, pd.DataFrame]]:
    colours = _colours(len(fit.rates))
    return [
        ("everyone", "black", part) if name == EVERYONE else (f"{fit.group} {name}", colours[int(name)], part)
        for name, part in table.groupby(fit.group, sort=False)
        if name == EVERYONE or 1 < len(fit.rates) <= _LABELLED
    ]


def _label_curves(axes: Axes, name: str, *, dated: bool) -> None:
    axes.set(title=name[:50], xlabel="time", ylabel="share infected", ylim=(-0.02, 1.02))
    if dated:
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=6))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
