"""Tests of `arrival`'s answer against the reports. Together they raise under 5% of false alarms."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from estimators.names import listed
from estimators.source.answer import Check
from estimators.source.arrival.calibration import Calibrated
from estimators.source.arrival.pooling import Fit
from estimators.source.arrival.score import fit_all
from estimators.source.arrival.second import Pair
from estimators.source.arrival.setting import Setting

FALSE_MISFIT, FALSE_SECOND = 0.005, 0.012
"""The p-values at which those checks fail."""
SURELY_WRONG = 0.97
"""A date is called wrong from this chance on."""
DECISIVE_LEVEL, _LEFT_OUT = 0.96, 3
"""A report decides the answer if the best node is outside this set without it. The earliest few are tried."""
_FEWEST_REPORTS = 4
"""With fewer, every one is needed."""


class Answer(NamedTuple):
    """One outbreak and what was made of it."""

    setting: Setting
    beta: float
    fit: Fit
    calibrated: Calibrated

    def observers(self, places: Iterable[int]) -> str:
        return self.nodes(self.setting.observers[list(places)])

    def nodes(self, nodes: Iterable[int]) -> str:
        return listed([str(label) for label in self.setting.network.labels[list(nodes)].tolist()])


def check_dates(answer: Answer) -> Check:
    wrong = np.flatnonzero(answer.fit.doubts > SURELY_WRONG)
    if not len(wrong):
        return Check("dates", True, "No report is plainly at odds with the others.")
    subject = "report of {} is" if len(wrong) == 1 else "reports of {} are"
    return Check(
        "dates",
        False,
        f"The {subject.format(answer.observers(wrong))} at odds with the others, and set aside as wrong.",
    )


def check_fit(answer: Answer, contradiction: str | None) -> Check:
    """`contradiction` is what the caller has found of a given β."""
    setting, seen, calibrated = answer.setting, answer.fit.seen, answer.calibrated
    components = setting.network.components
    apart = np.flatnonzero(
        ~np.isnan(seen.times) & (components[setting.observers] != components[answer.fit.scores.argmax()])
    )
    if len(apart):
        return Check(
            "fit",
            False,
            f"The model does not fit: no path joins the best node to {answer.observers(apart)}, "
            "so the network lacks edges or there is a second source.",
        )
    if contradiction:
        return Check("fit", False, contradiction)
    if not len(calibrated.clarities):
        return Check("fit", True, "Nothing was simulated to compare the times with.")
    lower = int(np.count_nonzero(calibrated.clarities <= calibrated.clarity))
    if lower < FALSE_MISFIT * len(calibrated.clarities):
        return Check(
            "fit",
            False,
            f"The model does not fit: the times follow the distances from the best node less closely than in "
            f"{len(calibrated.clarities) - lower} of {len(calibrated.clarities)} simulated outbreaks, "
            "so edges may be missing or dates wrong.",
        )
    return Check("fit", True, "The times follow the network as closely as those of simulated outbreaks.")


def check_influence(answer: Answer) -> Check:
    setting, seen, best = answer.setting, answer.fit.seen, int(answer.fit.scores.argmax())
    if len(seen.rising) < _FEWEST_REPORTS:
        return Check("influence", True, "There are too few reports to leave one out.")
    places = np.argsort(seen.kept, kind="stable")[:_LEFT_OUT]
    times, earliest = (np.tile(ends, (len(places), 1)) for ends in (seen.times, seen.earliest))
    times[range(len(places)), places] = earliest[range(len(places)), places] = -np.inf
    for place, without in zip(places, fit_all(setting, times, answer.beta, earliest), strict=True):
        if not answer.calibrated.credible(without, DECISIVE_LEVEL)[best]:
            rank = np.count_nonzero(without.scores >= without.scores[best])
            return Check(
                "influence",
                False,
                f"The report of {answer.observers([place])} decides the answer: without it, the best node is "
                f"{answer.nodes([int(without.scores.argmax())])}, and {answer.nodes([best])} ranks {rank:,}.",
            )
    return Check("influence", True, "No single report decides the answer.")


def chance_of_second(calibrated: Calibrated, pair: Pair | None) -> float:
    """The odds go as the likelihood ratio, and are even at a gain that one source gives only rarely."""
    if pair is None or not len(calibrated.gains):
        return 0.0
    # The gains' tail is near exponential, which says more than the largest of a few dozen does.
    quartile = float(np.quantile(calibrated.gains, 0.75))
    excess = float(np.maximum(calibrated.gains - quartile, 0).mean()) * 4
    return 0.5 + 0.5 * math.tanh(
        (pair.gain - quartile - max(excess, 0.5) * math.log(0.25 / FALSE_SECOND)) / 2
    )


def check_second(answer: Answer, pair: Pair | None) -> Check:
    if pair is None or not len(answer.calibrated.gains):
        return Check("second source", True, "A second source was not looked for.")
    if chance_of_second(answer.calibrated, pair) < 0.5:
        return Check("second source", True, "One source explains the reports about as well as two.")
    return Check(
        "second source",
        False,
        f"There may be a second source: {answer.nodes(pair.nodes)} together explain the reports far better "
        "than any one node.",
    )
