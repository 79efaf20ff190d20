"""Settings that differ from node to node, or from edge to edge."""

import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from estimators.errors import InputError, check_probability
from estimators.graph.network import Network
from estimators.names import name_of
from estimators.plugins import check_function, described, lent, returned_numbers
from estimators.seeds.cache import SharedDraws
from estimators.seeds.generators import global_state_kept


@dataclass(frozen=True, eq=False)
class Varying:
    """A setting that is not one number. It has a distribution, a table by label, a list or a function."""

    name: str
    quantile: Callable[[np.ndarray], np.ndarray] | None = None
    table: Mapping[Any, float] | None = None
    function: Callable[[np.random.Generator, Network], Any] | None = None
    listed: np.ndarray | None = None

    def __str__(self) -> str:
        return self.name

    def check_network(self, name: str, network: Network) -> None:
        """Raise if it lacks a value for some node."""
        if self.table is not None or self.listed is not None:
            self._given(name, network)

    def values(self, name: str, network: Network, draws: SharedDraws, *, by_edge: bool = False) -> np.ndarray:
        """One for each node, or edge. Each has the same quantile under every distribution."""
        return draws.once((name, self), lambda: self._evaluated(name, network, draws, by_edge))

    def _evaluated(self, name: str, network: Network, draws: SharedDraws, by_edge: bool) -> np.ndarray:
        size = network.edges if by_edge else network.nodes
        if self.quantile:
            return np.array(self.quantile(draws.uniforms(name, size)), np.float64)
        if self.function is None:
            return self._given(name, network)
        with global_state_kept():
            returned = self.function(draws.streams.rng_for_user(name), lent(network))
        values = returned_numbers(returned, size)
        wrong = [described(returned)] if values is None else values[~((values >= 0) & (values <= 1))]
        if values is None or len(wrong):
            raise InputError(
                f"the {name} function {self} returned {wrong[0]}; return a number from 0 to 1 "
                f"for each of the {size:,} {'edges' if by_edge else 'nodes'}"
            )
        return values

    def _given(self, name: str, network: Network) -> np.ndarray:
        if self.listed is not None:
            if len(self.listed) != network.nodes:
                raise InputError(
                    f"{name} has {len(self.listed):,} values for {network.nodes:,} nodes; give one for each "
                    "of network.labels, or a dict by label"
                )
            return self.listed.copy()
        assert self.table is not None
        try:
            return np.fromiter(
                map(self.table.__getitem__, network.labels.tolist()), np.float64, network.nodes
            )
        except KeyError as error:
            raise InputError(f"{name} has no value for node {error.args[0]!r}; give every node one") from None


def check_share(name: str, value: Any, *, by_edge: bool = False, bounded: bool = True) -> float | Varying:
    """A number from 0 to 1, a SciPy distribution or a function `(rng, network)`; or one number a node.

    Unless `bounded`, the distribution may reach outside 0 to 1.
    """
    if isinstance(value, numbers.Number | None):
        return check_probability(name, value)
    if isinstance(value, Varying):
        return value
    if is_distribution(value):
        low, high = support_of(name, value, "beta(2, 5)")
        if bounded and not 0 <= low <= high <= 1:
            raise InputError(
                f"{name} is {name_of(value)}, which runs from {low:g} to {high:g}; give one within 0 to 1"
            )
        return Varying(name_of(value), quantile=quantile_of(value))
    if callable(value):
        check_function(f"{name} function", value, ("rng", "network"))
        return Varying(name_of(value), function=value)
    if not by_edge and hasattr(value, "keys"):
        table = {label: check_probability(f"{name} of node {label!r}", rate) for label, rate in value.items()}
        return Varying(f"{name} by node", table=table)
    if not by_edge and isinstance(value, list | tuple | np.ndarray) and np.ndim(value):
        listed = np.array([check_probability(f"a value of {name}", each) for each in value])
        return Varying(f"{name} by node", listed=listed)
    other = '"weights"' if by_edge else "a dict from node to number"
    raise InputError(
        f"{name} is {value!r:.40}; give a number from 0 to 1, a SciPy distribution, {other}, "
        "or a function (rng, network)"
    )


def is_distribution(value: Any) -> bool:
    """Whether it is one of SciPy's, of the old kind or the new."""
    return hasattr(value, "icdf") or hasattr(value, "ppf")


def quantile_of(distribution: Any) -> Callable[[Any], np.ndarray]:
    return getattr(distribution, "icdf", None) or distribution.ppf


def support_of(name: str, distribution: Any, example: str) -> tuple[float, float]:
    """Its lowest and highest value. Refuses a whole family, or one with impossible parameters."""
    try:
        low, high = map(float, distribution.support())
        if low <= high:
            return low, high
    except (TypeError, AttributeError):
        pass
    raise InputError(
        f"{name} is {name_of(distribution)}; give one distribution with valid parameters, "
        f"such as scipy.stats.{example}"
    )
