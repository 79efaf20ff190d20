"""From what a user says of β, α and γ to one rate for each edge and each node."""

import functools
import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from estimators.errors import InputError, check_number, check_probability
from estimators.graph.convert import as_network
from estimators.graph.network import Network
from estimators.plugins import check_function, described, lent, returned_numbers
from estimators.rumour.run import Rates
from estimators.source.edge_rates import WEIGHTS, any_contact, check_weights
from raysim.engine.names import name_of
from raysim.engine.streams import Streams

_RATES = ("beta", "alpha", "gamma")
_UNIFORM = (0.0, 0.0, 0.0, False)
_PLAIN = {float, int, bool}
_LEVELS = 1024
_NEGLIGIBLE = 1e-12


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
    if hasattr(value, "dist"):  # SciPy's frozen distributions print as an address
        title = name_of(functools.partial(print, *value.args, **value.kwds)).replace(
            "print", value.dist.name, 1
        )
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
                _looked_up(name, table, network)
        if self.needs_weights:
            _weights(network, as_chances=not self.weighted)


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


class Luck:
    """The draws behind one run's rates. An edge or node has the same quantile under every distribution."""

    def __init__(self, network: Network, key: int) -> None:
        self._network, self._streams = network, Streams(key, 0)
        self._uniforms: dict[str, np.ndarray] = {}
        self._varying: dict[tuple[str, Varying], np.ndarray] = {}

    def rates(self, model: Model) -> Rates:
        """What the kernel takes. Call it inside `global_state_kept`, since a user's function may run."""
        if model.is_uniform:
            return Rates(*model[:4])
        if model.beta == WEIGHTS:
            beta = _weights(self._network, as_chances=True).copy()
        else:
            beta = self._each("beta", model.beta, model.beta_heterogeneity)[self._edge_of_slot]
        if model.weighted:
            beta = any_contact(beta, _weights(self._network, as_chances=False))
        alpha = self._each("alpha", model.alpha, model.alpha_heterogeneity)
        return Rates(beta, alpha, self._each("gamma", model.gamma, model.gamma_heterogeneity), model.coupling)

    def _each(self, name: str, rate: float | Varying, heterogeneity: float) -> np.ndarray:
        size = self._network.edges if name == "beta" else self._network.nodes
        if isinstance(rate, Varying):
            if (name, rate) not in self._varying:
                self._varying[name, rate] = self._evaluate(name, rate, size)
            return self._varying[name, rate]
        if heterogeneity == 0 or rate in (0, 1):
            return np.full(size, rate)
        return beta_levels(rate, heterogeneity)[(self._uniform(name, size) * _LEVELS).astype(np.intp)]

    def _evaluate(self, name: str, rate: Varying, size: int) -> np.ndarray:
        if rate.quantile:
            return np.array(rate.quantile(self._uniform(name, size)), np.float64).clip(0, 1)
        if rate.function is None:
            return _looked_up(name, rate.table or {}, self._network)
        returned = rate.function(self._streams.rng_for_user(name), lent(self._network))
        values = returned_numbers(returned, size)
        wrong = [described(returned)] if values is None else values[~((values >= 0) & (values <= 1))]
        if values is None or len(wrong):
            raise InputError(
                f"the {name} function {rate} returned {wrong[0]}; return a number from 0 to 1 "
                f"for each of the {size:,} {'edges' if name == 'beta' else 'nodes'}"
            )
        return values

    def _uniform(self, name: str, size: int) -> np.ndarray:
        if name not in self._uniforms:
            self._uniforms[name] = self._streams.rng(name).random(size)
        return self._uniforms[name]

    @functools.cached_property
    def _edge_of_slot(self) -> np.ndarray:
        """Edges are numbered as in `Network.edge_list`."""
        network = self._network
        tails, heads = np.repeat(np.arange(network.nodes), network.degrees), network.adjacency.neighbours
        rising, falling = np.flatnonzero(tails < heads), np.flatnonzero(tails > heads)
        edges = np.empty(len(heads), np.intp)
        edges[rising] = np.arange(len(rising))
        # Both lists, sorted by their edges' lower and then higher ends, name the same edges in turn.
        pairs = np.minimum(tails, heads) * network.nodes + np.maximum(tails, heads)
        edges[falling[np.argsort(pairs[falling])]] = np.argsort(pairs[rising])
        return edges


@functools.lru_cache(maxsize=8192)
def beta_levels(mean: float, heterogeneity: float) -> np.ndarray:
    """The beta distribution of this mean m and variance h·m(1 − m), as the means of equally likely slices.

    Looking a level up is a thousand times quicker than inverting the distribution, and keeps the mean.
    """
    from scipy import special

    shares = np.linspace(0, 1, _LEVELS + 1)
    if heterogeneity < 1e-8:  # too narrow for the functions below, and to matter
        return np.full(_LEVELS, mean)
    if heterogeneity == 1:
        below = (shares - 1 + mean).clip(0)
    else:
        a, b = mean * (1 / heterogeneity - 1), (1 - mean) * (1 / heterogeneity - 1)
        # E[X; X ≤ x] = m·I_x(a + 1, b). Near 1, where x would round, the same is worked out for 1 − X.
        cuts, rests = special.betaincinv(a, b, shares), special.betaincinv(b, a, 1 - shares)
        lower = mean * special.betainc(a + 1, b, cuts)
        upper = mean - (1 - shares) + (1 - mean) * special.betainc(b + 1, a, rests)
        below = np.where(cuts <= 0.5, lower, upper)
    levels = (np.diff(below) * _LEVELS).clip(0, 1)
    # A rarer event would come after more steps than a float can count one by one.
    return np.where(levels < _NEGLIGIBLE, 0.0, levels)


def _looked_up(name: str, table: Mapping[Any, float], network: Network) -> np.ndarray:
    try:
        return np.fromiter(map(table.__getitem__, network.labels.tolist()), np.float64, network.nodes)
    except KeyError as error:
        raise InputError(f"{name} has no value for node {error.args[0]!r}; give every node one") from None


def _weights(network: Network, *, as_chances: bool) -> np.ndarray:
    if network.weights is None:
        raise InputError(
            f"{network.name} has no weights; read it with read_network(path, weights=True), "
            "or give every edge of the graph a weight"
        )
    check_weights(
        network.name, network.weights, as_chances=as_chances, instead="a number as beta with weighted=True"
    )
    return network.weights
