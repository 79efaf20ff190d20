"""The paper's likelihood (steps 4 to 6), which treats every snapshot as a fresh sample of people."""

import copy
import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from estimators.hidden.euler import advance, backpropagate, schedule
from estimators.hidden.inputs.cascade import Cascade
from estimators.hidden.inputs.smoothing import CHUNK, default_bandwidth, log_kernel, smoother
from estimators.hidden.inputs.tally import tally
from estimators.hidden.study import Study, stream
from estimators.jit import reordered

_MARGIN = 1e-6  # keeps a fitted chance off 0 and 1
_FACTORS = 48  # so many chances can be multiplied without underflow
_PANEL = 256  # people whose rows stay in the processor's cache


class Panels(NamedTuple):
    """People who were all seen at the ends of the same run of intervals, numbered through all cascades.

    A row of `extents` has a panel's first entry and the one past its last, and the same for its intervals.
    Entry i is `person[i]`, who is infected from the end of interval `infected[i]` on.
    """

    extents: np.ndarray
    person: np.ndarray
    infected: np.ndarray


class SnapshotLikelihood:
    """ℓ of the edges between anchors, when E = basis × links × basisᵀ."""

    def __init__(self, study: Study) -> None:
        self.study, flows, anchors, settings = study, study.flows, study.anchors, study.settings
        shares = np.bincount(study.anchor_of, minlength=len(anchors)) / flows.people
        rng = stream(settings.seed, "partners")
        self.plan = schedule(
            flows.all_widths(), settings.euler_step(flows), shares, settings.solver or "exact", rng
        )
        self.onto_people = smoother(
            study.points, anchors, default_bandwidth(*anchors.shape), dtype=np.float32
        )
        self.weights = np.ones(flows.people)
        self.panels, self.initial = self._panels(), self._initial()

    def restricted(self, weights: np.ndarray) -> Self:
        """The same curves, with each person's terms counted `weights` times."""
        other = copy.copy(self)
        other.weights = weights.astype(np.float64)
        other.panels = other._panels()
        return other

    def resampled(self, weights: np.ndarray) -> Self:
        """As if the table held each person `weights` times."""
        other = self.restricted(weights)
        other.initial = other._initial()
        return other

    def __call__(self, rates: np.ndarray, basis: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """ℓ, and its gradients by `rates` (P × (P + 1)) and by `basis` (anchors × P)."""
        links, outside = rates[:, :-1], rates[:, -1]
        received = basis @ links
        edges = received @ basis.T
        final, path = advance(self.plan, edges, basis @ outside, self.initial)
        by_final = np.zeros(final.shape)
        value = _bernoulli_likelihood(self.panels, self.weights, self.onto_people, final, by_final)
        by_edges, by_outside = backpropagate(self.plan, edges, path, by_final)
        by_received = by_edges @ basis
        by_basis = by_received @ links.T + by_edges.T @ received + np.outer(by_outside, outside)
        return value, basis.T @ np.column_stack([by_received, by_outside]), by_basis

    def _initial(self) -> np.ndarray:
        """Step 4. Intervals × anchors: the smooth of the statuses at each interval's start."""
        return np.concatenate([np.hstack(list(self._smooths(each))) for each in self.study.flows.cascades])

    def _smooths(self, cascade: Cascade) -> Iterator[np.ndarray]:
        """One cascade's, for a few anchors at a time."""
        anchors, weights, size = self.study.anchors, cascade.rows_of(self.weights), len(cascade.times)
        kept = np.flatnonzero(weights)
        row_of, after = np.cumsum(weights > 0) - 1, cascade.after[kept]
        if cascade.seen is None:
            seen_each_time = len(kept)
        else:
            moment, row = cascade.seen.compress(weights[cascade.seen[1]] > 0, axis=1)
            row, seen_each_time = row_of[row], int(np.count_nonzero(moment < size - 1)) // (size - 1)
        bandwidth = default_bandwidth(max(seen_each_time, 1), anchors.shape[1])
        points, overall = self.study.points[cascade.people[kept]], cascade.infected_share()
        for some in np.array_split(anchors, min(len(kept) * len(anchors) // (4 * CHUNK) + 1, len(anchors))):
            near = np.exp(log_kernel(points, some, bandwidth)) * weights[kept, None]
            if cascade.seen is None:
                by_then = tally(after, size + 1, near).cumsum(axis=0)
                infected, seen = by_then[:-1], by_then[-1]
            else:
                by_status = tally(2 * moment + (after[row] <= moment), 2 * size, near, row)
                infected, seen = by_status[1::2], by_status[::2] + by_status[1::2]
            # An anchor that is far from everyone seen takes the mean of all.
            yield np.minimum((infected + 1e-200 * overall) / (seen + 1e-200), 1)[:-1]

    def _panels(self) -> Panels:
        extents, person, infected, entry, offset = [], [], [], 0, 0
        for cascade in self.study.flows.cascades:
            if cascade.seen is None:
                rows, bounds = np.flatnonzero(cascade.rows_of(self.weights)), np.array([0, cascade.intervals])
                entries = np.array([0, len(rows)])
            else:
                moment, rows = cascade.seen.compress(
                    self.weights[cascade.people[cascade.seen[1]]] > 0, axis=1
                )
                bounds = np.arange(cascade.intervals + 1)
                entries = np.searchsorted(moment, bounds + 1)
            for run, (start, stop) in enumerate(zip(entry + entries, entry + entries[1:], strict=False)):
                intervals = offset + bounds[run : run + 2]
                extents += [
                    (first, min(first + _PANEL, stop), *intervals) for first in range(start, stop, _PANEL)
                ]
            person.append(cascade.people[rows])
            infected.append(cascade.after[rows] + (offset - 1))
            entry, offset = entry + len(rows), offset + cascade.intervals
        return Panels(
            np.array(extents, np.int64).reshape(-1, 4), np.concatenate(person), np.concatenate(infected)
        )


@reordered
def _bernoulli_likelihood(
    panels: Panels, weights: np.ndarray, onto_people: np.ndarray, final: np.ndarray, by_final: np.ndarray
) -> float:
    """Step 6: ℓ of the statuses under the smooth of `final` (intervals × anchors). Adds to its gradient."""
    anchors, value = final.shape[1], 0.0
    rows, weight, product = np.empty((_PANEL, anchors)), np.empty(_PANEL), np.empty(_PANEL)
    for panel in range(len(panels.extents)):
        start, stop = panels.extents[panel, 0], panels.extents[panel, 1]
        near, infected = rows[: stop - start], panels.infected[start:stop]
        for row in range(len(near)):
            person = np.uint32(panels.person[start + row])
            weight[row] = weights[person]
            for anchor in range(anchors):
                near[row, anchor] = onto_people[person, anchor]
        for first in range(panels.extents[panel, 2], panels.extents[panel, 3], _FACTORS):
            last = min(first + _FACTORS, panels.extents[panel, 3])
            table = np.dot(final[first:last], near.T)  # the smooths, and then the gradient by them
            product[:] = 1.0
            for moment in range(last - first):
                for row in range(len(near)):
                    # The status's chance, with a minus sign for a 0.
                    signed = (
                        _MARGIN + (1 - 2 * _MARGIN) * table[moment, row] - (first + moment < infected[row])
                    )
                    table[moment, row] = weight[row] * (1 - 2 * _MARGIN) / signed
                    product[row] *= abs(signed)
            for row in range(len(near)):
                value += weight[row] * math.log(product[row])
            gradient, added = by_final[first:last].reshape(-1), np.dot(table, near).reshape(-1)
            for entry in range(len(added)):
                gradient[entry] += added[entry]
    return value
