"""What a locator declares of itself."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from estimators.graph.network import Network
from estimators.source.answer import Posterior
from estimators.source.observations import Scores

Feature = Literal[
    "arrivals", "snapshot", "contacts", "direction", "weights", "prior", "sources", "intervals", "components"
]
"""What a case may have: its kind of observation; timed contacts, directed edges or weights; a prior that is
more than a list of candidates; a given number of sources above one; reports that are intervals; and reports
in several components. A locator that lacks one of the last two is given less, and any other is refused."""


@dataclass(frozen=True)
class Method:
    """A locator: how it scores, and what it needs and accepts."""

    score: Callable[[Any], Scores]
    """Of `Observations` or `Snapshots`, as it takes."""
    takes: frozenset[Feature]
    posterior: Callable[[Any, int], Posterior] | None = None
    """Of one outbreak, if it gives probabilities."""
    needs_delays: bool = False
    """Whether it must be told the mean and the variance of the delay along an edge."""
    needs_beta: bool = False
    may_use_process: bool = False
    uses_nearest_observers: bool = False
    fewest_reports: int = 2
    """With fewer, or fewer nodes found reached, all nodes tie. It takes two to compare times."""
    weights_only_if_asked: bool = False
    """Weights change the β that it is told to their mean chance, so `locate` waits for `weighted=True`."""
    with_weights: str | None = None
    """The method that `locate` uses in its place if there are weights."""
    most_reached: float = math.inf
    """On a larger outbreak it is too slow to be the default."""
    version: int = 1
    """Raise it with any change that alters a score, so that old and new rows are never mixed."""

    @property
    def uses_process(self) -> bool:
        return self.needs_delays or self.needs_beta or self.may_use_process


def taking(*features: Feature) -> frozenset[Feature]:
    return frozenset(features)


def features_of(network: Network | Any, *, is_snapshot: bool) -> list[Feature]:
    """Those of this kind of observation on a `Network`, or as far as is known on the networks of a model."""
    features: list[Feature] = ["snapshot" if is_snapshot else "arrivals"]
    if getattr(network, "timed", False):
        features.append("contacts")
    if getattr(network, "directed", False):
        features.append("direction")
    return features
