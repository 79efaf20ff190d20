"""A node's onset and recovery given its time of infection, and the likelihood of what was seen of it.

Each period is drawn from its law within the bounds that the tests set, and the node is weighted by the law's
mass there. So any law will do, even a constant, and a change of time carries the periods along.
"""

import math
from typing import Any

import numpy as np

from estimators.jit import borrowing, called
from estimators.source.posterior.sampler.chain import NOISE, Chain, Course
from estimators.source.posterior.sampler.curves import X, first_knot_from, height_and_slope, inverse
from estimators.source.posterior.sampler.hazards import nominal_recovery
from estimators.source.posterior.sampler.outline import keep_apart


@borrowing
def course_at(
    chain: Chain, node: Any, time: float, latent_draw: float, period_draw: float, is_source: bool
) -> Course:
    """The flag is cast, since Numba would compile the rest again for each constant."""
    return _course_at(
        chain.model, chain.tests, chain.curves, node, time, latent_draw, period_draw, np.bool_(is_source)
    )


@borrowing
def _course_at(
    model: Any,
    tests: np.ndarray,
    curves: np.ndarray,
    node: Any,
    time: float,
    latent_draw: float,
    period_draw: float,
    is_source: Any,
) -> Course:
    horizon, weight = model.horizon, node.prior if is_source else 0.0
    onset_low = recovery_low = -math.inf
    onset_high = recovery_high = math.inf
    for place in range(node.tests_first, node.tests_last):
        test = tests[place]
        if time > test.time:
            weight += test.if_not
        else:
            weight += test.if_reached
            onset_low, onset_high = max(onset_low, test.onset_low), min(onset_high, test.onset_high)
            recovery_low = max(recovery_low, test.recovery_low)
            recovery_high = min(recovery_high, test.recovery_high)
    if node.report_high < math.inf:
        weight += math.log(timely_report(model, node, time) + model.wrong_date * model.wrong_density)
    if time == math.inf:
        return Course(time, time, horizon, time, weight, latent_draw, period_draw, is_source)
    if not (is_source or model.start < time <= horizon):
        weight = -math.inf

    ready = onset = np.ceil(time) if model.in_steps else time
    if model.latent_first != model.latent_last:
        bounds = onset_low - time, onset_high - time, horizon - time
        latent, mass = _period(curves, model.latent_first, model.latent_last, 0.0, *bounds, latent_draw)
        ready = onset = time + latent
        weight += mass
    if model.slots_first != model.slots_last and not is_source:
        slot = first_knot_from(curves, X, model.slots_first, model.slots_last, time)
        ready = max(ready, curves[slot, X]) if slot < model.slots_last else ready
    recovery = math.inf
    if onset < math.inf:
        bounds, rate = (
            (recovery_low - onset, recovery_high - onset, horizon - onset),
            nominal_recovery(model, node),
        )
        period, mass = _period(
            curves, model.infectious_first, model.infectious_last, rate, *bounds, period_draw
        )
        recovery, weight = onset + period, weight + mass
    stop = min(np.ceil(recovery) if model.in_steps else recovery, horizon)
    return Course(time, ready, stop, recovery, weight, latent_draw, period_draw, is_source)


@borrowing
def _period(
    curves: np.ndarray, first: Any, last: Any, rate: float, low: float, high: float, room: float, draw: float
) -> tuple[float, float]:
    """A period from `low` to `high`, or inf if it exceeds `room`, and the log of the law's mass there.

    The law's cumulative hazard is a curve, or if there is none, rises at `rate`.
    """
    is_exponential, low = first == last, max(low, 0.0)
    level = rate * low if is_exponential else height_and_slope(curves, first, last, low)[0]
    mass, share = -level, 1.0
    if high < math.inf:
        top = rate * high if is_exponential else height_and_slope(curves, first, last, high)[0]
        if top <= level:
            return math.inf, -math.inf
        share = 1 - math.exp(level - top)
        mass += math.log(share)
    elif low >= room > 0 or (is_exponential and rate == 0):
        return math.inf, mass
    level -= math.log(1 - draw * share)
    period = level / rate if is_exponential else inverse(curves, first, last, level)
    return period if period <= room or high < math.inf else math.inf, mass


@called
def timely_report(model: Any, node: Any, time: float) -> float:
    """The density of a node's report, and of its date not being wrong. The timing error is Laplace's."""
    keep_apart()
    if time == math.inf:
        return 0.0
    time, noise = np.ceil(time) if model.in_steps else time, model.least_noise + model.parameters[NOISE]
    low = (node.report_low - model.report_margin - time) / noise
    high = (node.report_high + model.report_margin - time) / noise
    if low == high:
        return (1 - model.wrong_date) * math.exp(-abs(low)) / (2 * noise)
    below, above = math.exp(-abs(low)) / 2, math.exp(-abs(high)) / 2
    mass = 1 - below - above if low < 0 < high else abs(above - below)
    # A wide report is as likely to be wrong as a narrow one, so each is a density over its own width.
    return (1 - model.wrong_date) * mass / min((high - low) * noise, 1 / model.wrong_density)
