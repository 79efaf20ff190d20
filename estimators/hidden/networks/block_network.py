"""A fitted block network, and the blocks of people who were not in the fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from estimators.errors import InputError
from estimators.hidden.dynamics.identifiability import Identifiability, identifiability
from estimators.hidden.inputs.anchors import nearest_anchor
from estimators.hidden.inputs.smoothing import smoother
from estimators.hidden.inputs.tables import fitted_columns
from estimators.hidden.inputs.time_grid import interval_of
from estimators.hidden.networks.hidden_network import EVERYONE, HiddenNetwork, paired


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BlockNetwork(HiddenNetwork):
    """E(x, y) = g(x)ᵀ B g(y). Blocks are numbered from 0, by falling size.

    probability: each person's posterior chance of their block, which is the likeliest one.
    support: the share of the subsamples' fits that give them that block too.
    anchors, memberships, bandwidth: g is the smooth of the memberships, or at bandwidth 0 the nearest one.
    outcomes: for each cascade in turn, each block's chance of being a seed, of each interval, and of never.
    """

    group = "block"

    probability: np.ndarray
    support: np.ndarray
    anchors: np.ndarray
    memberships: np.ndarray
    bandwidth: float
    outcomes: np.ndarray

    @property
    def blocks(self) -> int:
        return len(self.rates)

    def assign(self, features: Any, times: Any = None) -> pd.DataFrame:
        """New people's likeliest block and its probability, from features and any `times` in the cascades."""
        posteriors = softmax(self._log_joint(features, times), axis=1)
        return pd.DataFrame({"block": posteriors.argmax(axis=1), "probability": posteriors.max(axis=1)})

    def log_likelihood(self, features: Any, times: Any) -> np.ndarray:
        """For each new person, the log-chance of their first-reaction times in the fitted cascades."""
        return logsumexp(self._log_joint(features, times), axis=1)

    def identifiability(self) -> Identifiability:
        """The Wronskian test at the estimate, from the fitted cascades' seeds and with no outside rates."""
        curves = self.curves[self.curves["block"] != EVERYONE]
        seeds = curves.groupby(["cascade", "block"], sort=False)["from_seeds"].first().to_numpy()
        longest = (self.cascades["end"] - self.cascades["start"]).max()
        return identifiability(self.matrix, self.shares, seeds.reshape(-1, self.blocks), longest)

    def edge(self, x: Any, y: Any) -> np.ndarray:
        return self.matrix[*paired(*(self.assign(table)["block"].to_numpy() for table in (x, y)))]

    def on_pairs(self, points: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        blocks = self.assign(points)["block"].to_numpy()
        pairs = np.ix_(blocks, blocks)
        return self.rates[pairs], self.low[pairs], self.high[pairs]

    def _log_joint(self, features: Any, times: Any) -> np.ndarray:
        points = self._scaled(features)
        if self.bandwidth:
            joint = np.log(smoother(points, self.anchors, self.bandwidth, self.memberships))
        else:
            joint = np.log(self.memberships)[nearest_anchor(points, self.anchors)]
        if times is None:
            return joint
        table, first = fitted_columns(times, "times", "cascade", self.cascades["cascade"].tolist()), 0
        if len(table) != len(points):
            raise InputError(
                f"times has {len(table):,} rows; give one for each of the {len(points):,} people"
            )
        grids = self.curves[self.curves["block"] == EVERYONE].groupby("cascade", sort=False)["time"]
        for (name, column), (_, grid) in zip(table.items(), grids, strict=True):
            outcome = interval_of(self.clock.numbers(column, f"time column {name!r}"), grid.to_numpy())
            joint += np.log(self.outcomes[first + outcome])
            first += len(grid) + 1
        return joint
