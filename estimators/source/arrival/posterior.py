"""The probabilities, sets, start and checks of `arrival`, worked out when they are first asked for."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from estimators.process.interface import Knowledge
from estimators.source.answer import Check, Interval
from estimators.source.arrival.calibration import Calibrated, Calibrator
from estimators.source.arrival.checks import (
    Answer,
    chance_of_second,
    check_dates,
    check_fit,
    check_influence,
    check_second,
)
from estimators.source.arrival.pooling import Fit
from estimators.source.arrival.rate import fitted_beta
from estimators.source.arrival.refined import refined_fits_of
from estimators.source.arrival.score import blind_fits_of, fits_of, setting_of
from estimators.source.arrival.second import Pair
from estimators.source.observations import FEWEST_SIMULATIONS, Observations

_FAR_FROM_GIVEN = 3
"""The factor between the given β and the estimate past which the user is told."""


class ArrivalPosterior:
    """A `Posterior`. If it is `blind`, it is told nothing of the process."""

    history = None

    def __init__(
        self, observations: Observations, outbreak: int, *, blind: bool = False, refined: bool = False
    ) -> None:
        self._observations, self._setting = observations, observations.once(setting_of)
        self._options = observations.options[outbreak]
        self._knowledge = Knowledge() if blind else observations.knowledge[outbreak]
        fits: Callable[[Observations], list[Fit]] = refined_fits_of if refined else fits_of
        self.fit = observations.once(blind_fits_of if blind else fits)[outbreak]

    @cached_property
    def calibrated(self) -> Calibrated:
        return self._observations.once(_calibrator_of)(self._knowledge, self.fit, self._options.simulations)

    @property
    def probabilities(self) -> np.ndarray:
        """If there is one source."""
        return self.calibrated.probabilities(self.fit.scores)

    @property
    def source_counts(self) -> np.ndarray:
        second = chance_of_second(self.calibrated, self._pair)
        return np.array([1 - second, second])

    @property
    def is_calibrated(self) -> bool:
        return len(self.calibrated.passed) > 0

    @property
    def notices(self) -> list[str]:
        notices, seen = [], self.fit.seen
        if seen.is_late:
            notices.append(
                f'The {seen.pile:,} reports at the first time are read as "by then": '
                "the series seems to have begun after the outbreak did."
            )
        if not self.is_calibrated and self.calibrated.was_tried:
            notices.append(
                "The probabilities and sets are not calibrated, "
                "since no simulated outbreak reached two observers; "
                "check the process and the network."
            )
        elif not self.is_calibrated:
            why = " on this network, which would be slow" if self._options.simulations is None else ""
            notices.append(
                f"The probabilities and sets are not calibrated{why}; "
                f"for that, ask for {FEWEST_SIMULATIONS} simulations or more."
            )
        return notices

    @cached_property
    def checks(self) -> list[Check]:
        answer = Answer(self._setting, self._knowledge.beta, self.fit, self.calibrated)
        checks = [check_fit(answer, self._contradiction()), check_dates(answer)]
        # Without calibration, the user or the network's size has asked for little work.
        return (
            [*checks, check_influence(answer), check_second(answer, self._pair)]
            if self.is_calibrated
            else checks
        )

    @property
    def suspects(self) -> np.ndarray:
        return self._setting.observers[self.fit.doubts > 0.5]

    def rates(self, level: float) -> dict[str, Interval]:
        """β as `locate` takes it, which with weights that count contacts is that of one contact."""
        means = fitted_beta(self._setting, self.fit, level)
        if self._observations.as_chances:
            return {"beta": means}
        return {"beta": Interval(*map(self._setting.beta_of_one_contact, means))}

    def credible(self, level: float) -> np.ndarray:
        return self.calibrated.credible(self.fit, level)

    def start(self, share: float) -> float:
        return self.calibrated.start(self.fit, share)

    @property
    def _pair(self) -> Pair | None:
        return None if self._options.sources == 1 else self.calibrated.pair

    def _contradiction(self) -> str | None:
        beta, clock = self._knowledge.beta, self.fit.clock
        if math.isnan(beta) or (clock and clock.given):
            return None
        estimate = fitted_beta(self._setting, self.fit, 0.5).estimate
        if not (estimate < beta / _FAR_FROM_GIVEN or estimate > _FAR_FROM_GIVEN * beta):
            return None
        return (
            f"The times suggest β = {self.rates(0.5)['beta'].estimate:.2g}, far from the one that was given; "
            "check it and the step."
        )


def _calibrator_of(observations: Observations) -> Calibrator:
    return Calibrator(observations.once(setting_of))
