"""Moves that hand the part of the source from one node to another, and change those two alone."""

import math
from typing import Any

import numpy as np

from estimators.jit import borrowing, called
from estimators.source.posterior.sampler.chain import (
    Chain,
    accepts,
    any_scale,
    below,
    course_of,
    uniform,
)
from estimators.source.posterior.sampler.course import course_at
from estimators.source.posterior.sampler.density import commit, expected_imports, gain
from estimators.source.posterior.sampler.outline import keep_apart
from estimators.source.posterior.sampler.priors import log_start_prior
from estimators.source.posterior.sampler.proposals import boost_of, first_transmission, log_proposal
from estimators.source.posterior.sampler.tree import link_from

_OCTAVES = 8


@called
def replace_source(chain: Chain) -> None:
    """A candidate becomes a source. The old one takes its time, or is infected anew."""
    keep_apart()
    model = chain.model
    place = below(model, model.sources)
    index, log_ratio = _nearby_candidate(chain, chain.sources[place])
    if index >= model.candidates or chain.nodes[index].is_source:
        return
    old, heir = chain.nodes[chain.sources[place]], chain.nodes[index]
    time = heir.time if not model.timed and uniform(model) < 0.5 else math.nan
    if _hand_over(chain, old, heir, model.start, time, math.isnan(time), log_ratio):
        chain.sources[place] = index


@borrowing
def _nearby_candidate(chain: Chain, origin: Any) -> tuple[Any, float]:
    """Any candidate, or the end of a walk of one or two links in either direction. With the log ratio."""
    model, index = chain.model, origin
    hops = min(int(below(model, 4)), 2)
    if hops == 0 or _links(chain.nodes[origin]) == 0:
        return below(model, model.candidates) if hops == 0 else origin, 0.0
    for _ in range(hops):
        if index >= model.movable:
            return np.uint32(model.movable), 0.0
        node = chain.nodes[index]
        place, incoming = np.int64(below(model, _links(node))), np.int64(node.in_last) - node.in_first
        index = chain.links[
            node.in_first + place if place < incoming else node.out_first + place - incoming
        ].other
    return index, math.log(_links(chain.nodes[origin]) / _links(chain.nodes[index]))


@borrowing
def _links(node: Any) -> int:
    return np.int64(node.in_last) - node.in_first + node.out_last - node.out_first


@called
def _hand_over(
    chain: Chain, old: Any, heir: Any, start: float, time: float, redraws_heir: bool, log_ratio: float
) -> bool:
    """Try `heir` as a source at `start`, and `old` at `time`, or at a proposed one if that is NaN.

    The two exchange their draws, as a source needs a long infectious period.
    `redraws_heir` says that the reverse move would propose the heir's time.
    """
    keep_apart()
    model, before, pressure_before, start_before = (
        chain.model,
        course_of(heir),
        heir.pressure,
        chain.model.start,
    )
    is_broad = uniform(model) < 0.5
    if redraws_heir:
        log_ratio += log_proposal(chain, heir, boost_of(chain, heir, is_broad), heir.time)
    model.start = start
    first = course_at(chain, heir, start, old.latent_draw, old.period_draw, True)
    change, pressure = gain(chain, heir, first)
    if change > -math.inf:
        commit(chain, heir, first, pressure)
        if math.isnan(time):
            boost = boost_of(chain, old, is_broad)
            time = first_transmission(chain, old, boost)
            log_ratio -= log_proposal(chain, old, boost, time)
        second = course_at(chain, old, time, before.latent_draw, before.period_draw, False)
        further, pressure = gain(chain, old, second)
        if accepts(model, log_ratio + change + further):
            commit(chain, old, second, pressure)
            return True
        commit(chain, heir, before, pressure_before)
    model.start = start_before
    return False


@called
def move_root(chain: Chain) -> None:
    """With one source and an unknown start: put a neighbour before the source, or drop the source."""
    keep_apart()
    model = chain.model
    if model.sources != 1:
        return
    old, scale = chain.nodes[chain.sources[0]], 4 * model.pace * any_scale(model, _OCTAVES)
    is_earlier = uniform(model) < 0.5
    if is_earlier:
        if old.in_first == old.in_last:
            return
        index = chain.links[old.in_first + below(model, old.in_last - old.in_first)].other
        lead, later = -scale * math.log(uniform(model)), old
        start = model.start - (np.ceil(lead) if model.in_steps else lead)
        time = model.start - (1 - uniform(model)) * model.in_steps
    else:
        index, start = _next_case(chain)
        later, time = chain.nodes[index], math.nan
        if start == math.inf or link_from(chain, chain.sources[0], later) == later.in_last:
            return
    if index >= model.candidates:
        return
    lead = abs(start - model.start)
    density = -lead / scale + math.log(math.expm1(1 / scale) if model.in_steps else 1 / scale)
    log_ratio = (math.log(later.in_last - later.in_first) - density) * (1 if is_earlier else -1)
    log_ratio += log_start_prior(model, start) - log_start_prior(model, model.start)
    log_ratio += expected_imports(model, model.start) - expected_imports(model, start)
    if math.isfinite(log_ratio) and _hand_over(
        chain, old, chain.nodes[index], start, time, is_earlier, log_ratio
    ):
        chain.sources[0] = index


@borrowing
def _next_case(chain: Chain) -> tuple[Any, float]:
    """The first node after the source, and its time or step. That is inf unless it is alone then."""
    first, time, second = np.uint32(0), math.inf, math.inf
    for index in range(chain.model.movable):
        node = chain.nodes[index]
        if not node.is_source and node.time < second:
            first, time, second = (
                (np.uint32(index), node.time, time) if node.time < time else (first, time, node.time)
            )
    time = np.ceil(time) if chain.model.in_steps else time
    return first, time if time < second else math.inf
