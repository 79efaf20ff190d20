"""What the chains of one problem share, and one stretch of a chain."""

from typing import NamedTuple

import numpy as np

from estimators.source.posterior.layout import lay_out
from estimators.source.posterior.problem import Problem
from estimators.source.posterior.sampler.chain import PARAMETERS, Chain, Scratch
from estimators.source.posterior.sampler.sweeps import Plan, Trace, run

DRAWS, _FEWEST_DRAWS, _MOST_ENTRIES = 64, 8, 2**19
"""The states that a chain records in a stretch: fewer if they would have more entries than that."""
_NODE_COST, _REVERSAL_COST, _CURVED_COST = 12, 4, 6
"""In the work of a plain link: that of a node, of a node in a reversal, and of a link with a curve."""
_REVERSALS, _MOST_REVERSALS = 20, 6
"""A sweep has this many reversals over the mean degree among the cases, as dense networks need none."""


class Runner(NamedTuple):
    problem: Problem
    blank: Chain
    members: np.ndarray
    """The movable nodes' indices in the network."""
    scratch: Scratch
    plan: Plan

    @staticmethod
    def of(problem: Problem) -> "Runner":
        blank, members = lay_out(problem)
        scratch = Scratch(blank.nodes.copy(), np.empty(len(members), np.uint32), np.empty(len(members)))
        return Runner(problem, blank, members, scratch, _plan(problem, blank))

    @property
    def cost(self) -> int:
        """The work of a sweep."""
        model, nodes, links = self.blank[:3]
        each = 1 if model["is_plain"] else _CURVED_COST
        if model["coupling"]:  # a node's move looks at all links of its neighbours
            each = _CURVED_COST * int(
                np.sum((nodes["in_last"] - nodes["in_first"]) ** 2.0) / (len(links) + 1) + 1
            )
        return (_NODE_COST + _REVERSAL_COST * self.plan.reversals) * len(nodes) + each * len(links)

    def for_many_sources(self) -> "Runner":
        """Their number is then what mixes slowly."""
        return self._replace(plan=self.plan._replace(toggles=len(self.members)))

    def advance(self, chain: Chain, sweeps: int, draws: int = DRAWS) -> Trace:
        size = len(self.members)
        draws = min(draws, sweeps, max(_MOST_ENTRIES // size, _FEWEST_DRAWS))
        trace = Trace(
            times=np.empty((draws, size), np.float32),
            recoveries=np.empty((draws, size), np.float32),
            marks=np.empty((draws, size), np.uint8),
            starts=np.empty(draws),
            parameters=np.empty((draws, PARAMETERS)),
            densities=np.empty(draws),
            tally=np.zeros(size + 1),
        )
        run(chain, self.scratch, self.plan, sweeps // draws, trace)
        return trace


def _plan(problem: Problem, chain: Chain) -> Plan:
    """The mix is flat near its best: tuned on outbreaks of our own with 20 to 1,000 cases."""
    model, movable = chain.model, int(chain.model["movable"])
    cases = max(len(problem.evidence.reached), int(model["sources"]), min(movable, 256) // 2)
    has_tree, degree = not (model["timed"] or model["coupling"]), max(len(chain.links) / 2 / movable, 1)
    reversals = min(int(_REVERSALS / degree), _MOST_REVERSALS, movable - 1) * has_tree
    return Plan(
        replacements=1 + int(cases * min(degree, 8) / 12),
        reversals=reversals,
        stretches=0 if model["in_steps"] else min(reversals, cases // 64),
        toggles=0 if problem.options.sources else 1 + cases // 16,
    )
