"""A user's plain function as a locator."""

from collections.abc import Callable
from typing import Any

import numpy as np

from estimators.errors import InputError
from estimators.graph.distances import distances_to
from estimators.memory import check_memory
from estimators.plugins import check_function, described, function_name, lent, returned_numbers
from estimators.source.observations import Observations, Scores

_EXTRAS: dict[str, Callable[[Observations, int, np.ndarray], Any]] = {
    "distances": lambda seen, _, reported: np.where(
        (hops := seen.once(_distances)[reported]) < 0, np.inf, hops
    ),
    "silent": lambda seen, _, reported: seen.observers[~reported],
    "beta": lambda seen, outbreak, _: seen.knowledge[outbreak].beta,
    "nearest_observers": lambda seen, outbreak, _: int(seen.nearest_observers[outbreak]),
}
_LOG_OF_SMALLEST = -746.0


class OwnLocator:
    """`function(network, observers, times)` returns one score a node, and the highest is the likeliest.

    `observers` are the indices of the nodes that reported. The function also gets `rng` and those of
    `_EXTRAS` that it names. Every call has arrays of its own.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.extras = check_function(
            "locator", function, ("network", "observers", "times"), [*_EXTRAS, "rng"]
        )

    def __call__(self, observations: Observations) -> Scores:
        values = np.array([self._score(observations, lane) for lane in range(len(observations.times))])
        values = np.nan_to_num(values, nan=-np.inf, neginf=-np.inf)  # +inf turns into the largest float
        # Scores within 1e-12 of each other tie. Their logarithms still tell tiny likelihoods apart.
        sizeable = np.isfinite(values) & (values != 0)
        logarithms = np.log(np.abs(values), where=sizeable, out=np.full_like(values, _LOG_OF_SMALLEST))
        return Scores(values, np.sign(values) * (logarithms - _LOG_OF_SMALLEST))

    def _score(self, observations: Observations, outbreak: int) -> np.ndarray:
        network, times = observations.network, observations.times[outbreak]
        reported = ~np.isnan(times)
        rng = observations.fresh_rng()  # even if it is not named, since this may seed the global generators
        extras = {
            name: rng if name == "rng" else _EXTRAS[name](observations, outbreak, reported)
            for name in self.extras
            if name != "beta" or not np.isnan(observations.knowledge[outbreak].beta)
        }
        returned = self.function(lent(network), observations.observers[reported], times[reported], **extras)
        scores = returned_numbers(returned, network.nodes)
        if scores is None:
            raise InputError(
                f"the locator {function_name(self.function)} returned {described(returned)}; "
                f"return an array with a score for each of the {network.nodes:,} nodes, in their order"
            )
        return scores


def _distances(observations: Observations) -> np.ndarray:
    nodes, observers = observations.network.nodes, len(observations.observers)
    job = f"the distances of {nodes:,} nodes from {observers:,} observers"
    check_memory(
        16 * nodes * observers, job, "use fewer observers, or a locator that does not take distances"
    )
    return distances_to(observations.network, observations.observers)
