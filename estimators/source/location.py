"""What `locate` returns."""

import logging
import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from estimators.errors import InputError, check_integer, check_probability
from estimators.observe.snapshot import Snapshot
from estimators.source.answer import Check, History, Interval, Posterior
from estimators.source.case import Case

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)

DEFAULT_LEVEL = 0.95


class Checks(tuple[Check, ...]):
    """Each test of an answer against the data, with its `name`, `passed` and `message`."""

    @property
    def passed(self) -> bool:
        """Whether all did."""
        return all(check.passed for check in self)

    def __repr__(self) -> str:
        lines = [f"{'passed' if check.passed else 'FAILED'}, {check.name}: {check}" for check in self]
        return "\n".join(lines) or "No checks were made."


@dataclass
class Evidence:
    """A posterior on the part of the network whose nodes are `members`."""

    posterior: Posterior
    members: np.ndarray | slice
    warns_of_checks: bool = True
    """False for a caller that shows the checks itself."""

    @cached_property
    def announced(self) -> Posterior:
        """The posterior, once its notices and the checks that failed have been logged."""
        checks = self.posterior.checks if self.warns_of_checks else []
        for sentence in [*self.posterior.notices, *(check for check in checks if not check.passed)]:
            logger.warning("%s", sentence)
        return self.posterior


@dataclass(frozen=True, kw_only=True)
class Location:
    """Every node's score and rank, in the network's order. A node with no score has -inf, and ranks last.

    The default methods also give probabilities, sets, the start, fitted rates and checks. The first use of
    one works them all out, which can take some hundred times as long as the ranking. A check that fails is
    then logged as a warning.
    """

    method: str
    scores: np.ndarray
    ranks: np.ndarray
    """The number of nodes that score at least as high, so two nodes that tie for the top both rank 2."""
    case: Case = field(repr=False)
    has_probabilities: bool = False
    evidence: Evidence | None = field(default=None, repr=False)
    """None if the method has no probabilities, or all nodes tie."""

    @property
    def labels(self) -> np.ndarray:
        return self.case.network.labels

    @property
    def best(self) -> list[Hashable]:
        """The labels of the nodes that tie for the top."""
        return self.labels[self.ranks == self.ranks.min()].tolist()

    @property
    def probabilities(self) -> np.ndarray:
        """Each node's chance of being a source. Those of `posterior` add up to the expected number."""
        if (evidence := self._evidence("probabilities")) is None:
            return self._prior.copy()
        return self._on_all_nodes(evidence.announced.probabilities, 0.0)

    def credible_set(self, level: float = DEFAULT_LEVEL) -> list[Hashable]:
        """The fewest top nodes that hold a source in this share of outbreaks like this one, best first."""
        order = np.argsort(self.ranks, kind="stable")
        return self.labels[order[self._credible(level)[order]]].tolist()

    @property
    def checks(self) -> Checks:
        """Every check that was made, passed or not. A method without probabilities makes none."""
        return Checks(() if self.evidence is None else self.evidence.posterior.checks)

    @property
    def suspects(self) -> list[Hashable]:
        """The labels of the nodes whose reports are more likely wrong than right."""
        if self.evidence is None:
            return []
        return self.labels[self.evidence.members][self.evidence.posterior.suspects].tolist()

    @property
    def source_counts(self) -> dict[int, float]:
        """The chance of each number of sources. Empty if all nodes tie."""
        evidence = self._evidence("number of sources")
        chances = [] if evidence is None else evidence.announced.source_counts.tolist()
        return {count: chance for count, chance in enumerate(chances, 1) if chance}

    @property
    def source_count(self) -> int | None:
        """The likeliest number of sources. None if all nodes tie."""
        chances = self.source_counts
        return max(chances, key=chances.__getitem__, default=None)

    @property
    def start(self) -> Any:
        """When the outbreak began, as a number or a date like the data's. None if all nodes tie."""
        evidence = self._evidence("start")
        return evidence and self.case.record.moment(evidence.announced.start(0.5) * self.case.step)

    def start_interval(self, level: float = DEFAULT_LEVEL) -> tuple[Any, Any] | None:
        """The earliest and latest start at this level. None if all nodes tie, or nothing was simulated."""
        tail, evidence = (1 - check_probability("level", level)) / 2, self._evidence("start")
        if evidence is None or not evidence.announced.is_calibrated:
            return None
        low, high = (evidence.posterior.start(share) * self.case.step for share in (tail, 1 - tail))
        return self.case.record.moment(low, np.floor), self.case.record.moment(high, np.ceil)

    def rates(self, level: float = DEFAULT_LEVEL) -> dict[str, Interval]:
        """Each fitted rate per step, by its setting's name, as `estimate`, `low` and `high` at this level."""
        level, evidence = check_probability("level", level), self._evidence("rates")
        return {} if evidence is None else evidence.posterior.rates(level)

    @property
    def estimated_beta(self) -> float:
        """The β per step, of one contact, at which a rumour that nobody stifles is as quick as this one."""
        beta = self.rates().get("beta")
        return math.nan if beta is None else beta.estimate

    def history(self) -> "pd.DataFrame":
        """What probably happened to each node up to the last observation, in the network's order.

        `reached` and `recovered` are chances. `time` and `recovery_time` say when, if it did happen.
        """
        import pandas as pd

        if not (columns := self._history()):
            raise InputError(f'this {self.method} result has no history; call locate with method="posterior"')
        return pd.DataFrame({"node": self.labels} | columns)

    def table(self, top: int | None = None, level: float = DEFAULT_LEVEL) -> "pd.DataFrame":
        """The columns node, score and rank, best first and ties by label.

        A method with probabilities adds probability, in_set for the credible set at `level`, and the columns
        of `history` if it has one.
        """
        import pandas as pd

        order = np.argsort(self.ranks, kind="stable")[: None if top is None else check_integer("top", top, 1)]
        columns = {"node": self.labels, "score": self.scores, "rank": self.ranks}
        if self.has_probabilities:
            columns |= {"probability": self.probabilities, "in_set": self._credible(level)} | self._history()
        return pd.DataFrame({name: values[order] for name, values in columns.items()})

    def _history(self) -> dict[str, Any]:
        history: History | None = None if self.evidence is None else self.evidence.announced.history
        if history is None:
            return {}
        record, step = self.case.record, self.case.step
        return {
            "reached": self._on_all_nodes(history.reached, 0.0),
            "time": record.moment(self._on_all_nodes(history.times, np.nan) * step),
            "recovered": self._on_all_nodes(history.recovered, 0.0),
            "recovery_time": record.moment(self._on_all_nodes(history.recovery_times, np.nan) * step),
        }

    @property
    def _prior(self) -> np.ndarray:
        return np.full(len(self.labels), 1 / len(self.labels)) if self.case.prior is None else self.case.prior

    def _credible(self, level: float) -> np.ndarray:
        level, evidence = check_probability("level", level), self._evidence("credible set")
        possible = self._prior > 0
        return possible & (evidence is None or self._on_all_nodes(evidence.announced.credible(level), False))

    def _on_all_nodes(self, values: np.ndarray, elsewhere: float) -> np.ndarray:
        assert self.evidence is not None
        spread = np.full(len(self.labels), elsewhere)
        spread[self.evidence.members] = values
        return spread

    def _evidence(self, wanted: str) -> Evidence | None:
        if not self.has_probabilities:
            able = (
                "posterior"
                if self.case.network.timed or isinstance(self.case.record, Snapshot)
                else "arrival"
            )
            raise InputError(f'this {self.method} result has no {wanted}; call locate with method="{able}"')
        return self.evidence
