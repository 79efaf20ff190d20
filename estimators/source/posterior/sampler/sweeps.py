"""Run a chain, and record what it visits."""

import math
from typing import NamedTuple

import numpy as np

from estimators.jit import borrowing, called
from estimators.source.posterior.sampler.chain import IMPORTS, PARAMETERS, Chain, count_sources, uniform
from estimators.source.posterior.sampler.course import timely_report
from estimators.source.posterior.sampler.density import import_hazard, is_caught, log_density
from estimators.source.posterior.sampler.node_moves import is_remote, move_node, toggle_source
from estimators.source.posterior.sampler.parameter_moves import move_parameter, move_start, stretch_time
from estimators.source.posterior.sampler.source_moves import move_root, replace_source
from estimators.source.posterior.sampler.tree_moves import copy_nodes, move_tree

SOURCE, IMPORTED, MISDATED = 1, 2, 4
_RARELY = 8
"""Remote nodes and the number of imports are tried in one sweep of so many."""


class Plan(NamedTuple):
    """How many moves of each kind a sweep makes, besides one of each node."""

    replacements: int
    tree_moves: int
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
    tally: np.ndarray
    """See `count_sources`, which is called after each move of a source."""


@called
def run(chain: Chain, saved: np.ndarray, plan: Plan, spacing: int, trace: Trace) -> None:
    """Fill the trace, with so many sweeps before each row."""
    for row in range(len(trace.starts)):
        log_density(chain, False)  # so that no rounding builds up in the pressures
        for step in range(spacing):
            is_thorough = (row * spacing + step) % _RARELY == 0
            _move_nodes(chain, is_thorough)
            _move_sources(chain, saved, plan, trace.tally)
            _move_parameters(chain, saved, is_thorough)
        _record(chain, trace, row)


@borrowing
def _move_nodes(chain: Chain, is_thorough: bool) -> None:
    for index in range(chain.model.movable):
        if is_thorough or not is_remote(chain.nodes[index]):
            move_node(chain, chain.nodes[index])


@borrowing
def _move_sources(chain: Chain, saved: np.ndarray, plan: Plan, tally: np.ndarray) -> None:
    model = chain.model
    for _ in range(plan.toggles):
        toggle_source(chain)
    for _ in range(plan.replacements):
        if model.start_is_free and uniform(model) < 0.5:
            move_root(chain)
        else:
            replace_source(chain)
        count_sources(chain, tally)
    if plan.tree_moves:
        move_tree(chain, saved, plan.tree_moves, tally)


@borrowing
def _move_parameters(chain: Chain, saved: np.ndarray, is_thorough: bool) -> None:
    model, free = chain.model, 0
    for which in range(PARAMETERS):
        free += model.centres[which] > 0 and which != IMPORTS
    if not (free or is_thorough or model.start_is_free):
        return
    density = log_density(chain, False)
    copy_nodes(chain.nodes, saved)
    for which in range(PARAMETERS):
        if model.centres[which] and (is_thorough or which != IMPORTS):
            density = move_parameter(chain, saved, which, density)
    if model.start_is_free:
        for moves_all in (False, True):
            density = move_start(chain, saved, moves_all, density)
        if not (model.in_steps or model.timed):
            stretch_time(chain, saved, density)


@borrowing
def _record(chain: Chain, trace: Trace, row: int) -> None:
    model = chain.model
    if model.coupling:
        log_density(chain, False)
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
