"""Put what was observed to a locator: on the components that it can take, and among the candidates."""

import dataclasses
from typing import NamedTuple

import numpy as np

from estimators.source.answer import Posterior
from estimators.source.method import Method
from estimators.source.observations import Observations, Observed, Scores

_ALL = slice(None)
_EXCLUDED = -1e6
"""The tiebreak of a node that is no candidate, which ranks it below the candidates that got no score."""


class Scored(NamedTuple):
    scores: Scores
    """Of all the network's nodes."""
    seen: Observed | None
    """What the locator was given. None if it could not be asked."""
    members: np.ndarray | slice = _ALL
    """The nodes of `seen.network`, as indices of the whole."""

    def posterior(self, method: Method, outbreak: int) -> Posterior | None:
        return method.posterior(self.seen, outbreak) if method.posterior and self.seen else None


def score(method: Method, observed: Observed) -> Scored:
    """Arrival times on a network that is not connected must be those of one outbreak."""
    if observed.network.is_connected or not isinstance(observed, Observations):
        return Scored(_among_candidates(method.score(observed), observed.prior), observed)
    (seen, members), nodes = observed.once(_where_reported), observed.network.nodes
    has_candidates = seen.prior is None or seen.prior.any()
    if not has_candidates or not (seen.network.is_connected or "components" in method.takes):
        return unscored(nodes, observed.prior)
    found, values, tiebreak = method.score(seen), np.full((1, nodes), -np.inf), np.zeros((1, nodes))
    values[:, members], tiebreak[:, members] = found.values, 0 if found.tiebreak is None else found.tiebreak
    return Scored(_among_candidates(Scores(values, tiebreak), observed.prior), seen, members)


def unscored(nodes: int, prior: np.ndarray | None) -> Scored:
    """All candidates tie."""
    return Scored(_among_candidates(Scores(np.full((1, nodes), -np.inf)), prior), None)


def _among_candidates(scores: Scores, prior: np.ndarray | None) -> Scores:
    if prior is None:
        return scores
    tiebreak = np.zeros_like(scores.values) if scores.tiebreak is None else scores.tiebreak
    return Scores(np.where(prior > 0, scores.values, -np.inf), np.where(prior > 0, tiebreak, _EXCLUDED))


def _where_reported(whole: Observations) -> tuple[Observations, np.ndarray]:
    """The same on the union of the components that have a report, and the indices of its nodes."""
    network, components = whole.network, whole.network.components
    reached = np.unique(components[whole.observers[~np.isnan(whole.times[0])]])
    inside = np.isin(components, reached)
    part = network.component(reached[0]) if len(reached) == 1 else network.whole_components(inside)
    kept, members = inside[whole.observers], np.flatnonzero(inside)
    seen = dataclasses.replace(
        whole,
        network=part,
        observers=np.searchsorted(members, whole.observers[kept]),
        times=whole.times.compress(kept, axis=1),
        earliest=None if whole.earliest is None else whole.earliest.compress(kept, axis=1),
        weights=None if whole.weights is None else part.weights,
        prior=None if whole.prior is None else whole.prior[inside],
    )
    return seen, members
