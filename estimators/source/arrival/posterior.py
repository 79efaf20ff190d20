"""The probabilities, sets and start that `arrival` gives, calibrated when they are first asked for."""

import math
from functools import cached_property

import numpy as np

from estimators.process.interface import Knowledge
from estimators.source.answer import Check, Interval
from estimators.source.arrival.calibration import FEWEST_TRIALS, Calibrated, Calibrator
from estimators.source.arrival.clocks import estimate_beta
from estimators.source.arrival.score import blind_fits_of, fits_of, setting_of
from estimators.source.observations import Observations

_FAR_FROM_GIVEN = 3
"""The factor between the given β and the estimate past which the user is told."""


class ArrivalPosterior:
    """A `Posterior`. If it is `blind`, it is told nothing of the process."""

    def __init__(self, observations: Observations, outbreak: int, *, blind: bool = False) -> None:
        self._observations, self._setting = observations, observations.once(setting_of)
        self._times, self._simulations = (
            observations.times[outbreak],
            observations.options[outbreak].simulations,
        )
        self._knowledge = Knowledge() if blind else observations.knowledge[outbreak]
        self.fit = observations.once(blind_fits_of if blind else fits_of)[outbreak]

    @cached_property
    def calibrated(self) -> Calibrated:
        calibrate = self._observations.once(_calibrator_of)
        return calibrate(self._times, self._knowledge, self.fit, self._simulations)

    @property
    def probabilities(self) -> np.ndarray:
        return self.calibrated.probabilities

    @property
    def is_calibrated(self) -> bool:
        return len(self.calibrated.passed) > 0

    @property
    def notices(self) -> list[str]:
        notices, beta = [], self._knowledge.beta
        if not self.is_calibrated and self.calibrated.was_tried:
            notices.append(
                "The probabilities and sets are not calibrated, "
                "since no simulated outbreak reached two observers; "
                "check the process and the network."
            )
        elif not self.is_calibrated:
            why = " on this network, which would be slow" if self._simulations is None else ""
            notices.append(
                f"The probabilities and sets are not calibrated{why}; "
                f"for that, ask for {FEWEST_TRIALS} simulations or more."
            )
        is_unused = not math.isnan(beta) and not (self.fit.clock and self.fit.clock.given)
        if is_unused and not beta / _FAR_FROM_GIVEN <= self._mean_beta <= _FAR_FROM_GIVEN * beta:
            notices.append(
                f"The times suggest β = {self.estimated_beta:.2g}, far from the one that was given; "
                "check it and the step."
            )
        return notices

    @property
    def estimated_beta(self) -> float:
        """As `locate` takes it, which with weights that count contacts is that of one contact."""
        mean = self._mean_beta
        return mean if self._observations.as_chances else self._setting.beta_of_one_contact(mean)

    history = None
    source_counts = np.ones(1)
    suspects = np.empty(0, np.int64)

    @property
    def checks(self) -> list[Check]:
        return []

    def rates(self, level: float) -> dict[str, Interval]:
        return {"beta": Interval(self.estimated_beta, math.nan, math.nan)}

    def credible(self, level: float) -> np.ndarray:
        return self.calibrated.credible(level)

    def start(self, share: float) -> float:
        return self.calibrated.start(share)

    @cached_property
    def _mean_beta(self) -> float:
        return estimate_beta(self._setting, self._times, int(self.fit.scores.argmax()))


def _calibrator_of(observations: Observations) -> Calibrator:
    return Calibrator(observations.once(setting_of))
