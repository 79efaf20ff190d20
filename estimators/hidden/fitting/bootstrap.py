"""The subsamples, and what their spread says about the whole table's error."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from threadpoolctl import threadpool_limits

from estimators.hidden.optimize.estimate import Estimate
from estimators.hidden.study import Study, stream


class Model(Protocol):
    """A way to fit a study."""

    study: Study
    variants: list[tuple[int, bool]]
    """What a replicate fits, in order: the number of blocks or points, and whether with outside rates."""

    def fit_sample(self, weights: np.ndarray, rng: np.random.Generator) -> list[Estimate]:
        """Every variant, fitted to a sample that holds each person `weights` times."""


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """All that a worker needs to fit any replicate. A replicate depends on this and its number alone."""

    model: Model

    @property
    def study(self) -> Study:
        return self.model.study

    @property
    def count(self) -> int:
        return self.study.settings.subsamples

    @property
    def people(self) -> int:
        return self.study.flows.people

    @property
    def resamples_whole(self) -> bool:
        """Subsamples of most of a table would hardly differ, so it is drawn with replacement instead."""
        return self.people < 2 * self.study.settings.subsample_size

    @property
    def refines(self) -> bool:
        """Whether the estimate is fitted to the whole table, or is the subsamples' mean."""
        return self.study.settings.refine or self.resamples_whole

    @property
    def size(self) -> int:
        return self.people if self.resamples_whole else self.study.settings.subsample_size

    @property
    def error_per_spread(self) -> float:
        """The whole table's standard error, over the standard deviation of the replicates.

        Subsamples of m from N share people, so their variance is σ²(1/m − 1/N), against σ²/N for the table.
        """
        return 1.0 if self.resamples_whole else math.sqrt(self.size / (self.people - self.size))

    def fit(self, replicate: int) -> list[Estimate]:
        rng = stream(self.study.settings.seed, "replicate", replicate)
        drawn = rng.choice(self.people, self.size, replace=self.resamples_whole)
        with threadpool_limits(1):
            return self.model.fit_sample(np.bincount(drawn, minlength=self.people), rng)


RunReplicates = Callable[[Bootstrap], Sequence[Sequence[Estimate]]]
"""Gives `bootstrap.fit(r)` for r = 0, …, count − 1, however and wherever it gets them.

If it will start processes on this machine, its `local_workers` says how many, so that their memory counts.
"""


def run_here(bootstrap: Bootstrap) -> list[list[Estimate]]:
    """Fit the replicates one after another in this process."""
    return [bootstrap.fit(replicate) for replicate in range(bootstrap.count)]
