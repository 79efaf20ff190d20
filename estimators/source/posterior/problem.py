"""All that one answer rests on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from estimators.errors import InputError
from estimators.graph.network import Network
from estimators.source.observations import Observations, Options, Snapshots
from estimators.source.posterior.dynamics import Dynamics
from estimators.source.posterior.evidence import Evidence, evidence_of
from estimators.source.posterior.scales import Scales, scales_of


@dataclass(frozen=True, eq=False)
class Problem:
    dynamics: Dynamics
    evidence: Evidence
    prior: np.ndarray
    """(nodes,): each node's weight as a source. Those above 0 have a mean of 1."""
    options: Options

    @staticmethod
    def of(observed: Snapshots | Observations, outbreak: int) -> "Problem":
        dynamics, network = Dynamics.of(observed, outbreak), observed.network
        dynamics.process.check_network(network)
        prior = np.ones(network.nodes) if observed.prior is None else np.asarray(observed.prior, np.float64)
        options = observed.options[outbreak] if observed.options else Options()
        if (count := np.count_nonzero(prior)) < (options.sources or 1):
            raise InputError(
                f"sources is {options.sources or 1:,}, and only {count:,} nodes may be one; "
                "ask for fewer, or allow more candidates"
            )
        evidence = evidence_of(observed, outbreak, in_steps=dynamics.in_steps)
        return Problem(dynamics, evidence, prior * (count / prior.sum()), options)

    @property
    def network(self) -> Network:
        return self.dynamics.network

    @cached_property
    def scales(self) -> Scales:
        return scales_of(self.dynamics, self.evidence)

    @cached_property
    def states(self) -> np.ndarray:
        """What each test allows of a node that was reached. A state that the process lacks allows any."""
        possible = self.dynamics.states
        allowed = self.evidence.tests.states & possible
        return np.where((allowed == 0) & self.evidence.is_positive, possible, allowed)

    def without(self, node: int) -> "Problem":
        return replace(self, evidence=self.evidence.without(node))
