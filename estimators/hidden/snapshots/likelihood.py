"""The paper's likelihood (steps 4 to 6), which treats every snapshot as a fresh sample of people."""

import copy
import math
from typing import NamedTuple

import numpy as np

from estimators.errors import InputError
from estimators.hidden.inputs.anchors import default_bandwidth, log_kernel, smoother
from estimators.hidden.inputs.flows import Flows
from estimators.hidden.snapshots.euler import Schedule, advance, retreat
from estimators.jit import reordered

MAX_VALUES = 400_000_000

_CHUNK = 20_000
_MARGIN = 1e-6  # keeps a fitted chance off 0 and 1


class Records(NamedTuple):
    """`statuses[bounds[i] : bounds[i + 1]]` are `person[i]`'s, from the end of interval `first[i]` on."""

    person: np.ndarray
    first: np.ndarray
    bounds: np.ndarray
    statuses: np.ndarray


class SnapshotLikelihood:
    """ℓ of the edges between anchors, when E = basis × links × basisᵀ."""

    def __init__(self, points: np.ndarray, flows: Flows, anchors: np.ndarray, plan: Schedule) -> None:
        statuses = sum(len(cascade.people) * cascade.intervals for cascade in flows.cascades)
        if max(statuses, len(points) * len(anchors)) > MAX_VALUES:
            raise InputError(
                f"the snapshot likelihood takes at most {MAX_VALUES:,} people × snapshots, or × anchors; "
                "give a longer step or fewer anchors, or use the tracked likelihood"
            )
        self.points, self.flows, self.anchors, self.plan = points, flows, anchors, plan
        self.records = _records(flows)
        self.weights = np.ones(flows.people)
        self.initial = self._smooth_onto_anchors()
        bandwidth = default_bandwidth(*anchors.shape)
        self.onto_people = np.empty((len(points), len(anchors)), np.float32)
        for rows in (slice(start, start + _CHUNK) for start in range(0, len(points), _CHUNK)):
            # Subnormal numbers would be slow to multiply.
            self.onto_people[rows] = np.maximum(smoother(points[rows], anchors, bandwidth), 1e-30)

    def restricted(self, weights: np.ndarray) -> "SnapshotLikelihood":
        """The same curves, with each person's terms counted `weights` times."""
        other = copy.copy(self)
        other.weights = weights.astype(np.float64)
        return other

    def resampled(self, weights: np.ndarray) -> "SnapshotLikelihood":
        """As if the table held each person `weights` times."""
        other = self.restricted(weights)
        other.initial = other._smooth_onto_anchors()
        return other

    def __call__(self, rates: np.ndarray, basis: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """ℓ, and its gradients by `rates` (P × (P + 1)) and by `basis` (anchors × P)."""
        links, outside = rates[:, :-1], rates[:, -1]
        received = basis @ links
        edges = received @ basis.T
        final, path, chances = advance(self.plan, edges, basis @ outside, self.initial)
        value, by_final = bernoulli_likelihood(self.records, self.weights, self.onto_people, final)
        by_edges, by_outside = retreat(self.plan, edges, path, chances, by_final)
        by_received = by_edges @ basis
        by_basis = by_received @ links.T + by_edges.T @ received + np.outer(by_outside, outside)
        return value, basis.T @ np.column_stack([by_received, by_outside]), by_basis

    def _smooth_onto_anchors(self) -> np.ndarray:
        """Step 4. Intervals × anchors: the smooth of the statuses at each interval's start."""
        initial = []
        for cascade in self.flows.cascades:
            kept = np.flatnonzero(self.weights[cascade.people])
            statuses = cascade.statuses()[kept, :-1]
            people, sightings = cascade.people[kept], int(np.count_nonzero(statuses >= 0))
            bandwidth = default_bandwidth(max(sightings // cascade.intervals, 1), self.anchors.shape[1])
            # An anchor that is far from everyone seen takes the mean of all.
            overall = np.nan_to_num(cascade.infected_share(np.ones((len(cascade.people), 1))))[:-1]
            seen = np.full((cascade.intervals, len(self.anchors)), 1e-200)
            infected = seen * overall
            for start in range(0, len(people), _CHUNK):
                rows, chunk = people[start : start + _CHUNK], statuses[start : start + _CHUNK]
                near = (
                    np.exp(log_kernel(self.points[rows], self.anchors, bandwidth)) * self.weights[rows, None]
                )
                infected += (chunk == 1).T @ near
                seen += (chunk >= 0).T @ near
            initial.append(np.minimum(infected / seen, 1))
        return np.concatenate(initial)


def _records(flows: Flows) -> Records:
    person, first, lengths, statuses, offset = [], [], [], [], 0
    for cascade in flows.cascades:
        table = cascade.statuses()[:, 1:]
        seen = table >= 0
        window = (
            np.logical_or.accumulate(seen, axis=1) & np.logical_or.accumulate(seen[:, ::-1], axis=1)[:, ::-1]
        )
        person.append(cascade.people)
        first.append(offset + seen.argmax(axis=1))
        lengths.append(window.sum(axis=1))
        statuses.append(table[window])
        offset += cascade.intervals
    bounds = np.concatenate([[0], *lengths]).cumsum()
    return Records(np.concatenate(person), np.concatenate(first), bounds, np.concatenate(statuses))


@reordered
def bernoulli_likelihood(
    records: Records, weights: np.ndarray, onto_people: np.ndarray, final: np.ndarray
) -> tuple[float, np.ndarray]:
    """Step 6: ℓ of the statuses under the smooth of `final` (intervals × anchors), and its gradient."""
    anchors = final.shape[1]
    value, by_final, near = 0.0, np.zeros(final.shape), np.empty(anchors)
    pulls = np.empty(len(final))
    for record in range(len(records.person)):
        weight, first, bound = weights[records.person[record]], records.first[record], records.bounds[record]
        if weight == 0:
            continue
        for anchor in range(anchors):
            near[anchor] = onto_people[records.person[record], anchor]
        moments, product = records.bounds[record + 1] - bound, 1.0
        for moment in range(moments):
            status, smooth = records.statuses[bound + moment], 0.0
            for anchor in range(anchors):
                smooth += near[anchor] * final[first + moment, anchor]
            # The status's chance, with a minus sign for a 0.
            signed = _MARGIN + (1 - 2 * _MARGIN) * smooth + (status - 1) if status >= 0 else 1.0
            pulls[moment] = (status >= 0) * weight * (1 - 2 * _MARGIN) / signed
            product *= abs(signed)
            if product < 1e-200:
                value, product = value + weight * math.log(product), 1.0
        value += weight * math.log(product)
        for moment in range(moments):
            pull = pulls[moment]
            for anchor in range(anchors):
                by_final[first + moment, anchor] += pull * near[anchor]
    return value, by_final
