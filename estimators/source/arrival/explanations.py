"""What may have happened to one outbreak's reports: the earliest may be wrong, or mean "by then"."""

import math
from typing import NamedTuple

import numpy as np

from estimators.jit import kernel

MOST_WRONG = 3
WRONG_DATE = math.exp(-7)
"""The chance that a report has a wrong date, and that it is one given step: about 1% over ten steps."""
LATE_SERIES = math.exp(-3)
"""The odds, beforehand, that the series of reports began after the outbreak had reached some observers."""

_GAP = 0.75
"""Early reports may be wrong if the next comes so many standard deviations of the others later."""
_PILE = 3
"""So many ties at the first time may mean "by then", unless the next time has that many times more."""
_FENCE, _FEWEST_FOR_QUARTILES = 6, 6
"""A report is put back to so many interquartile ranges after the third quartile, if it is later."""


class Explanation(NamedTuple):
    """The reports as they would be right, with times that count from the first of those."""

    times: np.ndarray
    """Each observer's. NaN if it is silent, and -inf if its report is taken to be wrong."""
    earliest: np.ndarray
    """The other end of each one's interval."""
    rising: np.ndarray
    """The times that are kept, in order."""
    offset: float
    """The first of them, among the times as given."""
    wrong: np.ndarray
    """The places of the wrong reports among the observers, earliest first."""
    gap: float
    """From the last wrong report to the first that is kept."""
    pile: int
    """How many reports at time 0 are intervals."""
    is_late: bool
    """Whether those were given as exact, and the series is taken to have begun late."""

    @property
    def kept(self) -> np.ndarray:
        """The times, with NaN for a wrong report as for none."""
        return np.where(self.times < 0, np.nan, self.times)


def explanations_of(times: np.ndarray, earliest: np.ndarray) -> list[Explanation]:
    """Those worth scoring, with the fewest wrong reports first. A report at -inf is left out of all."""
    order = np.argsort(times, kind="stable")
    order = order[np.isfinite(times[order])]
    rising, explanations = _fenced(times[order]), []
    times, earliest = np.minimum(times, rising[-1]), np.minimum(earliest, rising[-1])
    for count in _cuts(rising).tolist():
        wrong, offset = order[:count], float(rising[count])
        kept, later, opening = rising[count:] - offset, times - offset, earliest - offset
        later[wrong] = opening[wrong] = -np.inf
        first, gap = later == 0, offset - float(rising[max(count - 1, 0)])
        ties, pile = int(np.count_nonzero(first)), int(np.count_nonzero(opening[first]))
        explanations.append(Explanation(later, opening, kept, offset, wrong, gap, pile, False))
        if (
            ties >= _PILE
            and not pile
            and _PILE * ties > np.count_nonzero(kept == kept[min(ties, len(kept) - 1)])
        ):
            explanations.append(
                explanations[-1]._replace(earliest=np.where(first, -np.inf, opening), pile=ties, is_late=True)
            )
    return explanations


@kernel
def _fenced(rising: np.ndarray) -> np.ndarray:
    """A date that is far too late then cannot stretch a clock or tilt a line."""
    if len(rising) < _FEWEST_FOR_QUARTILES:
        return rising
    gaps, third = np.sort(rising[1:] - rising[:-1]), rising[3 * len(rising) // 4]
    gaps = gaps[gaps > 0]
    scale = max(third - rising[len(rising) // 4], gaps[(len(gaps) - 1) // 2] if len(gaps) else 0.0)
    return np.minimum(rising, third + _FENCE * scale)


@kernel
def _cuts(rising: np.ndarray) -> np.ndarray:
    """The numbers of earliest reports that may be wrong. More than that number must remain."""
    is_cut = np.zeros(MOST_WRONG + 1, np.bool_)
    is_cut[0], high = True, len(rising) - len(rising) // 10
    for count in range(1, min(MOST_WRONG, (len(rising) - 2) // 2) + 1):
        is_cut[count] = rising[count] - rising[count - 1] > _GAP * (rising[count:high] - rising[count]).std()
    return np.flatnonzero(is_cut)
