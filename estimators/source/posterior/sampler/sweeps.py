"""Run a chain, and record what it visits."""

import math
from typing import NamedTuple

import numpy as np

from estimators.jit import called, inlined
from estimators.source.posterior.sampler.branch_moves import stretch_branch
from estimators.source.posterior.sampler.chain import (
    IMPORTS,
    PARAMETERS,
    Chain,
    Scratch,
    count_sources,
    uniform,
)
from estimators.source.posterior.sampler.course import timely_report
from estimators.source.posterior.sampler.density import import_hazard, is_caught, log_density, save
from estimators.source.posterior.sampler.node_moves import is_remote, move_node, toggle_source
from estimators.source.posterior.sampler.parameter_moves import move_parameter, move_start, stretch_time
from estimators.source.posterior.sampler.path_moves import reverse_path
from estimators.source.posterior.sampler.priors import log_sources_prior
from estimators.source.posterior.sampler.source_moves import move_root, replace_source
from estimators.source.posterior.sampler.tree import draw_tree

SOURCE, IMPORTED, MISDATED = 1, 2, 4
_RARELY = 8
"""Remote nodes and the number of imports are tried in one sweep of so many."""


class Plan(NamedTuple):
    """How many moves of each kind a sweep makes, besides one of each node."""

    replacements: int
    reversals: int
    stretches: int
    toggles: int


class Trace(NamedTuple):
    """Some evenly spaced states of a chain, a row each."""

    times: np.ndarray
    recoveries: np.ndarray
    """(draws, movable nodes), since the horizon."""
    marks: np.ndarray
    """Likewise: sums of `SOURCE`, `IMPORTED` and `MISDATED`."""
    starts: np.ndarray
    parameters: np.ndarray
    densities: np.ndarray
    tally: np.ndarray
    """See `count_sources`, which is called after each move of a source."""


@called
def run(chain: Chain, scratch: Scratch, plan: Plan, spacing: int, trace: Trace) -> None:
    """Fill the trace, with so many sweeps before each row."""
    for row in range(len(trace.starts)):
        for step in range(spacing):
            is_thorough = (row * spacing + step) % _RARELY == 0
            _move_nodes(chain, is_thorough)
            _move_sources(chain, plan, trace.tally)
            _move_tree(chain, scratch, plan, trace.tally)
            _move_parameters(chain, scratch, is_thorough)
        _record(chain, trace, row)


@inlined
def _move_nodes(chain: Chain, is_thorough: bool) -> None:
    for index in range(chain.model.movable):
        if is_thorough or not is_remote(chain.nodes[index]):
            move_node(chain, chain.nodes[index])


@inlined
def _move_sources(chain: Chain, plan: Plan, tally: np.ndarray) -> None:
    for _ in range(plan.toggles):
        toggle_source(chain)
    for _ in range(plan.replacements):
        if chain.model.start_is_free and uniform(chain.model) < 0.5:
            move_root(chain)
        else:
            replace_source(chain)
        count_sources(chain, tally)


@inlined
def _move_tree(chain: Chain, scratch: Scratch, plan: Plan, tally: np.ndarray) -> None:
    if plan.reversals + plan.stretches:
        draw_tree(chain)
        chain.model.has_tree = True
        save(chain, scratch)
    for move in range(plan.reversals + plan.stretches):
        if move < plan.reversals:
            reverse_path(chain, scratch)
        else:
            stretch_branch(chain, scratch)
        count_sources(chain, tally)
    chain.model.has_tree = False


@inlined
def _move_parameters(chain: Chain, scratch: Scratch, is_thorough: bool) -> None:
    """It also clears the rounding that has built up in the pressures."""
    model, free = chain.model, 0
    for which in range(PARAMETERS):
        free += model.centres[which] > 0 and which != IMPORTS
    if not (free or is_thorough or model.start_is_free):
        return
    save(chain, scratch)
    for which in range(PARAMETERS):
        if model.centres[which] and (is_thorough or which != IMPORTS):
            move_parameter(chain, scratch, which)
    if model.start_is_free:
        for moves_all in (False, True):
            move_start(chain, scratch, moves_all)
        if not (model.in_steps or model.timed):
            stretch_time(chain, scratch)


@inlined
def _record(chain: Chain, trace: Trace, row: int) -> None:
    model = chain.model
    trace.densities[row] = log_density(chain) + log_sources_prior(model)  # renews the pressures too
    outside, wrong = import_hazard(model), model.wrong_date * model.wrong_density
    for index in range(model.movable):
        node = chain.nodes[index]
        trace.times[row, index] = node.time - model.horizon
        trace.recoveries[row, index] = node.recovery - model.horizon
        marks = SOURCE * node.is_source
        if is_caught(node) and uniform(model) * (outside + node.pressure) <= outside:
            marks += IMPORTED
        if node.report_high < math.inf:
            marks += MISDATED * (uniform(model) * (wrong + timely_report(model, node, node.time)) <= wrong)
        trace.marks[row, index] = marks
    trace.starts[row] = model.start - model.horizon
    for which in range(PARAMETERS):
        trace.parameters[row, which] = model.parameters[which]
