"""Where a network's nodes go in a picture, its edges, and the rings round candidates."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from estimators.errors import InputError
from estimators.graph.network import Network
from raysim.plots.style import COLOURS

MAX_DRAWN_NODES = 1500
MAX_DRAWN_EDGES = 30_000

CANDIDATE = COLOURS[1]
PLAIN = "#B5B5B5"


class Layout(NamedTuple):
    places: np.ndarray
    """(nodes, 2), with NaN for a node that is not drawn."""
    segments: np.ndarray
    """(edges, 2, 2)."""
    directed: bool

    @property
    def drawn(self) -> np.ndarray:
        return ~np.isnan(self.places[:, 0])

    @property
    def size(self) -> float:
        """The area of a node's marker."""
        return float(np.clip(5000 / self.drawn.sum(), 7, 60))


def lay_out(network: Network, marked: np.ndarray, coordinates: Any = None) -> Layout:
    """With no coordinates, a large network is cut down to the surroundings of the `marked` nodes."""
    matrix, places = network.to_scipy(), np.full((network.nodes, 2), np.nan)
    if coordinates is None:
        drawn = _drawn_nodes(matrix + matrix.T if network.directed else matrix, marked)
    else:
        drawn = _place(network, coordinates, places)
    edges = np.column_stack(matrix[drawn][:, drawn].nonzero())
    edges = edges[(edges[:, 0] < edges[:, 1]) | network.directed]
    if coordinates is None:
        places[drawn] = _layout(len(drawn), edges)
    return Layout(places, places[drawn][edges], network.directed)


def draw_backdrop(axes: Axes, layout: Layout, title: str) -> None:
    """The edges, and a title that says how many nodes are drawn."""
    drawn, nodes = int(layout.drawn.sum()), len(layout.places)
    axes.set_aspect("equal")
    axes.set_axis_off()
    axes.set_title(f"{title} ({f'{drawn:,} of ' if drawn < nodes else ''}{nodes:,} nodes)")
    opacity = float(np.clip(200 / max(len(layout.segments), 1), 0.1, 0.6))
    draw_edges(axes, layout.segments, "#808080", opacity, arrows=layout.directed)


def _place(network: Network, coordinates: Any, places: np.ndarray) -> np.ndarray:
    """Fill `places`, and return the nodes that have one."""
    try:
        is_table = hasattr(coordinates, "columns")
        pairs = (
            zip(coordinates.index, coordinates.to_numpy(), strict=True) if is_table else coordinates.items()
        )
        for label, (across, up) in pairs:
            if network.has(label):
                places[network.position(label)] = across, up
    except (AttributeError, TypeError, ValueError):
        places.fill(np.nan)
    places[~np.isfinite(places).all(axis=1)] = np.nan
    if np.isnan(places).all():
        raise InputError(
            "the coordinates place none of the network's nodes; give a dict from label to (x, y), "
            "or a DataFrame of two columns with the labels as its index"
        )
    return np.flatnonzero(~np.isnan(places[:, 0]))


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


def draw_edges(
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


def draw_candidates(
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
            "mec": CANDIDATE,
            "mew": 1.2 if index else 2.4,
        }
        axes.plot(*place, markersize=size**0.5 + 8, zorder=4, **ring)
        axes.annotate(
            letter,
            place,
            tags[index],
            arrowprops={"arrowstyle": "-", "color": CANDIDATE, "shrinkA": 0, "shrinkB": size**0.5 / 2 + 4},
            ha="center",
            va="center",
            color="white",
            weight="bold",
            fontsize=7,
            bbox={"boxstyle": "round,pad=0.2", "color": CANDIDATE},
            zorder=6,
        )
        rank = index + 1 if ranks is None else ranks[index]
        entries.append(
            Line2D([], [], markersize=8, label=f"{letter}: {shortened(label)} (rank {rank})", **ring)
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


def shortened(label: object, length: int = 28) -> str:
    text = " ".join(str(label).split())
    return text if len(text) <= length else text[: length - 1] + "…"
