"""What people were exposed to in each interval: ∫ P_r dt, where P_r is the share infected and in group r.

`counts` is outcomes × groups. Exposures are outcomes × (groups + 1), and their last column is Δt.
"""

import math

import numpy as np

from estimators.hidden.tracked.histories import Layout
from estimators.jit import kernel

# The bias below grows as the root of the number of cascades, against the standard error.
MANY_CASCADES = 5


def exposures_of(layout: Layout, counts: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """As observed; or with many cascades as `rates` predict them, as far as the counts allow that.

    The count at an interval's end holds the very infections that are to be explained, which credits a group
    with too much influence on itself. In one cascade that is slight, but it adds up over many small ones.
    """
    observed = observed_exposures(layout, counts)
    if len(layout.starts) - 1 < MANY_CASCADES:
        return observed
    people = np.add.reduceat(counts.sum(axis=1), layout.starts[:-1]).repeat(np.diff(layout.starts))
    # Four standard deviations of an interval's infections, each exposing people for half of it.
    leeway = 2 * np.sqrt(np.abs(counts) + 2) * (layout.widths / np.maximum(people, 1))[:, None]
    predicted = predicted_exposures(layout, counts, rates)
    observed[:, :-1] += np.clip(predicted[:, :-1] - observed[:, :-1], -leeway, leeway)
    return observed


@kernel
def observed_exposures(layout: Layout, counts: np.ndarray) -> np.ndarray:
    """Along a monotone cubic through P_r at the grid's times.

    The trapezoid rule alone overstates a growing prevalence, by more than a large table's standard error.
    """
    blocks, widths = counts.shape[1], layout.widths
    exposures = np.zeros((len(counts), blocks + 1))
    for cascade in range(len(layout.starts) - 1):
        seed, never = layout.starts[cascade], layout.starts[cascade + 1] - 1
        people = 1e-300
        for outcome in range(seed, never + 1):
            exposures[outcome, blocks] = widths[outcome]
            for block in range(blocks):
                people += counts[outcome, block]
        for block in range(blocks):
            infected = counts[seed, block]
            for now in range(seed + 1, never):
                # The slope's change over the interval, from the mean slopes on either side of it.
                early, late = max(now - 1, seed + 1), min(now + 1, never - 1)
                change = counts[late, block] / widths[late] - counts[early, block] / widths[early]
                apart = widths[now] * (late - early - 1) + (widths[early] + widths[late]) / 2
                bend = change / apart * widths[now] ** 2 / 12 if late > early else 0.0
                new = counts[now, block]
                mean = infected + new / 2 - min(max(bend, -abs(new) / 4), abs(new) / 4)
                exposures[now, block] = mean * widths[now] / people
                infected += new
    return exposures


@kernel
def predicted_exposures(layout: Layout, counts: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """With P as counted at each interval's start, and from there by Eq. 1 in two Runge–Kutta steps."""
    blocks = counts.shape[1]
    exposures = np.zeros((len(counts), blocks + 1))
    sizes, spared = np.empty(blocks), np.empty(blocks)
    slope, moved, stage = np.ones(blocks + 1), np.empty(blocks + 1), np.empty(blocks + 1)
    for cascade in range(len(layout.starts) - 1):
        seed, never = layout.starts[cascade], layout.starts[cascade + 1] - 1
        people = 1e-300
        for block in range(blocks):
            sizes[block] = 0.0
            for outcome in range(seed, never + 1):
                sizes[block] += counts[outcome, block]
            spared[block] = sizes[block]
            people += sizes[block]
        for now in range(seed + 1, never):
            dt = layout.widths[now] / 2
            for block in range(blocks):
                spared[block] -= counts[now - 1, block]
            for _ in range(2):
                for source in range(blocks + 1):
                    moved[source] = 0.0
                for ahead, weight in ((0.0, 1 / 6), (0.5, 1 / 3), (0.5, 1 / 3), (1.0, 1 / 6)):
                    for source in range(blocks + 1):
                        stage[source] = exposures[now, source] + ahead * dt * slope[source]
                    for block in range(blocks):
                        hazard = 0.0
                        for source in range(blocks + 1):
                            hazard += rates[block, source] * stage[source]
                        slope[block] = max(sizes[block] - spared[block] * math.exp(-hazard), 0.0) / people
                    for source in range(blocks + 1):
                        moved[source] += weight * dt * slope[source]
                for source in range(blocks + 1):
                    exposures[now, source] += moved[source]
    return exposures
