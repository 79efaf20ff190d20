"""A picture of where an outbreak began, and of the evidence for it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from estimators.errors import check_integer
from estimators.observe.snapshot import Snapshot
from estimators.source.location import DEFAULT_LEVEL, Location
from raysim.plots.evidence import STATE_LOOKS, SUSPECT, draw_states, draw_times, latest_states
from raysim.plots.network_map import (
    CANDIDATE,
    PLAIN,
    Layout,
    draw_backdrop,
    draw_candidates,
    lay_out,
    shortened,
)
from raysim.plots.outbreak_map import draw_nodes, time_label_of
from raysim.plots.style import paper_style

_BARS = 15
_CERTAIN = 2000
"""The area of the disc of a node that is sure to be a source."""
_IN_SET = "#F2B68B"


def draw_location(
    location: Location, *, level: float = DEFAULT_LEVEL, top: int = 5, coordinates: Any = None
) -> Figure:
    """Draw what `locate` found, and return the Matplotlib figure.

    The map has what was seen, rings round the `top` candidates, and a disc as large as its probability on
    each node of the credible set at `level`. Beside it are the best nodes' probabilities, and the times or
    states against the distance from the best candidate. Crosses mark the reports that are probably wrong.

    coordinates: a dict from label to (x, y), or a DataFrame of two columns with the labels as its index. By
        default the network is laid out, and of a large one only the best candidate's surroundings are drawn.
    """
    network, record = location.case.network, location.case.record
    order = np.argsort(location.ranks, kind="stable")
    order = order[location.scores[order] > -np.inf]
    ringed = order[: check_integer("top", top, 1)]
    if isinstance(record, Snapshot):
        seen = np.flatnonzero(record.on(network).heard(network.nodes))
    else:
        observers, times = record.on(network)
        seen = observers[times.argsort(kind="stable")]
    layout = lay_out(network, np.concatenate([ringed, seen]), coordinates)
    panels = ["bars"] * (location.evidence is not None) + ["evidence"] * (len(order) > 0)

    with paper_style():
        figure = Figure(figsize=(11.5 if panels else 7.5, 7))
        mosaic: Any = [["map", panel] for panel in panels] or [["map"]]
        axes = figure.subplot_mosaic(mosaic, width_ratios=[1.7, 1][: len(mosaic[0])])
        found = "Likeliest sources" if len(order) else "No source found"
        draw_backdrop(axes["map"], layout, f"{found} by {location.method} in {shortened(network.name, 40)}")
        _draw_seen(axes["map"], location, layout)
        handles = axes["map"].get_legend_handles_labels()[0]
        if "bars" in axes:
            inside, members = np.zeros(network.nodes, bool), location.credible_set(level)
            inside[network.positions(members)] = True
            name = f"{100 * level:g}% set of {len(members):,} node{'s' * (len(members) != 1)}"
            handles.append(_draw_discs(axes["map"], location, layout, inside, name))
            _draw_bars(axes["bars"], location, order[:_BARS], inside, name)
        labels, ranks = location.labels[ringed].tolist(), location.ranks[ringed].tolist()
        handles += draw_candidates(axes["map"], layout.places[ringed], labels, ranks, layout.size)
        if "evidence" in axes:
            (draw_states if isinstance(record, Snapshot) else draw_times)(
                axes["evidence"], location, order[0]
            )
        figure.legend(handles=handles, loc="outside lower center", ncols=5, labelspacing=0.8)
    return figure


def _draw_seen(axes: Axes, location: Location, layout: Layout) -> None:
    network, record, places = location.case.network, location.case.record, layout.places
    if isinstance(record, Snapshot):
        states = latest_states(location)
        for state, (name, colour) in ({0: ("not seen", PLAIN)} | STATE_LOOKS).items():
            if (chosen := (states == state) & layout.drawn).any():
                look: dict[str, Any] = {"edgecolors": "black", "linewidths": 0.4 * bool(state), "zorder": 3}
                axes.scatter(
                    places[chosen, 0], places[chosen, 1], s=layout.size, c=colour, label=name, **look
                )
    else:
        (observers, times), arrival = record.on(network), np.full(network.nodes, np.nan)
        arrival[observers] = times
        watched = np.isin(np.arange(network.nodes), observers)
        draw_nodes(axes, places, arrival, watched, layout.size, time_label_of(record.times))
    if location.suspects:
        axes.scatter(*places[network.positions(location.suspects)].T, **SUSPECT)


def _draw_discs(axes: Axes, location: Location, layout: Layout, inside: np.ndarray, name: str) -> Line2D:
    """Each disc shows beyond its node's marker, however small the probability."""
    areas = _CERTAIN * location.probabilities[inside] + 2.5 * layout.size + 20
    across, up = layout.places[inside].T
    axes.scatter(across, up, s=areas, c=_IN_SET, alpha=0.7, linewidths=0, zorder=1.5)
    return Line2D(
        [], [], marker="o", ls="", markersize=11, color=_IN_SET, label=f"{name}, sized by probability"
    )


def _draw_bars(axes: Axes, location: Location, nodes: np.ndarray, inside: np.ndarray, name: str) -> None:
    chances = location.probabilities[nodes]
    bars = axes.barh(range(len(nodes)), chances, color=np.where(inside[nodes], CANDIDATE, PLAIN).tolist())
    axes.bar_label(bars, [f"{chance:.2f}" if chance >= 0.005 else "<0.01" for chance in chances], padding=2)
    axes.set_yticks(range(len(nodes)), [shortened(label, 18) for label in location.labels[nodes].tolist()])
    axes.invert_yaxis()
    axes.margins(x=0.15, y=0.02)
    axes.set_xlabel("probability of being a source")
    failed = ", ".join(check.name for check in location.checks if not check.passed)
    axes.set_title(f"The best nodes; the {name} is in colour" + f"\nFailed checks: {failed}" * bool(failed))
