"""The checks of an answer, each with its sentence."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from estimators.graph.distances import hops_from
from estimators.names import listed
from estimators.observe.snapshot import EXPOSED, INFECTIOUS, RECOVERED
from estimators.source.answer import Check
from estimators.source.posterior.answer import Answer
from estimators.source.posterior.draws import TOLERANCE
from estimators.source.posterior.predictive import worst_misfit
from estimators.source.posterior.sampler.sweeps import IMPORTED, MISDATED, SOURCE

_LIKELY, _ALL_BUT_SURE = 0.5, 0.9
"""The chance from which a fault is reported. It is the second without convergence, as chains that stick make
up for it with further sources."""
_SET, _LEFT_IN_SET = 0.8, 0.05
"""One observation decides an answer if, without it, the set at the first level holds less than the second."""
_SHARP = 0.2
"""If no node has this chance, or the set has most of the cases, there is no answer for one test to decide."""
_STATES = {EXPOSED: "exposed", INFECTIOUS: "infectious", RECOVERED: "recovered"}


def convergence(answer: Answer) -> Check:
    draws = answer.draws
    error = f"the probabilities have a Monte Carlo error of {draws.error:.2f}"
    if draws.has_converged:
        return Check("convergence", True, f"The answer converged with {draws.effort}: {error}.")
    why = error if draws.error > TOLERANCE else f"the chains disagree on {' and '.join(draws.unsettled)}"
    verdict = f"The answer has not converged with {draws.effort}, as {why}"
    return Check("convergence", False, f"{verdict}, so it was widened; more simulations may sharpen it.")


def fit(answer: Answer, rng: np.random.Generator) -> Check:
    """Whether the data need a state, an edge or a false result that the model lacks, or look odd to it."""
    fault = _impossible_state(answer) or _unexplained(answer) or worst_misfit(answer, rng)
    if fault:
        return Check("fit", False, f"The model does not fit: {fault}.")
    return Check("fit", True, "The observations look like those of outbreaks that the fitted model makes.")


def _impossible_state(answer: Answer) -> str | None:
    problem, tests = answer.problem, answer.problem.evidence.tests
    if not (wrong := problem.evidence.is_positive & (tests.states & problem.dynamics.states == 0)).any():
        return None
    state = " or ".join(name for bit, name in _STATES.items() if tests.states[wrong][0] & bit)
    nodes = _named(answer, np.unique(tests.nodes[wrong]))
    return f"the process has no {state} state, so {nodes} counted only as reached"


def _unexplained(answer: Answer) -> str | None:
    evidence, marks = answer.problem.evidence, answer.draws.marks
    is_declared = (
        np.where(evidence.is_positive, evidence.tests.false_positives, evidence.tests.false_negatives) > 0
    )
    doubts = answer.imported.copy()
    undeclared = np.union1d(evidence.tests.nodes[~is_declared], evidence.reports.nodes)
    doubts[undeclared] += answer.wrong[undeclared]
    if max(doubts.max(), (marks & IMPORTED).any(axis=1).mean()) <= _bar(answer):
        return None
    order = np.argsort(-doubts, kind="stable")
    nodes = order[: max(np.count_nonzero(doubts > _LIKELY), 1)]
    if (marks[:, np.isin(answer.draws.members, nodes)] & MISDATED).any(axis=1).mean() > _LIKELY:
        return f"the time given for {_named(answer, nodes)} is probably wrong, and counted for little"
    return (
        f"the spread along the edges does not explain {_named(answer, nodes)}, "
        "so a result is false, an edge is missing or there is a further source"
    )


def second_source(answer: Answer) -> Check:
    if fixed := answer.problem.options.sources:
        return Check("second source", True, f"The number of sources was given as {fixed:,}.")
    counts, imports = answer.source_counts, float((answer.draws.marks & IMPORTED).any(axis=1).mean())
    if (chance := 1 - counts[0]) > _bar(answer):
        count = int(counts[1:].argmax()) + 2
        likeliest = _named(answer, np.argsort(-answer.probabilities, kind="stable")[:count])
        finding = f"There are several sources (chance {chance:.0%}), most likely {count:,}: {likeliest}."
    elif np.mean(np.count_nonzero(answer.draws.marks & (SOURCE | IMPORTED), axis=1) > 1) > _bar(answer):
        node = _named(answer, np.array([answer.imported.argmax()]))
        finding = (
            f"One source does not explain all cases: there was a second (chance {chance:.0%}), or "
            f"a case such as {node} came from outside or along a missing edge (chance {imports:.0%})."
        )
    else:
        return Check(
            "second source", True, f"There is no clear sign of a second source (chance {chance:.0%})."
        )
    return Check("second source", False, finding)


def influence(answer: Answer, fresh_rng: Callable[[], np.random.Generator]) -> Check:
    """Locate again without each of the few observations that are likeliest to decide the answer."""
    inside, problem = answer.credible(_SET), answer.problem
    kind = "report" if len(problem.evidence.reports.nodes) else "test"
    is_sharp = answer.probabilities.max() >= _SHARP and 2 * inside.sum() <= answer.history.reached.sum()
    for node in _pivotal(answer) if is_sharp else ():
        rest = problem.without(node)
        glance = Answer.to(replace(rest, options=rest.options._replace(simulations=0)), fresh_rng())
        if glance.probabilities[inside].sum() > 4 * _LEFT_IN_SET:
            continue
        other = Answer.to(rest, fresh_rng())
        chances = other.probabilities
        if chances[inside].sum() < _LEFT_IN_SET:
            best, labels = int(chances.argmax()), problem.network.labels
            return Check(
                "influence",
                False,
                f"The {kind} of node {labels[node]} decides the answer: without it the likeliest source is "
                f"node {labels[best]} ({chances[best]:.0%}), "
                f"not node {labels[answer.probabilities.argmax()]}.",
            )
    return Check("influence", True, f"No single {kind} was found to decide the answer.")


def _pivotal(answer: Answer) -> list[int]:
    """The earliest sign of the outbreak, the case nearest to the best node, and the one furthest from it."""
    evidence, best = answer.problem.evidence, int(answer.probabilities.argmax())
    if len(reached := evidence.reached) < 2:
        return []
    nodes = np.append(evidence.tests.nodes[evidence.is_positive], evidence.reports.nodes)
    times = np.append(evidence.tests.times[evidence.is_positive], evidence.reports.high)
    hops = hops_from(answer.problem.network, np.array([best]))[reached]
    earliest = [nodes[times.argmin()]] if np.ptp(times) else []
    hops = np.where(hops < 0, answer.problem.network.nodes, hops)
    return list(dict.fromkeys(map(int, [*earliest, reached[hops.argmin()], reached[hops.argmax()]])))


def _bar(answer: Answer) -> float:
    return _LIKELY if answer.draws.has_converged else _ALL_BUT_SURE


def _named(answer: Answer, nodes: np.ndarray) -> str:
    return f"node{'s' * (len(nodes) > 1)} {listed(list(map(str, answer.problem.network.labels[nodes])))}"
