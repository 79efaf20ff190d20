"""A user's plain function as a locator."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from estimators.errors import InputError
from estimators.graph.distances import distances_to
from estimators.memory import check_memory
from estimators.observe.snapshot import STATE_NAMES
from estimators.plugins import check_function, described, function_name, lent, returned_numbers
from estimators.source.observations import Observations, Observed, Scores

_LOG_OF_SMALLEST = -746.0

Arguments = Mapping[str, Callable[[Any, int], Any]]
"""How to make each from what was observed and the number of the outbreak."""


class _OwnLocator:
    """The function takes the network and `positional`, and returns a score a node. High is likely.

    It also gets `rng`, `beta` and those of `optional` that it names. Every call has arrays of its own.
    """

    positional: ClassVar[Arguments]
    optional: ClassVar[Arguments]

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.extras = check_function(
            "locator", function, ("network", *self.positional), [*self.optional, "beta", "rng"]
        )

    def __call__(self, observed: Observed) -> Scores:
        values = np.array([self._score(observed, lane) for lane in range(len(observed.knowledge))])
        values = np.nan_to_num(values, nan=-np.inf, neginf=-np.inf)  # +inf turns into the largest float
        # Scores within 1e-12 of each other tie. Their logarithms still tell tiny likelihoods apart.
        sizeable = np.isfinite(values) & (values != 0)
        logarithms = np.log(np.abs(values), where=sizeable, out=np.full_like(values, _LOG_OF_SMALLEST))
        return Scores(values, np.sign(values) * (logarithms - _LOG_OF_SMALLEST))

    def _score(self, observed: Observed, outbreak: int) -> np.ndarray:
        network, beta = observed.network, observed.knowledge[outbreak].beta
        # `rng` is made even if it is not named, since that may seed the global generators.
        known = {"rng": observed.fresh_rng()} | ({} if np.isnan(beta) else {"beta": beta})
        known |= {
            name: make(observed, outbreak) for name, make in self.optional.items() if name in self.extras
        }
        returned = self.function(
            lent(network),
            *(make(observed, outbreak) for make in self.positional.values()),
            **{name: value for name, value in known.items() if name in self.extras},
        )
        scores = returned_numbers(returned, network.nodes)
        if scores is None:
            raise InputError(
                f"the locator {function_name(self.function)} returned {described(returned)}; "
                f"return an array with a score for each of the {network.nodes:,} nodes, in their order"
            )
        return scores


def _reported(seen: Observations, outbreak: int) -> np.ndarray:
    return ~np.isnan(seen.times[outbreak])


def _distances(observations: Observations) -> np.ndarray:
    nodes, observers = observations.network.nodes, len(observations.observers)
    job = f"the distances of {nodes:,} nodes from {observers:,} observers"
    check_memory(
        16 * nodes * observers, job, "use fewer observers, or a locator that does not take distances"
    )
    return distances_to(observations.network, observations.observers)


class OwnArrivalLocator(_OwnLocator):
    """`observers` are the indices of the nodes that reported."""

    positional: ClassVar[Arguments] = {
        "observers": lambda seen, outbreak: seen.observers[_reported(seen, outbreak)],
        "times": lambda seen, outbreak: seen.times[outbreak, _reported(seen, outbreak)],
    }
    optional: ClassVar[Arguments] = {
        "distances": lambda seen, outbreak: np.where(
            (hops := seen.once(_distances)[_reported(seen, outbreak)]) < 0, np.inf, hops
        ),
        "silent": lambda seen, outbreak: seen.observers[~_reported(seen, outbreak)],
        "nearest_observers": lambda seen, outbreak: int(seen.nearest_observers[outbreak]),
    }


_NAMES = np.array([STATE_NAMES.get(state, "") for state in range(max(STATE_NAMES) + 1)])


class OwnSnapshotLocator(_OwnLocator):
    """`states` and `times` are those of each node's latest test, and "" and NaN if it had none."""

    positional: ClassVar[Arguments] = {
        "states": lambda seen, outbreak: _NAMES[seen.tests[outbreak].latest("states", seen.network.nodes, 0)],
    }
    optional: ClassVar[Arguments] = {
        "heard": lambda seen, outbreak: seen.tests[outbreak].heard(seen.network.nodes),
        "times": lambda seen, outbreak: seen.tests[outbreak].latest("times", seen.network.nodes, np.nan),
        "age": lambda seen, outbreak: seen.tests[outbreak].age,
    }
