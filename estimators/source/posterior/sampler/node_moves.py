"""Moves that change one node."""

import math
from typing import Any

import numpy as np

from estimators.jit import borrowing, called
from estimators.source.posterior.sampler.chain import Chain, accepts, any_scale, below, uniform
from estimators.source.posterior.sampler.course import course_at
from estimators.source.posterior.sampler.density import commit, gain
from estimators.source.posterior.sampler.outline import keep_apart
from estimators.source.posterior.sampler.priors import log_odds_of_another
from estimators.source.posterior.sampler.proposals import any_time, boost_of, first_transmission, log_proposal

_OCTAVES = 6
_WALKS = 0.95
"""The share of cheap, symmetric proposals for a node that is known to be reached on a static network."""
_ANYWHERE = 0.7
"""The share of those that are uniform. Most nodes are held only loosely, and short steps serve the hubs."""


@called
def move_node(chain: Chain, node: Any) -> None:
    """Propose another time for a node, and half the time other periods too."""
    keep_apart()
    model, time, log_ratio = chain.model, node.time, 0.0
    latent_draw, period_draw = node.latent_draw, node.period_draw
    if node.is_source or uniform(model) < 0.5:
        latent_draw, period_draw = 1 - uniform(model), 1 - uniform(model)
    walks = _WALKS if node.is_expected and not model.timed else 1 - _WALKS
    if node.is_source:
        pass
    elif uniform(model) > walks:
        boost = boost_of(chain, node, uniform(model) < 0.5)
        time = first_transmission(chain, node, boost)
        if time == node.time:
            return
        log_ratio = log_proposal(chain, node, boost, node.time) - log_proposal(chain, node, boost, time)
    elif time == math.inf:
        return
    elif uniform(model) < _ANYWHERE:
        time = any_time(model)
    else:
        time += (uniform(model) - 0.5) * any_scale(model, _OCTAVES) * (model.horizon - model.start)
    new = course_at(chain, node, time, latent_draw, period_draw, node.is_source)
    change, pressure = gain(chain, node, new)
    if accepts(model, change + log_ratio):
        commit(chain, node, new, pressure)


@called
def toggle_source(chain: Chain) -> None:
    """Make a candidate a further source, or a source an ordinary node: a reversible jump."""
    keep_apart()
    model, count = chain.model, np.int64(chain.model.sources)
    is_birth = uniform(model) < 0.5
    place = count if is_birth else np.int64(below(model, count))
    index = below(model, model.candidates) if is_birth else chain.sources[place]
    node = chain.nodes[index]
    if node.is_source if is_birth else count == 1:
        return
    fewer, boost = count if is_birth else count - 1, boost_of(chain, node, np.bool_(False))
    time = node.time if is_birth else first_transmission(chain, node, boost)
    log_ratio = log_odds_of_another(fewer, model.all_candidates) + log_proposal(chain, node, boost, time)
    log_ratio += math.log(model.candidates / (fewer + 1))
    time = model.start if is_birth else time
    new = course_at(chain, node, time, node.latent_draw, node.period_draw, is_birth)
    change, pressure = gain(chain, node, new)
    if accepts(model, change + (log_ratio if is_birth else -log_ratio)):
        commit(chain, node, new, pressure)
        chain.sources[place] = index if is_birth else chain.sources[fewer]
        model.sources = fewer + is_birth


@borrowing
def is_remote(node: Any) -> bool:
    """Whether only an import could reach it, and nothing says that one did. Its own time is not read."""
    return not (node.reached_neighbours or node.is_expected)
