"""The `posterior` locator: each node's chance of being a source, under a given process."""

from functools import cached_property

import numpy as np

from estimators.source.answer import Check, History, Interval
from estimators.source.observations import Observations, Scores, Snapshots
from estimators.source.posterior import checks
from estimators.source.posterior.answer import Answer
from estimators.source.posterior.problem import Problem


def posterior(observed: Snapshots | Observations) -> Scores:
    """The log probabilities, a row an outbreak."""
    count = len(observed.tests if isinstance(observed, Snapshots) else observed.times)
    with np.errstate(divide="ignore"):
        return Scores(np.log([_answer(observed, outbreak).probabilities for outbreak in range(count)]))


class SampledPosterior:
    """A `Posterior` that rests on draws of the whole history. Its checks are made when first asked for."""

    is_calibrated = True

    def __init__(self, observed: Snapshots | Observations, outbreak: int) -> None:
        self._fresh_rng, self._answer = observed.fresh_rng, _answer(observed, outbreak)

    @property
    def probabilities(self) -> np.ndarray:
        return self._answer.probabilities

    @property
    def source_counts(self) -> np.ndarray:
        return self._answer.source_counts

    @property
    def notices(self) -> list[str]:
        problem, notices = self._answer.problem, []
        if problem.scales.is_relative:
            notices.append(
                "Neither the age nor a rate was given, so the age is taken as one step: "
                "rates are per age of the outbreak, and times are shares of it."
            )
        if not problem.dynamics.has_likelihood:
            notices.append(
                f"The process has no likelihood, so the answer rests on {self._answer.draws.effort}, "
                "and is wider than the exact one."
            )
        return notices

    @cached_property
    def convergence(self) -> Check:
        """The one check that takes no further work."""
        return checks.convergence(self._answer)

    @cached_property
    def checks(self) -> list[Check]:
        answer = self._answer
        return [
            self.convergence,
            checks.fit(answer, self._fresh_rng()),
            checks.influence(answer, self._fresh_rng),
            checks.second_source(answer),
        ]

    @property
    def suspects(self) -> np.ndarray:
        return np.flatnonzero(self._answer.wrong > 0.5)

    @property
    def history(self) -> History:
        return self._answer.history

    def rates(self, level: float) -> dict[str, Interval]:
        return self._answer.rates(level)

    def credible(self, level: float) -> np.ndarray:
        return self._answer.credible(level)

    def start(self, share: float) -> float:
        return self._answer.start(share)


def _answer(observed: Snapshots | Observations, outbreak: int) -> Answer:
    answers = observed.once(_answers)
    if outbreak not in answers:
        answers[outbreak] = Answer.to(Problem.of(observed, outbreak), observed.fresh_rng())
    return answers[outbreak]


def _answers(_observed: Snapshots | Observations) -> dict[int, Answer]:
    return {}
