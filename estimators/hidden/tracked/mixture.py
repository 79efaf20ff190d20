"""The tracked likelihood of a block network, in which each person's block is latent.

    L_i = Σ_q g_q(x_i) Π_c P_q(what was seen of i in cascade c)

Someone of block q who is uninfected at t_(k−1) is infected by t_k with chance 1 − exp(−Λ), where
Λ = Σ_r B_qr ∫ P_r dt + a_q Δt and P_r is the share of all people who are infected and in block r.
`rates` is Q × (Q + 1): B, then the outside rates a. `exposures` is outcomes × (Q + 1): the integrals and Δt.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from estimators.hidden.optimize.estimate import Estimate
from estimators.hidden.tracked.histories import Histories, Layout
from estimators.jit import kernel
from estimators.lanes import LANES, aligned, load, store

# A hundredth of a person in every count keeps each chance above 0, from which EM could not return.
TRACE = 0.01

_LEAST_CHANCE = 1e-25
_BATCH = 32  # histories a pass, so that no step waits for the one before it
_FACTORS = 11  # so many chances can be multiplied without underflow


class Expectation(NamedTuple):
    """The people of each block: `counts` at anchors and outcomes, and `sighted` at anchors and sightings.

    `chances` are the blocks' chances of each sighting, and `posteriors` each history's of each block.
    """

    log_likelihood: float
    counts: np.ndarray
    sighted: np.ndarray
    chances: np.ndarray
    posteriors: np.ndarray


def expect(histories: Histories, estimate: Estimate, *, posteriors: bool = False) -> Expectation:
    """The E step. It leaves `posteriors` empty unless they are asked for."""
    anchors, layout, blocks = histories.anchors, histories.layout, estimate.blocks
    chances = _sighting_chances(layout, estimate.outcomes)
    table, padded = aligned((2, anchors + len(chances), LANES * math.ceil(blocks / LANES)), make=np.zeros)
    table[:anchors, :blocks], table[anchors:, :blocks] = estimate.memberships, chances
    by_history = np.empty((len(histories.cells) * posteriors, blocks))
    log_likelihood = _block_posteriors(histories.cells, histories.weights, table, padded, by_history)
    sighted, counts = padded[:, :blocks], np.zeros((anchors + len(layout.widths), blocks))
    counts[:anchors] = sighted[:anchors]
    _share_out(layout, estimate.outcomes, sighted[anchors:] / chances, counts[anchors:])
    return Expectation(log_likelihood, counts, sighted, chances, by_history)


def for_new_people(histories: Histories, estimate: Estimate) -> Estimate:
    """With one average person added at each anchor, so that no block is ruled out for a new person."""
    people = np.bincount(histories.cells[:, 0], histories.weights, histories.anchors)[:, None]
    counts = people * estimate.memberships
    return replace(estimate, memberships=(counts + counts.sum(axis=0) / people.sum()) / (people + 1))


def hazard_floor(people: float) -> float:
    """A hazard that infects a trace of a person in a cascade, so that no event is impossible."""
    return TRACE / people


@kernel
def _block_posteriors(
    cells: np.ndarray, weights: np.ndarray, table: np.ndarray, counts: np.ndarray, posteriors: np.ndarray
) -> float:
    """The log-likelihood, from `table[cell, q]`, the chance of each anchor's block or block's sighting.

    Adds the expected number of people to `counts[cell, q]`, and fills `posteriors` unless it is empty.
    The rows of `table` and `counts` are padded with zeros to whole vectors.
    """
    views, vectors, blocks = cells.shape[1], table.shape[1] // LANES, posteriors.shape[1]
    factors, sums = table.reshape(-1, LANES), counts.reshape(-1, LANES)
    joint, totals = np.empty((_BATCH * vectors, LANES)), np.empty(_BATCH)
    by_block, log_likelihood = joint.reshape(_BATCH, -1), 0.0
    for start in range(0, len(cells), _BATCH):
        batch, people = cells[start : start + _BATCH], weights[start : start + _BATCH]
        for first in range(0, views, _FACTORS):
            for vector in range(vectors):
                for history in range(len(batch)):
                    product = load(factors, batch[history, first] * vectors + vector)
                    if first:
                        product = product * (load(joint, history * vectors + vector) / totals[history])
                    for view in range(first + 1, min(first + _FACTORS, views)):
                        product = product * load(factors, batch[history, view] * vectors + vector)
                    store(joint, history * vectors + vector, product)
            for history in range(len(batch)):
                total = 0.0
                for block in range(blocks):
                    total += by_block[history, block]
                totals[history] = total
                log_likelihood += people[history] * math.log(total)
        for vector in range(vectors):
            for history in range(len(batch)):
                expected = load(joint, history * vectors + vector) * (people[history] / totals[history])
                for view in range(views):
                    row = batch[history, view] * vectors + vector
                    store(sums, row, load(sums, row) + expected)
        for history in range(len(batch) if len(posteriors) else 0):
            for block in range(blocks):
                posteriors[start + history, block] = by_block[history, block] / totals[history]
    return log_likelihood


@kernel
def _sighting_chances(layout: Layout, outcomes: np.ndarray) -> np.ndarray:
    """Sightings × blocks: the sum of the chances of each sighting's outcomes."""
    chances = np.empty((len(layout.first), outcomes.shape[1]))
    for sighting in range(len(chances)):
        for block in range(chances.shape[1]):
            total = 0.0 if sighting else 1.0
            for outcome in range(layout.first[sighting], layout.last[sighting] + 1):
                total += outcomes[outcome, block]
            chances[sighting, block] = total
    return chances


