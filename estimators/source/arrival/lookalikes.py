"""Simulated outbreaks on the user's network and observers, and which of them look most like the user's."""

import math

import numpy as np

from estimators.source.arrival.faults import Outbreaks
from estimators.source.arrival.kinds import Kind
from estimators.source.arrival.regression import hop_correlations
from estimators.source.arrival.setting import Setting
from estimators.source.arrival.widths import width_of

_MAX_SCORES, _SIDE_BY_SIDE = 2**22, 48
_WEIGHTS = np.array([2, 1, 3, 5])
"""Of the looks, in a distance: how many reported, how many did not, the width, and the clarity."""


class Lookalikes:
    """Outbreaks of one kind with two reports or more. Times and starts count from their first reports."""

    def __init__(self, setting: Setting, kind: Kind, size: int) -> None:
        outbreaks = Outbreaks(setting, kind)
        sources, times, earliest, lacks_edges, is_uneven, is_sound = map(
            np.array, zip(*(outbreaks.draw() for _ in range(size)), strict=True)
        )
        usable = np.count_nonzero(~np.isnan(times), axis=1) >= 2
        usable &= (sources[usable, 0] == sources[usable, 1]).any()  # else only two sources gave two reports
        self.sources, self.is_sound = sources[usable], is_sound[usable]
        self.lacks_edges, self.is_uneven = lacks_edges[usable], is_uneven[usable]
        self.starts = -np.fmin.reduce(times[usable], axis=1)
        self.times, self.earliest = (ends[usable] + self.starts[:, None] for ends in (times, earliest))
        self.batch = max(_MAX_SCORES // setting.network.nodes, 1)
        self._setting, self._kind = setting, kind
        self.looks = self.looks_of(self.times)

    def nearest(self, looks: np.ndarray, count: int) -> np.ndarray:
        """Those that look most like one outbreak, the nearest first."""
        return np.argsort(np.abs(self.looks - looks) @ _WEIGHTS, kind="stable")[:count]

    def clarities(self, looks: np.ndarray, count: int) -> np.ndarray:
        """The clarity of the sound outbreaks that are most like one in all else."""
        sound = self.looks[self.is_sound]
        return sound[np.argsort(np.abs(sound - looks)[:, :-1] @ _WEIGHTS[:-1], kind="stable")[:count], -1]

    def looks_of(self, times: np.ndarray) -> np.ndarray:
        """(outbreaks, 4). Clarity is Fisher's z of the best correlation of the times with any node's hops.

        The last tenth of the reports is put back to the one before, so that a late date does not blur it.
        """
        reports, widths, clarity = np.count_nonzero(~np.isnan(times), axis=1), *np.zeros((2, len(times)))
        rising = np.sort(times)
        times = np.minimum(times, rising[np.arange(len(times)), reports - reports // 10 - 1, None])
        if self._kind.beta is not None:
            each = zip(rising, reports.tolist(), strict=True)
            widths[:] = [math.log(width_of(own[None], 0, count) + 0.3) for own, count in each]
        for first in range(0, len(times), _SIDE_BY_SIDE):
            best = hop_correlations(self._setting, times[first : first + _SIDE_BY_SIDE]).max(axis=1)
            clarity[first : first + _SIDE_BY_SIDE] = np.arctanh(best.clip(0, 1 - 1e-9))
        silent = times.shape[1] - reports
        return np.column_stack([np.log(reports), np.log(silent + 2), widths, clarity])
