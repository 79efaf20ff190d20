"""The placements by name, and a user's function in their place."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from estimators.errors import InputError, check_choice
from estimators.graph.network import Network
from estimators.placement.centrality import by_betweenness, by_degree
from estimators.placement.coverage import by_coverage
from estimators.placement.median import by_median
from estimators.plugins import check_function, check_own_name, described, function_name, lent

# Each takes a connected network, a count, and all nodes in the order that settles ties.
PLACEMENTS: dict[str, Callable[[Network, int, np.ndarray], np.ndarray]] = {
    "random": lambda network, count, shuffled: shuffled[:count],
    "degree": by_degree,
    "betweenness": by_betweenness,
    "coverage": by_coverage,
    "k-median": by_median,
}
DEFAULT_PLACEMENT = "k-median"
_RANKINGS = ("degree", "betweenness")
"""These order all nodes for the price of a few."""

_placed: WeakKeyDictionary[Network, dict[tuple[str, int], np.ndarray]] = WeakKeyDictionary()


def check_placement(name: str, value: Any) -> Any:
    """A name, or a function `(rng, network, count)` that returns that many node indices."""
    if isinstance(value, str):
        return check_choice(name, value, PLACEMENTS)
    if not callable(value):
        raise InputError(
            f"{name} is {described(value)}; give one of {', '.join(PLACEMENTS)}, or a function "
            "(rng, network, count), which for a fixed set returns network.positions(labels)"
        )
    check_own_name("placement", value, PLACEMENTS)
    check_function("placement", value, ("rng", "network", "count"))
    return value


def choose_observers(placement: Any, network: Network, count: int, rng: np.random.Generator) -> np.ndarray:
    """Node indices, in the order chosen. Of the named placements only `random` draws from `rng`.

    The others settle ties by a fixed shuffle, since labels often follow the network's structure. So they
    depend on the network alone, and a network that a sweep keeps is placed on once.
    """
    if callable(placement):
        return _checked(placement, placement(rng, lent(network), count), network.nodes, count)
    if placement == "random":
        return PLACEMENTS[placement](network, count, rng.permutation(network.nodes))
    known = _placed.setdefault(network, {})
    wanted = network.nodes if placement in _RANKINGS else count
    if (placement, wanted) not in known:
        shuffled = np.random.default_rng(0).permutation(network.nodes)
        known[placement, wanted] = PLACEMENTS[placement](network, wanted, shuffled)
    return known[placement, wanted][:count].copy()


def _checked(placement: Any, returned: Any, nodes: int, count: int) -> np.ndarray:
    try:
        chosen = np.array(sorted(returned) if isinstance(returned, set | frozenset) else returned)
    except (TypeError, ValueError):
        chosen = np.array(None)
    if chosen.shape != (count,) or (count and chosen.dtype.kind not in "iu"):
        fault = described(returned)
    elif len(outside := chosen[(chosen < 0) | (chosen >= nodes)]):
        fault = f"the index {outside[0]}"
    elif len(np.unique(chosen)) < count:
        fault = "a node twice"
    else:
        return chosen.astype(np.int64)
    raise InputError(
        f"the placement {function_name(placement)} returned {fault}; "
        f"return {count:,} distinct node indices from 0 to {nodes - 1:,}"
    )
