"""People as the tracked block likelihood sees them: an anchor, and what was seen of them in each cascade.

A *sighting* is the run of a cascade's outcomes that a person's snapshots leave open: a single one for a
first-reaction time.
"""

import functools
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from estimators.hidden.inputs.flows import Flows


class Layout(NamedTuple):
    """Cascade c has outcomes `starts[c]` to `starts[c + 1]`, and sighting s has `first[s]` to `last[s]`.

    `widths` is each outcome's length of time, in spans, and 0 for a seed and for never.
    """

    starts: np.ndarray
    widths: np.ndarray
    first: np.ndarray
    last: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class Histories:
    """The distinct histories, and how many people have each.

    A row of `cells` indexes a table that lists the anchors and then the sightings. Sighting 0 is that of a
    person who is no part of the cascade.
    """

    anchors: int
    layout: Layout
    cells: np.ndarray
    weights: np.ndarray

    @functools.cached_property
    def people(self) -> float:
        return float(self.weights.sum())

    def weighted(self, weights: np.ndarray) -> "Histories":
        """The same histories with other numbers of people, less those that nobody has."""
        kept = np.flatnonzero(weights)
        return replace(self, cells=self.cells[kept], weights=weights[kept].astype(np.float64))


def outcome_layout(flows: Flows) -> Layout:
    """The cascades' outcomes, with no sightings yet."""
    starts = np.cumsum([0] + [cascade.intervals + 2 for cascade in flows.cascades])
    widths = np.concatenate([np.pad(flows.widths(cascade), 1) for cascade in flows.cascades])
    return Layout(starts, widths, np.empty(0, np.int64), np.empty(0, np.int64))


def distinct_histories(flows: Flows, anchor_of: np.ndarray, anchors: int) -> tuple[Histories, np.ndarray]:
    """The histories, and which of them each person has."""
    starts, widths, _, _ = outcome_layout(flows)
    first, last = [np.array([0])], [np.array([-1])]
    cells = np.full((flows.people, 1 + len(flows.cascades)), anchors, np.uint32)
    cells[:, 0] = history_of = anchor_of.astype(np.int64)
    taken = anchors + 1
    for index, cascade in enumerate(flows.cascades):
        sighting, earliest, latest = cascade.runs()
        first.append(starts[index] + earliest)
        last.append(starts[index] + latest)
        cells[cascade.people, 1 + index] = taken + sighting
        taken += len(earliest)
        history_of = pd.factorize(history_of * taken + cells[:, 1 + index])[0]
    weights = np.bincount(history_of).astype(np.float64)
    example = np.empty(len(weights), np.int64)
    example[history_of] = np.arange(flows.people)
    layout = Layout(starts, widths, np.concatenate(first), np.concatenate(last))
    return Histories(anchors=anchors, layout=layout, cells=cells[example], weights=weights), history_of


def adoption_curves(histories: Histories) -> np.ndarray:
    """Anchors × outcomes: roughly the share infected by each time, on a scale of even variance."""
    layout, anchors, curves = histories.layout, histories.anchors, []
    middles, anchor_of = (layout.first + layout.last) // 2, histories.cells[:, 0].astype(np.int64)
    for cascade, (start, size) in enumerate(zip(layout.starts, np.diff(layout.starts), strict=False)):
        sightings = histories.cells[:, 1 + cascade] - anchors
        cells = anchor_of * size + np.maximum(middles[sightings] - start, 0)
        counts = np.bincount(cells, histories.weights * (sightings > 0), anchors * size).reshape(-1, size)
        infected = (counts + counts.sum(axis=0) / max(counts.sum(), 1) + 1e-9).cumsum(axis=1)
        curves.append(np.arcsin(np.sqrt(infected / infected[:, -1:])))
    return np.concatenate(curves, axis=1)
