"""Simulated outbreaks on the user's network and observers, and which of them look most like the user's."""

import math

import numpy as np

from estimators.source.arrival.clocks import early_reports
from estimators.source.arrival.kinds import Kind, draw_outbreak
from estimators.source.arrival.regression import hop_correlations
from estimators.source.arrival.setting import Setting
from estimators.source.observations import since_first_report

_MAX_SCORES = 2**22


class Lookalikes:
    """Outbreaks of one kind with two reports or more. `times` and `starts` count from their first reports."""

    def __init__(self, setting: Setting, kind: Kind, size: int) -> None:
        rng = np.random.default_rng(0)
        sources = setting.possible_sources[rng.integers(len(setting.possible_sources), size=size)]
        times = np.array([draw_outbreak(setting, source, kind, rng) for source in sources.tolist()])
        usable = np.count_nonzero(~np.isnan(times), axis=1) >= 2
        self.sources, self.times = sources[usable], since_first_report(times[usable])
        self.starts = -np.fmin.reduce(times[usable], axis=1)
        self.batch = max(_MAX_SCORES // setting.network.nodes, 1)
        self._setting, self._kind = setting, kind
        self._looks = self._looks_of(self.times)

    def nearest(self, times: np.ndarray, count: int) -> list[int]:
        """Those that look most like one outbreak."""
        distances = np.abs(self._looks - self._looks_of(times[None])).sum(axis=1)
        return np.argsort(distances, kind="stable")[:count].tolist()

    def _looks_of(self, times: np.ndarray) -> np.ndarray:
        """How many reported and how many did not, how wide the outbreak was, and how clear."""
        reports, widths, clarity = np.count_nonzero(~np.isnan(times), axis=1), *np.zeros((2, len(times)))
        if self._kind.beta is not None:
            widths[:] = [math.log(early_reports(own).std() + 0.3) for own in times]
        for first in range(0, len(times), self.batch):
            best = hop_correlations(self._setting, times[first : first + self.batch]).max(axis=1)
            clarity[first : first + self.batch] = np.arctanh(best.clip(0, 1 - 1e-9))
        silent = times.shape[1] - reports
        return np.column_stack([2 * np.log(reports), np.log(silent + 2), 3 * widths, 5 * clarity])
