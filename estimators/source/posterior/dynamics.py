"""What is known of a process, as hazards and laws."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from estimators.graph.network import Network
from estimators.graph.weights import WEIGHTS
from estimators.observe.snapshot import EXPOSED, INFECTIOUS, RECOVERED
from estimators.process.epidemic.laws import Law
from estimators.process.epidemic.model import Epidemic
from estimators.process.interface import Process
from estimators.process.recipes import Recipe
from estimators.process.rumour.model import Rumour
from estimators.process.threshold import Threshold
from estimators.process.varying import Varying
from estimators.seeds.cache import SharedDraws
from estimators.source.observations import Observed
from estimators.source.posterior.sampler.chain import RECOVERY, STIFLING, TRANSMISSION
from estimators.source.posterior.sampler.hazards import SUREST

_RATES: dict[type, dict[str, tuple[int, str]]] = {
    Epidemic: {"rate": (TRANSMISSION, "delay"), "recovery": (RECOVERY, "infectious")},
    Rumour: {"beta": (TRANSMISSION, ""), "gamma": (RECOVERY, ""), "alpha": (STIFLING, "")},
    Threshold: {"threshold": (TRANSMISSION, "")},
}
"""Each rate's place among the parameters, and the setting that may stand for it."""
_PLACEHOLDER = 0.5


@dataclass(frozen=True, eq=False)
class Dynamics:
    """A process on a network. In `process`, the `unknown` rates have placeholders."""

    network: Network
    process: Process
    unknown: dict[str, int]
    """Their places among the parameters, by name."""

    @staticmethod
    def of(observed: Observed, outbreak: int) -> "Dynamics":
        given = observed.processes[outbreak] if observed.processes else None
        if isinstance(given, Process):
            return Dynamics(observed.network, given, {})
        recipe = given or Recipe(Rumour if observed.as_chances else Epidemic, {})
        settings: dict[str, Any] = {}
        if recipe.kind in _RATES and observed.weights is not None:
            settings = {"beta": WEIGHTS} if observed.as_chances else {"weighted": True}
        elif recipe.kind in _RATES:
            settings = {"weighted": False}
        settings |= {name: value for name, value in recipe.settings.items() if value is not None}
        unknown = {
            name: place
            for name, (place, other) in _RATES.get(recipe.kind, {}).items()
            if not settings.keys() & {name, other}
        }
        return Dynamics(
            observed.network, recipe.make(settings | dict.fromkeys(unknown, _PLACEHOLDER)), unknown
        )

    @property
    def in_steps(self) -> bool:
        return isinstance(self.process, Rumour | Threshold)

    @property
    def has_likelihood(self) -> bool:
        """Whether each transmission has a density, and no rate is drawn."""
        process = self.process
        if isinstance(process, Epidemic):
            law = process.delay
            return law is None or (isinstance(law, Law) and not _has_atoms(law))
        if not isinstance(process, Rumour):
            return False
        is_drawn = process.beta_heterogeneity or process.alpha_heterogeneity or process.gamma_heterogeneity
        by_node = [rate for rate in (process.alpha, process.gamma) if isinstance(rate, Varying)]
        is_drawn = is_drawn or any(rate.quantile or rate.function for rate in by_node)
        return not (is_drawn or isinstance(process.beta, Varying) or process.beta == 1)

    @property
    def states(self) -> int:
        """Those that a node which was reached can be in."""
        process, may_recover = self.process, False
        if isinstance(process, Epidemic):
            may_recover = bool(process.recovery) or process.infectious not in (None, math.inf)
        elif isinstance(process, Rumour):
            may_recover = bool(process.alpha or process.gamma)
        return INFECTIOUS | EXPOSED * bool(getattr(process, "latent", None)) | RECOVERED * may_recover

    @cached_property
    def weights(self) -> np.ndarray:
        """The factor on each slot's hazard."""
        weights = None if self.network.timed else self.process.weights_on(self.network)
        if weights is None:
            return np.ones(len(self.network.adjacency.neighbours))
        return hazard_of(weights) if self.process.weights_are_chances else weights

    @cached_property
    def hazards(self) -> tuple[Any, Any, Any]:
        """Of transmission, recovery and stifling. The last two may have an entry a node."""
        process = self.process
        if isinstance(process, Epidemic):
            return 1.0 if process.rate is None else process.rate, process.recovery, 0.0
        assert isinstance(process, Rumour)
        gamma, alpha = (
            hazard_of(rate.values(name, self.network, SharedDraws(0)) if isinstance(rate, Varying) else rate)
            for name, rate in (("gamma", process.gamma), ("alpha", process.alpha))
        )
        return 1.0 if process.weights_are_chances else hazard_of(process.beta), gamma, alpha

    def rates(self, parameters: np.ndarray) -> dict[str, np.ndarray]:
        """The unknown settings, from the hazards in the last axis of `parameters`."""
        return {
            name: -np.expm1(-parameters[..., place]) if self.in_steps else parameters[..., place]
            for name, place in self.unknown.items()
        }

    def with_rates(self, rates: Mapping[str, float]) -> Process:
        return Recipe.of(self.process).make(rates) if rates else self.process


def hazard_of(chance: Any) -> Any:
    """The constant hazard under which an event has this chance in a step."""
    return -np.log1p(-np.minimum(chance, SUREST))


def _has_atoms(law: Law) -> bool:
    return hasattr(law.distribution, "pmf") and bool(law.distribution.pmf(law.distribution.median()) > 0)
