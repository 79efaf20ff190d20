"""What was seen, against the distance from a candidate. From the source, times rise and states thin out."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from estimators.graph.distances import distances_from
from estimators.observe.arrivals import Arrivals
from estimators.observe.snapshot import EXPOSED, HEARD, INFECTIOUS, RECOVERED, SUSCEPTIBLE, Snapshot
from estimators.source.baselines.effective_distance import effective_lengths
from estimators.source.baselines.lengths import ShortestPaths
from estimators.source.location import Location
from estimators.source.observations import Observed
from raysim.plots.network_map import shortened
from raysim.plots.style import COLOURS

STATE_LOOKS = {
    RECOVERED: ("recovered", COLOURS[2]),
    INFECTIOUS: ("infectious", COLOURS[0]),
    EXPOSED | INFECTIOUS: ("infected", COLOURS[0]),
    EXPOSED: ("exposed", COLOURS[5]),
    HEARD: ("reached", COLOURS[3]),
    SUSCEPTIBLE: ("susceptible", "white"),
}
SUSPECT: dict[str, Any] = {"marker": "x", "c": "#C00000", "s": 70, "zorder": 5, "label": "probably wrong"}
_NAMED_SUSPECTS = 6
_MOST_COUNTED = 15
"""Bars that are still wide enough for their counts."""


def draw_times(axes: Axes, location: Location, candidate: int) -> None:
    """Observers that were never reached are in a row along the top."""
    network, arrivals = location.case.network, location.case.record
    assert isinstance(arrivals, Arrivals)
    (observers, times), earliest = arrivals.on(network), arrivals.earliest_on(network)
    across = _distances(axes, location, candidate, observers, weighted=True)
    if np.array_equal(across, across.round()):  # side by side, since many reports share a distance and a time
        across = across + 0.5 * (np.arange(len(across)) * (5**0.5 - 1) / 2 % 1 - 0.5)
    shown, heard = arrivals.times.shown, ~np.isnan(times)
    earliest = times if earliest is None else earliest
    by_then, between = np.isinf(earliest), np.isfinite(earliest) & (earliest < times)
    for chosen, label, marker in ((heard & ~by_then, "report", "o"), (by_then, "by then", "v")):
        if chosen.any():
            axes.scatter(across[chosen], shown(times[chosen]), s=14, c=COLOURS[0], marker=marker, label=label)
    if between.any():
        axes.vlines(across[between], shown(earliest[between]), shown(times[between]), lw=1, label="interval")
    suspect = np.isin(observers, network.positions(location.suspects)) & heard
    if suspect.any():
        axes.scatter(across[suspect], shown(times[suspect]), **SUSPECT)
    for row in np.flatnonzero(suspect) if suspect.sum() <= _NAMED_SUSPECTS else ():
        name = shortened(network.labels[observers[row]], 14)
        axes.annotate(name, (across[row], shown(times[row])), (6, 3), textcoords="offset points")
    if location.evidence is not None:
        axes.scatter([0], [location.start], marker="*", s=200, c=COLOURS[4], label="start", zorder=0.5)
    if not heard.all():
        axes.margins(y=0.12)
        hollow: dict[str, Any] = {"marker": "s", "ls": "", "mfc": "white", "mec": "black", "mew": 0.5}
        top = np.full(np.count_nonzero(~heard), 0.98)
        axes.plot(across[~heard], top, transform=axes.get_xaxis_transform(), label="never reached", **hollow)
    if arrivals.origin is not None:
        axes.yaxis.set_major_locator(dates := AutoDateLocator(minticks=3, tz=arrivals.origin.tz))
        axes.yaxis.set_major_formatter(ConciseDateFormatter(dates, tz=arrivals.origin.tz))
    axes.set_ylabel("arrival time")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, columnspacing=1, handletextpad=0.2)


def draw_states(axes: Axes, location: Location, candidate: int) -> None:
    """The share of each state among the nodes seen at each distance, and their number."""
    states = latest_states(location)
    seen = np.flatnonzero(states)
    hops = _distances(axes, location, candidate, seen, weighted=False).astype(np.int64)
    totals = np.bincount(hops)
    below = np.zeros(len(totals))
    for state, (_, colour) in STATE_LOOKS.items():
        if (counts := np.bincount(hops[states[seen] == state], minlength=len(totals))).any():
            shares, line = counts / np.maximum(totals, 1), 0.4 * (len(totals) <= 4 * _MOST_COUNTED)
            axes.bar(range(len(totals)), shares, bottom=below, color=colour, edgecolor="black", lw=line)
            below = below + shares
    for distance in np.flatnonzero(totals).tolist() if len(totals) <= _MOST_COUNTED else ():
        axes.text(distance, 1.01, f"{totals[distance]:,}", ha="center", va="bottom")
    if (suspect := np.unique(hops[np.isin(seen, location.case.network.positions(location.suspects))])).size:
        axes.scatter(suspect, np.full(len(suspect), 0.95), **SUSPECT)
    axes.set_ylim(0, 1.1)
    axes.set_ylabel("share of the nodes seen")


def latest_states(location: Location) -> np.ndarray:
    """(nodes,), with 0 for a node that was not seen."""
    network, snapshot = location.case.network, location.case.record
    assert isinstance(snapshot, Snapshot)
    return snapshot.on(network).latest("states", network.nodes, 0)


def _distances(
    axes: Axes, location: Location, candidate: int, nodes: np.ndarray, *, weighted: bool
) -> np.ndarray:
    """From the candidate to these nodes, with the axis labelled. Those with no path come after the rest."""
    network, assumption = location.case.network, location.case.assumption
    weights, name = assumption.weights_on(network), shortened(network.labels[candidate], 18)
    if weighted and weights is not None:
        lengths = effective_lengths(
            Observed(network=network, weights=weights, as_chances=assumption.as_chances)
        )
        distances, unit = ShortestPaths(network, lengths).out_of(candidate)[nodes], "effective distance"
    else:
        distances, unit = (
            distances_from(network.adjacency, network.backward, np.array([candidate]))[0, nodes],
            "hops",
        )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    has_path = distances >= 0
    beyond = np.ceil(1.1 * distances[has_path].max(initial=0)) + 1
    axes.set_xlabel(f"{unit} from {name}" + f" (at {beyond:g}: no path)" * (not has_path.all()))
    return np.where(has_path, distances, beyond)
