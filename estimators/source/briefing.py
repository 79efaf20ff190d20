"""What a sweep tells its locators, besides what was seen: the network, the rates and the candidates."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from estimators.errors import InputError, check_flag, check_integer, check_probability
from estimators.graph.network import Network
from estimators.plugins import check_function, described, lent
from estimators.process.interface import Process
from estimators.process.own import OwnProcess
from estimators.seeds.cache import SharedDraws
from estimators.settings import Configurable, optional, setting
from estimators.source.assumption import Assumption, partly_known
from estimators.source.prior import prior_of

_RATES = ("beta", "gamma", "rate", "recovery")


def _check_candidates(name: str, value: Any) -> int | tuple[Any, ...]:
    if isinstance(value, set | frozenset):
        return tuple(sorted(value, key=repr))
    is_list = hasattr(value, "__len__") and not isinstance(value, str)
    return tuple(value) if is_list else check_integer(name, value, 1)


def _check_prior(name: str, value: Any) -> Any:
    if callable(value):
        check_function(name, value, ("rng", "network"))
    elif not hasattr(value, "items"):
        raise InputError(
            f"{name} is {described(value)}; give a dict from node to weight, or a function (rng, network)"
        )
    return value


class Told(NamedTuple):
    """One realization's briefing."""

    briefing: "Briefing"
    network: Network
    prior: np.ndarray | None


@dataclass(frozen=True, eq=False, repr=False)
class Briefing(Configurable):
    """By default a locator is told the whole network and the process, and any node may be the source."""

    missing_edges: float = setting(
        check_probability, 0.0, title="share of edges missing", help="The chance that an edge is not known."
    )
    rates_known: bool = setting(
        check_flag, True, title="rates known", help="The locator is told the rates of spreading and recovery."
    )
    candidates: Any = setting(
        optional(_check_candidates),
        None,
        title="candidates",
        help="A list of labels; or how many there are: the sources, and others at random.",
    )
    prior: Any = setting(
        optional(_check_prior), None, title="prior", help="A weight by label, or a function (rng, network)."
    )

    def check_labels(self, whole: Network) -> None:
        """Raise if the candidates or the prior do not suit this network."""
        prior_of(
            whole,
            None if callable(self.prior) else self.prior,
            self.candidates if isinstance(self.candidates, tuple) else None,
        )

    def assumption(self, process: Process) -> Assumption:
        if self.rates_known or isinstance(process, OwnProcess):
            return Assumption(process, process, process)
        chosen = process.chosen()
        kept = {name: value for name, value in chosen.items() if name not in _RATES or isinstance(value, str)}
        return partly_known(type(process), kept)

    def on(self, network: Network, sources: np.ndarray, draws: SharedDraws) -> Told:
        """Labels outside this network, which is the largest component, are passed over."""
        known, prior, candidates = network, self.prior, self.candidates
        if self.missing_edges:
            known = network.with_edges(draws.uniforms("missing edges", network.edges) >= self.missing_edges)
        if callable(prior):
            prior = prior(draws.streams.rng_for_user("prior"), lent(known))
        elif prior is not None:
            prior = {label: weight for label, weight in prior.items() if network.has(label)}
        if isinstance(candidates, int):
            luck = draws.uniforms("candidates", network.nodes).copy()
            luck[sources] = -1
            candidates = network.labels[luck.argsort()[: max(candidates, len(sources))]].tolist()
        elif candidates is not None:
            candidates = list(filter(network.has, candidates))
        return Told(self, known, prior_of(network, prior, candidates))
