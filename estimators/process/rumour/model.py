"""The rumour's settings, and the rates that they give each edge and node."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from estimators.errors import InputError, check_flag, check_number, check_probability
from estimators.graph.network import Network
from estimators.graph.weights import WEIGHTS, any_contact, edge_weights
from estimators.process.interface import Knowledge, Process, Run
from estimators.process.outbreak import Course, Outbreak
from estimators.process.rumour.heterogeneity import drawn_rates
from estimators.process.rumour.rates import Rates
from estimators.process.rumour.spread import spread, stopping_times
from estimators.process.varying import Varying, check_share
from estimators.seeds.cache import SharedDraws
from estimators.settings import setting

_RATES = ("beta", "alpha", "gamma")


def _check_beta(name: str, value: Any) -> float | str | Varying:
    return value if isinstance(value, str) and value == WEIGHTS else check_share(name, value, by_edge=True)


def _heterogeneity(symbol: str) -> Any:
    title, text = f"heterogeneity of {symbol}", f"How much {symbol} varies, from 0 to 1."
    return setting(check_probability, 0.0, title=title, help=text, kw_only=True)


@dataclass(frozen=True, repr=False)
class Rumour(Process):
    """The model of Paluch, Suchecki and Hołyst (2020), in discrete steps.

    In each step an infected node infects each susceptible neighbour with chance `beta`. It is stifled with
    chance `alpha` by each neighbour that knows the rumour, or else forgets it with chance `gamma`. With
    `coupling` c, a node that has heard from k neighbours is infected with chance β(1 + c(k − 1)) by each.
    On a directed network, those who stifle a node are those who can tell it.

    A heterogeneity h draws that rate for each edge or node, with the given mean m and variance h·m(1 − m).
    A rate may also be a SciPy distribution or a function `(rng, network)`, and α and γ a dict by label.
    `beta="weights"` takes the weights as chances; `weighted` makes weight w count as w contacts a step.

    >>> import igraph, raysim
    >>> raysim.simulate(igraph.Graph.Ring(5), Rumour(beta=1), source=0).arrival_times
    array([0., 1., 2., 2., 1.])
    """

    beta: Any = setting(
        _check_beta, title="spreading rate β", help="The chance of telling a neighbour in a step."
    )
    alpha: Any = setting(
        check_share, 0.0, title="stifling rate α", help="The chance that a knowing neighbour stifles."
    )
    gamma: Any = setting(
        check_share, 0.0, title="forgetting rate γ", help="The chance of forgetting in a step."
    )
    coupling: float = setting(
        functools.partial(check_number, low=0),
        0.0,
        title="coupling c",
        help="How much each further teller adds to β.",
        kw_only=True,
    )
    beta_heterogeneity: float = _heterogeneity("β")
    alpha_heterogeneity: float = _heterogeneity("α")
    gamma_heterogeneity: float = _heterogeneity("γ")
    weighted: bool = setting(
        check_flag, False, title="weighted", help="Use the edges' weights.", kw_only=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in _RATES:
            if getattr(self, f"{name}_heterogeneity") and not isinstance(rate := getattr(self, name), float):
                raise InputError(
                    f"{name} is {rate}, which varies already; "
                    f"give one number, or leave {name}_heterogeneity at 0"
                )
        if self.weighted and self.weights_are_chances:
            raise InputError(f'beta="{WEIGHTS}" and weighted=True read the weights in two ways; keep one')

    @property
    def has_delays(self) -> bool:
        return True

    @property
    def weights_are_chances(self) -> bool:
        return self.beta == WEIGHTS

    def spread(self, run: Run) -> Outbreak:
        network, sources, _, until, draws = run
        rates = self.rates(network, draws)
        times, infectors = spread(network.adjacency, sources, draws.seed, rates, until)
        course = functools.partial(_course, network, times, draws.seed, rates)
        return Outbreak(network, times, infectors, sources, until, course, in_steps=True)

    def knowledge(self, network: Network, draws: SharedDraws) -> Knowledge:
        """The β that was given, or else the mean over the edges. Rates that are drawn stay unknown."""
        beta = self.beta
        if self.weighted or not isinstance(beta, float):
            each = self.rates(network, draws).beta
            beta = float(each.sum() / max(len(each), 1))
        return Knowledge.of_steps(beta, self.gamma if isinstance(self.gamma, float) else None)

    def rates(self, network: Network, draws: SharedDraws) -> Rates:
        """What the kernels take."""
        if self._uniform_rates:
            return self._uniform_rates
        if self.weights_are_chances:
            beta = edge_weights(network, as_chances=True).copy()
        else:
            beta = self._each("beta", network, draws)[network.edge_of_slot]
        if self.weighted:
            beta = any_contact(beta, edge_weights(network, as_chances=False))
        return Rates(
            beta, self._each("alpha", network, draws), self._each("gamma", network, draws), self.coupling
        )

    @functools.cached_property
    def _uniform_rates(self) -> Rates | None:
        """None unless all edges and all nodes are alike, as in the paper."""
        rates = Rates(self.beta, self.alpha, self.gamma, self.coupling)
        varies = self.beta_heterogeneity or self.alpha_heterogeneity or self.gamma_heterogeneity
        return None if varies or self.weighted or set(map(type, rates)) != {float} else rates

    def _each(self, name: str, network: Network, draws: SharedDraws) -> np.ndarray:
        rate, heterogeneity = getattr(self, name), getattr(self, f"{name}_heterogeneity")
        if isinstance(rate, Varying):
            return rate.values(name, network, draws, by_edge=name == "beta").clip(0, 1)
        size = network.edges if name == "beta" else network.nodes
        if heterogeneity == 0 or rate in (0, 1):
            return np.full(size, rate)
        return drawn_rates(rate, heterogeneity, draws.uniforms(name, size))


def _course(network: Network, times: np.ndarray, seed: int, rates: Rates) -> Course:
    return times, stopping_times(network.backward, times, seed, rates)
