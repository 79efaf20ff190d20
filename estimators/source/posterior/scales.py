"""The time scale of an outbreak, on which the priors of its age and its unknown rates are centred."""

import math
from typing import Any, NamedTuple

import numpy as np

from estimators.graph.contacts import Contacts
from estimators.process.epidemic.laws import Law
from estimators.process.epidemic.model import Epidemic
from estimators.source.posterior.dynamics import Dynamics
from estimators.source.posterior.evidence import Evidence
from estimators.source.posterior.sampler.chain import PARAMETERS, RECOVERY, STIFLING, TRANSMISSION

GENERATIONS = 5
"""An outbreak that is worth tracing is about so many generations old. The priors about this are very wide."""
_IN_STEPS = {TRANSMISSION: 0.5, RECOVERY: 0.1, STIFLING: 0.02}
"""The centres of the hazards in a step. Stifling is lowest, since each neighbour adds it."""
_YOUNGEST = 1e-9


class Scales(NamedTuple):
    age: float
    """NaN if it is to be inferred."""
    typical_age: float
    earliest_start: float
    centres: np.ndarray
    """(parameters,): of the priors of the unknown rates, and 0 elsewhere."""
    is_relative: bool
    """Whether nothing sets the unit of time, so that the age is taken as 1."""


def scales_of(dynamics: Dynamics, evidence: Evidence) -> Scales:
    network, age, earliest = dynamics.network, evidence.tests.age, -math.inf
    if isinstance(network, Contacts):
        earliest = min(network.first, evidence.horizon - evidence.span - _YOUNGEST * network.span)
        typical = evidence.horizon - earliest
        weight = float((network.ends - network.starts).sum()) / network.span / network.edges
    else:
        weight = float(dynamics.weights.mean()) if network.edges else 1.0
        typical = max(GENERATIONS * _generation(dynamics, weight), evidence.span)
    is_relative = math.isnan(age) and not typical
    if is_relative:
        age = 1.0
    if not math.isnan(age):
        earliest, typical = -math.inf, max(age, 1.0 if dynamics.in_steps else _YOUNGEST)
        age = age if dynamics.in_steps else typical
    degree = max(len(network.adjacency.neighbours) / network.nodes, 1.0)
    typicals = {TRANSMISSION: GENERATIONS / (typical * degree), RECOVERY: 1 / typical}
    centres = np.zeros(PARAMETERS)
    for place in dynamics.unknown.values():
        centres[place] = (_IN_STEPS if dynamics.in_steps else typicals)[place]
    centres[TRANSMISSION] /= weight
    return Scales(age, typical, earliest, centres, is_relative)


def _generation(dynamics: Dynamics, weight: float) -> float:
    """A rough time from a case to the next, or 0 if nothing that is known tells it."""
    process, unknown = dynamics.process, dynamics.unknown
    degree = max(len(dynamics.network.adjacency.neighbours) / dynamics.network.nodes, 1.0)
    if not isinstance(process, Epidemic):
        beta = getattr(process, "beta", None)
        return 1 + (1 / (beta * weight * degree) if isinstance(beta, float) and beta else 0)
    wait = _median(process.delay) / weight
    if process.rate and "rate" not in unknown:
        wait = 1 / (process.rate * weight * math.sqrt(degree))
    period = (
        1 / process.recovery
        if process.recovery and "recovery" not in unknown
        else _median(process.infectious)
    )
    return _median(process.latent) + (wait or period / 2)


def _median(law: Any) -> float:
    median = float(law.distribution.median()) if isinstance(law, Law) else law or 0.0
    return median if math.isfinite(median) else 0.0
