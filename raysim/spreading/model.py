"""What a user may say of β, α and γ, checked."""

import functools
import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from estimators.errors import InputError, check_number, check_probability
from estimators.graph.convert import as_network
from estimators.graph.network import Network
from estimators.names import name_of
from estimators.plugins import check_function
from estimators.source.edge_rates import WEIGHTS, check_weights

_RATES = ("beta", "alpha", "gamma")
_UNIFORM = (0.0, 0.0, 0.0, False)
_PLAIN = {float, int, bool}


@dataclass(frozen=True, eq=False)
class Varying:
    """A rate that is not one number. It has a distribution, a table of nodes or a function."""

    name: str
    quantile: Callable[[np.ndarray], np.ndarray] | None = None
    table: Mapping[Any, float] | None = None
    function: Callable[[np.random.Generator, Network], Any] | None = None

    def __str__(self) -> str:
        return self.name


def check_rate(name: str, value: Any) -> float | str | Varying:
    """A probability, a SciPy distribution, or a function `(rng, network)`.

    β may also be "weights", and α and γ a dict or Series from label to probability.
    """
    if isinstance(value, numbers.Number | None):
        return check_probability(name, value)
    if name == "beta" and isinstance(value, str) and value == WEIGHTS:
        return value
    if quantile := getattr(value, "icdf", None) or getattr(value, "ppf", None):
        return _distribution(name, value, quantile)
    if callable(value):
        check_function(f"{name} function", value, ("rng", "network"))
        return Varying(name_of(value), function=value)
    if name != "beta" and hasattr(value, "keys"):
        table = {label: check_probability(f"{name} of node {label!r}", rate) for label, rate in value.items()}
        return Varying(f"{name} by node", table=table)
    other = f'"{WEIGHTS}"' if name == "beta" else "a dict from node to number"
    raise InputError(
        f"{name} is {value!r:.40}; give a number from 0 to 1, a SciPy distribution, {other}, "
        "or a function (rng, network)"
    )


def _distribution(name: str, value: Any, quantile: Callable[[np.ndarray], np.ndarray]) -> Varying:
    title = name_of(value)
    try:
        low, high = map(float, value.support())
    except (TypeError, AttributeError):
        raise InputError(
            f"{name} is {title}; give one distribution, such as scipy.stats.beta(2, 5)"
        ) from None
    if not 0 <= low <= high <= 1:
        raise InputError(f"{name} is {title}, which runs from {low:g} to {high:g}; give one within 0 to 1")
    return Varying(title, quantile=quantile)


def check_coupling(name: str, value: Any) -> float:
    return check_number(name, value, 0)


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} is {value!r:.40}; give True or False")
    return bool(value)


class Model(NamedTuple):
    """The rumour model's settings, each already checked on its own by `CHECKS`."""

    beta: Any
    alpha: Any
    gamma: Any
    coupling: float
    beta_heterogeneity: float
    alpha_heterogeneity: float
    gamma_heterogeneity: float
    weighted: bool

    @property
    def is_uniform(self) -> bool:
        """Whether all edges and all nodes are alike, as in the paper."""
        return type(self.beta) is type(self.alpha) is type(self.gamma) is float and self[4:] == _UNIFORM

    @property
    def needs_weights(self) -> bool:
        return self.weighted or self.beta == WEIGHTS

    def check(self) -> None:
        """Raise if the settings do not go together."""
        for name, rate, heterogeneity in zip(_RATES, self[:3], self[4:7], strict=True):
            if heterogeneity and not isinstance(rate, float):
                raise InputError(
                    f"{name} is {rate}, which varies already; "
                    f"give one number, or leave {name}_heterogeneity at 0"
                )
        if self.weighted and self.beta == WEIGHTS:
            raise InputError(f'beta="{WEIGHTS}" and weighted=True read the weights in two ways; keep one')

    def check_against(self, network: Network) -> None:
        """Raise if the network lacks what the settings need."""
        for name in ("alpha", "gamma"):
            if (table := getattr(getattr(self, name), "table", None)) is not None:
                network.positions(table, role=f"{name}'s node")
                looked_up(name, table, network)
        if self.needs_weights:
            edge_weights(network, as_chances=not self.weighted)


CHECKS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(_RATES, check_rate),
    "coupling": check_coupling,
    **{f"{name}_heterogeneity": check_probability for name in _RATES},
    "weighted": check_flag,
}


def checked_model(*settings: Any) -> Model:
    """The model of these settings, given in its order."""
    # The checks would take a fifth of a small run's time, and plain numbers cannot change.
    return (_remembered_model if _PLAIN.issuperset(map(type, settings)) else _model)(*settings)


def _model(*settings: Any) -> Model:
    model = Model._make(
        check(name, value) for (name, check), value in zip(CHECKS.items(), settings, strict=True)
    )
    model.check()
    return model


_remembered_model = functools.lru_cache(typed=True)(_model)


def as_weighted_network(graph: Any) -> Network:
    """`as_network`, with the edges' `weight` or a matrix's entries if it has them."""
    try:
        return as_network(graph, weights=True)
    except InputError:
        return as_network(graph)


def looked_up(name: str, table: Mapping[Any, float], network: Network) -> np.ndarray:
    try:
        return np.fromiter(map(table.__getitem__, network.labels.tolist()), np.float64, network.nodes)
    except KeyError as error:
        raise InputError(f"{name} has no value for node {error.args[0]!r}; give every node one") from None


def edge_weights(network: Network, *, as_chances: bool) -> np.ndarray:
    if network.weights is None:
        raise InputError(
            f"{network.name} has no weights; read it with read_network(path, weights=True), "
            "or give every edge of the graph a weight"
        )
    check_weights(
        network.name, network.weights, as_chances=as_chances, instead="a number as beta with weighted=True"
    )
    return network.weights
