"""The paper's likelihood (steps 4 to 6), which treats every snapshot as a fresh sample of people."""

import copy
import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from estimators.errors import InputError
from estimators.hidden.anchors import default_bandwidth, log_kernel, smoother
from estimators.hidden.euler import Schedule, advance, retreat
from estimators.hidden.flows import Flows
from estimators.jit import reordered

MAX_SIGHTINGS = 400_000_000

_CHUNK = 20_000
_NEGLIGIBLE = 1e-5  # of a person's weight on the anchors
_MARGIN = 1e-7  # keeps a fitted chance off 0 and 1


class Records(NamedTuple):
    """`statuses[bounds[i] : bounds[i + 1]]` are `person[i]`'s, from the end of interval `first[i]` on."""

    person: np.ndarray
    first: np.ndarray
    bounds: np.ndarray
    statuses: np.ndarray


class SnapshotLikelihood:
    """ℓ of the edges between anchors, when E = basis × links × basisᵀ."""

    def __init__(self, points: np.ndarray, flows: Flows, anchors: np.ndarray, plan: Schedule) -> None:
        if sum(len(cascade.people) * cascade.intervals for cascade in flows.cascades) > MAX_SIGHTINGS:
            raise InputError(
                f"the snapshots hold over {MAX_SIGHTINGS:,} statuses; give a longer step, or use the "
                "tracked likelihood"
            )
        self.points, self.flows, self.anchors, self.plan = points, flows, anchors, plan
        self.records = _records(flows)
        self.weights = np.ones(flows.people)
        self.initial = self._smooth_onto_anchors()
        bandwidth, chunks = default_bandwidth(*anchors.shape), []
        for start in range(0, len(points), _CHUNK):
            weights = smoother(points[start : start + _CHUNK], anchors, bandwidth)
            weights[weights < _NEGLIGIBLE] = 0
            chunks.append(sparse.csr_array(weights / weights.sum(axis=1, keepdims=True)))
        self.onto_people = sparse.vstack(chunks, format="csr")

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
        onto = self.onto_people
        value, by_final = bernoulli_likelihood(
            self.records, self.weights, onto.indptr, onto.indices, onto.data, np.ascontiguousarray(final.T)
        )
        by_edges, by_outside = retreat(self.plan, edges, path, chances, np.ascontiguousarray(by_final.T))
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
    records: Records,
    weights: np.ndarray,
    offsets: np.ndarray,
    neighbours: np.ndarray,
    nearness: np.ndarray,
    final: np.ndarray,
) -> tuple[float, np.ndarray]:
    """Step 6: ℓ of the statuses under the smooth of `final` (anchors × intervals), and its gradient."""
    value, by_final, row = 0.0, np.zeros(final.shape), np.empty(final.shape[1])
    for record in range(len(records.person)):
        person, first = records.person[record], records.first[record]
        if weights[person] == 0:
            continue
        statuses = records.statuses[records.bounds[record] : records.bounds[record + 1]]
        for moment in range(len(statuses)):
            row[moment] = 0.0
        for slot in range(offsets[person], offsets[person + 1]):
            curve, near = final[neighbours[slot], first:], nearness[slot]
            for moment in range(len(statuses)):
                row[moment] += near * curve[moment]
        for moment in range(len(statuses)):
            chance = _MARGIN + (1 - 2 * _MARGIN) * row[moment]
            row[moment] = 0.0
            if statuses[moment] >= 0:
                signed = chance if statuses[moment] else chance - 1
                value += weights[person] * math.log(abs(signed))
                row[moment] = weights[person] * (1 - 2 * _MARGIN) / signed
        for slot in range(offsets[person], offsets[person + 1]):
            curve, near = by_final[neighbours[slot], first:], nearness[slot]
            for moment in range(len(statuses)):
                curve[moment] += near * row[moment]
    return value, by_final
