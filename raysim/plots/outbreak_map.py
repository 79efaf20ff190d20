"""A network with what is known of an outbreak on it: observers, times, candidates and the true source."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from estimators.graph.convert import as_network
from estimators.process.outbreak import Outbreak
from estimators.time_axis import TimeAxis
from raysim.plots.style import COLOURS, paper_style

MAX_DRAWN_NODES = 1500
MAX_DRAWN_EDGES = 30_000

_CANDIDATE = COLOURS[1]
_PLAIN = "#B5B5B5"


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
) -> Figure:
    """Draw a network. Nodes are given by their labels, and the same input gives the same picture.

    `times` colours the nodes that were reached. `observers` are squares, hollow if never reached; by default
    they are the keys of `times`. `candidates` are ringed and named, best first, with their `ranks`.
    `source` is a label or a list of them. Directed edges have arrows. Of a large network, only the part round
    the source or best candidate and on the way to the observers is drawn.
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
    matrix = network.to_scipy()
    drawn = _drawn_nodes(matrix + matrix.T if network.directed else matrix, marked)
    edges = np.column_stack(matrix[drawn][:, drawn].nonzero())
    edges = edges[(edges[:, 0] < edges[:, 1]) | network.directed]
    places = np.full((network.nodes, 2), np.nan)
    places[drawn] = _layout(len(drawn), edges)
    size = float(np.clip(5000 / len(drawn), 7, 60))

    with paper_style():
        figure = Figure(figsize=(7.5, 6))
        axes = figure.add_subplot(aspect="equal")
        axes.set_axis_off()
        part = f"{len(drawn):,} of " if len(drawn) < network.nodes else ""
        axes.set_title(
            f"{_shortened(network.name, 60) if title is None else title} ({part}{network.nodes:,} nodes)"
        )
        opacity = float(np.clip(200 / max(len(edges), 1), 0.1, 0.6))
        _draw_edges(axes, places[drawn][edges], "#808080", opacity, arrows=network.directed)
        if infected_by:
            pairs = np.column_stack([network.positions(infected_by.values()), network.positions(infected_by)])
            _draw_edges(axes, places[pairs], "#202020", 0.7, arrows=network.directed).set_label(tree_label)
        _draw_nodes(axes, places, arrival, np.isin(np.arange(network.nodes), watched), size, time_label)
        if len(starred):
            label = f"true source{'s' * (len(sources) > 1)}: {_shortened(', '.join(map(str, sources[:20])))}"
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
        handles += _draw_candidates(axes, places[ringed], candidates, ranks, size)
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


def _drawn_nodes(matrix: csr_array, marked: np.ndarray) -> np.ndarray:
    """All nodes, or as many marked ones as fit with their paths from the first, and then its surroundings."""
    if matrix.shape[0] <= MAX_DRAWN_NODES:
        return np.arange(matrix.shape[0])
    centre = int(marked[0] if len(marked) else np.diff(matrix.indptr).argmax())
    nearest, parents = breadth_first_order(matrix, centre)
    kept = {centre}
    for node in marked[:MAX_DRAWN_NODES].tolist():
        path: set[int] = set()
        while node >= 0 and node not in kept and len(kept) + len(path) <= MAX_DRAWN_NODES:
            path.add(node)
            node = int(parents[node])
        if len(kept) + len(path) <= MAX_DRAWN_NODES:
            kept |= path
    return np.union1d(list(kept), nearest[: max(0, MAX_DRAWN_NODES * 2 // 3 - len(kept))])


def _layout(nodes: int, edges: np.ndarray) -> np.ndarray:
    """Kamada and Kawai's, which starts from a circle and so draws no random numbers."""
    import igraph

    return np.array(igraph.Graph(n=nodes, edges=edges).layout_kamada_kawai().coords)


def _draw_edges(
    axes: Axes, segments: np.ndarray, colour: str, opacity: float, *, arrows: bool
) -> LineCollection:
    every = 1 + len(segments) // MAX_DRAWN_EDGES  # more would be solid grey all the same
    lines = LineCollection(
        list(segments[::every]), colors=colour, alpha=opacity, linewidths=0.6, zorder=1, rasterized=every > 1
    )
    axes.add_collection(lines)
    if arrows:
        heads = list(_arrowheads(segments[::every]))
        axes.add_collection(
            PolyCollection(heads, color=colour, alpha=opacity, linewidths=0, zorder=1, rasterized=every > 1)
        )
    return lines


def _arrowheads(segments: np.ndarray) -> np.ndarray:
    """(edges, 3, 2): a triangle part of the way along each edge, where no node hides it."""
    tails, heads = (segments[np.isfinite(segments).all(axis=(1, 2))] @ [1, 1j]).T
    if not len(tails):
        return np.empty((0, 3, 2))
    ends = np.concatenate([tails, heads])
    length = min(0.018 * max(np.ptp(ends.real), np.ptp(ends.imag)), 0.3 * np.median(abs(heads - tails)))
    along = length * np.exp(1j * np.angle(heads - tails))
    corners = (tails + 0.7 * (heads - tails))[:, None] + along[:, None] * [0, -1 + 0.35j, -1 - 0.35j]
    return np.stack([corners.real, corners.imag], axis=-1)


def _draw_nodes(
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
        (~watched & ~reached, "other node" if watched.any() or reached.any() else "", circle | {"c": _PLAIN}),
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


def _draw_candidates(
    axes: Axes, places: np.ndarray, labels: Sequence[Hashable], ranks: Sequence[int] | None, size: float
) -> list[Line2D]:
    """Ring each candidate, tag it with a letter since ranks can tie, and return the legend's entries."""
    entries = []
    tags = _tag_places(places, 0.06 * max(*axes.dataLim.size, 1))
    for index, (place, label) in enumerate(zip(places, labels, strict=True)):
        letter = chr(ord("A") + index % 26) * (1 + index // 26)
        ring: dict[str, Any] = {
            "marker": "o",
            "ls": "",
            "mfc": "none",
            "mec": _CANDIDATE,
            "mew": 1.2 if index else 2.4,
        }
        axes.plot(*place, markersize=size**0.5 + 8, zorder=4, **ring)
        axes.annotate(
            letter,
            place,
            tags[index],
            arrowprops={"arrowstyle": "-", "color": _CANDIDATE, "shrinkA": 0, "shrinkB": size**0.5 / 2 + 4},
            ha="center",
            va="center",
            color="white",
            weight="bold",
            fontsize=7,
            bbox={"boxstyle": "round,pad=0.2", "color": _CANDIDATE},
            zorder=6,
        )
        rank = index + 1 if ranks is None else ranks[index]
        entries.append(
            Line2D([], [], markersize=8, label=f"{letter}: {_shortened(label)} (rank {rank})", **ring)
        )
    return entries


def _tag_places(places: np.ndarray, reach: float) -> np.ndarray:
    """For each place, the point `reach` away that is farthest from the other places and the earlier tags."""
    points = places @ [1, 1j]
    taken = points[np.isfinite(points)]
    for index, point in enumerate(points):
        around = point + reach * np.exp(2j * np.pi * np.arange(1, 13) / 12)
        others = taken[taken != point]
        points[index] = around[np.abs(around[:, None] - others).min(axis=1, initial=np.inf).argmax()]
        taken = np.append(taken, points[index]) if np.isfinite(point) else taken
    return np.column_stack([points.real, points.imag])


def _shortened(label: object, length: int = 28) -> str:
    text = " ".join(str(label).split())
    return text if len(text) <= length else text[: length - 1] + "…"
