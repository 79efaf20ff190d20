"""Simulated outbreaks on the user's network and observers, and which of them look most like the user's."""

import math

import numpy as np

from estimators.source.arrival.faults import Outbreaks
from estimators.source.arrival.kinds import Kind
from estimators.source.arrival.regression import hop_correlations
from estimators.source.arrival.setting import Setting
from estimators.source.arrival.widths import width_of

_MAX_SCORES = 2**22
_WEIGHTS = np.array([2, 1, 3, 5])
"""Of the looks, in a distance: how many reported, how many did not, the width, and the clarity."""


class Lookalikes:
    """Outbreaks of one kind with two reports or more. Times and starts count from their first reports."""

    def __init__(self, setting: Setting, kind: Kind, size: int) -> None:
        outbreaks = Outbreaks(setting, kind)
        sources, times, earliest, is_sound, is_misknown = map(
            np.array, zip(*(outbreaks.draw() for _ in range(size)), strict=True)
        )
        usable = np.count_nonzero(~np.isnan(times), axis=1) >= 2
        self.sources, self.is_sound = sources[usable], is_sound[usable]
        self.is_misknown = is_misknown[usable]
        self.starts = -np.fmin.reduce(times[usable], axis=1)
        self.times, self.earliest = (ends[usable] + self.starts[:, None] for ends in (times, earliest))
        self.batch = max(_MAX_SCORES // setting.network.nodes, 1)
        self._kind = kind
        self.looks = self.looks_of(setting, self.times)

    def nearest(self, looks: np.ndarray, count: int) -> np.ndarray:
        """Those that look most like one outbreak, the nearest first."""
        return np.argsort(np.abs(self.looks - looks) @ _WEIGHTS, kind="stable")[:count]

    def clarities(self, looks: np.ndarray, count: int) -> np.ndarray:
        """The clarity of the sound outbreaks that are most like one in all else."""
        sound = self.looks[self.is_sound]
        return sound[np.argsort(np.abs(sound - looks)[:, :-1] @ _WEIGHTS[:-1], kind="stable")[:count], -1]

    def looks_of(self, setting: Setting, times: np.ndarray, share: float = 1.0) -> np.ndarray:
        """(outbreaks, 4). Clarity is Fisher's z of the best correlation of the times with any node's hops.

        The counts are scaled to the `share` of these observers that the simulated outbreaks have.
        """
        reports, widths, clarity = np.count_nonzero(~np.isnan(times), axis=1), *np.zeros((2, len(times)))
        if self._kind.beta is not None:
            each = zip(np.sort(times), reports.tolist(), strict=True)
            widths[:] = [math.log(width_of(own[None], 0, count) + 0.3) for own, count in each]
        for first in range(0, len(times), self.batch):
            best = hop_correlations(setting, times[first : first + self.batch]).max(axis=1)
            clarity[first : first + self.batch] = np.arctanh(best.clip(0, 1 - 1e-9))
        silent = times.shape[1] - reports
        return np.column_stack([np.log(share * reports), np.log(share * silent + 2), widths, clarity])
