"""From draws to what a user is told."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from estimators.source.answer import History, Interval
from estimators.source.posterior.chains import sample
from estimators.source.posterior.draws import Draws
from estimators.source.posterior.problem import Problem
from estimators.source.posterior.sampler.sweeps import IMPORTED, MISDATED, SOURCE
from estimators.source.posterior.simulation import approximate

_LEAST_WIDENING, _MOST_WIDENING = 1e-4, 0.5
"""The least ranks the nodes that no chain visited. The most keeps the order of those that one did."""
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Answer:
    problem: Problem
    draws: Draws

    @staticmethod
    def to(problem: Problem, rng: np.random.Generator) -> "Answer":
        return Answer(problem, (sample if problem.dynamics.has_likelihood else approximate)(problem, rng))

    @property
    def widening(self) -> float:
        """The share of the probability that is spread over all nodes that may have been early."""
        if self.draws.has_converged:
            return _LEAST_WIDENING
        return min(max(self.draws.doubt, _LEAST_WIDENING), _MOST_WIDENING)

    @cached_property
    def probabilities(self) -> np.ndarray:
        sampled = self.draws.probabilities
        return np.minimum((1 - self.widening) * sampled + self.widening * sampled.sum() * self._diffuse, 1)

    @cached_property
    def _diffuse(self) -> np.ndarray:
        """The prior, times how early each node was reached in the draws: 1 at the start, 0 at the horizon."""
        draws, weights = self.draws, np.zeros(self.problem.network.nodes)
        earliness = np.minimum(draws.times, 0) / np.minimum(draws.starts, -_ROUNDING)[:, None]
        weights[draws.members] = earliness.mean(axis=0) ** 2 + _ROUNDING
        weights *= self.problem.prior
        return weights / weights.sum()

    @cached_property
    def source_counts(self) -> np.ndarray:
        counts = np.count_nonzero(self.draws.marks & SOURCE, axis=1)
        return np.bincount(counts)[1:] / len(counts)

    def credible(self, level: float) -> np.ndarray:
        """Unless the number of sources was given, the set holds that share of all the probability.

        Further sources may stand in for a wrong rate or a missing edge, and must not make the set narrow.
        """
        probabilities, draws = self.probabilities, self.draws
        order = np.argsort(-probabilities, kind="stable")
        held = np.cumsum(draws.probabilities[order])
        if (self.problem.options.sources or 1) > 1:
            ranks = np.where(draws.marks & SOURCE, np.argsort(order)[draws.members], len(order))
            held = np.cumsum(np.bincount(ranks.min(axis=1), minlength=len(order)))
        held = (1 - self.widening) * held / held[-1] + self.widening * np.cumsum(self._diffuse[order])
        last = min(int(np.searchsorted(held, level - _ROUNDING)), len(order) - 1)
        return (probabilities >= probabilities[order[last]]) & (probabilities > 0)

    def start(self, share: float) -> float:
        return float(np.quantile(self.draws.starts, share, method="nearest")) + self._offset

    def rates(self, level: float) -> dict[str, Interval]:
        shares = [0.5, (1 - level) / 2, (1 + level) / 2]
        return {
            name: Interval(*np.quantile(values, shares).tolist()) for name, values in self.draws.rates.items()
        }

    @cached_property
    def history(self) -> History:
        return History(
            *self._chance_and_median(self.draws.times), *self._chance_and_median(self.draws.recoveries)
        )

    def _chance_and_median(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        members, nodes = self.draws.members, self.problem.network.nodes
        chances, medians = np.zeros(nodes), np.full(nodes, math.nan)
        counts = np.count_nonzero(times <= 0, axis=0)
        middle = np.sort(times, axis=0)[np.maximum(counts - 1, 0) // 2, np.arange(len(members))]
        middle = np.ceil(middle) if self.problem.dynamics.in_steps else middle.astype(np.float64)
        chances[members], medians[members] = (
            counts / len(times),
            np.where(counts, middle + self._offset, math.nan),
        )
        return chances, medians

    @property
    def _offset(self) -> float:
        return self.problem.evidence.horizon - self.problem.evidence.zero

    @cached_property
    def wrong(self) -> np.ndarray:
        """(nodes,): the chance that some result or date of each node is wrong."""
        evidence, draws, nodes = self.problem.evidence, self.draws, self.problem.network.nodes
        chances, column = self._share_marked(MISDATED), np.full(nodes, -1)
        column[draws.members] = np.arange(len(draws.members))
        tests = evidence.tests
        moments = (tests.times - evidence.horizon).astype(np.float32)
        reached = (draws.times[:, column[tests.nodes]] <= moments).mean(axis=0) * (column[tests.nodes] >= 0)
        if self.problem.dynamics.has_likelihood:  # the nearest simulations differ from true results too
            np.maximum.at(
                chances,
                tests.nodes,
                np.where(evidence.is_positive, 1 - reached, reached * (self.problem.states == 0)),
            )
        return chances

    @cached_property
    def imported(self) -> np.ndarray:
        """(nodes,): the chance that each was reached along no edge of the network."""
        return self._share_marked(IMPORTED)

    def _share_marked(self, mark: int) -> np.ndarray:
        shares = np.zeros(self.problem.network.nodes)
        shares[self.draws.members] = (self.draws.marks & mark > 0).mean(axis=0)
        return shares
