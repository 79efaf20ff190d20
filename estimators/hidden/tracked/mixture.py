"""The tracked likelihood of a block network, in which each person's block is latent.

    L_i = Σ_q g_q(x_i) Π_c P_q(what was seen of i in cascade c)

Someone of block q who is uninfected at t_(k−1) is infected by t_k with chance 1 − exp(−Λ), where
Λ = Σ_r B_qr ∫ P_r dt + a_q Δt and P_r is the share of all people who are infected and in block r.
`rates` is Q × (Q + 1): B, then the outside rates a. `exposures` is outcomes × (Q + 1): the integrals and Δt.
"""

import math

import numpy as np

from estimators.hidden.tracked.histories import Layout
from estimators.jit import kernel


@kernel
def block_posteriors(
    cells: np.ndarray, weights: np.ndarray, table: np.ndarray, counts: np.ndarray, posteriors: np.ndarray
) -> float:
    """The log-likelihood, from `table[cell, q]`, the chance of each anchor's block or block's sighting.

    Adds the expected number of people to `counts[cell, q]`, and fills `posteriors` unless it is empty.
    """
    blocks = table.shape[1]
    joint = np.empty(blocks)
    log_likelihood = 0.0
    for history in range(len(cells)):
        total = 0.0
        if cells.shape[1] <= 12:  # too few factors to underflow
            for block in range(blocks):
                product = 1.0
                for view in range(cells.shape[1]):
                    product *= table[cells[history, view], block]
                joint[block] = product
                total += product
        else:
            for block in range(blocks):
                joint[block] = 1.0
            for view in range(cells.shape[1]):
                total = 0.0
                for block in range(blocks):
                    joint[block] *= table[cells[history, view], block]
                    total += joint[block]
                if total < 1e-100:
                    log_likelihood += weights[history] * math.log(total)
                    for block in range(blocks):
                        joint[block] /= total
                    total = 1.0
        log_likelihood += weights[history] * math.log(total)
        share = weights[history] / total
        for block in range(blocks):
            people = joint[block] * share
            for view in range(cells.shape[1]):
                counts[cells[history, view], block] += people
        if len(posteriors):
            for block in range(blocks):
                posteriors[history, block] = joint[block] / total
    return log_likelihood


@kernel
def sighting_chances(layout: Layout, outcomes: np.ndarray, chances: np.ndarray) -> None:
    """Fill `chances[s, q]` with the sum of the chances of sighting s's outcomes."""
    for sighting in range(len(chances)):
        for block in range(chances.shape[1]):
            total = 0.0 if sighting else 1.0
            for outcome in range(layout.first[sighting], layout.last[sighting] + 1):
                total += outcomes[outcome, block]
            chances[sighting, block] = total


@kernel
def share_out(
    layout: Layout, outcomes: np.ndarray, chances: np.ndarray, sighted: np.ndarray, counts: np.ndarray
) -> None:
    """Add each sighting's people to the `counts` of its outcomes, in proportion to their chances."""
    for sighting in range(len(chances)):
        for block in range(chances.shape[1]):
            share = sighted[sighting, block] / chances[sighting, block]
            for outcome in range(layout.first[sighting], layout.last[sighting] + 1):
                counts[outcome, block] += share * outcomes[outcome, block]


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
                chances[now, block] = max(-spared * math.expm1(-hazard), 1e-25)
                spared *= math.exp(-hazard)
            chances[never, block] = max(spared, 1e-25)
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