@kernel
def _share_out(layout: Layout, outcomes: np.ndarray, per_chance: np.ndarray, counts: np.ndarray) -> None:
    """Add each sighting's people to the `counts` of its outcomes, in proportion to their chances."""
    for sighting in range(len(per_chance)):
        for outcome in range(layout.first[sighting], layout.last[sighting] + 1):
            for block in range(per_chance.shape[1]):
                counts[outcome, block] += per_chance[sighting, block] * outcomes[outcome, block]


@kernel
def outcome_chances(
    layout: Layout, exposures: np.ndarray, rates: np.ndarray, seeded: np.ndarray, floor: float
) -> np.ndarray:
    """Outcomes × blocks, given each cascade's and block's share of seeds. `floor` is the least hazard."""
    chances = np.empty((len(exposures), len(rates)))
    for cascade in range(len(layout.starts) - 1):
        seed, never = layout.starts[cascade], layout.starts[cascade + 1] - 1
        for block in range(len(rates)):
            chances[seed, block] = seeded[cascade, block]
            spared = 1 - seeded[cascade, block]
            for now in range(seed + 1, never):
                hazard = floor * layout.widths[now]
                for source in range(rates.shape[1]):
                    hazard += rates[block, source] * exposures[now, source]
                chances[now, block] = max(-spared * math.expm1(-hazard), _LEAST_CHANCE)
                spared *= math.exp(-hazard)
            chances[never, block] = max(spared, _LEAST_CHANCE)
    return chances


@kernel
def rate_likelihood(
    layout: Layout, counts: np.ndarray, exposures: np.ndarray, rates: np.ndarray, floor: float
) -> tuple[float, np.ndarray, np.ndarray]:
    """The log-likelihood of the rates given `counts[outcome, q]`, its gradient, and minus its Hessian.

    It is concave. The derivatives are by the flattened rates.
    """
    sources = rates.shape[1]
    value, gradient, curvature = 0.0, np.zeros(rates.size), np.zeros((rates.size, rates.size))
    for cascade in range(len(layout.starts) - 1):
        seed, never = layout.starts[cascade], layout.starts[cascade + 1] - 1
        for block in range(len(rates)):
            row, spared = block * sources, counts[never, block]
            for now in range(never - 1, seed, -1):
                hazard = floor * layout.widths[now]
                for source in range(sources):
                    hazard += rates[block, source] * exposures[now, source]
                infected, chance = counts[now, block], -math.expm1(-hazard)
                value += infected * math.log(chance) - spared * hazard
                pull = infected * (1 - chance) / chance
                for source in range(sources):
                    gradient[row + source] += (pull - spared) * exposures[now, source]
                    bend = pull / chance * exposures[now, source]
                    for other in range(sources):
                        curvature[row + source, row + other] += bend * exposures[now, other]
                spared += infected
    return value, gradient, curvature
