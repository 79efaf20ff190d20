"""A network with what is known of an outbreak on it: observers, times, candidates and the true source."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from estimators.graph.convert import as_network
from estimators.process.outbreak import Outbreak
from estimators.time_axis import TimeAxis
from raysim.plots.network_map import PLAIN, draw_backdrop, draw_candidates, draw_edges, lay_out, shortened
from raysim.plots.style import COLOURS, paper_style


def draw_network(
    network: Any,
    *,
    times: Mapping[Any, float | None] | None = None,
    observers: Iterable[Hashable] | None = None,
    candidates: Sequence[Hashable] = (),
    ranks: Sequence[int] | None = None,
    source: Any = None,
    infected_by: Mapping[Any, Hashable] | None = None,
    time_label: str = "arrival time",
    tree_label: str = "who told whom",
    title: str | None = None,
    coordinates: Any = None,
) -> Figure:
    """Draw a network. Nodes are given by their labels, and the same input gives the same picture.

    `times` colours the nodes that were reached. `observers` are squares, hollow if never reached; by default
    they are the keys of `times`. `candidates` are ringed and named, best first, with their `ranks`.
    `source` is a label or a list of them. Directed edges have arrows. Of a large network, only the part round
    the source or best candidate and on the way to the observers is drawn. `coordinates` map labels to
    (x, y), in the place of a layout; a node that has none is left out.
    """
    network = as_network(network)
    times = {} if times is None else dict(times)
    arrival = np.full(network.nodes, np.nan)
    arrival[network.positions(times)] = np.array(list(times.values()), float)
    watched = network.positions(times if observers is None else observers, role="observer")
    ringed = network.positions(candidates, role="candidate")
    sources = source if isinstance(source, list) else [] if source is None else [source]
    starred = network.positions(sources, role="source")

    marked = np.concatenate([starred, ringed, watched[np.argsort(arrival[watched], kind="stable")]])
    layout = lay_out(network, marked, coordinates)
    places, size = layout.places, layout.size

    with paper_style():
        figure = Figure(figsize=(7.5, 6))
        axes = figure.add_subplot()
        draw_backdrop(axes, layout, shortened(network.name, 60) if title is None else title)
        if infected_by:
            pairs = np.column_stack([network.positions(infected_by.values()), network.positions(infected_by)])
            draw_edges(axes, places[pairs], "#202020", 0.7, arrows=network.directed).set_label(tree_label)
        draw_nodes(axes, places, arrival, np.isin(np.arange(network.nodes), watched), size, time_label)
        if len(starred):
            label = f"true source{'s' * (len(sources) > 1)}: {shortened(', '.join(map(str, sources[:20])))}"
            axes.scatter(
                places[starred, 0],
                places[starred, 1],
                s=220,
                c="white",
                marker="*",
                edgecolors="black",
                zorder=5,
                label=label,
            )
        handles = axes.get_legend_handles_labels()[0]
        handles += draw_candidates(axes, places[ringed], candidates, ranks, size)
        if handles:
            figure.legend(handles=handles, loc="outside right center", labelspacing=0.8)
    return figure


def draw_outbreak(outbreak: Outbreak, *, observers: Iterable[Hashable] = (), **marks: Any) -> Figure:
    """Draw a simulated outbreak: every arrival time, who told whom, and the true sources.

    The `marks` are `draw_network`'s, such as a locator's `candidates`.
    """
    marks.setdefault("time_label", "step of arrival" if outbreak.in_steps else time_label_of(outbreak.axis))
    marks.setdefault("tree_label", "who told whom" if outbreak.in_steps else "who infected whom")
    labels, told = outbreak.network.labels, outbreak.infectors >= 0
    return draw_network(
        outbreak.network,
        times=outbreak.arrivals(),
        observers=observers,
        source=outbreak.sources,
        infected_by=dict(zip(labels[told].tolist(), labels[outbreak.infectors[told]].tolist(), strict=True)),
        **marks,
    )


def time_label_of(axis: TimeAxis) -> str:
    return "arrival time" if axis.origin is None else f"days since {axis.describe_moment(0)}"


def draw_nodes(
    axes: Axes, places: np.ndarray, arrival: np.ndarray, watched: np.ndarray, size: float, time_label: str
) -> None:
    drawn, reached = ~np.isnan(places[:, 0]), np.isfinite(arrival)
    scale = {"vmin": arrival[reached].min(), "vmax": arrival[reached].max()} if reached.any() else {}
    circle: dict[str, Any] = {"s": size, "linewidths": 0, "zorder": 2}
    square: dict[str, Any] = {
        "s": 1.2 * size + 8,
        "marker": "s",
        "edgecolors": "black",
        "linewidths": 0.5,
        "zorder": 3,
    }
    silent = ("observer, never reached", "white") if reached.any() else ("observer", COLOURS[0])
    kinds: list[tuple[np.ndarray, str, dict[str, Any]]] = [
        (~watched & ~reached, "other node" if watched.any() or reached.any() else "", circle | {"c": PLAIN}),
        (~watched & reached, "reached", circle | scale),
        (watched & ~reached, silent[0], square | {"c": silent[1]}),
        (watched & reached, "observer, reached", square | scale),
    ]
    coloured = None
    for kind, label, look in kinds:
        if (kind := kind & drawn).any():
            points = axes.scatter(*places[kind].T, label=label, **({"c": arrival[kind]} | look))
            coloured = coloured if "c" in look else points
    if coloured is not None and scale["vmin"] < scale["vmax"]:
        axes.figure.colorbar(
            coloured, ax=axes, location="bottom", shrink=0.5, aspect=30, pad=0.01, label=time_label
        )
