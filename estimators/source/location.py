"""What `locate` returns."""

import logging
import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from estimators.errors import InputError, check_integer, check_probability
from estimators.source.answer import Posterior

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)

DEFAULT_LEVEL = 0.95


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """A posterior on the component whose nodes are `members`, and how to give its times as the user did."""

    posterior: Posterior
    members: np.ndarray | slice
    step: float
    moment: Callable[[float], Any]

    @cached_property
    def announced(self) -> Posterior:
        """The posterior, once its notices have been shown."""
        for notice in self.posterior.notices:
            logger.warning("%s", notice)
        return self.posterior

    def start_quantile(self, share: float) -> Any:
        return self.moment(self.announced.start(share) * self.step)


@dataclass(frozen=True, kw_only=True)
class Location:
    """Every node's score and rank, in the network's order. A node with no score has -inf, and ranks last.

    `arrival` also gives probabilities, sets and the start. The first use of one calibrates them all, by
    simulation, which takes some hundred times as long as the ranking.
    """

    method: str
    labels: np.ndarray
    scores: np.ndarray
    ranks: np.ndarray
    """The number of nodes that score at least as high, so two nodes that tie for the top both rank 2."""
    has_probabilities: bool = False
    evidence: Evidence | None = field(default=None, repr=False)
    """None if the method has no probabilities, or all nodes tie."""

    @property
    def best(self) -> list[Hashable]:
        """The labels of the nodes that tie for the top."""
        return self.labels[self.ranks == self.ranks.min()].tolist()

    @property
    def probabilities(self) -> np.ndarray:
        """Each node's chance of being the source, if all were equally likely beforehand."""
        if (evidence := self._evidence("probabilities")) is None:
            return np.full(len(self.labels), 1 / len(self.labels))
        probabilities = np.zeros(len(self.labels))
        probabilities[evidence.members] = evidence.announced.probabilities
        return probabilities

    def credible_set(self, level: float = DEFAULT_LEVEL) -> list[Hashable]:
        """The fewest top nodes that hold the source in this share of outbreaks like this one, best first."""
        order = np.argsort(self.ranks, kind="stable")
        return self.labels[order[self._credible(level)[order]]].tolist()

    @property
    def start(self) -> Any:
        """When the rumour began, as a number or a date like the arrivals. None if all nodes tie."""
        evidence = self._evidence("start")
        return evidence and evidence.start_quantile(0.5)

    def start_interval(self, level: float = DEFAULT_LEVEL) -> tuple[Any, Any] | None:
        """The earliest and latest start at this level. None if all nodes tie, or nothing was simulated."""
        tail, evidence = (1 - check_probability("level", level)) / 2, self._evidence("start")
        if evidence is None or not evidence.announced.is_calibrated:
            return None
        return evidence.start_quantile(tail), evidence.start_quantile(1 - tail)

    @property
    def estimated_beta(self) -> float:
        """The β per step, of one contact, at which a rumour that nobody stifles is as quick as this one."""
        evidence = self._evidence("estimate of beta")
        return math.nan if evidence is None else evidence.posterior.rates(DEFAULT_LEVEL)["beta"].estimate

    def table(self, top: int | None = None, level: float = DEFAULT_LEVEL) -> "pd.DataFrame":
        """The columns node, score and rank, best first and ties by label.

        `arrival` adds probability, and in_set for the credible set at `level`.
        """
        import pandas as pd

        order = np.argsort(self.ranks, kind="stable")[: None if top is None else check_integer("top", top, 1)]
        columns = {"node": self.labels, "score": self.scores, "rank": self.ranks}
        if self.has_probabilities:
            columns |= {"probability": self.probabilities, "in_set": self._credible(level)}
        return pd.DataFrame({name: values[order] for name, values in columns.items()})

    def _credible(self, level: float) -> np.ndarray:
        level, evidence = check_probability("level", level), self._evidence("credible set")
        inside = np.full(len(self.labels), evidence is None)
        if evidence is not None:
            inside[evidence.members] = evidence.announced.credible(level)
        return inside

    def _evidence(self, wanted: str) -> Evidence | None:
        if not self.has_probabilities:
            raise InputError(f'this {self.method} result has no {wanted}; call locate with method="arrival"')
        return self.evidence
